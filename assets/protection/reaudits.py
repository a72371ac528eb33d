"""The audits that published releases get after their first."""

from typing import Any

import dagster as dg

from assets.failures import guarded
from assets.protection.release import audit
from assets.tables import markdown_table
from privgrain.audit.result import Status
from privgrain.release.reaudit import reaudit_releases
from privgrain.study.history import RISK_STEADY
from resources.compute import ComputeResource
from resources.experiment import Experiment
from resources.store import Store

STEADY = "No release fails anew, and no risk is over its first audit's upper bound."
SHOWN = ("dataset", "release", "verdict", "risk", "first_verdict", "first_risk_high")


@dg.asset(
    group_name="release",
    deps=[audit],
    code_version="1",
    kinds={"duckdb"},
    check_specs=[dg.AssetCheckSpec(RISK_STEADY, asset="reaudits", description=STEADY)],
)
def reaudits(store: Store, compute: ComputeResource, experiment: Experiment) -> dg.MaterializeResult:
    """Every release whose tables the home holds, attacked again at the experiment's seed. SQL: `reaudits`."""
    rows = guarded(lambda: compute.run(lambda _: reaudit_releases(store.open(), experiment.seed)))
    store.publish()
    worse, not_kept = [row for row in rows if row.warning], sum(row.verdict == Status.NOT_RUN for row in rows)
    check = dg.AssetCheckResult(
        passed=not worse,
        severity=dg.AssetCheckSeverity.WARN,
        description=f"{len(worse)} of {len(rows) - not_kept} are worse. {not_kept} more were not audited.",
        metadata={"worse": markdown_table(worse, SHOWN)},
    )
    metadata: dict[str, Any] = {
        "audited": len(rows) - not_kept,
        "not_kept": not_kept,
        "releases": markdown_table(rows, SHOWN),
    }
    return dg.MaterializeResult(metadata=metadata, check_results=[check])
