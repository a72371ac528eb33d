"""An audit's verdict in words, which are the same on every page, in the terminal and in the UI."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from privgrain.audit.result import Audit


def is_qualified(audit: "Audit | None", qualifications: Sequence[str]) -> bool:
    """Whether `audit` is a pass that comes with any `qualifications`."""
    return audit is not None and audit.passed and bool(qualifications)


def verdict_in_words(verdict: str, qualified: bool | None, outdated: bool = False) -> str:
    """`qualified` is None where it was not recorded. An `outdated` verdict is an older audit's."""
    words = f"qualified {verdict}" if qualified else str(verdict)
    if outdated:
        return f"outdated ({words} by an older audit)"
    return "pass (qualifications not recorded)" if qualified is None and verdict == "pass" else words
