"""Attacks on the study's anonymized tables."""

import dagster as dg

from assets.failures import guarded
from assets.partitions import STUDY_GRID
from assets.study.anonymized import anonymized_table
from assets.study.common import case_store, provenance
from assets.tables import audit_metadata
from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.release.registered import audit_case
from resources.compute import ComputeResource
from resources.experiment import Experiment
from resources.store import Store


@dg.asset(
    partitions_def=STUDY_GRID,
    group_name="results",
    deps=[anonymized_table],
    code_version=str(AUDIT_VERSION),
    kinds={"duckdb"},
)
def anonymized_audit(
    context: dg.AssetExecutionContext, store: Store, compute: ComputeResource, experiment: Experiment
) -> dg.MaterializeResult:
    """The audit of the training side as a release, with the test side as control. SQL: `audits`."""
    case = case_store(context, store, experiment)
    row = guarded(lambda: compute.run(lambda _: audit_case(case)))
    store.publish()
    return dg.MaterializeResult(metadata=audit_metadata(row) | provenance(case))
