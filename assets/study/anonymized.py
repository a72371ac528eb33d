"""The dataset after people's privacy choices."""

import dagster as dg

from assets.checks import partition_check
from assets.datasets import hierarchies, source_table
from assets.partitions import STUDY_GRID
from assets.study.common import attempt, case_store, materialized
from privgrain.study.case_store import STUDY_VERSION
from privgrain.study.steps import anonymize_case
from resources.experiment import Experiment
from resources.store import Store

CHECKS = {
    "shares_as_expected": "Each column has its quota of original, generalized and missing cells.",
    "sets_contain_true_values": "Every cell allows the value that it was made from.",
    "train_and_test_disjoint": "No row is in both the training and the test side.",
}


@dg.asset(
    partitions_def=STUDY_GRID,
    group_name="anonymize",
    deps=[source_table, hierarchies],
    code_version=STUDY_VERSION,
    kinds={"parquet"},
    check_specs=[partition_check(name, "anonymized_table", text) for name, text in CHECKS.items()],
)
def anonymized_table(
    context: dg.AssetExecutionContext, store: Store, experiment: Experiment
) -> dg.MaterializeResult:
    """An 80/20 split, with one or both sides anonymized cell by cell. The target is untouched."""
    case = case_store(context, store, experiment)
    return materialized(case, attempt(case, None, lambda: anonymize_case(case)))
