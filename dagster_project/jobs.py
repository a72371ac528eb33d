"""Jobs: adding a dataset from the UI, and materializing the study."""

from pathlib import Path

import dagster as dg
from pydantic import Field

from assets.datasets import hierarchies, hierarchy_metadata, source_metadata, source_table
from assets.failures import guarded
from assets.partitions import DATASETS
from assets.study.anonymized import anonymized_table
from privgrain.study.datasets import Registration, default_name, register
from privgrain.table.reading import ReadOptions, read_table
from resources.store import Store


class NewDataset(dg.Config):
    file: str = Field(description="The table's absolute path on the machine that runs Dagster.")
    target: str = Field(description="The column to predict.")
    name: str | None = Field(default=None, description="By default, the file's name.")
    positive: str | None = Field(
        default=None, description="The label of interest. By default the rarer of two."
    )
    hierarchies: str | None = Field(default=None, description="A folder of ARX hierarchy files.")
    schema_file: str | None = Field(default=None, description="A schema file from `privgrain inspect`.")
    sheet: str | None = Field(default=None, description="The sheet of an Excel file.")
    drop: list[str] = Field(default=[], description="Columns to leave out.")


@dg.op
def register_dataset(context: dg.OpExecutionContext, config: NewDataset, store: Store) -> None:
    """Read and check a table, store it in the home, and give it a partition."""
    home = store.open()

    def read_and_register() -> Registration:
        table = read_table(
            config.file,
            target=config.target,
            hierarchies=config.hierarchies,
            schema=config.schema_file,
            options=ReadOptions(sheet=config.sheet),
        )
        for note in table.notes:
            context.log.info(note)
        name = config.name or default_name(Path(config.file))
        return register(home, table, name, config.target, config.positive, config.drop)

    registration = guarded(read_and_register)
    dataset = registration.dataset
    for note in registration.notes:
        context.log.info(note)
    context.instance.add_dynamic_partitions(str(DATASETS.name), [dataset.name])
    for asset, describe in ((source_table, source_metadata), (hierarchies, hierarchy_metadata)):
        context.log_event(
            dg.AssetMaterialization(
                asset.key,
                partition=dataset.name,
                metadata=describe(home, dataset),
                tags={"dagster/data_version": dataset.data_version},
            )
        )
    store.publish()


@dg.job(
    description="Register a table as a dataset. A changed table under the same name makes old results stale."
)
def add_dataset() -> None:
    register_dataset()


describe_dataset = dg.define_asset_job(
    "describe_dataset",
    [source_table, hierarchies],
    description="Record a registered dataset's current version.",
)

study = dg.define_asset_job(
    "study",
    dg.AssetSelection.assets(anonymized_table).downstream() - dg.AssetSelection.assets("anonymized_audit"),
    description="Anonymize, prepare, fit and score one dataset × distribution × scenario.",
)

describe_for_protection = dg.define_asset_job(
    "describe_for_protection",
    ["qi_sets", "meta_features"],
    description="A dataset's quasi-identifier sets and meta-features.",
)

variants = dg.define_asset_job(
    "variants",
    ["protected_variants", "variant_utility", "variant_risk"],
    description="Make and measure one synthesizer's variants of one dataset.",
)

gather_variants = dg.define_asset_job(
    "gather_variants", ["meta_dataset", "sign_tests"], description="Bring all datasets' variants together."
)

make_release = dg.define_asset_job(
    "make_release",
    ["recommendations", "release", "audit"],
    description="Search, audit and write a release. No schedule or sensor launches this.",
)

audit_study = dg.define_asset_job(
    "audit_study", ["anonymized_audit"], description="Attack one anonymized table of the study."
)

audit_files = dg.define_asset_job(
    "audit_files", ["file_audit"], description="Attack a release that any tool made."
)
