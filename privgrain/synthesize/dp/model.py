"""The distribution of most entropy that has the noisy marginals. It never sees a row."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from privgrain.table.column import Codes
from privgrain.table.sets import Floats

FITTING_ROUNDS = 40
TINY = 1e-9


@dataclass
class MarginalModel:
    """Each column depends on the target, and on at most one other column."""

    with_target: list[Floats]
    """For each column, counts by class and bin."""
    links: dict[tuple[int, int], Floats] = field(default_factory=dict)
    """For each linked pair, either way round, counts by class and both bins."""

    @classmethod
    def of(cls, noisy: Sequence[Floats]) -> "MarginalModel":
        """Start from the one-way marginals. Class counts lean on those with few bins, the least noisy."""
        weights = [1 / counts.shape[1] for counts in noisy]
        classes = np.average([counts.sum(axis=1) for counts in noisy], axis=0, weights=weights)
        classes = _nearest_counts(classes, max(1.0, classes.sum()))
        return cls([np.array(list(map(_nearest_counts, counts, classes))) for counts in noisy])

    @property
    def classes(self) -> Floats:
        return self.with_target[0].sum(axis=1)

    def expected(self, a: int, b: int) -> Floats:
        """A pair's counts if nothing but the target links it."""
        return (self.with_target[a] / self.classes[:, None]).T @ self.with_target[b]

    def link(self, a: int, b: int, noisy: Floats, noise: float) -> None:
        """Iterative proportional fitting. What the pair adds is shrunk by the share of it that is noise."""
        first, second, expected = self.with_target[a], self.with_target[b], self.expected(a, b)
        trust = max(0.0, 1 - noise**2 / max(TINY, float(np.mean((noisy - expected) ** 2))))
        pair = _nearest_counts((expected + trust * (noisy - expected)).ravel(), expected.sum())
        joint = first[:, :, None] * second[:, None, :]
        for _ in range(FITTING_ROUNDS):
            for axis, wanted in ((0, pair.reshape(noisy.shape)), (2, first), (1, second)):
                joint *= np.expand_dims(wanted / joint.sum(axis=axis).clip(min=TINY**3), axis)
        self.links[a, b], self.links[b, a] = joint, joint.transpose(0, 2, 1)

    def sample(self, rows: int, random: np.random.Generator) -> tuple[Codes, list[Codes]]:
        """The classes, and each column's bins."""
        classes = _drawn(self.classes[None], np.zeros(rows, int), random)
        drawn: dict[int, Codes] = {}
        for root, counts in enumerate(self.with_target):
            if root in drawn:
                continue
            drawn[root], reached = _drawn(counts, classes, random), [root]
            for parent in reached:
                for child in [b for a, b in self.links if a == parent and b not in drawn]:
                    joint = self.links[parent, child]
                    given = classes * joint.shape[1] + drawn[parent]
                    drawn[child] = _drawn(joint.reshape(-1, joint.shape[2]), given, random)
                    reached.append(child)
        return classes, [drawn[position] for position in range(len(drawn))]


def _nearest_counts(noisy: Floats, total: float) -> Floats:
    """The nearest positive counts with this total: a projection on the simplex."""
    falling = np.sort(noisy)[::-1]
    shift = np.max((np.cumsum(falling) - total) / np.arange(1, len(noisy) + 1))
    return np.maximum(noisy - shift, TINY)


def _drawn(counts: Floats, given: Codes, random: np.random.Generator) -> Codes:
    """For each row, a bin from the line of counts that it is given."""
    order = np.argsort(given, kind="stable")
    lines, sizes = np.unique(given, return_counts=True)
    bins = np.empty(len(given), dtype=int)
    for line, rows in zip(counts[lines] + TINY**3, np.split(order, np.cumsum(sizes)[:-1]), strict=True):
        bins[rows] = random.choice(len(line), len(rows), p=line / line.sum())
    return bins
