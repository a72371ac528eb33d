"""What Anonymeter found."""

from dataclasses import dataclass

MEASURED, UNDERSTATED, NOT_RUN, ERROR = "measured", "understated", "not_run", "error"


@dataclass(frozen=True)
class Opinion:
    name: str
    status: str
    """Only `measured` has a `risk` and a `high`. `understated` has a `low`; `not_run` and `error` neither."""
    risk: float | None = None
    low: float | None = None
    high: float | None = None
    member_rate: float | None = None
    control_rate: float | None = None
    attacks: int = 0
    """How many were made, on the original and again on the control."""
    worst: str | None = None
    """The column, or the kind of query, that did best."""
    note: str | None = None


@dataclass(frozen=True)
class SecondOpinion:
    tool: str
    risks: tuple[Opinion, ...]
