"""The values that a language model may put in a cell: those of the cell's set that the column can take."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from privgrain.llm.questions import Blank, Choice, Day, Quantity
from privgrain.prepare.numbers import closed_bounds, finite_range, is_whole
from privgrain.prepare.specialization import CategoryProfile
from privgrain.table.column import TEXT_DTYPE, Column
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.sets import UNKNOWN, CellSet, Members
from privgrain.table.style import Kind

MOST_OPTIONS = 50
USUAL_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class ObservedRange:
    """A column as the training side shows it."""

    kind: Kind
    categories: tuple[str, ...] = ()
    """The most frequent first."""
    span: tuple[float, float] = (math.nan, math.nan)
    decimals: int = 0

    @classmethod
    def fit(cls, column: Column, hierarchy: Hierarchy | None) -> Self:
        if column.kind.ordered:
            decimals = 0 if is_whole(column) else column.style.decimals or USUAL_DECIMALS
            return cls(column.kind, span=finite_range(column), decimals=decimals)
        grouped = [name for group in column.sets if isinstance(group, Members) for name in group.members]
        listed = [] if hierarchy is None or hierarchy.listed is None else hierarchy.listed
        known = [*CategoryProfile.fit(column).values, *grouped, *listed]
        return cls(column.kind, tuple(dict.fromkeys(name for name in known if isinstance(name, str))))

    def open_blank(self, name: str) -> Blank | None:
        """The blank of a missing cell."""
        return self._quantity(name, UNKNOWN, *self.span) if self.kind.ordered else self._choice(name, UNKNOWN)

    def blanks(self, column: Column) -> list[Blank | None]:
        """One for each of the column's sets; None where no value is known that it could hold."""
        if not self.kind.ordered:
            return [self._choice(column.name, cell_set) for cell_set in column.sets]
        lows, highs = (ends[len(column.values) :] for ends in closed_bounds(column, self.span))
        return [self._quantity(column.name, *parts) for parts in zip(column.sets, lows, highs, strict=True)]

    def _choice(self, name: str, cell_set: CellSet) -> Choice | None:
        values = pd.Index(self.categories, dtype=TEXT_DTYPE)
        own = cell_set.members if isinstance(cell_set, Members) else ()
        options = list(dict.fromkeys([*values[cell_set.contains(values)], *own]))[:MOST_OPTIONS]
        # Sorted, so that the prompt, and with it the cache, does not depend on the frequencies.
        return Choice(name, tuple(sorted(options))) if options else None

    def _quantity(self, name: str, cell_set: CellSet, low: float, high: float) -> Quantity | None:
        if np.isnan([low, high]).any():
            return None
        # An open end is a hair inside its bound, and would be shown as the bound itself.
        first, last = _round_up(float(low), self.decimals), -_round_up(-float(high), self.decimals)
        blank = Day if self.kind is Kind.DATE else Quantity
        if first > last:
            return blank(name, float(low), float(high), False, cell_set)
        return blank(name, first + 0.0, last + 0.0, self.decimals == 0, cell_set)


def _round_up(number: float, decimals: int) -> float:
    nearest = round(number, decimals)
    return nearest if nearest >= number else round(nearest + 10.0**-decimals, decimals)
