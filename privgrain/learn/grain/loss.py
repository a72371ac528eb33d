"""Log loss for classes and squared error for numbers, on raw scores."""

import numpy as np
from scipy.special import expit

from privgrain.learn.target import Target
from privgrain.table.sets import Floats


def loss_and_gradient(scores: Floats, target: Target) -> tuple[float, Floats]:
    """The weighted sum of the rows' losses, and its slope in each score."""
    if target.classes > 2:
        # With many classes this is most of a fit, so each score is exponentiated once, in place.
        slopes, rows = scores - scores.max(axis=1, keepdims=True), np.arange(len(scores))
        own = slopes[rows, target.values]
        totals = np.exp(slopes, out=slopes).sum(axis=1)
        losses = np.log(totals) - own
        slopes /= totals[:, None]
        slopes[rows, target.values] -= 1
    elif target.classes:
        slopes = expit(scores) - target.values[:, None]
        losses = -np.log(np.maximum(1 - np.abs(slopes[:, 0]), 1e-15))
    else:
        slopes = scores - target.values[:, None]
        losses = slopes[:, 0] ** 2 / 2
    return float(losses @ target.weights), slopes * target.weights[:, None]


def mean_loss(scores: Floats, target: Target) -> float:
    return loss_and_gradient(scores, target)[0] / target.weights.sum()


def base_scores(target: Target) -> Floats:
    """The best scores for a row of which nothing is known."""
    if not target.classes:
        return np.array([np.average(target.values, weights=target.weights)])
    logs = np.log(np.bincount(target.values, target.weights, target.classes) + 0.5)
    return logs - logs.mean() if target.classes > 2 else np.diff(logs)
