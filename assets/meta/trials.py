"""Measuring a new dataset within a budget."""

import os

import dagster as dg
from pydantic import Field

from assets.datasets import source_table
from assets.failures import guarded
from assets.partitions import DATASETS
from assets.tables import markdown_table
from privgrain.release.defaults import DEFAULT_BUDGET
from privgrain.release.registered import try_dataset
from privgrain.store.datasets import find_dataset
from resources.compute import ComputeResource
from resources.store import Store
from resources.synthesis import SynthesizerEnvironment


class TrialBudget(dg.Config):
    seconds: float = Field(default=float(os.environ.get("PRIVGRAIN_TRIAL_SECONDS", DEFAULT_BUDGET)), gt=0)


@dg.asset(
    partitions_def=DATASETS, group_name="protect", deps=[source_table], code_version="1", kinds={"duckdb"}
)
def budgeted_trials(
    context: dg.AssetExecutionContext,
    config: TrialBudget,
    store: Store,
    compute: ComputeResource,
    synthesizers: SynthesizerEnvironment,
) -> dg.MaterializeResult:
    """The configurations most worth their time, tried on this dataset. Only their figures are kept."""
    home = store.open()
    dataset = guarded(lambda: find_dataset(home, context.partition_key))
    trials = guarded(
        lambda: compute.run(try_dataset, home, dataset, config.seconds, synthesizers.environment())
    )
    store.publish()
    table = markdown_table(trials, ["config", "score", "score_original", "chance", "seconds", "failure"])
    return dg.MaterializeResult(metadata={"tried": len(trials), "trials": table})
