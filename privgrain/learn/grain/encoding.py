"""Cells as numbers: functions of the true value, averaged over the cell's set under the prior."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from privgrain.learn.grain.prior import Prior
from privgrain.prepare.numbers import LARGEST_NUMBER, midpoints
from privgrain.table.column import Codes, Column, Grain
from privgrain.table.sets import Floats, Missing

MOST_VALUES = 1024
MOST_CATEGORIES = 100
MOST_UNRANKED_CATEGORIES = 4
RAREST_CATEGORY_ROWS = 2
MOST_RAMPS = 12
ROWS_PER_RAMP = 250
RAMP_SCALE = 0.5
BLUR_SCALE = 0.5
LARGEST_Z = 4


@dataclass(frozen=True, eq=False)
class Entries:
    """One column's entries as the models see them. Each array has a row per entry."""

    basis: Floats
    """For the additive model. Centred, so that a missing cell's features are zero but for its flags."""
    summary: Floats
    """For trees: the expected number or the chance of each category, then how much is left open."""
    bins: Floats
    """For the mixture: how much of each bin the entry covers."""
    ranked: bool
    """Whether there are too many categories for trees, which then order them by their additive effect."""


@dataclass(frozen=True, eq=False)
class ColumnEncoding:
    name: str
    ordered: bool
    prior: Prior
    landmarks: pd.Index
    """The categories that have a feature of their own, or the knots between a number's ramps."""
    grid: Floats
    """What a number with very many values is rounded to, so that work per entry stays bounded."""
    has_gaps: bool
    """Whether some values were never known. Unlike a withheld value, such a gap may mean something."""

    @classmethod
    def fit(cls, column: Column) -> Self:
        prior, grid = Prior.fit(column), np.empty(0)
        if not len(prior.atoms):
            landmarks = prior.atoms
        elif column.kind.ordered:
            # Half by rows and half by distinct values, so that a mostly-zero column has knots in its tail.
            ranks = np.cumsum(prior.mass + 1 / len(prior.mass)) / 2
            ramps = int(np.clip(len(column) // ROWS_PER_RAMP, 3, MOST_RAMPS))
            knots = np.searchsorted(ranks, np.linspace(0, 1, ramps + 1)).clip(max=len(ranks) - 1)
            landmarks = prior.atoms[np.unique(knots)]
            if len(column.values) > MOST_VALUES:
                spread = np.linspace(0, len(column.values) - 1, MOST_VALUES).astype(int)
                grid = np.union1d(column.values[spread], prior.atoms)
        else:
            commonest = np.argsort(-prior.mass, kind="stable")[:MOST_CATEGORIES]
            landmarks = prior.atoms[commonest[prior.mass[commonest] * len(column) >= RAREST_CATEGORY_ROWS]]
        return cls(column.name, column.kind.ordered, prior, landmarks, grid, bool(_gaps(column).any()))

    def snap(self, column: Column) -> Column:
        if not len(self.grid):
            return column
        nearest = _nearest(self.grid, column.values.to_numpy())
        return column.with_values(
            self.grid, np.append(nearest, [-1] * len(column.sets)).astype(int)[column.codes]
        )

    def entries(self, column: Column) -> Entries:
        membership = self.prior.membership(column)
        within = self.prior.within(membership)
        on_atoms = self._functions(self.prior.atoms)
        expected = self._expected(column, within, self._functions)
        flags = self.prior.orphan_flags(column)
        if self.has_gaps:
            flags = np.column_stack([flags, _gaps(column)])
        blur = BLUR_SCALE * (column.entry_grains()[:, None] == [Grain.GENERALIZED, Grain.MISSING])

        ranked = not self.ordered and len(self.landmarks) > MOST_UNRANKED_CATEGORIES
        if self.ordered and len(self.prior.atoms):
            summary = [self._expected(column, within, _number)]
        else:
            # Of two categories, one's chance says everything.
            summary = [expected[:, : 0 if ranked else 1 if len(self.prior.atoms) == 2 else None]]
        if len(self.prior.atoms) > 2:
            summary.append(self._coverage(column, membership))
        return Entries(
            np.hstack([expected - self.prior.mass @ on_atoms, flags, blur]),
            np.column_stack([*summary, flags]),
            self._bins(column, membership),
            ranked,
        )

    def features(self, column: Column) -> Floats:
        """Entries × plain features, for estimators other than ours."""
        membership = self.prior.membership(column)
        functions = _number if self.ordered and len(self.prior.atoms) else self._functions
        expected = self._expected(column, self.prior.within(membership), functions)
        return np.column_stack(
            [expected, self.prior.orphan_flags(column), self._coverage(column, membership)]
        )

    def feature_suffixes(self) -> list[str]:
        own = [""] if self.ordered and len(self.prior.atoms) else [f"_{label}" for label in self.landmarks]
        return [*own, *(f"_{orphan.label}" for orphan in self.prior.orphans), "_blur"]

    def _coverage(self, column: Column, membership: np.ndarray) -> Floats:
        """How much of the prior each entry leaves open: 0 for an exact value, 1 for a missing one."""
        return np.append(np.zeros(len(column.values)), membership @ self.prior.mass)

    def _expected(self, column: Column, within: Floats, functions: Callable[[pd.Index], Floats]) -> Floats:
        on_atoms = functions(self.prior.atoms)
        of_sets, of_values = within @ on_atoms, functions(column.values)
        strays = ~within.any(axis=1)
        if not self.ordered:
            # A category that training never showed says as little as a missing one.
            of_sets[strays] = of_values[self.prior.atoms.get_indexer(column.values) < 0] = (
                self.prior.mass @ on_atoms
            )
        elif len(self.prior.atoms) and strays.any():
            span = self.prior.atoms[0], self.prior.atoms[-1]
            middles = midpoints(column, span, whole=False)[len(column.values) :]
            of_sets[strays] = functions(pd.Index(middles[strays]))
        return np.vstack([of_values, of_sets])

    def _functions(self, values: pd.Index) -> Floats:
        if not self.ordered:
            positions = self.landmarks.get_indexer(values)
            return (positions[:, None] == np.arange(len(self.landmarks))).astype(np.float64)
        if len(self.landmarks) < 2:
            return np.zeros((len(values), 0))
        numbers, knots, atoms = (
            index.to_numpy().clip(-LARGEST_NUMBER, LARGEST_NUMBER)
            for index in (values, self.landmarks, self.prior.atoms)
        )
        mass, tiny = self.prior.mass, 1 / LARGEST_NUMBER**2
        spread = np.sqrt(mass @ (atoms - mass @ atoms) ** 2) + tiny
        z_scores = ((numbers - mass @ atoms) / spread).clip(-LARGEST_Z, LARGEST_Z)
        ranks = np.interp(numbers, atoms, np.cumsum(mass) - mass / 2)
        ramps = ((numbers[:, None] - knots[:-1]) / (np.diff(knots) + tiny)).clip(0, 1)
        return np.column_stack([z_scores / 2, ranks * 2, RAMP_SCALE * ramps])

    def _bins(self, column: Column, membership: np.ndarray) -> Floats:
        atoms = self.prior.atoms
        if not len(atoms):
            return np.ones((column.entry_count, 1))
        if self.ordered:
            of_atoms = np.searchsorted(self.landmarks, atoms)
            nearest = _nearest(atoms.to_numpy(), column.values.to_numpy())
        else:
            of_atoms = np.unique(self.landmarks.get_indexer(atoms), return_inverse=True)[1]
            nearest = atoms.get_indexer(column.values)
        inside = np.eye(of_atoms.max() + 1)[of_atoms]
        of_sets = (membership * self.prior.mass) @ inside / (self.prior.mass @ inside)
        covered = np.vstack([inside[nearest] * (nearest >= 0)[:, None], of_sets])
        covered[~covered.any(axis=1)] = 1
        return covered / covered.max(axis=1, keepdims=True)


def _gaps(column: Column) -> np.ndarray:
    gaps = [isinstance(cell_set, Missing) and not cell_set.withheld for cell_set in column.sets]
    return np.append(np.zeros(len(column.values)), gaps)


def _nearest(points: Floats, numbers: Floats) -> Codes:
    return np.searchsorted(points[:-1] / 2 + points[1:] / 2, numbers)


def _number(values: pd.Index) -> Floats:
    return values.to_numpy()[:, None].clip(-LARGEST_NUMBER, LARGEST_NUMBER)
