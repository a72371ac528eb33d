"""A number's distribution as a smooth curve through as few of its quantiles as sampling noise allows.

Donors' own values repeat every bump of the real histogram, and each bump is a statistic that leans towards
the people in it. A few hundred people cannot carry that for many columns.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtri

from privgrain.synthesize.donors import COMMON_ROWS
from privgrain.table.column import Codes
from privgrain.table.persons import holders
from privgrain.table.sets import Flags, Floats

FEWEST_VALUES = 13
FIRST_KNOTS = (0.16, 0.5, 0.84)
# A knot is added while the curve misses a share by more than this, over the root of the people.
TOLERANCE, MOST_KNOTS = 0.7, 80


@dataclass(frozen=True, eq=False)
class QuantileCurve:
    values: Floats
    codes: Codes
    below: Floats
    """The share below each value, and then 1. A person's equal cells count once."""
    common: Flags
    curve: PchipInterpolator
    """From normal scores to numbers."""

    @classmethod
    def of(cls, numbers: Floats, persons: Codes) -> "QuantileCurve | None":
        """None for a column of so few values that each is a level."""
        values, codes = np.unique(numbers, return_inverse=True)
        if len(values) < FEWEST_VALUES:
            return None
        counts = holders(codes, persons)
        below = np.append(0, np.cumsum(counts)) / counts.sum()
        # The curve may pass through the ends, and halfway between any two neighbouring values.
        shares = np.array([below[1] / 2, *below[1:-1], (1 + below[-2]) / 2])
        heights, scores = np.array([values[0], *_between(values), values[-1]]), ndtri(shares)
        knots = np.union1d([0, len(values)], np.searchsorted(shares, FIRST_KNOTS).clip(max=len(values)))
        tolerance = TOLERANCE / np.sqrt(len(np.unique(persons)))
        while True:
            curve = PchipInterpolator(scores[knots], heights[knots])
            misses = np.abs(np.interp(curve(scores), heights, shares) - shares)
            if misses.max() <= tolerance or len(knots) >= MOST_KNOTS or misses.argmax() in knots:
                return cls(values, codes, below, counts >= COMMON_ROWS, curve)
            knots = np.union1d(knots, misses.argmax())

    def __call__(self, donors: Codes, others: Codes, share: float, random: np.random.Generator) -> Floats:
        """The curve at each donor's rank, or the value next to that if many hold it."""
        own = self.codes[donors]
        scores = ndtri(random.uniform(self.below[own], self.below[own + 1]))
        drawn = self.curve(scores.clip(*self.curve.x[[0, -1]]))
        nearest = np.searchsorted(_between(self.values), drawn)
        return np.where(self.common[nearest], self.values[nearest], drawn)


def _between(values: Floats) -> Floats:
    return np.add(values[:-1] / 2, values[1:] / 2)
