"""Ordered classes from one score: the cumulative logit, or proportional odds, model."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit
from scipy.stats import norm

from privgrain.learn.target import Target
from privgrain.table.sets import Floats

SCORE_BINS = 200
STEEPEST = 60.0
HALVINGS = 30


def normal_scores(target: Target) -> Target:
    """Each class as a number: the mean of a normal variable over the class's stretch of ranks."""
    shares = _shares(target)
    densities = norm.pdf(norm.ppf(np.append(0, np.cumsum(shares)[:-1])))
    means = (densities - np.append(densities[1:], 0)) / shares
    return replace(target, values=means[target.values], classes=0, ordered=False)


@dataclass(frozen=True, eq=False)
class CumulativeLogit:
    slope: float
    cuts: Floats
    """The log-odds of being in each class or below it, at a score of 0."""

    @classmethod
    def fit(cls, scores: Floats, held_out: Target, everybody: Target) -> "CumulativeLogit":
        """The likeliest slope on held-out scores. The cuts give each class the share that it has."""
        edges = np.unique(np.quantile(scores, np.linspace(0, 1, SCORE_BINS + 1)[1:-1]))
        bins = np.unique(np.searchsorted(edges, scores), return_inverse=True)[1]
        centres = np.bincount(bins, scores) / np.bincount(bins)
        counts = np.zeros((len(centres), everybody.classes))
        np.add.at(counts, (bins, held_out.values), held_out.weights)
        mass, wanted = counts.sum(axis=1) / counts.sum(), np.cumsum(_shares(everybody))[:-1]

        def with_slope(slope: float) -> "CumulativeLogit":
            reach = slope * np.abs(centres).max() + 30
            cuts = np.zeros(len(wanted))
            for halving in range(1, HALVINGS + 1):
                cuts += np.sign(wanted - mass @ expit(cuts - slope * centres[:, None])) * reach / 2**halving
            return cls(slope, cuts)

        def loss(slope: float) -> float:
            return -float(np.sum(counts * np.log(with_slope(slope).probabilities(centres) + 1e-9)))

        return with_slope(float(minimize_scalar(loss, bounds=(0, STEEPEST), options={"xatol": 0.01}).x))

    def probabilities(self, scores: Floats) -> Floats:
        return np.diff(expit(self.cuts - self.slope * scores[:, None]), axis=1, prepend=0, append=1)


def _shares(target: Target) -> Floats:
    counts = np.bincount(target.values, target.weights, target.classes) + 0.01
    return counts / counts.sum()
