"""What tree synthesizers share: drawing real values from a leaf, and smoothing the personal ones."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from privgrain.synthesize.flat import Flat
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

COMMON_ROWS = 10
ROWS_PER_KNOT = 20
MOST_FLAGS = 8
MOST_CLASSES = 50


@dataclass(frozen=True, eq=False)
class Pools:
    """For each row to make, its possible donors: `rows[start:stop]`."""

    rows: Codes
    start: Codes
    stop: Codes

    @classmethod
    def of_leaves(cls, real: Codes, first: Codes, last: Codes) -> "Pools":
        """The real rows whose leaf's number lies from `first` to `last`."""
        rows = np.argsort(real, kind="stable")
        return cls(rows, np.searchsorted(real[rows], first), np.searchsorted(real[rows], last, side="right"))

    def draw(self, random: np.random.Generator) -> Codes:
        return self.rows[random.integers(self.start, self.stop)]


def drawing_order(flat: Flat, target: str | None) -> Codes:
    """The order in which columns are drawn: the target first, and very wide categories last."""
    wide = flat.categorical & (flat.matrix.max(axis=0, initial=0) > MOST_CLASSES)
    return np.lexsort((wide, ~flat.of_column(target)))


def smoothed(
    numbers: Floats, donors: Codes, others: Codes, smoothing: float, random: np.random.Generator
) -> Floats:
    """Move each donor's number by a share of its distance, in ranks, to another donor's of the same leaf.

    Ranks suit skewed columns. A value that many hold, such as zero, points to nobody and stays as it is.
    """
    values, codes, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    personal = np.flatnonzero(counts < COMMON_ROWS)
    if not smoothing or len(personal) < 2:
        return numbers[donors]
    ranks = np.cumsum(counts) - counts / 2
    start = ranks[codes[donors]]
    moved = start + smoothing * random.standard_normal(len(donors)) * (
        np.abs(start - ranks[codes[others]]) + 1
    )
    low, width = ranks[personal[0]], np.ptp(ranks[personal])
    moved = low + width - np.abs((moved - low) % (2 * width) - width)
    # Interpolating between all values would crowd the new ones around the real ones, which attacks detect.
    knots = np.unique(ranks // ROWS_PER_KNOT, return_index=True)[1]
    knots = np.union1d(knots, np.flatnonzero(np.append(counts[:-1] >= COMMON_ROWS, True)))
    drawn = np.interp(moved, ranks[knots], values[knots])
    return np.where(counts[codes[donors]] < COMMON_ROWS, drawn, numbers[donors])


def predictors(flat: Flat, position: int, cells: Floats) -> np.ndarray:
    """A variable's cells as tree inputs: a number's rank, or a category's place and its commonest values."""
    real = flat.matrix[:, position]
    if not flat.categorical[position]:
        return np.searchsorted(np.unique(real), cells)[:, None].astype(np.float32)
    counts = np.bincount(real.astype(int))
    commonest = np.argsort(-counts, kind="stable")[: MOST_FLAGS if len(counts) > 2 else 0]
    by_frequency = rankdata(counts, "ordinal")[cells.astype(int)]
    return np.column_stack([by_frequency, cells[:, None] == commonest]).astype(np.float32)
