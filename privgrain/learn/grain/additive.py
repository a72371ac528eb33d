"""A linear model on each column's basis. A cell's effect is the mean effect of the values that it allows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize

from privgrain.learn.grain.loss import base_scores, loss_and_gradient
from privgrain.learn.grain.rows import Rows
from privgrain.learn.target import Target
from privgrain.table.sets import Floats

MOST_STEPS = 60


@dataclass(frozen=True, eq=False)
class Additive:
    weights: np.ndarray
    """The intercept's row, then a row for each basis feature, column after column."""

    @classmethod
    def fit(cls, train: Rows, target: Target, penalty: float, start: Self | None = None) -> Self:
        """Fit the additive model. A step is one pass over the cells, since rows are never expanded."""
        bases, cells = [entries.basis for entries in train.entries], train.indicators()
        blocks = np.cumsum([len(basis) for basis in bases])[:-1]
        rows = np.split(cells.T @ target.weights, blocks)
        curvature = [[target.weights.sum()], *(r @ b**2 for r, b in zip(rows, bases, strict=True))]
        ridge = np.append(0, np.full(sum(basis.shape[1] for basis in bases), penalty))[:, None]
        # Dividing by each feature's curvature lets rare categories converge as fast as common ones.
        step = 1 / np.sqrt(np.concatenate(curvature)[:, None] * (0.2 if target.classes else 1) + ridge)

        def objective(scaled: Floats) -> tuple[float, Floats]:
            model = cls(scaled.reshape(len(step), -1) * step)
            loss, slopes = loss_and_gradient(
                model.weights[0] + cells @ np.vstack(model.effects(train)), target
            )
            by_entry = np.split(cells.T @ slopes, blocks)
            gradient = np.vstack(
                [slopes.sum(axis=0), *(b.T @ g for b, g in zip(bases, by_entry, strict=True))]
            )
            shrinkage = ridge * model.weights
            return loss + np.sum(shrinkage * model.weights) / 2, ((gradient + shrinkage) * step).ravel()

        first = np.zeros((len(step), target.outputs))
        first[0] = base_scores(target)
        first = (first if start is None else start.weights) / step
        options = {"maxiter": MOST_STEPS, "ftol": 1e-5, "maxcor": 20}
        found = minimize(objective, first.ravel(), jac=True, method="L-BFGS-B", options=options)
        return cls(found.x.reshape(len(step), -1) * step)

    def effects(self, rows: Rows) -> list[Floats]:
        """For each column, entries × outputs."""
        parts = np.split(self.weights[1:], np.cumsum([e.basis.shape[1] for e in rows.entries])[:-1])
        return [entries.basis @ part for entries, part in zip(rows.entries, parts, strict=True)]

    def scores(self, rows: Rows) -> Floats:
        return self.weights[0] + rows.indicators() @ np.vstack(self.effects(rows))
