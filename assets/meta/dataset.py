"""What the variants of all datasets say together."""

import dagster as dg

from assets.datasets import source_table
from assets.failures import guarded
from assets.meta.trials import budgeted_trials
from assets.partitions import DATASETS
from assets.protection.variants import variant_risk, variant_utility
from assets.tables import markdown_table
from privgrain.recommend.meta_dataset import load_meta_dataset
from privgrain.store.datasets import find_dataset
from privgrain.store.records import Records
from privgrain.store.rows import DatasetRow
from privgrain.study.variants.meta_rows import gather
from privgrain.study.variants.pymfe_features import record_meta_features
from privgrain.study.variants.sign_tests import record_sign_tests
from resources.compute import ComputeResource
from resources.store import Store


@dg.asset(
    partitions_def=DATASETS, group_name="protect", deps=[source_table], code_version="1", kinds={"duckdb"}
)
def meta_features(
    context: dg.AssetExecutionContext, store: Store, compute: ComputeResource
) -> dg.MaterializeResult:
    """pymfe's description of the unprotected table. SQL: `meta_features`."""
    home = store.open()
    dataset = guarded(lambda: find_dataset(home, context.partition_key))
    row = guarded(lambda: compute.run(lambda _: record_meta_features(home, dataset)))
    store.publish()
    return dg.MaterializeResult(metadata={"features": len(row.features)})


@dg.asset(
    group_name="meta",
    deps=[variant_utility, variant_risk, meta_features, budgeted_trials],
    code_version="1",
    kinds={"duckdb"},
)
def meta_dataset(store: Store) -> dg.MaterializeResult:
    """A row per dataset × quasi-identifier set × configuration, shipped ones too. SQL: `meta_dataset`."""
    home = store.open()
    own = guarded(lambda: [row for dataset in Records(home).all(DatasetRow) for row in gather(home, dataset)])
    store.publish()
    whole = load_meta_dataset(home)
    return dg.MaterializeResult(
        metadata={
            "dagster/row_count": len(whole),
            "from_variants": len(own),
            "tables": whole["dataset"].nunique(),
        }
    )


@dg.asset(group_name="meta", deps=[variant_utility], code_version="1", kinds={"duckdb"})
def sign_tests(store: Store) -> dg.MaterializeResult:
    """Each synthesizer, and each search, against the best one of every dataset. SQL: `sign_tests`."""
    rows = guarded(lambda: record_sign_tests(store.open()))
    store.publish()
    return dg.MaterializeResult(
        metadata={"tests": markdown_table(rows, ["compared", "contender", "datasets", "lose", "draw", "win"])}
    )
