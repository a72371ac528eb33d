"""A column in which every cell is a set of possible values."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from privgrain.table.codebook import Codebook
from privgrain.table.sets import UNKNOWN, CellSet, Flags, Floats, Missing, as_numbers
from privgrain.table.sorting import sorted_distinct
from privgrain.table.style import Kind, Style

Codes = NDArray[np.integer[Any]]

TEXT_DTYPE = pd.StringDtype("pyarrow")


class Grain(IntEnum):
    ORIGINAL = 0
    GENERALIZED = 1
    MISSING = 2


def value_index(kind: Kind, values: Any) -> pd.Index:
    """Exact values in the one type that columns of this kind hold."""
    return pd.Index(values, dtype=np.float64 if kind.ordered else TEXT_DTYPE)


@dataclass(frozen=True, eq=False)
class Column:
    """Cells are codes into a dictionary of *entries*: the distinct exact values, then the distinct sets.

    Work is done once per entry and spread to the cells by indexing with `codes`. The dictionary holds
    only entries that some cell uses, so a value that was hidden or split off leaves no trace in it.
    Make columns with `build` or `exact`, which keep that rule.
    """

    name: str
    kind: Kind
    values: pd.Index
    """Distinct exact values. Sorted, except in free text and identifiers."""
    sets: tuple[CellSet, ...]
    codes: Codes
    style: Style = field(default_factory=Style)

    @classmethod
    def build(
        cls,
        name: str,
        kind: Kind,
        values: Any,
        sets: Sequence[CellSet],
        codes: Codes,
        style: Style | None = None,
    ) -> "Column":
        """A column from a loose dictionary, whose entries may repeat, be unused or be out of order."""
        values = value_index(kind, values)
        used = np.bincount(codes, minlength=len(values) + len(sets)) > 0
        recode = np.zeros(len(used), dtype=np.int32)
        used_values = np.flatnonzero(used[: len(values)])
        recode[used_values], distinct = _distinct(
            kind, values if len(used_values) == len(values) else values[used_values]
        )
        distinct_sets: dict[CellSet, int] = {}
        for position in np.flatnonzero(used[len(values) :]):
            code = distinct_sets.setdefault(sets[position], len(distinct) + len(distinct_sets))
            recode[len(values) + position] = code
        return cls(name, kind, distinct, tuple(distinct_sets), recode[codes], style or Style())

    @classmethod
    def exact(cls, name: str, kind: Kind, cells: ArrayLike, style: Style | None = None) -> "Column":
        """A column of exact values, one per cell. NaN and None are values that were never known."""
        codes, values = value_index(kind, cells).factorize()
        return cls.build(name, kind, values, [UNKNOWN], np.where(codes < 0, len(values), codes), style)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def codebook(self) -> Codebook | None:
        return self.style.source_type.codebook

    @property
    def entry_count(self) -> int:
        return len(self.values) + len(self.sets)

    @property
    def is_exact(self) -> Flags:
        return self.codes < len(self.values)

    @property
    def is_absent(self) -> Flags:
        """Which cells were never known. A withheld value counts as present."""
        gaps = [isinstance(cell_set, Missing) and not cell_set.withheld for cell_set in self.sets]
        return np.append(np.zeros(len(self.values), dtype=bool), np.array(gaps, dtype=bool))[self.codes]

    def entry_counts(self, weights: Floats | None = None) -> NDArray[Any]:
        return np.bincount(self.codes, weights, minlength=self.entry_count)

    def entry_grains(self) -> NDArray[np.int8]:
        grains = np.zeros(self.entry_count, dtype=np.int8)
        grains[len(self.values) :] = [
            Grain.MISSING if isinstance(cell_set, Missing) else Grain.GENERALIZED for cell_set in self.sets
        ]
        return grains

    def grains(self) -> NDArray[np.int8]:
        return self.entry_grains()[self.codes]

    def grain_counts(self) -> dict[str, int]:
        counts = np.bincount(self.entry_grains(), self.entry_counts(), minlength=len(Grain))
        return {grain.name.lower(): int(counts[grain]) for grain in Grain}

    def entry_bounds(self) -> tuple[Floats, Floats]:
        """The lowest and highest number that each entry allows; infinite where it sets no bound."""
        numbers = as_numbers(self.values)
        hulls = np.array([cell_set.hull for cell_set in self.sets], dtype=np.float64).reshape(-1, 2)
        return np.concatenate([numbers, hulls[:, 0]]), np.concatenate([numbers, hulls[:, 1]])

    def numbers(self) -> Floats:
        """Each cell's exact number, or NaN."""
        return np.concatenate([as_numbers(self.values), np.full(len(self.sets), np.nan)])[self.codes]

    def membership(self, values: pd.Index) -> Flags:
        """A sets × values matrix: does this column's set allow that value?"""
        rows = [cell_set.contains(values) for cell_set in self.sets]
        return np.array(rows, dtype=bool).reshape(len(self.sets), len(values))

    def allows(self, truth: "Column") -> Flags:
        """Row by row: does the cell allow `truth`'s exact value? False where `truth` has none."""
        same = np.append(truth.values.get_indexer(self.values), np.full(len(self.sets), -1))
        allowed = same[self.codes] == truth.codes
        rows = np.flatnonzero(~self.is_exact & truth.is_exact)
        rows = rows[np.argsort(self.codes[rows], kind="stable")]
        starts = np.searchsorted(self.codes[rows], np.arange(len(self.values), self.entry_count))
        for cell_set, holders in zip(self.sets, np.split(rows, starts)[1:], strict=True):
            distinct, inverse = np.unique(truth.codes[holders], return_inverse=True)
            allowed[holders] = cell_set.contains(truth.values[distinct])[inverse]
        return allowed

    def entry_labels(self) -> pa.Array:
        labels = pa.array([cell_set.label for cell_set in self.sets], pa.string())
        return pa.concat_arrays([self.style.spell(self.kind, self.values), labels])

    def labels(self) -> pa.Array:
        """Each cell as text."""
        return self.entry_labels().take(self.codes)

    def take(self, rows: NDArray[Any]) -> "Column":
        return self._rebuilt(self.values, self.sets, self.codes[rows])

    def with_sets(self, sets: Sequence[CellSet], choice: Codes) -> "Column":
        """Put `sets[choice[row]]` in each row; a negative choice leaves the cell as it is."""
        codes = np.where(choice < 0, self.codes, self.entry_count + choice)
        return self._rebuilt(self.values, (*self.sets, *sets), codes)

    def with_values(self, values: Any, choice: Codes) -> "Column":
        """Put the exact `values[choice[row]]` in each row; a negative choice leaves the cell as it is."""
        values = value_index(self.kind, values)
        codes = np.where(choice < 0, len(values) + self.codes, choice)
        return self._rebuilt(values.append(self.values), self.sets, codes)

    def with_numbers(self, numbers: Floats, rows: Flags | None = None) -> "Column":
        """Put each row's number in these `rows`, by default those whose cell is exact."""
        rows = self.is_exact if rows is None else rows
        return self.with_values(numbers[rows], np.where(rows, np.cumsum(rows) - 1, -1))

    def renamed(self, name: str) -> "Column":
        return replace(self, name=name)

    def _rebuilt(self, values: pd.Index, sets: Sequence[CellSet], codes: Codes) -> "Column":
        return Column.build(self.name, self.kind, values, sets, codes, self.style)


def concat_columns(parts: Sequence[Column]) -> Column:
    """One column holding the rows of all parts, which must be of one kind."""
    first = parts[0]
    values = first.values.append([part.values for part in parts[1:]])
    value_start, set_start, codes = 0, len(values), []
    for part in parts:
        codes.append(part.codes + np.where(part.is_exact, value_start, set_start - len(part.values)))
        value_start += len(part.values)
        set_start += len(part.sets)
    sets = [cell_set for part in parts for cell_set in part.sets]
    finest = max((part.style for part in parts), key=lambda s: np.inf if s.decimals is None else s.decimals)
    return Column.build(first.name, first.kind, values, sets, np.concatenate(codes), finest)


def _distinct(kind: Kind, values: pd.Index) -> tuple[Codes, pd.Index]:
    if not kind.ordered:
        return values.factorize(sort=kind is Kind.CATEGORY)
    numbers = values.to_numpy()
    if np.all(numbers[:-1] < numbers[1:]):
        return np.arange(len(numbers)), values
    ranks, distinct = sorted_distinct(numbers)
    return ranks, pd.Index(distinct)
