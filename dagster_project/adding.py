"""Jobs that register a dataset: from the UI's form, and from the inbox."""

from functools import partial

import dagster as dg
from pydantic import Field

from assets.datasets import hierarchies, hierarchy_metadata, source_metadata, source_table
from assets.failures import guarded
from assets.partitions import DATASETS
from assets.passwords import refusing_passwords
from dagster_project.forgetting import ADDED_TAG
from privgrain.store import inbox
from privgrain.store.datasets import Registration
from resources.store import Store


class DatasetForm(dg.Config):
    file: str = Field(
        description="The table's absolute path on the machine that runs Dagster, or a PostgreSQL URL. A "
        "password comes from PGPASSWORD or ~/.pgpass there."
    )
    target: str = Field(description="The column to predict.")
    name: str | None = Field(default=None, description="By default, the file's name.")
    positive: str | None = Field(
        default=None, description="The label of interest. By default the rarer of two."
    )
    hierarchies: str | None = Field(default=None, description="A folder of ARX hierarchy files.")
    schema_file: str | None = Field(default=None, description="A schema file from `privgrain inspect`.")
    sheet: str | None = Field(default=None, description="The sheet of an Excel file.")
    table: str | None = Field(default=None, description="The table of a database.")
    drop: list[str] = Field(default=[], description="Columns to leave out.")
    person: str | None = Field(
        default=None, description="The column that names people. Without `sequence`, one row of each is kept."
    )
    sequence: str | None = Field(default=None, description="The column that orders a person's rows.")
    weight: str | None = Field(default=None, description="The column of survey weights.")
    task: str | None = Field(
        default=None, description="classes, ordered or number. By default classes, unless there are too many."
    )
    order: list[str] = Field(default=[], description="An ordered target's labels, from the lowest.")


class InboxFile(dg.Config):
    name: str


@refusing_passwords
@dg.op
def register_dataset(context: dg.OpExecutionContext, config: DatasetForm, store: Store) -> None:
    """Read and check a table, store it in the home, and give it a partition."""
    options = inbox.NewDataset(**config.model_dump(exclude={"file"}))
    _announce(context, store, guarded(lambda: options.add(store.open(), config.file)))


@dg.op
def register_inbox_file(context: dg.OpExecutionContext, config: InboxFile, store: Store) -> None:
    """The same for a table in the inbox. If it is refused, the reason is written beside it."""
    place = store.open(), config.name
    _announce(
        context, store, guarded(partial(inbox.add_from_inbox, *place), partial(inbox.write_reason, *place))
    )


@dg.job(
    description="Register a table as a dataset. A changed table under the same name makes old results stale."
)
def add_dataset() -> None:
    register_dataset()


@dg.job(description="Register a table that was dropped in the home's inbox.")
def add_from_inbox() -> None:
    register_inbox_file()


def _announce(context: dg.OpExecutionContext, store: Store, registration: Registration) -> None:
    dataset = registration.dataset
    for note in registration.notes:
        context.log.info(note)
    context.instance.add_dynamic_partitions(str(DATASETS.name), [dataset.name])
    context.instance.add_run_tags(context.run_id, {ADDED_TAG: dataset.name})
    for asset, describe in ((source_table, source_metadata), (hierarchies, hierarchy_metadata)):
        metadata, version = describe(store.open(), dataset), {"dagster/data_version": dataset.data_version}
        context.log_event(
            dg.AssetMaterialization(asset.key, partition=dataset.name, metadata=metadata, tags=version)
        )
    store.publish()
