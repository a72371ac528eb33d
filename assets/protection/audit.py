"""The audits that a release gets once it is written."""

from typing import Any

import dagster as dg

from assets.declaring import Check, asset
from assets.partitions import DATASETS
from assets.tables import audit_metadata, markdown_table, rounded
from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.audit.result import Status
from privgrain.release.reaudit import outdated_releases, reaudit_releases
from privgrain.store.audits import first_audit
from privgrain.store.rows import AuditRow, ReauditRow, ReleaseRow
from privgrain.study.history import RISK_STEADY
from resources.compute import ComputeResource
from resources.experiment import Experiment
from resources.store import Store

AUDIT_PASSED = Check("audit_passed", "Every attack ran and stayed under the limit.")
STEADY = Check(
    RISK_STEADY,
    "No release fails anew, no risk is over its first audit's upper bound, and no pass is outdated.",
    blocking=False,
)
SHOWN = ("dataset", "release", "verdict", "risk", "first_verdict", "first_risk_high", "first_audit_version")


@asset("release", DATASETS, str(AUDIT_VERSION), "duckdb", table=AuditRow.table, checks=[AUDIT_PASSED])
def audit(
    release: ReleaseRow, store: Store, compute: ComputeResource
) -> dg.MaterializeResult[AuditRow | None]:
    """The release's audit, and a second one at another seed if the home holds its tables. SQL: `audits`."""
    home = store.open()
    first, (second,) = first_audit(home, release), compute.run(lambda _: reaudit_releases(home, 0, [release]))
    metadata = audit_metadata(first) if first else {"verdict": "not audited"}
    metadata |= rounded({"second_verdict": second.verdict, "second_risk": second.risk})
    # Only a differentially private release is written with neither a pass nor force. It rests on its proof.
    advisory = release.verdict != Status.PASS and not release.forced
    check = audit_check(first, second, advisory)
    return dg.MaterializeResult(value=first, metadata=metadata, check_results=[check])


@asset("release", None, str(AUDIT_VERSION), "duckdb", table=ReauditRow.table, checks=[STEADY])
def reaudits(
    release: list[ReleaseRow], store: Store, compute: ComputeResource, experiment: Experiment
) -> dg.MaterializeResult[list[ReauditRow]]:
    """Every release whose tables the home holds, attacked again at the experiment's seed. SQL: `reaudits`."""
    rows = compute.run(lambda _: reaudit_releases(store.open(), experiment.seed, release))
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
    return dg.MaterializeResult(value=rows, metadata=metadata, check_results=[check])


def audit_check(
    first: AuditRow | None, second: ReauditRow | None = None, advisory: bool = False
) -> dg.AssetCheckResult:
    if first is None or first.verdict != Status.PASS:
        fault = f"The verdict is {first.verdict}." if first else "The release was not audited."
    elif first.outdated:
        fault = "The verdict is outdated: an older audit gave it."
    elif second and second.verdict in (Status.FAIL, Status.ERROR):
        fault = f"The first audit passed, and the second's verdict is {second.verdict}. Do not publish it."
    else:
        fault = None
    severity = dg.AssetCheckSeverity.WARN if advisory else dg.AssetCheckSeverity.ERROR
    return dg.AssetCheckResult(
        check_name=AUDIT_PASSED.name, passed=not fault, description=fault, severity=severity
    )
