"""The twin models, and what they recommend."""

from dataclasses import asdict

import dagster as dg

from assets.datasets import source_table
from assets.failures import guarded
from assets.meta.dataset import meta_dataset
from assets.partitions import DATASETS
from assets.tables import markdown_table
from privgrain.recommend.training import retrain
from privgrain.release.recommending import recommend
from privgrain.store.datasets import classifying_obstacle, find_dataset
from resources.compute import ComputeResource
from resources.store import Store

NO_WORSE = (
    "Leaving out one family of tables at a time, the retrained models regret no more than those in use."
)


@dg.asset(
    group_name="meta",
    deps=[meta_dataset],
    code_version="1",
    check_specs=[dg.AssetCheckSpec("no_worse_on_unseen_tables", asset="twin_models", description=NO_WORSE)],
)
def twin_models(store: Store, compute: ComputeResource) -> dg.MaterializeResult:
    """Predict each configuration's utility, risk and time. Worse models do not replace those in use."""
    result = guarded(lambda: compute.run(lambda _: retrain(store.open())))
    check = dg.AssetCheckResult(
        passed=result.accepted, severity=dg.AssetCheckSeverity.WARN, metadata=asdict(result)
    )
    return dg.MaterializeResult(metadata=asdict(result) | {"in_use": result.accepted}, check_results=[check])


@dg.asset(
    partitions_def=DATASETS,
    group_name="meta",
    deps=[source_table, twin_models],
    code_version="1",
    kinds={"duckdb"},
)
def recommendations(
    context: dg.AssetExecutionContext, store: Store, compute: ComputeResource
) -> dg.MaterializeResult:
    """The configurations most worth trying on this dataset, with no synthesis. SQL: `recommendations`."""
    home = store.open()
    dataset = guarded(lambda: find_dataset(home, context.partition_key))
    # A release of visits or of a number comes after this step, and does not need a ranking.
    if obstacle := classifying_obstacle(dataset, "`recommend`"):
        context.log.warning(obstacle)
        return dg.MaterializeResult(metadata={"no_ranking": obstacle})
    found = guarded(lambda: compute.run(lambda _: recommend(dataset, dataset.target, home=home)))
    store.publish()
    table = markdown_table(
        found.recommendations, ["rank", "config", "predicted_auc", "predicted_risk", "pass_chance"]
    )
    return dg.MaterializeResult(metadata={"auc_original": found.auc_original, "ranking": table})
