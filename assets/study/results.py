"""The study's results, gathered and published to results.duckdb."""

import dagster as dg

from assets.failures import guarded
from assets.partitions import STUDY_GRID
from assets.study.common import case_store, provenance
from assets.study.methods import models, prepared_tables
from assets.tables import markdown_table
from privgrain.runtime.rows import MetricsRow
from privgrain.study.case_store import STUDY_VERSION
from privgrain.study.privacy import measure_privacy
from resources.experiment import Experiment
from resources.store import Store


@dg.asset(
    partitions_def=STUDY_GRID, group_name="results", deps=models, code_version=STUDY_VERSION, kinds={"duckdb"}
)
def metrics(context: dg.AssetExecutionContext, store: Store, experiment: Experiment) -> dg.MaterializeResult:
    """Macro F1, precision, recall and AUC on the test side, for each fitted method. SQL: `metrics`."""
    case = case_store(context, store, experiment)
    found = (case.find(MetricsRow, method) for method in experiment.methods().values())
    rows = sorted(filter(None, found), key=lambda row: -row.f1_macro)
    if not rows:
        raise dg.Failure("No method has been fitted for this partition and seed. Materialize a model first.")
    return dg.MaterializeResult(
        metadata={
            "best_method": rows[0].method,
            "scores": markdown_table(rows, ["method", "f1_macro", "precision_macro", "recall_macro", "auc"]),
            **{f"f1_{row.method}": row.f1_macro for row in rows},
            "in_results_duckdb": store.publish(),
            **provenance(case),
        }
    )


@dg.asset(
    partitions_def=STUDY_GRID,
    group_name="results",
    deps=prepared_tables,
    code_version=STUDY_VERSION,
    kinds={"duckdb"},
)
def privacy_metrics(
    context: dg.AssetExecutionContext, store: Store, experiment: Experiment
) -> dg.MaterializeResult:
    """The training table's re-identification risk, before and after preparation. SQL: `privacy_metrics`."""
    case = case_store(context, store, experiment)
    rows = guarded(lambda: measure_privacy(case, list(experiment.methods().values())))
    if not rows:
        raise dg.Failure("No table has been prepared for this partition and seed. Materialize one first.")
    return dg.MaterializeResult(
        metadata={
            "k_anonymity_before": rows[0].k_anonymity_before,
            "marketer_risk_before": rows[0].marketer_risk_before,
            "set_marketer_risk": rows[0].set_marketer_risk,
            "set_unique_share": rows[0].set_unique_share,
            "after_preparation": markdown_table(rows, ["method", "k_anonymity", "marketer_risk"]),
            "in_results_duckdb": store.publish(),
            **provenance(case),
        }
    )
