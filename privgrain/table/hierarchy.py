"""How a column's values are grouped, level by level."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from privgrain.table.column import Codes
from privgrain.table.sets import CellSet, as_numbers


@dataclass(frozen=True, eq=False)
class Level:
    groups: tuple[CellSet, ...]
    parents: Codes | None = None
    """The group of each value that the hierarchy lists. Without it, groups are found by containment."""


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """How a column's values are grouped, from the finest level to the coarsest. The top, `*`, is implied."""

    levels: tuple[Level, ...]
    listed: pd.Index | None = None
    """The distinct values that it lists, typed like the column's. None for derived intervals."""

    def __repr__(self) -> str:
        return f"<Hierarchy of {[len(level.groups) for level in self.levels]} groups by level>"

    def locate(self, level: int, values: pd.Index) -> Codes:
        """Each value's group at that level, or -1. A file's own assignment wins where groups overlap."""
        groups, parents = self.levels[level].groups, self.levels[level].parents
        found = np.full(len(values), -1, dtype=np.int32)
        if self.listed is not None and parents is not None:
            rows = self._rows_of(values)
            found[rows >= 0] = parents[rows[rows >= 0]]
        unlisted = np.flatnonzero(found < 0)
        if len(unlisted):
            rest = values[unlisted]
            for position in reversed(range(len(groups))):
                found[unlisted[groups[position].contains(rest)]] = position
        return found

    def lacks(self, values: pd.Index) -> np.ndarray:
        """Which values a hierarchy file does not list."""
        if self.listed is None:
            return np.zeros(len(values), dtype=bool)
        return self._rows_of(values) < 0

    def _rows_of(self, values: pd.Index) -> Codes:
        assert self.listed is not None
        if self.listed.dtype == np.float64:
            values = pd.Index(as_numbers(values))
        return self.listed.get_indexer(values)
