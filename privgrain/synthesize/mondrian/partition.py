"""Cutting the rows into regions of at least k people and l classes.

A region is written whole, never shrunk to the people in it. So anyone fits some region, whether or not
their row was used, and no bound is a person's value.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import xlogy
from scipy.stats import chi2

from privgrain.synthesize.mondrian.scale import Bins, Scale
from privgrain.table.column import Codes
from privgrain.table.sets import Flags, Floats

# A cut follows the target only on strong evidence. Else it would record the labels of a few people.
BY_CHANCE = 1e-4
# How many whole columns, made exact, a nat of knowledge about the target is worth.
TARGET_WORTH = 50
# Nats that any cut is taken to cost, so that peeling off k people at a time does not look free.
LEAST_COST = 0.1
MOST_PREFIXES = 32


@dataclass(frozen=True)
class Region:
    """The part of its parent that lies in these bins of one scale. Region 0, the root, is not listed."""

    parent: int
    scale: int
    bins: Bins


@dataclass(frozen=True)
class Demand:
    k: int
    diversity: int

    def met_by(self, counts: Floats) -> Flags:
        """Counts are by class in the last axis. The last class is the unknown one, and adds no diversity."""
        return (counts.sum(axis=-1) >= self.k) & ((counts[..., :-1] > 0).sum(axis=-1) >= self.diversity)


def partition(
    scales: Sequence[Scale], bins: Codes, classes: Codes, class_count: int, demand: Demand, strays: int
) -> list[Region]:
    """`bins` is rows × scales. Up to `strays` rows, whose gaps are too few for a region, may be left out."""
    cutter = _Cutter(scales, bins, classes, class_count + 1, demand)
    everything = tuple(np.arange(scale.size + 1) < scale.size for scale in scales)
    regions: list[Region] = []
    queue = deque([(0, np.arange(len(bins)), everything, -1)])
    while queue:
        parent, rows, extent, unfinished = queue.popleft()
        if len(rows) < 2 * demand.k or not (cut := cutter.best(rows, extent, strays, unfinished)):
            continue
        position, side, gap_stands = cut
        scale, cells = scales[position], bins[rows, position]
        within = np.flatnonzero(extent[position]).tolist()
        first, rest = tuple(b for b in within if b in side), tuple(b for b in within if b not in side)
        strays -= 0 if gap_stands else int(np.sum(cells == scale.size))
        for part in (first, rest, (scale.size,) if gap_stands else ()):
            inside = np.zeros(scale.size + 1, dtype=bool)
            inside[list(part)] = True
            if not len(own := rows[inside[cells]]):
                continue
            regions.append(Region(parent, position, part))
            # What is left of a group has no label of its own, so its other members are cut off next.
            loose = part is rest and scale.groups and all(part != held for _, held in scale.groups)
            extents = (*extent[:position], inside, *extent[position + 1 :])
            queue.append((len(regions), own, extents, position if loose else -1))
    return regions


class _Cutter:
    """Scores every possible cut of every scale at once."""

    def __init__(
        self, scales: Sequence[Scale], bins: Codes, classes: Codes, width: int, demand: Demand
    ) -> None:
        starts = np.cumsum([0, *(scale.size + 1 for scale in scales)])
        self._demand, self._width, self._gaps = demand, width, starts[1:] - 1
        self._keys = (bins + starts[:-1]) * width + classes[:, None]
        by_scale = np.split(self._counts(np.arange(len(bins))), starts[1:-1])
        self._starts, self._spans = starts[:-1], np.array([max(1, scale.size - 1) for scale in scales])
        self._labelled = np.array([bool(scale.groups) for scale in scales])
        sides = [(p, side) for p, scale in enumerate(scales) for side in _sides(scale, by_scale[p])]
        self._owner, self._sides = np.array([p for p, _ in sides]), [frozenset(side) for _, side in sides]
        columns = [starts[p] + b for p, side in sides for b in side]
        rows = np.repeat(np.arange(len(sides)), [len(side) for _, side in sides])
        self._matrix = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(sides), starts[-1]))
        self._evidence = chi2.isf(BY_CHANCE, max(1, width - 2))

    def best(
        self, rows: Codes, extent: Sequence[Flags], strays: int, unfinished: int
    ) -> tuple[int, frozenset[int], bool] | None:
        """The scale, the bins of one side, and whether the scale's gaps make a region."""
        counts, met_by, owner = self._counts(rows), self._demand.met_by, self._owner
        whole, gaps = counts[: self._gaps[0] + 1].sum(axis=0), counts[self._gaps]
        first = self._matrix @ counts
        rest, stands = whole - gaps[owner] - first, met_by(gaps)
        allowed = met_by(first) & (met_by(rest) | (stands[owner] & ~rest.any(axis=1)))
        allowed &= (stands | (gaps.sum(axis=1) <= strays))[owner]
        if not len(choices := np.flatnonzero(allowed)):
            return None
        first, rest, owner = first[choices], rest[choices], owner[choices]
        shares = np.stack([first, rest, gaps[owner]]).sum(axis=2) / len(rows)
        if (owner == unfinished).any():
            scores = shares[0] * (owner == unfinished)
        else:
            gains = _fit(first) + _fit(rest) + _fit(gaps)[owner] - _fit(whole)
            told = np.where(2 * gains > self._evidence, gains / len(rows), 0)
            # Only log(rows / k) nats can be spent on the way to a group. A lopsided cut spends few, so a
            # dominant value is set apart early, while the others are still enough for a region.
            cost = LEAST_COST - xlogy(shares, shares).sum(axis=0)
            scores = self._narrowing(extent, choices, shares) / cost + TARGET_WORTH * told
        chosen = int(np.argmax(scores))
        return int(owner[chosen]), self._sides[choices[chosen]], bool(stands[owner[chosen]])

    def _narrowing(self, extent: Sequence[Flags], choices: Codes, shares: Floats) -> Floats:
        """The share of its column's bins that each cut takes out of the average cell."""
        inside, owner = np.concatenate(extent).astype(float), self._owner[choices]
        first = (self._matrix @ inside)[choices]
        rest = np.add.reduceat(inside, self._starts)[owner] - first
        # Under a hierarchy the rest keeps the label of the whole, unless it is a single bin.
        narrows = ~self._labelled[owner] | (rest == 1)
        return (shares[0] * rest + shares[1] * first * narrows) / self._spans[owner]

    def _counts(self, rows: Codes) -> Floats:
        size = (self._gaps[-1] + 1) * self._width
        return np.bincount(self._keys[rows].ravel(), minlength=size).reshape(-1, self._width).astype(float)


def _fit(counts: Floats) -> Floats:
    """The log-likelihood of the classes under their own shares."""
    totals = counts.sum(axis=-1)
    return xlogy(counts, counts).sum(axis=-1) - xlogy(totals, totals)


def _sides(scale: Scale, counts: Floats) -> list[Bins]:
    """One side of each cut. All bins together is the cut that sets the gaps apart."""
    every = tuple(range(scale.size))
    if scale.kind.ordered:
        return [every[:end] for end in range(1, scale.size + 1)]
    singles = [(b,) for b in range(len(scale.values))]
    if scale.groups:
        return [*(held for _, held in scale.groups), *singles, every]
    rates = counts[:-1, np.argmax(counts.sum(axis=0))] / counts[:-1].sum(axis=1)
    alike = np.argsort(rates, kind="stable").tolist()
    ends = range(2, scale.size - 1, 1 + scale.size // MOST_PREFIXES)
    return [*singles, *(tuple(alike[:end]) for end in ends), every]
