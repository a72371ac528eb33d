"""A column's rare bins, pooled into one so that their noise does not drown every marginal it is in."""

from dataclasses import dataclass

import numpy as np

from privgrain.synthesize.dp.junction_tree import drawn
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

RARE = 4.0
"""Standard deviations of noise under which a bin's count is pooled."""
TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Pooling:
    noisy: Floats
    """Counts by class and bin."""
    noise: float
    pools: Codes
    """Each bin's pool. A common bin is alone in its own."""

    @classmethod
    def of(cls, noisy: Floats, noise: float) -> "Pooling":
        common = noisy.sum(axis=0) > RARE * noise * np.sqrt(len(noisy))
        return cls(noisy, noise, np.where(common, np.cumsum(common) - 1, common.sum()))

    @property
    def widths(self) -> Codes:
        return np.bincount(self.pools)

    @property
    def counts(self) -> Floats:
        """By class and pool."""
        return np.array([np.bincount(self.pools, line) for line in self.noisy])

    def totals(self, rows: float) -> Floats:
        """By pool, adding up to `rows`. The wider a pool, the noisier it is and the more it is corrected."""
        totals = self.counts.sum(axis=0)
        return totals + (rows - totals.sum()) * self.widths / len(self.pools)

    def unpooled(self, pools: Codes, classes: Codes, weight: float, random: np.random.Generator) -> Codes:
        """Each row's bin. The last pool is shared out by class, and a row stands for `weight` people."""
        bins, last = np.unique(self.pools, return_index=True)[1][pools], self.pools.max()
        rare, rows = np.flatnonzero(self.pools == last), pools == last
        noisy, variance = self.noisy[:, rare], self.noise**2
        sizes = np.bincount(classes[rows], minlength=len(noisy)).clip(min=1) * weight
        even = np.full(len(rare), sizes.sum() / len(rare))
        shares = _shrunk(noisy.sum(axis=0), even, len(noisy) * variance)
        lines = np.array([_shrunk(line, n * shares, variance) for line, n in zip(noisy, sizes, strict=True)])
        bins[rows] = rare[drawn(lines, classes[rows], random)]
        return bins


def _shrunk(noisy: Floats, expected: Floats, variance: float) -> Floats:
    """Shares between the noisy and the expected, by how much of their difference is noise (James-Stein)."""
    off = noisy - expected - np.mean(noisy - expected)
    trust = max(0.0, 1 - variance * (len(off) - 1) / max(TINY, float(off @ off)))
    return _nearest_shares(expected + trust * off, expected.sum())


def _nearest_shares(noisy: Floats, total: float) -> Floats:
    """The shares of the nearest positive counts with this total: a projection on the simplex."""
    falling = np.sort(noisy)[::-1]
    counts = np.maximum(noisy - np.max((np.cumsum(falling) - total) / np.arange(1, len(noisy) + 1)), TINY)
    return counts / counts.sum()
