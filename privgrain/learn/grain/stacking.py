"""One calibrated score from the models' scores, fitted on rows that they did not see."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize

from privgrain.learn.grain.loss import base_scores, loss_and_gradient
from privgrain.learn.target import Target
from privgrain.table.sets import Floats

# Weights are drawn to an even share, which matters where validation rows are few.
EVEN_PULL = 8.0
INTERCEPT_PULL = 4.0


@dataclass(frozen=True, eq=False)
class Stack:
    base: Floats
    weights: Floats
    intercept: Floats

    @classmethod
    def fit(cls, scores: Floats, target: Target, base: Floats | None = None) -> Self:
        """Fit non-negative weights for the models. `scores` is models × rows × outputs."""
        models = len(scores)
        base = base_scores(target) if base is None else base
        evidence = scores - base
        start = np.append(np.full(models, 1 / models), np.zeros(target.outputs))
        pull = np.append(np.full(models, EVEN_PULL), np.full(target.outputs, INTERCEPT_PULL))

        def objective(parameters: Floats) -> tuple[float, Floats]:
            stack = cls(base, parameters[:models], parameters[models:])
            loss, slopes = loss_and_gradient(stack.combine(scores), target)
            gradient = np.append(np.tensordot(evidence, slopes), slopes.sum(axis=0))
            return loss + pull @ (parameters - start) ** 2 / 2, gradient + pull * (parameters - start)

        bounds = [(0, None)] * models + [(None, None)] * target.outputs
        found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(base, found[:models], found[models:])

    def shifted(self, shift: Floats) -> Self:
        return replace(self, intercept=self.intercept + shift)

    def combine(self, scores: Floats) -> Floats:
        return self.base + self.intercept + np.tensordot(self.weights, scores - self.base, 1)
