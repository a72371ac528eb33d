"""Exact inference and sampling in a graphical model, by eliminating one column at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from privgrain.table.column import Codes
from privgrain.table.sets import Floats

Clique = tuple[int, ...]
"""Positions of columns, rising. An array over a clique has an axis for each."""


@dataclass(frozen=True)
class _Link:
    """How a clique lies in the bucket that holds it."""

    bucket: int
    shape: tuple[int, ...]
    others: tuple[int, ...]


class JunctionTree:
    """Each column has a bucket: itself and the columns, eliminated later, that it depends on."""

    def __init__(self, sizes: Sequence[int], cliques: Sequence[Clique]) -> None:
        self._sizes, self._buckets = sizes, _eliminated(sizes, cliques)
        self._turn = {column: turn for turn, column in enumerate(self._buckets)}
        self._given = {c: tuple(o for o in bucket if o != c) for c, bucket in self._buckets.items()}
        self._parents = {column: self._link(given) for column, given in self._given.items() if given}
        self._links = [self._link(clique) for clique in cliques]
        self.cells = sum(math.prod(self._shape(bucket)) for bucket in self._buckets.values())

    def conditionals(self, potentials: Sequence[Floats]) -> tuple[dict[int, Floats], float]:
        """Each column's chances given the rest of its bucket, and the log of the partition function."""
        logs = {column: np.zeros(self._shape(bucket)) for column, bucket in self._buckets.items()}
        for link, potential in zip(self._links, potentials, strict=True):
            logs[link.bucket] += potential.reshape(link.shape)
        chances, log_partition = {}, 0.0
        for column, bucket in self._buckets.items():
            top = logs[column].max(axis=bucket.index(column), keepdims=True)
            weights = np.exp(logs[column] - top)
            total = weights.sum(axis=bucket.index(column), keepdims=True)
            chances[column], message = weights / total, top + np.log(total)
            if parent := self._parents.get(column):
                logs[parent.bucket] += message.reshape(parent.shape)
            else:
                log_partition += message.item()
        return chances, log_partition

    def marginals(self, chances: dict[int, Floats]) -> list[Floats]:
        """The shares of each clique's cells."""
        joint = dict(chances)
        for column, parent in reversed(self._parents.items()):
            given = joint[parent.bucket].sum(axis=parent.others)
            joint[column] = chances[column] * np.expand_dims(given, self._buckets[column].index(column))
        return [joint[link.bucket].sum(axis=link.others) for link in self._links]

    def sample(self, chances: dict[int, Floats], rows: int, random: np.random.Generator) -> list[Codes]:
        bins: dict[int, Codes] = {}
        for column, bucket in reversed(self._buckets.items()):
            lines = np.moveaxis(chances[column], bucket.index(column), -1).reshape(-1, self._sizes[column])
            given = np.zeros(rows, dtype=int)
            for other in self._given[column]:
                given = given * self._sizes[other] + bins[other]
            bins[column] = drawn(lines, given, random)
        return [bins[column] for column in range(len(bins))]

    def _shape(self, clique: Clique) -> tuple[int, ...]:
        return tuple(self._sizes[column] for column in clique)

    def _link(self, clique: Clique) -> _Link:
        first = min(clique, key=self._turn.__getitem__)
        bucket = self._buckets[first]
        shape = tuple(self._sizes[column] if column in clique else 1 for column in bucket)
        return _Link(first, shape, tuple(axis for axis, column in enumerate(bucket) if column not in clique))


def _eliminated(sizes: Sequence[int], cliques: Sequence[Clique]) -> dict[int, Clique]:
    """Each column's bucket, in the order of elimination: the one with the fewest cells next."""
    near = {column: {column} for column in range(len(sizes))}
    for clique in cliques:
        for column in clique:
            near[column].update(clique)
    cells = {column: math.prod(sizes[other] for other in near[column]) for column in near}
    buckets = {}
    while cells:
        column = min(cells, key=cells.__getitem__)
        buckets[column] = tuple(sorted(near[column]))
        del cells[column]
        for other in near[column] - {column}:
            near[other] = (near[other] | near[column]) - {column}
            cells[other] = math.prod(sizes[c] for c in near[other])
    return buckets


def drawn(chances: Floats, given: Codes, random: np.random.Generator) -> Codes:
    """For each row, a bin from the line of chances that it is given.

    A line's rows take evenly spaced quantiles in random order, so that drawing adds little noise of its own.
    """
    order = random.permutation(len(given))
    order = order[np.argsort(given[order].astype(np.min_scalar_type(len(chances))), kind="stable")]
    lines, sizes = given[order], np.bincount(given, minlength=len(chances))
    ranks = np.arange(len(given)) - (np.cumsum(sizes) - sizes)[lines]
    quantiles = (ranks + random.random(len(chances))[lines]) / sizes[lines]
    # Every line sums to 1, so line n takes up the stretch from n to n + 1.
    width, bins = chances.shape[1], np.empty(len(given), dtype=int)
    bins[order] = np.searchsorted(np.cumsum(chances), lines + quantiles, side="right") - lines * width
    return bins.clip(0, width - 1)
