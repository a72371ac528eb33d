"""What tree synthesizers share: drawing real values from a leaf, and smoothing the personal ones."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from privgrain.synthesize.flat import Flat
from privgrain.table.column import Codes
from privgrain.table.persons import holders
from privgrain.table.sets import Flags, Floats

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


@dataclass(frozen=True, eq=False)
class Smoothing:
    """Moves each donor's number by a share of its distance, in ranks, to another donor's of the same leaf.

    Ranks suit skewed columns. A value that many hold, such as zero, points to nobody and stays as it is.
    """

    values: Floats
    codes: Codes
    ranks: Floats
    personal: Flags
    knots: Codes

    @classmethod
    def of(cls, numbers: Floats, persons: Codes | None = None) -> "Smoothing":
        """`persons` says whose each number is, where somebody may have several."""
        values, codes, counts = np.unique(numbers, return_inverse=True, return_counts=True)
        personal = (counts if persons is None else holders(codes, persons)) < COMMON_ROWS
        ranks = np.cumsum(counts) - counts / 2
        # Interpolating between all values would crowd the new ones around the real ones, as attacks detect.
        knots = np.unique(ranks // ROWS_PER_KNOT, return_index=True)[1]
        knots = np.union1d(knots, np.flatnonzero(np.append(~personal[:-1], True)))
        return cls(values, codes, ranks, personal, knots)

    def __call__(self, donors: Codes, others: Codes, share: float, random: np.random.Generator) -> Floats:
        own, span = self.codes[donors], self.ranks[self.personal]
        if not share or len(span) < 2:
            return self.values[own]
        start = self.ranks[own]
        moved = start + share * random.standard_normal(len(donors)) * (
            np.abs(start - self.ranks[self.codes[others]]) + 1
        )
        low, width = span[0], span[-1] - span[0]
        moved = low + width - np.abs((moved - low) % (2 * width) - width)
        drawn = np.interp(moved, self.ranks[self.knots], self.values[self.knots])
        return np.where(self.personal[own], drawn, self.values[own])


def smoothed(
    numbers: Floats, donors: Codes, others: Codes, smoothing: float, random: np.random.Generator
) -> Floats:
    return Smoothing.of(numbers)(donors, others, smoothing, random)


def predictors(flat: Flat, position: int, cells: Floats) -> np.ndarray:
    values, counts = np.unique(flat.matrix[:, position], return_counts=True)
    return tree_inputs(cells, values, counts, flat.categorical[position])


def tree_inputs(cells: Floats, values: Floats, counts: Codes, categorical: bool) -> np.ndarray:
    """A number's rank, or a category's place and its commonest values. `counts` are of the real `values`."""
    if not categorical:
        return np.searchsorted(values, cells)[:, None].astype(np.float32)
    counts = np.bincount(values.astype(int), counts)
    commonest = np.argsort(-counts, kind="stable")[: MOST_FLAGS if len(counts) > 2 else 0]
    by_frequency = np.append(rankdata(counts, "ordinal"), 0)[cells.astype(int).clip(max=len(counts))]
    return np.column_stack([by_frequency, cells[:, None] == commonest]).astype(np.float32)
