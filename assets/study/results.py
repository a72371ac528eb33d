"""The study's results, gathered and published to results.duckdb."""

import dagster as dg

from assets.checks import partition_check
from assets.failures import guarded
from assets.partitions import STUDY_GRID
from assets.study.common import case_store, provenance
from assets.study.methods import models, prepared_tables
from assets.tables import bar_chart, markdown_table
from privgrain.learn.task import Task, capitalized
from privgrain.store.rows import MetricsRow
from privgrain.study.case_store import STUDY_VERSION
from privgrain.study.history import F1_STEADY, RISK_STEADY, Change, f1_changes, risk_changes
from privgrain.study.privacy import measure_privacy
from resources.compute import ComputeResource
from resources.experiment import Experiment
from resources.store import Store

AGAINST_HISTORY = "beyond noise, against this partition's earlier seeds and data."


@dg.asset(
    partitions_def=STUDY_GRID,
    group_name="results",
    deps=models,
    code_version=STUDY_VERSION,
    kinds={"duckdb"},
    check_specs=[
        partition_check(F1_STEADY, "metrics", f"No main score has dropped {AGAINST_HISTORY}", blocking=False)
    ],
)
def metrics(context: dg.AssetExecutionContext, store: Store, experiment: Experiment) -> dg.MaterializeResult:
    """Each fitted method's scores on the test side, such as macro F1 or R². SQL: `metrics`."""
    case = case_store(context, store, experiment)
    methods = experiment.methods().values()
    found = guarded(lambda: [case.find(MetricsRow, method) for method in methods])
    rows = sorted(filter(None, found), key=lambda row: -(row.main_score or 0))
    if not rows:
        raise dg.Failure("No method has been fitted for this partition and seed. Materialize a model first.")
    changes, task = guarded(lambda: f1_changes(case, methods)), Task(case.dataset.task)
    main = {row.method: row.main_score for row in rows if row.main_score is not None}
    return dg.MaterializeResult(
        check_results=[_warning(F1_STEADY, changes, [change for change in changes if change.fell])],
        metadata={
            "best_method": rows[0].method,
            "scores": markdown_table(rows, ["method", *task.scores]),
            "chart": bar_chart(main, capitalized(task.main_title)),
            **{f"{task.main_score.removesuffix('_macro')}_{method}": score for method, score in main.items()},
            "in_results_duckdb": store.publish(),
            **provenance(case),
        },
    )


@dg.asset(
    partitions_def=STUDY_GRID,
    group_name="results",
    deps=prepared_tables,
    code_version=STUDY_VERSION,
    kinds={"duckdb"},
    check_specs=[
        partition_check(
            RISK_STEADY, "privacy_metrics", f"Set-aware risk has not risen {AGAINST_HISTORY}", blocking=False
        )
    ],
)
def privacy_metrics(
    context: dg.AssetExecutionContext, store: Store, compute: ComputeResource, experiment: Experiment
) -> dg.MaterializeResult:
    """The training table's re-identification risk, before and after preparation. SQL: `privacy_metrics`."""
    case = case_store(context, store, experiment)
    methods = experiment.methods().values()
    rows = guarded(lambda: compute.run(lambda _: measure_privacy(case, methods)))
    if not rows:
        raise dg.Failure("No table has been prepared for this partition and seed. Materialize one first.")
    changes = guarded(lambda: risk_changes(case, methods))
    return dg.MaterializeResult(
        check_results=[_warning(RISK_STEADY, changes, [change for change in changes if change.rose])],
        metadata={
            "k_anonymity_before": rows[0].k_anonymity_before,
            "marketer_risk_before": rows[0].marketer_risk_before,
            "set_marketer_risk": rows[0].set_marketer_risk,
            "set_unique_share": rows[0].set_unique_share,
            "after_preparation": markdown_table(rows, ["method", "k_anonymity", "marketer_risk"]),
            "in_results_duckdb": store.publish(),
            **provenance(case),
        },
    )


def _warning(name: str, compared: list[Change], moved: list[Change]) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=name,
        passed=not moved,
        severity=dg.AssetCheckSeverity.WARN,
        description=f"{len(moved)} of {len(compared)} moved." if compared else "There is no history yet.",
        metadata={
            "changes": markdown_table(moved or compared, ["method", "now", "usual", "margin", "earlier"])
        },
    )
