"""Imputation by chained equations: each column is predicted from the others, round after round.

Numbers are predicted by ridge regression and categories by a ridge classifier, so the order of category
names means nothing. Plain MICE treats a generalized cell as missing.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.linalg import solve

from privgrain.prepare.base import Context, Prepared
from privgrain.prepare.numbers import (
    LARGEST_NUMBER,
    closed_bounds,
    fill_numbers,
    finite_range,
    is_whole,
    midpoints,
)
from privgrain.table.column import Codes, Column
from privgrain.table.sets import WITHHELD, Floats
from privgrain.table.table import Table

ROUNDS = 10
RIDGE_PENALTY = 10.0
MOST_CANDIDATES = 64
MOST_NUMBER_CANDIDATES = 1001
LARGEST_Z = 1e4
NO_GUESS = -2


@dataclass(frozen=True, eq=False)
class ImputedVariable:
    """What the original training cells say about one column."""

    name: str
    ordered: bool
    candidates: pd.Index
    """The commonest categories, or quantiles of the numbers. Empty when no cell was original."""
    mean: Floats
    scale: float = 1.0
    span: tuple[float, float] = (np.nan, np.nan)
    whole: bool = False

    @classmethod
    def fit(cls, column: Column) -> Self:
        counts = column.entry_counts()[: len(column.values)]
        if not column.kind.ordered:
            commonest = np.argsort(-counts, kind="stable")[:MOST_CANDIDATES]
            return cls(column.name, False, column.values[commonest], counts[commonest] / max(1, counts.sum()))
        span, whole = finite_range(column), is_whole(column)
        if not len(counts):
            return cls(column.name, True, column.values, np.empty(0), 1.0, span, whole)
        numbers = column.numbers()[column.is_exact].clip(-LARGEST_NUMBER, LARGEST_NUMBER)
        spread = np.unique(np.linspace(0, len(counts) - 1, MOST_NUMBER_CANDIDATES).astype(int))
        mean, scale = numbers.mean(keepdims=True), float(numbers.std()) or 1.0
        return cls(column.name, True, column.values[spread], mean, scale, span, whole)

    @property
    def width(self) -> int:
        return len(self.mean)


class _Cells:
    """One column's place in the design matrix, and the values that its unknown cells may take."""

    def __init__(self, variable: ImputedVariable, column: Column, start: int, constrained: bool) -> None:
        self.variable, self.column = variable, column
        self.place = slice(start, start + variable.width)
        self.known, self.unknown = np.flatnonzero(column.is_exact), np.flatnonzero(~column.is_exact)
        sets = column.codes[self.unknown] - len(column.values)
        allowed = column.membership(variable.candidates) | (not constrained)
        if variable.ordered:
            self.low, self.high = (bounds[sets] for bounds in self._number_limits(allowed))
        else:
            self.prior = np.where(allowed, variable.mean, -np.inf).astype(np.float32)[sets]
            self.fillable = allowed.any(axis=1)[sets]
        self.guess = np.full(len(self.unknown), NO_GUESS)

    def _number_limits(self, allowed: np.ndarray) -> tuple[Floats, Floats]:
        """The range of the original values inside each set; for a set that has none, its own bounds."""
        low, high = (end[len(self.column.values) :] for end in closed_bounds(self.column, self.variable.span))
        candidates = self.variable.candidates.to_numpy()
        for position in np.flatnonzero(allowed.any(axis=1)):
            low[position], high[position] = candidates[allowed[position]][[0, -1]]
        return low, high

    def start(self, design: np.ndarray) -> None:
        variable, column = self.variable, self.column
        if variable.ordered:
            design[self.known, self.place] = self._scaled(column.numbers()[self.known])
        else:
            positions = variable.candidates.get_indexer(column.values)[column.codes[self.known]]
            design[self.known, self.place] = self._one_hot(positions)
        self.update(design, np.zeros((len(self.unknown), variable.width), np.float32))

    def update(self, design: np.ndarray, predicted: np.ndarray) -> tuple[Codes, np.ndarray]:
        """Put new guesses in the design. Returns the rows that may have changed, and by how much."""
        variable, rows = self.variable, self.unknown
        if variable.ordered:
            self.guess = np.clip(predicted[:, 0] * variable.scale + variable.mean[0], self.low, self.high)
            new = self._scaled(self.guess)
        else:
            guess = np.where(self.fillable, np.argmax(predicted + self.prior, axis=1), -1)
            moved, self.guess = guess != self.guess, guess
            rows, new = rows[moved], self._one_hot(guess[moved])
        change = new - design[rows, self.place]
        design[rows, self.place] = new
        return rows, change

    def filled(self, constrained: bool) -> Column:
        cells = np.full(len(self.column), -1, dtype=self.guess.dtype)
        cells[self.unknown] = self.guess
        if self.variable.ordered:
            return fill_numbers(self.column, cells, inside_sets=constrained)
        return self.column.with_values(self.variable.candidates, cells.astype(int))

    def _scaled(self, numbers: Floats) -> Floats:
        numbers = numbers.clip(-LARGEST_NUMBER, LARGEST_NUMBER)
        return ((numbers[:, None] - self.variable.mean) / self.variable.scale).clip(-LARGEST_Z, LARGEST_Z)

    def _one_hot(self, positions: np.ndarray) -> np.ndarray:
        """Centred; position -1, a value that is no candidate, has no column of its own."""
        rows = np.eye(self.variable.width + 1, self.variable.width) - self.variable.mean
        return rows.astype(np.float32)[positions]


@dataclass(frozen=True, eq=False)
class Mice:
    constrained: ClassVar[bool] = False

    variables: tuple[ImputedVariable, ...]
    weights: np.ndarray
    """Design columns × design columns: each variable's prediction from the others."""

    @classmethod
    def fit(cls, features: Table, context: Context) -> Self:
        variables = tuple(map(ImputedVariable.fit, features))
        design, chain = cls._start(variables, features)
        weights = np.zeros((design.shape[1],) * 2, np.float32)
        for _ in range(ROUNDS):
            moved = 0
            for cells in chain:
                weights[:, cells.place] = _regress(design.take(cells.known, axis=0), cells.place)
                _, change = cells.update(
                    design, (design @ weights[:, cells.place]).take(cells.unknown, axis=0)
                )
                moved += np.count_nonzero(np.abs(change) > 0.05)
            if moved < 1e-3 * design.size:
                break
        return cls(variables, weights)

    def apply(self, features: Table) -> Prepared:
        design, chain = self._start(self.variables, features)
        # Double precision, so that a row's answer does not depend on how the rows were batched.
        design, weights = design.astype(np.float64), self.weights.astype(np.float64)
        # Few categories change from round to round, so their part of every prediction is kept up to date.
        places = [cells.place.start for cells in chain if cells.variable.ordered]
        numbers, by_number = design[:, places], weights[places]
        weights[places] = 0
        from_categories = design @ weights
        for _ in range(ROUNDS):
            for cells in (cells for cells in chain if len(cells.unknown)):
                rows, place = cells.unknown, cells.place
                predicted = numbers.take(rows, axis=0) @ by_number[:, place] + from_categories[rows, place]
                moved, change = cells.update(design, predicted)
                if cells.variable.ordered:
                    numbers[rows, places.index(place.start)] += change[:, 0]
                else:
                    from_categories[moved] += change @ weights[place]
        filled = {cells.column.name: cells.filled(self.constrained) for cells in chain}
        return Prepared.row_for_row(
            features.with_columns(
                filled[v.name] if v.name in filled else self._without_originals(v, features[v.name])
                for v in self.variables
            )
        )

    def _without_originals(self, variable: ImputedVariable, column: Column) -> Column:
        return column.with_sets([WITHHELD], np.where(column.is_exact, -1, 0))

    @classmethod
    def _start(
        cls, variables: tuple[ImputedVariable, ...], features: Table
    ) -> tuple[np.ndarray, list[_Cells]]:
        design = np.zeros((len(features), sum(v.width for v in variables) + 1), np.float32)
        design[:, -1] = 1
        chain, start = [], 0
        for variable in variables:
            if variable.width:
                chain.append(_Cells(variable, features[variable.name], start, cls.constrained))
                chain[-1].start(design)
                start += variable.width
        return design, chain


@dataclass(frozen=True, eq=False)
class ConstrainedMice(Mice):
    """MICE in which every guess, in every round, is held inside its cell's own set."""

    constrained: ClassVar[bool] = True

    def _without_originals(self, variable: ImputedVariable, column: Column) -> Column:
        """Nothing can be regressed, so intervals take their midpoints and groups keep their labels."""
        if not variable.ordered:
            return column
        middles = midpoints(column, variable.span, variable.whole)
        middles[~np.isfinite(column.entry_bounds()).any(axis=0)] = np.nan
        return fill_numbers(column, middles[column.codes], inside_sets=True)


def _regress(design: np.ndarray, place: slice) -> np.ndarray:
    """Ridge weights for the design columns at `place`, from all the others. One Gram matrix serves both."""
    gram = (design.T @ design).astype(np.float64)
    others = np.delete(np.arange(len(gram)), place)
    weights = np.zeros((len(gram), place.stop - place.start))
    penalized = gram[np.ix_(others, others)] + RIDGE_PENALTY * np.eye(len(others))
    weights[others] = solve(penalized, gram[others, place], assume_a="pos")
    return weights
