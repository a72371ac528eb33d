"""What a model is asked about a row, and which answers count."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Protocol

import numpy as np
import pandas as pd

from privgrain.errors import InputError
from privgrain.table.sets import PLAIN_NUMBER, UNKNOWN, CellSet
from privgrain.table.style import SECONDS_PER_DAY

STUDY_ONLY = (
    "The LLM methods ask a server about every row, so they make no model that works from a file. Compare "
    "them with `privgrain study NAME --method llm_prediction`, and train with another method."
)


@dataclass(frozen=True)
class Choice:
    """A blank that takes one of a few texts."""

    name: str
    options: tuple[str, ...]

    @property
    def allowed(self) -> object:
        return self.options

    @property
    def longest(self) -> str:
        return max(self.options, key=len)

    @property
    def schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.options)}

    def read(self, text: str) -> str | None:
        return text if text in self.options else None


@dataclass(frozen=True)
class Quantity:
    """A blank that takes a number from `low` to `high`."""

    name: str
    low: float
    high: float
    whole: bool
    within: CellSet = UNKNOWN
    """The cell's own set, which may have holes."""

    @property
    def allowed(self) -> object:
        return (
            f"{'whole number' if self.whole else 'number'} from {_spelled(self.low)} to {_spelled(self.high)}"
        )

    @property
    def longest(self) -> str:
        return max(_spelled(self.low), _spelled(self.high), key=len) + ("" if self.whole else ".000")

    @property
    def schema(self) -> dict[str, Any]:
        # Grammar-based servers hold bounds in 32 bits.
        ends = {"minimum": self.low, "maximum": self.high}
        bounds = {key: int(end) if self.whole else end for key, end in ends.items() if abs(end) < 2**31}
        return {"type": "integer" if self.whole else "number", **bounds}

    def read(self, text: str) -> float | None:
        number = self._number(text)
        inside = math.isfinite(number) and self.low <= number <= self.high
        if not inside or (self.whole and not number.is_integer()):
            return None
        return number if self.within.contains(pd.Index([number]))[0] else None

    def _number(self, text: str) -> float:
        return float(text) if re.fullmatch(PLAIN_NUMBER, text) else math.nan


@dataclass(frozen=True)
class Day(Quantity):
    """A blank that takes a date. It is read as days since 1970-01-01."""

    @property
    def allowed(self) -> object:
        if not math.isfinite(self.low + self.high):
            return "date as YYYY-MM-DD"
        first, last = (np.datetime64(round(end * SECONDS_PER_DAY), "s") for end in (self.low, self.high))
        unit: Any = "D" if self.whole else "s"
        return f"date from {np.datetime_as_string(first, unit)} to {np.datetime_as_string(last, unit)}"

    @property
    def longest(self) -> str:
        return "1970-01-01T00:00:00"

    @property
    def schema(self) -> dict[str, Any]:
        return {"type": "string", "format": "date"} if self.whole else {"type": "string"}

    def _number(self, text: str) -> float:
        try:
            return (datetime.fromisoformat(text).replace(tzinfo=None) - datetime(1970, 1, 1)) / timedelta(1)
        except ValueError:
            return math.nan


Blank = Choice | Quantity

Answer = tuple[str | float, ...]
"""A checked value for each of a question's blanks."""


@dataclass(frozen=True, eq=False)
class Question:
    record: Mapping[str, object]
    """All that the model is shown of one row."""
    blanks: tuple[Blank, ...]

    def read(self, texts: Sequence[str]) -> Answer | None:
        """The answer, unless a value is absent, surplus or not allowed."""
        if len(texts) != len(self.blanks):
            return None
        values = [blank.read(text) for blank, text in zip(self.blanks, texts, strict=True)]
        return None if None in values else tuple(value for value in values if value is not None)


@dataclass(frozen=True, eq=False)
class Task:
    instructions: str
    """Our own words only. Whatever comes from the user's table goes in `background` or a record."""
    background: Mapping[str, object]


class Oracle(Protocol):
    def ask(self, task: Task, questions: Sequence[Question]) -> list[Answer | None]:
        """An answer to each question, or None where no valid one came."""


def _spelled(number: float) -> str:
    return repr(number).removesuffix(".0")


def required(oracle: Oracle | None) -> Oracle:
    if oracle is None:
        raise InputError(STUDY_ONLY)
    return oracle
