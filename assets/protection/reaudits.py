"""The audits that published releases get after their first."""

from typing import Any

import dagster as dg

from assets.failures import guarded
from assets.protection.release import audit
from assets.tables import markdown_table
from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.audit.result import Status
from privgrain.release.reaudit import outdated_releases, reaudit_releases
from privgrain.study.history import RISK_STEADY
from resources.compute import ComputeResource
from resources.experiment import Experiment
from resources.store import Store

STEADY = "No release fails anew, no risk is over its first audit's upper bound, and no pass is outdated."
SHOWN = ("dataset", "release", "verdict", "risk", "first_verdict", "first_risk_high", "first_audit_version")


@dg.asset(
    group_name="release",
    deps=[audit],
    code_version=str(AUDIT_VERSION),
    kinds={"duckdb"},
    check_specs=[dg.AssetCheckSpec(RISK_STEADY, asset="reaudits", description=STEADY)],
)
def reaudits(store: Store, compute: ComputeResource, experiment: Experiment) -> dg.MaterializeResult:
    """Every release whose tables the home holds, attacked again at the experiment's seed. SQL: `reaudits`."""
    rows = guarded(lambda: compute.run(lambda _: reaudit_releases(store.open(), experiment.seed)))
    store.publish()
    worse, not_kept = [row for row in rows if row.warning], sum(row.verdict == Status.NOT_RUN for row in rows)
    outdated = [row for row in outdated_releases(store.open()) if row.verdict == Status.PASS]
    check = dg.AssetCheckResult(
        passed=not worse and not outdated,
        severity=dg.AssetCheckSeverity.WARN,
        description=f"{len(worse)} of {len(rows) - not_kept} are worse. {not_kept} more were not audited."
        + f" {len(outdated)} rest on an outdated pass." * bool(outdated),
        metadata={"worse": markdown_table(worse, SHOWN), "outdated": markdown_table(outdated, SHOWN[:2])},
    )
    metadata: dict[str, Any] = {
        "audited": len(rows) - not_kept,
        "not_kept": not_kept,
        "releases": markdown_table(rows, SHOWN),
    }
    return dg.MaterializeResult(metadata=metadata, check_results=[check])
