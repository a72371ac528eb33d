"""Rows as grain's models take them: a code per cell, and each entry encoded once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from privgrain.learn.grain.encoding import Entries
from privgrain.table.column import Codes


@dataclass(frozen=True, eq=False)
class Rows:
    entries: tuple[Entries, ...]
    codes: Codes
    """Rows × columns."""

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.entries, self.codes[rows])

    def indicators(self, dtype: Any = np.float64) -> sparse.csr_array:
        """Rows × the entries of all columns, so that a sum over a row's cells is one product."""
        firsts = np.cumsum([0, *(len(entries.basis) for entries in self.entries)], dtype=np.int32)
        starts = np.arange(0, self.codes.size + 1, len(self.entries), dtype=np.int32)
        positions = (self.codes + firsts[:-1]).ravel()
        return sparse.csr_array((np.ones(len(positions), dtype), positions, starts), (len(self), firsts[-1]))
