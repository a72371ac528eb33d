"""An audit's verdict in words, which are the same on every page, in the terminal and in the UI."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from privgrain.audit.result import Audit


def is_qualified(audit: "Audit | None", qualifications: Sequence[str]) -> bool:
    """Whether `audit` is a pass that comes with any `qualifications`."""
    return audit is not None and audit.passed and bool(qualifications)


def verdict_in_words(verdict: str, qualified: bool | None = False, outdated: bool = False) -> str:
    """`qualified` is from `is_qualified`, and `outdated` is whether an older audit gave the `verdict`."""
    words = f"qualified {verdict}" if qualified else str(verdict)
    return f"outdated ({words} by an older audit)" if outdated else words
