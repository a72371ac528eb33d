"""Cells as numbers: functions of the true value, averaged over the cell's set under the prior."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from privgrain.learn.grain.prior import Prior
from privgrain.prepare.numbers import midpoints
from privgrain.table.column import Column, Grain
from privgrain.table.sets import Floats

MOST_CATEGORIES = 100
RAREST_CATEGORY_ROWS = 2
MOST_RAMPS = 12
ROWS_PER_RAMP = 250
RAMP_SCALE = 0.5
BLUR_SCALE = 0.5
LARGEST_Z = 4
LARGEST_NUMBER = 1e30


@dataclass(frozen=True, eq=False)
class ColumnEncoding:
    name: str
    ordered: bool
    prior: Prior
    landmarks: pd.Index
    """The categories that have a feature of their own, or the knots between a number's ramps."""

    @classmethod
    def fit(cls, column: Column) -> Self:
        prior = Prior.fit(column)
        if not len(prior.atoms):
            landmarks = prior.atoms
        elif column.kind.ordered:
            # Half by rows and half by distinct values, so that a mostly-zero column has knots in its tail.
            ranks = np.cumsum(prior.mass + 1 / len(prior.mass)) / 2
            ramps = int(np.clip(len(column) // ROWS_PER_RAMP, 3, MOST_RAMPS))
            knots = np.searchsorted(ranks, np.linspace(0, 1, ramps + 1)).clip(max=len(ranks) - 1)
            landmarks = prior.atoms[np.unique(knots)]
        else:
            commonest = np.argsort(-prior.mass, kind="stable")[:MOST_CATEGORIES]
            landmarks = prior.atoms[commonest[prior.mass[commonest] * len(column) >= RAREST_CATEGORY_ROWS]]
        return cls(column.name, column.kind.ordered, prior, landmarks)

    def basis(self, column: Column) -> np.ndarray:
        """Entries × features, centred so that a missing cell's are zero but for its flag."""
        on_atoms = self._functions(self.prior.atoms)
        centre = self.prior.mass @ on_atoms
        expected = self._expected(column, on_atoms - centre, lambda values: self._functions(values) - centre)
        grains = column.entry_grains()[:, None]
        blur = BLUR_SCALE * (grains == [Grain.GENERALIZED, Grain.MISSING])
        return np.hstack([expected, self.prior.orphan_flags(column), blur]).astype(np.float32)

    def centres(self, column: Column) -> Floats:
        """Each entry's expected number."""
        atoms = self.prior.atoms.to_numpy()[:, None]
        centres = self._expected(column, atoms, lambda values: values.to_numpy()[:, None])[:, 0]
        return centres.clip(-LARGEST_NUMBER, LARGEST_NUMBER)

    def coverage(self, column: Column) -> Floats:
        """How much of the prior each entry leaves open: 0 for an exact value, 1 for a missing one."""
        return np.append(np.zeros(len(column.values)), column.membership(self.prior.atoms) @ self.prior.mass)

    def _expected(self, column: Column, on_atoms: Floats, on_values) -> Floats:
        within = self.prior.within(column)
        of_sets = within @ on_atoms
        strays = ~within.any(axis=1)
        if self.ordered and len(self.prior.atoms) and strays.any():
            span = self.prior.atoms[0], self.prior.atoms[-1]
            middles = midpoints(column, span, whole=False)[len(column.values) :]
            of_sets[strays] = on_values(pd.Index(middles[strays]))
        return np.vstack([on_values(column.values), of_sets])

    def _functions(self, values: pd.Index) -> Floats:
        if not self.ordered:
            return (self.landmarks.get_indexer(values)[:, None] == np.arange(len(self.landmarks))).astype(
                float
            )
        if len(self.landmarks) < 2:
            return np.zeros((len(values), 0))
        numbers, knots = values.to_numpy(), self.landmarks.to_numpy()
        atoms, mass = self.prior.atoms.to_numpy(), self.prior.mass
        spread = np.sqrt(mass @ (atoms - mass @ atoms) ** 2)
        z_scores = ((numbers - mass @ atoms) / spread).clip(-LARGEST_Z, LARGEST_Z)
        ranks = np.interp(numbers, atoms, np.cumsum(mass) - mass / 2)
        ramps = ((numbers[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)
        return np.column_stack([z_scores / 2, ranks * 2, RAMP_SCALE * ramps])
