"""Rows that count unequally, as in a survey that samples the rare outcome more often."""

from dataclasses import replace

import numpy as np

from privgrain.learn.boosting import to_probabilities
from privgrain.learn.target import Target
from privgrain.table.sets import Floats

ROUNDS = 100


def effective_weights(target: Target) -> tuple[Target, Floats]:
    """Weights that sum to each class's effective size (Kish), and the shift of the scores that undoes this.

    Penalties then match the evidence: 400 deaths of small weight teach as 400 rows, and not as five.
    Scaling a whole class changes only the intercept of a calibrated model, which the shift restores.
    """
    by_class = target.classes and not target.ordered
    groups = target.values if by_class else np.zeros(len(target), dtype=int)
    sums, squares = (
        np.bincount(groups, w, target.classes if by_class else 1) for w in (target.weights, target.weights**2)
    )
    # A class with no row has nothing to scale, and must not gain on the others.
    typical = np.divide(squares, sums, out=np.zeros(len(sums)), where=sums > 0)
    typical[sums == 0] = typical[sums > 0].min()
    shift = _as_scores(np.log(typical)) if by_class else np.zeros(1)
    return replace(target, weights=target.weights / typical[groups]), shift


def mean_matching_shift(scores: Floats, target: Target) -> Floats:
    """What to add to the scores, so that the weighted mean of the predictions is that of the target."""
    weights = target.weights / target.weights.sum()
    if not target.classes:
        return weights @ (target.values[:, None] - scores)
    shares, chances = np.bincount(target.values, weights, target.classes), to_probabilities(scores)
    factors = np.ones(target.classes)
    for _ in range(ROUNDS):
        means = factors * ((weights / (chances @ factors)) @ chances)
        factors = np.where(shares > 0, factors * shares / np.maximum(means, 1e-300), factors)
    return _as_scores(np.log(factors))


def _as_scores(logs: Floats) -> Floats:
    return np.diff(logs) if len(logs) == 2 else logs - logs.mean()
