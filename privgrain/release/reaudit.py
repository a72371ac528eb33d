"""Auditing published releases again. No release is made or changed."""

from collections.abc import Sequence
from dataclasses import replace

from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.audit.result import Audit, Status
from privgrain.errors import InputError, listing
from privgrain.release.evidence import Evidence
from privgrain.release.ledger import Ledger
from privgrain.store.audits import first_audit
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import AuditRow, DatasetRow, ReauditRow, ReleaseRow

NOT_KEPT = "The home does not hold this release's tables. `protect --reaudit` keeps those of a new one."


def reaudit_releases(home: Home, seed: int, releases: Sequence[ReleaseRow] | None = None) -> list[ReauditRow]:
    """Record another audit of each release, by default of all."""
    records, rows = Records(home), []
    for release in records.all(ReleaseRow) if releases is None else releases:
        rows.append(reaudit(home, release, seed))
        records.write(rows[-1])
    return rows


def outdated_releases(home: Home) -> list[ReleaseRow]:
    """The releases whose verdict is an older audit's, and that today's has not judged since."""
    again = [row for row in Records(home).all(ReauditRow) if not row.outdated]
    judged = {row.release for row in again if row.verdict not in (Status.NOT_RUN, Status.ERROR)}
    return [r for r in Records(home).all(ReleaseRow) if r.verdict and r.outdated and r.release not in judged]


def _with_target(evidence: Evidence, home: Home, release: ReleaseRow) -> Evidence:
    """Add the dataset's target to evidence from version 0.1.0, which stored none."""
    dataset = Records(home).find(DatasetRow, {"dataset": release.dataset})
    if evidence.settings.target or dataset is None or dataset.target not in evidence.original:
        return evidence
    return replace(evidence, settings=replace(evidence.settings, target=dataset.target))


def reaudit(home: Home, release: ReleaseRow, seed: int) -> ReauditRow:
    """Attack the copy that the home holds, with today's attacks."""
    first = first_audit(home, release)
    folder = Ledger(home, release.dataset, release.data_version).evidence_folder(release.release)
    audit, verdict, reasons = None, Status.NOT_RUN, [NOT_KEPT]
    try:
        if evidence := Evidence.load(folder):
            audit = _with_target(evidence, home, release).audit(seed)
            audit = _doubting_absent_attacks(audit, first)
            verdict, reasons = audit.verdict, list(audit.reasons)
    except (InputError, OSError) as error:
        verdict, reasons = Status.ERROR, [str(error)]
    return ReauditRow(
        dataset=release.dataset,
        data_version=release.data_version,
        release=release.release,
        seed=seed,
        verdict=verdict.value,
        reasons=reasons,
        risk=audit.risk if audit else None,
        risk_high=audit.high if audit else None,
        first_verdict=first.verdict if first else None,
        first_risk_high=first.risk_high if first else None,
        warning=_is_worse(audit, _baseline(home, release, first)) if audit else verdict is Status.ERROR,
        audit_version=AUDIT_VERSION,
        first_audit_version=release.audit_version,
    )


def _doubting_absent_attacks(audit: Audit, first: AuditRow | None) -> Audit:
    """Uninstalling a plug-in's attack must not turn a release into a pass."""
    absent = set((first and first.attacks) or ()) - {attack.name for attack in audit.attacks}
    if not absent or not audit.passed:
        return audit
    reason = f"The first audit also ran {listing(sorted(absent))}, whose plug-in is no longer installed."
    return replace(audit, verdict=Status.INCONCLUSIVE, reasons=(reason,))


def _baseline(home: Home, release: ReleaseRow, first: AuditRow | None) -> AuditRow | ReauditRow | None:
    """The first audit. If that is outdated, the earliest pass by today's audit, where there is one."""
    if first is None or not first.outdated:
        return first
    later = Records(home).latest_last(ReauditRow, release.dataset)
    passes = (
        r for r in later if r.release == release.release and r.verdict == Status.PASS and not r.outdated
    )
    return next(passes, first)


def _is_worse(audit: Audit, first: AuditRow | ReauditRow | None) -> bool:
    """Whether a new audit is worse than the first by more than another seed would explain."""
    if audit.verdict is Status.FAIL:
        return first is None or first.verdict != Status.FAIL
    if first is not None and first.outdated:
        # An older audit's bound is of other attacks, and its pass stands only if today's confirms it.
        return first.verdict == Status.PASS and not audit.passed
    if first is None or first.risk_high is None:
        return first is None and not audit.passed
    if audit.risk is None or audit.risk > first.risk_high:
        return True
    of_bounds = {reason for attack in audit.attacks for reason in attack.reasons}
    return first.verdict == Status.PASS and bool(set(audit.reasons) - of_bounds)
