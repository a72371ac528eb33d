"""One row of the table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    work: str
    seconds: float
    against: str
    against_seconds: float | None
    most_ratio: float | None
    note: str = ""
