"""Which questions a dataset can afford to ask less precisely."""

from functools import partial

import dagster as dg
from pydantic import Field

from assets.datasets import hierarchies, source_table
from assets.failures import guarded
from assets.partitions import DATASETS
from assets.tables import markdown_table
from privgrain.report.plan_page import plan_page_path, write_plan_page
from privgrain.store.datasets import find_dataset
from privgrain.study.blurring import record_plan
from resources.compute import ComputeResource
from resources.store import Store

SHOWN = ("column_name", "level", "answers", "risk", "risk_gain", "f1_macro", "f1_cost", "f1_margin")


class PlanOptions(dg.Config):
    qi: list[str] | None = Field(
        default=None, description="What an attacker knows. By default, every feature."
    )
    seed: int = 0
    analyses: list[str] = Field(default=[], description="Formulas whose estimates matter: 'y ~ age'.")


@dg.asset(
    partitions_def=DATASETS,
    group_name="protect",
    deps=[source_table, hierarchies],
    code_version="1",
    kinds={"duckdb"},
)
def blurring_plan(
    context: dg.AssetExecutionContext, config: PlanOptions, store: Store, compute: ComputeResource
) -> dg.MaterializeResult:
    """For each column and level, what blurring it costs in F1 and gains in set-aware risk. SQL: `plans`."""
    home = store.open()
    dataset = guarded(lambda: find_dataset(home, context.partition_key))
    rows = guarded(
        lambda: compute.run(
            partial(record_plan, analyses=config.analyses), home, dataset, config.qi, config.seed
        )
    )
    write_plan_page(plan_page_path(home, dataset), dataset, rows)
    store.publish()
    page = dg.MetadataValue.path(plan_page_path(home, dataset))
    shown = SHOWN + ("estimate_shift", "estimate_widening") * bool(config.analyses)
    return dg.MaterializeResult(metadata={"plan": markdown_table(rows, shown), "page": page})
