"""The rows of releases and their audits."""

from dataclasses import dataclass

from privgrain.audit.defaults import FIRST_AUDIT
from privgrain.store.rows.base import VerdictRow


@dataclass(frozen=True, kw_only=True)
class AuditRow(VerdictRow):
    table = "audits"
    identity = ("dataset", "data_version", "subject")

    subject: str
    """What was audited: a case of the study, a user's file, or a release."""
    verdict: str
    reasons: list[str]
    threat: str
    max_risk: float
    risk: float | None
    risk_high: float | None
    linkability: float | None
    singling_out: float | None
    inference: float | None
    membership: float | None
    verbatim_share: float
    report: str | None
    attacks: dict[str, float] | None = None
    """The risk of each attack that ran, by its name."""
    design: str | None = None
    """`repeated` or `holdout`. None where there was no control."""
    usefulness: str | None = None
    usefulness_reasons: list[str] | None = None
    overlap: float | None = None
    named_overlaps: dict[str, float] | None = None
    """The verdict on usefulness, and the overlap of random regressions and of each named one."""
    qualified: bool | None = None
    """Whether it is a pass that its report qualifies. None in a record from before that was stored."""


@dataclass(frozen=True, kw_only=True)
class ReleaseRow(VerdictRow):
    table = "releases"
    identity = ("dataset", "data_version", "release")

    release: str
    file: str
    config: str
    verdict: str | None
    forced: bool
    audited_file: bool
    """False where the verdict is of another file, made the same way from fewer rows."""
    rows: int
    auc: float | None
    auc_original: float | None
    design: str | None = None
    """As in `audits`."""
    fingerprint: str | None = None
    bare_fingerprint: str | None = None
    """The table's, whole and without identifiers and free text. A second release is recognized by them."""
    usefulness: str | None = None
    usefulness_reasons: list[str] | None = None
    overlap: float | None = None
    named_overlaps: dict[str, float] | None = None
    """As in `audits`."""
    sha256: str | None = None
    """Of the file as it was written."""


@dataclass(frozen=True, kw_only=True)
class ReauditRow(VerdictRow):
    """A release audited again, with today's attacks and another seed."""

    table = "reaudits"
    identity = ("dataset", "data_version", "release", "seed")

    release: str
    seed: int
    verdict: str
    """An audit's; `error` where it could not run; `not_run` where the home does not hold the tables."""
    reasons: list[str]
    risk: float | None
    risk_high: float | None
    first_verdict: str | None
    first_risk_high: float | None
    warning: bool
    first_audit_version: int = FIRST_AUDIT
