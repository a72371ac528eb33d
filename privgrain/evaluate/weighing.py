"""How much each row of a table counts in a comparison, and how many independent rows that amounts to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from privgrain.table.column import Codes
from privgrain.table.sets import Flags, Floats
from privgrain.table.table import Table


@dataclass(frozen=True, eq=False)
class Weighing:
    shares: Floats
    """Each row's share of the total weight."""
    persons: Codes

    @classmethod
    def of(cls, table: Table) -> "Weighing":
        return cls(table.weights / (table.weights.sum() or 1), table.persons)

    def among(self, rows: Flags | Codes) -> "Weighing":
        return Weighing(self.shares[rows] / (self.shares[rows].sum() or 1), self.persons[rows])

    @cached_property
    def size(self) -> float:
        """Kish's effective size. It takes a person's rows to be all alike, so it errs on the small side."""
        squares = np.sum(np.bincount(self.persons, self.shares) ** 2)
        return float(np.round(1 / squares, 6)) if squares else 0.0

    def joint(self, rows: Codes, columns: Codes, shape: tuple[int, int]) -> Floats:
        """The share of each pair of codes."""
        cells = np.bincount(rows * shape[1] + columns, self.shares, shape[0] * shape[1])
        return cells.reshape(shape).astype(np.float64)
