"""One column given the others: a multinomial model of its bins, fitted on the sets themselves.

A bin's log-odds are its own intercept, plus products of its features with the row's predictors. That holds
linear and logistic regression as special cases, and assumes no shape for the column. A cell counts by the
chance of its whole set, so the model never learns from its own draws.

Arrays have a column for each row of the table, since sums over bins are then quick.
"""

from dataclasses import dataclass

import numpy as np

from privgrain.errors import WorkFailed
from privgrain.infer.features import Features
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

# The prior's spread of the log-odds: of each bin alone, and along each smooth direction.
BIN_SPREAD, SMOOTH_SPREAD = 1.0, 2.0
SMOOTH_DIRECTIONS = 4
# Exact cells are topped up to so many for a bin, on average, with ones from the column's smooth prior.
CELLS_FOR_SHAPE = 3.0
LEAST_LOG_ODDS = -40.0
DAMPING_STEP = 8.0
DAMPINGS = DAMPING_STEP ** np.arange(-1, 20)
ROUNDING = 0.05
BALANCING_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Slopes:
    """Which feature is paired with which predictor, and the spread of the prior on each pair's slope."""

    features: Codes
    predictors: Codes
    spreads: Floats


class Conditional:
    def __init__(self, features: Features, slopes: Slopes) -> None:
        support, column = features.support, features.support.column
        self.support, self.slopes = support, slopes
        self.basis = support.bin_means(features.of_points)
        self.coverage = np.ascontiguousarray(support.coverage.T[:, column.codes], dtype=np.float32)
        self.hidden = np.flatnonzero(~column.is_exact)
        self.telling = np.flatnonzero(self.coverage.min(axis=0) < 1)
        self.bins = len(self.basis)
        # These count for the bins' totals alone, so a few exact cells cannot capture their bracket.
        wanted = CELLS_FOR_SHAPE * self.bins * support.bin_mass / support.bin_mass.sum()
        wanted *= ~support.in_unseen_tail
        self.stand_ins = (wanted - self.coverage[:, column.is_exact].sum(axis=1)).clip(min=0)
        few = self.basis[:, :SMOOTH_DIRECTIONS] if column.kind.ordered else self.basis[:, :0]
        smooth = np.hstack([few, few[:, :1] ** 2])
        # Parameters are kept in units of the prior, which this matrix turns into log-odds.
        self.scale = np.diag(np.append(np.zeros(self.bins), slopes.spreads))
        self.scale[: self.bins, : self.bins] = np.linalg.cholesky(
            BIN_SPREAD**2 * np.eye(self.bins) + SMOOTH_SPREAD**2 * smooth @ smooth.T
        )
        self.mode = np.zeros(len(self.scale))
        self.directions = self.sizes = self.root = self.sensitivity = np.empty(0)
        self.damping = 0.0

    def redraw(self, predictors: np.ndarray, random: np.random.Generator, *, refresh: bool) -> Codes:
        """New levels for the hidden cells, from parameters that are drawn afresh from their posterior.

        The posterior is Laplace's approximation. With `refresh`, its curvature is measured again.
        """
        chances = self._chances(self.mode, predictors)
        if refresh:
            self._measure_curvature(chances, predictors)
        totals = self._improve(chances, predictors).sum(axis=1, dtype=np.float64)
        noise = random.standard_normal(len(self.mode))
        # Noise in the slopes would fatten rare bins. So each bin's total is held to its linear change.
        totals *= np.exp(self.sensitivity @ noise - np.sum(self.sensitivity**2, axis=1) / 2)
        chances = self._chances(self.mode + self.root @ noise, predictors)
        factors = np.ones(self.bins, np.float32)
        for _ in range(BALANCING_ROUNDS):
            factors = (totals / (chances @ (1 / (factors @ chances)))).clip(1e-6, 1e6).astype(np.float32)
        return self.draw(chances[:, self.hidden] * factors[:, None].astype(np.float64), random)

    def draw(self, chances: Floats, random: np.random.Generator) -> Codes:
        """A level for each hidden cell, inside its set. `chances` is bins × those cells."""
        sums = np.cumsum(chances * self.coverage[:, self.hidden], axis=0)
        bins = np.sum(sums < (1 - random.random(len(self.hidden))) * sums[-1], axis=0)
        column = self.support.column
        return self.support.draw(column.codes[self.hidden] - len(column.values), bins, random)

    def _chances(self, parameters: Floats, predictors: np.ndarray) -> np.ndarray:
        intercepts, slopes = np.split(self.scale @ parameters, [self.bins])
        weights = np.zeros((self.basis.shape[1], len(predictors)), np.float32)
        weights[self.slopes.features, self.slopes.predictors] = slopes
        logs = self.basis.astype(np.float32) @ (weights @ predictors)
        logs += (intercepts + np.log(self.support.bin_mass)).astype(np.float32)[:, None]
        logs -= logs.max(axis=0)
        chances = np.exp(np.maximum(logs, LEAST_LOG_ODDS, out=logs), out=logs)
        chances /= chances.sum(axis=0)
        return chances

    def _loss(self, parameters: Floats, chances: np.ndarray) -> float:
        of_sets, totals = np.einsum("ki,ki->i", chances, self.coverage), chances.sum(axis=1, dtype=np.float64)
        fit = np.log(of_sets).sum(dtype=np.float64) + self.stand_ins @ np.log(totals)
        return float(parameters @ parameters / 2 - fit)

    def _improve(self, chances: np.ndarray, predictors: np.ndarray) -> np.ndarray:
        """One Levenberg-Marquardt step of the mode, which moves little between sweeps. Gives its chances."""
        inside = chances * self.coverage
        pulls = (self.stand_ins / chances.sum(axis=1)).astype(np.float32)
        residuals = inside / inside.sum(axis=0) + chances * (pulls[:, None] - pulls @ chances - 1)
        of_slopes = (self.basis.T.astype(np.float32) @ residuals) @ predictors.T
        score = np.append(residuals.sum(axis=1), of_slopes[self.slopes.features, self.slopes.predictors])
        gradient = self.directions.T @ (self.scale.T @ score - self.mode)
        loss = self._loss(self.mode, chances)
        for damping in DAMPINGS[self.damping / DAMPING_STEP**2 <= DAMPINGS]:
            step = self.directions @ (gradient / (1 + self.sizes + damping))
            tried = self._chances(self.mode + step, predictors)
            if self._loss(self.mode + step, tried) <= loss + ROUNDING:
                self.mode, self.damping = self.mode + step, damping
                return tried
        raise WorkFailed(
            f'The model of "{self.support.column.name}" could not be fitted. Leave that column out.'
        )

    def _measure_curvature(self, chances: np.ndarray, predictors: np.ndarray) -> None:
        """By Louis's identity: the information of whole values, less what each set leaves open."""
        features, paired = self.slopes.features, self.slopes.predictors
        free, rows = chances[:, self.telling].astype(np.float64), predictors[:, self.telling].astype(float)
        inside = free * self.coverage[:, self.telling]
        inside /= inside.sum(axis=0)
        gap, of_pairs = free - inside, rows[paired]
        squares = np.zeros((len(paired), len(paired)))
        for feature in np.unique(features):
            products = ((self.basis * self.basis[:, [feature]]).T @ gap)[features] * of_pairs
            squares[features == feature] = of_pairs[features == feature] @ products.T
        mixed = self.basis[:, features] * (gap @ rows.T)[:, paired]
        information = np.block([[np.diag(gap.sum(axis=1)), mixed], [mixed.T, squares]])
        for sign, shares in ((-1, free), (1, inside)):
            means = np.vstack([shares, (self.basis.T @ shares)[features] * of_pairs])
            information += sign * (means @ means.T)
        changes = self._changes_of_totals(chances, predictors)
        information += changes.T * self.stand_ins @ changes
        sizes, self.directions = np.linalg.eigh(self.scale.T @ information @ self.scale)
        # Away from the mode, sets can make the curvature negative.
        self.sizes = np.abs(sizes)
        self.root = self.directions / np.sqrt(1 + self.sizes)
        self.sensitivity = changes @ self.scale @ self.root

    def _changes_of_totals(self, chances: np.ndarray, predictors: np.ndarray) -> Floats:
        """Bins × parameters: the derivative of the logarithm of each bin's total."""
        features, paired = self.slopes.features, self.slopes.predictors
        totals = chances.sum(axis=1, dtype=np.float64)
        means = np.vstack(
            [chances, (self.basis.T.astype(np.float32) @ chances)[features] * predictors[paired]]
        )
        own = np.hstack([np.diag(totals), self.basis[:, features] * (chances @ predictors.T)[:, paired]])
        return (own - chances @ means.T) / totals[:, None]
