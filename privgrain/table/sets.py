"""The sets that a cell can stand for when it is not one exact value.

Each set keeps the label it is written as, and answers for any values, numbers or text, so that a
set from one table can be held against the values of another.
"""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]

UNBOUNDED = (-math.inf, math.inf)
PLAIN_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"


def as_numbers(values: pd.Index) -> Floats:
    """The values as floats; text that is not a number becomes NaN."""
    if values.dtype.kind in "fiu":
        return values.to_numpy(dtype=np.float64)
    # Not pandas.to_numeric: a label like 1e99999999999 crashes the process there.
    texts = pa.array(values.astype(pd.StringDtype("pyarrow")).array)
    numbers = pc.if_else(pc.match_substring_regex(texts, PLAIN_NUMBER), texts, None).cast(pa.float64())
    return np.array(numbers, dtype=np.float64)


@dataclass(frozen=True)
class Interval:
    """Numbers or dates from `low` to `high`, both included. An open end is the next float inside it."""

    label: str
    low: float
    high: float

    @classmethod
    def between(
        cls, label: str, low: float, high: float, *, low_open: bool = False, high_open: bool = False
    ) -> "Interval":
        if low_open and math.isfinite(low):
            low = math.nextafter(low, math.inf)
        if high_open and math.isfinite(high):
            high = math.nextafter(high, -math.inf)
        return cls(label, float(low), float(high))

    @property
    def hull(self) -> tuple[float, float]:
        return self.low, self.high

    def contains(self, values: pd.Index) -> Flags:
        numbers = as_numbers(values)
        return (self.low <= numbers) & (numbers <= self.high)


@dataclass(frozen=True)
class Members:
    """Listed values: a hierarchy's group such as `Europe`, or `{a, b}`."""

    label: str
    members: tuple[str, ...]

    @cached_property
    def hull(self) -> tuple[float, float]:
        numbers = as_numbers(pd.Index(self.members, dtype=object))
        if not len(numbers) or np.isnan(numbers).any():
            return UNBOUNDED
        return float(numbers.min()), float(numbers.max())

    def contains(self, values: pd.Index) -> Flags:
        if values.dtype == np.float64:
            return np.isin(values.to_numpy(), as_numbers(pd.Index(self.members, dtype=object)))
        return np.asarray(values.isin(self.members))


@dataclass(frozen=True)
class Mask:
    """Codes with some characters starred out, such as `021**`.

    A star stands for one character. Among text, a lone star at the end stands for the rest, as in `47*`.
    """

    label: str

    @property
    def hull(self) -> tuple[float, float]:
        if not re.fullmatch(r"[0-9*]+", self.label):
            return UNBOUNDED
        return float(self.label.replace("*", "0")), float(self.label.replace("*", "9"))

    def contains(self, values: pd.Index) -> Flags:
        rest = "+" if self.label.find("*") == len(self.label) - 1 else ""
        if values.dtype == np.float64:
            values = pd.Index([f"{value:.15g}".zfill(len(self.label)) for value in values], dtype=object)
            rest = ""
        pattern = re.compile(".".join(map(re.escape, self.label.split("*"))) + rest)
        return np.fromiter((pattern.fullmatch(value) is not None for value in values), bool, len(values))


@dataclass(frozen=True)
class Unexplained:
    """A group name whose members nobody gave us, such as `young` among ages. It rules out no value."""

    label: str

    @property
    def hull(self) -> tuple[float, float]:
        return UNBOUNDED

    def contains(self, values: pd.Index) -> Flags:
        return np.ones(len(values), dtype=bool)


@dataclass(frozen=True)
class Missing:
    """Any value. The label tells a value that was withheld (`*`) from one that was never known."""

    label: str

    @property
    def withheld(self) -> bool:
        return set(self.label) == {"*"}

    @property
    def hull(self) -> tuple[float, float]:
        return UNBOUNDED

    def contains(self, values: pd.Index) -> Flags:
        return np.ones(len(values), dtype=bool)


CellSet = Interval | Members | Mask | Unexplained | Missing

WITHHELD = Missing("*")
UNKNOWN = Missing("")
