"""The values that a column's cells may be drawn from, and the bins in which a model sees them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from privgrain.learn.grain.prior import Prior
from privgrain.table.column import Codes, Column, value_index
from privgrain.table.constraints import Domain
from privgrain.table.sets import Flags, Floats, Interval, Mask, as_numbers

BINS_OF_NUMBERS, MOST_BINS = 24, 60
FEWEST_POINTS, MOST_POINTS = 256, 4096
SETS_TIMES_POINTS = 10_000_000
# What an empty set's own point weighs beside the others, so that a wider set almost never takes it.
TRACE = 1e-9


@dataclass(frozen=True, eq=False)
class Support:
    column: Column
    points: pd.Index
    """Bin after bin."""
    mass: Floats
    bins: Codes
    """Each point's bin."""

    @classmethod
    def of(cls, column: Column, domain: Domain | None = None) -> Self | None:
        """None where the column names no value at all, as when every cell is `*`."""
        prior = Prior.fit(column)
        points, mass = (_numbers if column.kind.ordered else _categories)(column, prior, domain)
        if not len(points):
            return None
        bins = _number_bins(column, points, mass) if column.kind.ordered else _category_bins(mass)
        order = np.argsort(bins, kind="stable")
        return cls(column, points[order], mass[order] / mass.sum(), bins[order])

    def avoiding(self, unwanted: Flags) -> Self:
        """These points are drawn only for a set that holds no other."""
        return replace(self, mass=np.where(unwanted, TRACE * self.mass, self.mass))

    @cached_property
    def levels(self) -> Column:
        """A column with a row for each exact value, then for each point. A completed cell is one of them."""
        column = self.column
        return Column.exact(column.name, column.kind, column.values.append(self.points), column.style)

    @cached_property
    def bin_mass(self) -> Floats:
        return np.add.reduceat(self.mass, self._starts[:-1])

    @cached_property
    def coverage(self) -> Floats:
        """Entries × bins: how much of each bin the entry allows."""
        values, points = self.column.values, self.points
        if self.column.kind.ordered:
            nearest = np.searchsorted(points[:-1] / 2 + points[1:] / 2, values)
        else:
            nearest = points.get_indexer(values)
        of_sets = np.add.reduceat(self._inside, self._starts[:-1], axis=1) / self.bin_mass
        of_values = self.bins[nearest, None] == np.arange(len(self.bin_mass))
        return np.vstack([of_values, of_sets / of_sets.max(axis=1, keepdims=True, initial=0)])

    @cached_property
    def unfilled(self) -> Flags:
        """The rows whose set holds no point, such as `AB*` where no code begins so."""
        empty = ~self._membership.any(axis=1)
        return np.append(np.zeros(len(self.column.values), bool), empty)[self.column.codes]

    @cached_property
    def in_unseen_tail(self) -> Flags:
        """The bins beyond every bound and exact value. How far they reach is only a guess of the prior's."""
        if not self.column.kind.ordered:
            return np.zeros(len(self.bin_mass), bool)
        ends = np.concatenate(self.column.entry_bounds())
        ends, points = ends[np.isfinite(ends)], self.points.to_numpy()
        seen = (ends.min(initial=np.inf) <= points) & (points <= ends.max(initial=-np.inf))
        return np.bincount(self.bins, seen) == 0

    def bin_means(self, of_points: Floats) -> Floats:
        return np.add.reduceat(of_points * self.mass[:, None], self._starts[:-1]) / self.bin_mass[:, None]

    def set_means(self, of_points: Floats) -> Floats:
        return self._inside @ of_points / self._inside.sum(axis=1, keepdims=True)

    def draw(self, sets: Codes, bins: Codes, random: np.random.Generator) -> Codes:
        """For each set and bin, a point in both, as its row of `levels`."""
        target = sets * len(self.bin_mass) + bins + random.random(len(sets), dtype=np.float32)
        return len(self.column.values) + np.searchsorted(self._cumulative, target, "right") % len(self.points)

    def completed(self, levels: Codes) -> Column:
        keep = self.column.is_exact | self.unfilled
        return self.column.with_values(self.points, np.where(keep, -1, levels - len(self.column.values)))

    @cached_property
    def _membership(self) -> Flags:
        return self.column.membership(self.points)

    @cached_property
    def _inside(self) -> Floats:
        return (self._membership | ~self._membership.any(axis=1, keepdims=True)) * self.mass

    @cached_property
    def _starts(self) -> Codes:
        return np.searchsorted(self.bins, np.arange(self.bins[-1] + 2))

    @cached_property
    def _cumulative(self) -> Floats:
        """One rising array for all draws. Each set's part of each bin fills the step between two integers."""
        parts = []
        for position, part in enumerate(np.split(self._inside, self._starts[1:-1], axis=1)):
            sums = np.cumsum(part, axis=1)
            parts.append(position + np.divide(sums, sums[:, -1:], np.ones_like(sums), where=sums[:, -1:] > 0))
        return (np.hstack(parts) + len(parts) * np.arange(len(self._inside))[:, None]).ravel()


def _numbers(column: Column, prior: Prior, domain: Domain | None) -> tuple[pd.Index, Floats]:
    """The prior's atoms. Each shares its mass with the exact values that it stands for, so tails are kept."""
    atoms, values = prior.atoms.to_numpy(), column.values.to_numpy()
    points, mass = atoms, prior.mass
    if not np.isin(values, atoms).all():
        most = int(np.clip(SETS_TIMES_POINTS // (len(column.sets) or 1), FEWEST_POINTS, MOST_POINTS))
        cells = np.sort(column.numbers()[column.is_exact])
        ranks = (np.arange(min(most, len(cells))) + 0.5) * len(cells) / min(most, len(cells))
        points, which = np.unique(np.append(cells[ranks.astype(int)], atoms), return_inverse=True)
        counts = np.bincount(which[: len(ranks)], minlength=len(points))
        smoothed = counts + 1e-3
        owners = np.searchsorted(atoms[:-1] / 2 + atoms[1:] / 2, points)
        mass = prior.mass[owners] * smoothed / np.bincount(owners, smoothed)[owners]
    if domain is not None and domain.bounds is not None:
        allowed = ((domain.bounds[0] <= points) & (points <= domain.bounds[1])) | np.isin(points, values)
        points, mass = points[allowed], mass[allowed]
    index = pd.Index(points, dtype=np.float64)
    empty = [s for s in column.sets if isinstance(s, Interval) and not s.contains(index).any()]
    own = np.unique([np.mean([end for end in s.hull if np.isfinite(end)] or [0.0]) for s in empty])
    order = np.argsort(np.append(points, own))
    return pd.Index(np.append(points, own)[order]), np.append(mass, np.full(len(own), TRACE))[order]


def _categories(column: Column, prior: Prior, domain: Domain | None) -> tuple[pd.Index, Floats]:
    """The prior's atoms. A mask of digits that matches none of them brings some codes of its own."""
    counts = column.entry_counts()[len(column.values) :]
    codes: dict[str, float] = {}
    declared = value_index(column.kind, list(domain.categories or ()) if domain else [])
    for cell_set, count in zip(column.sets, counts, strict=True):
        if not isinstance(cell_set, Mask) or cell_set.contains(prior.atoms).any():
            continue
        found = list(declared[cell_set.contains(declared)])
        if not len(declared) and np.isfinite(cell_set.hull[0]):
            found = [cell_set.label.replace("*", digit) for digit in "0123456789"]
        codes |= {code: count / len(found) / len(column) for code in found}
    points = prior.atoms.append(value_index(column.kind, list(codes)))
    return points, np.append(prior.mass, list(codes.values()))


def _number_bins(column: Column, points: pd.Index, mass: Floats) -> Codes:
    """Narrow where rows are many and where values are far apart, and cut at the common sets' ends."""
    if len(points) <= 1.5 * BINS_OF_NUMBERS:
        return np.arange(len(points))
    numbers = as_numbers(points) / 2
    place = 0.7 * (np.cumsum(mass) - mass / 2) / mass.sum() + 0.3 * (numbers - numbers[0]) / np.ptp(numbers)
    starts = np.diff(np.floor(place * BINS_OF_NUMBERS), prepend=-1) > 0
    common = np.argsort(-column.entry_counts()[len(column.values) :], kind="stable")[: BINS_OF_NUMBERS // 2]
    for position in common:
        starts[1:] |= np.diff(column.sets[position].contains(points)) & isinstance(
            column.sets[position], Interval
        )
    return np.cumsum(starts) - 1


def _category_bins(mass: Floats) -> Codes:
    """The rarest categories share the last bin."""
    return np.argsort(np.argsort(-mass, kind="stable")).clip(max=MOST_BINS - 1)
