"""How far estimates from blurred tables can be trusted."""

import dagster as dg
from pydantic import Field

from assets.datasets import hierarchies, source_table
from assets.failures import guarded
from assets.partitions import ESTIMATE_GRID
from assets.tables import markdown_table
from privgrain.anonymize.distribution import Distribution, Pattern
from privgrain.store.datasets import find_dataset
from privgrain.study.estimates import (
    MOST_REPEATS,
    REPEATS,
    VERSION,
    EstimateCase,
    record_estimates,
    summarized,
)
from resources.compute import ComputeResource
from resources.experiment import Experiment
from resources.store import Store

SHOWN = ("estimator", "answered", "coverage", "bias", "rmse")


class EstimateOptions(dg.Config):
    analyses: list[str] = Field(
        default=[],
        description='Formulas such as "y ~ age + C(site)". By default, a regression of the target.',
    )
    repeats: int = Field(default=REPEATS, ge=2, le=MOST_REPEATS, description="How many resamples.")


@dg.asset(
    partitions_def=ESTIMATE_GRID,
    group_name="results",
    deps=[source_table, hierarchies],
    code_version=VERSION,
    kinds={"duckdb"},
)
def estimates(
    context: dg.AssetExecutionContext,
    config: EstimateOptions,
    store: Store,
    compute: ComputeResource,
    experiment: Experiment,
) -> dg.MaterializeResult:
    """Bias and coverage of imputation, beside midpoints and exact cells only. SQL: `estimates`."""
    keys, home = context.multi_partition_key.keys_by_dimension, store.open()
    dataset = guarded(lambda: find_dataset(home, keys["dataset"]))
    distribution = Distribution.parse(keys["distribution"])
    case = EstimateCase(distribution, Pattern(experiment.pattern), experiment.seed, config.repeats)
    rows = guarded(lambda: compute.run(lambda _: record_estimates(home, dataset, case, config.analyses)))
    store.publish()
    return dg.MaterializeResult(metadata={"accuracy": markdown_table(summarized(rows).itertuples(), SHOWN)})
