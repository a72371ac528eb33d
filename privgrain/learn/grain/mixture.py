"""A mixture of hidden types of people, within each of which columns and target are independent.

It describes whole rows, so what a blurred cell hides is judged from the row's other cells, and the same
model holds at every grain. Expectation-maximization fits it on the sets themselves, with nothing imputed.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from privgrain.learn.grain.rows import Rows
from privgrain.learn.target import Target
from privgrain.table.sets import Floats

FEWEST_TYPES, MOST_TYPES = 8, 40
ROUNDS = 20
SMOOTHING_ROWS = 4.0
TARGET_BINS = 10
MOST_ROWS = 40_000


@dataclass(frozen=True, eq=False)
class Mixture:
    shares: Floats
    profiles: tuple[Floats, ...]
    """For each column, bins × types: where a type's values lie."""
    outcomes: Floats
    """Types × classes, or each type's mean target."""

    @classmethod
    def fit(cls, rows: Rows, target: Target, random: np.random.Generator) -> Self:
        if len(rows) > MOST_ROWS:
            sample = random.choice(len(rows), MOST_ROWS, replace=False)
            rows, target = rows.take(sample), target.take(sample)
        types = int(np.clip(np.sqrt(len(rows)) / 2.5, FEWEST_TYPES, MOST_TYPES))
        cells, bins = rows.indicators(np.float32), [entries.bins for entries in rows.entries]
        blocks = np.cumsum([len(covered) for covered in bins])[:-1]
        labels = _target_bins(target)
        outcome, weights = (
            np.eye(labels.max() + 1, dtype=np.float32)[labels],
            target.weights.astype(np.float32),
        )
        counts = [*np.split(cells.T @ weights, blocks), outcome.T @ weights]
        bins.append(np.eye(outcome.shape[1]))
        overall = [_overall(covered, count) for covered, count in zip(bins, counts, strict=True)]
        profiles = [_normalized(mass * random.gamma(2, size=(len(mass), types))) for mass in overall]
        shares = np.full(types, 1 / types)
        for _ in range(ROUNDS):
            likelihoods = [covered @ profile for covered, profile in zip(bins, profiles, strict=True)]
            logs = cells @ np.log(np.vstack(likelihoods[:-1])).astype(np.float32)
            belonging = _posterior(logs + np.log(likelihoods[-1] * shares).astype(np.float32)[labels])
            belonging *= weights[:, None]
            totals = [*np.split(cells.T @ belonging, blocks), outcome.T @ belonging]
            shares = _normalized(totals[-1].sum(axis=0, dtype=np.float64) + 0.5)
            profiles = [
                _normalized(profile * (covered.T @ (total / likelihood)) + SMOOTHING_ROWS * mass)
                for profile, covered, total, likelihood, mass in zip(
                    profiles, bins, totals, likelihoods, overall, strict=True
                )
            ]
        return cls(shares, tuple(profiles[:-1]), _outcomes(belonging.astype(np.float64), target))

    def scores(self, rows: Rows) -> Floats:
        likelihoods = [e.bins @ profile for e, profile in zip(rows.entries, self.profiles, strict=True)]
        expected = _posterior(rows.indicators() @ np.log(np.vstack(likelihoods)) + np.log(self.shares))
        expected = expected @ self.outcomes
        if expected.shape[1] == 1:
            return expected
        logs = np.log(expected)
        return np.diff(logs) if logs.shape[1] == 2 else logs - logs.mean(axis=1, keepdims=True)


def _target_bins(target: Target) -> np.ndarray:
    if target.classes:
        return target.values
    return np.searchsorted(np.quantile(target.values, np.arange(1, TARGET_BINS) / TARGET_BINS), target.values)


def _overall(covered: Floats, counts: np.ndarray) -> Floats:
    """The bins' shares among everybody, as a column."""
    mass = np.full(covered.shape[1], 1 / covered.shape[1])
    for _ in range(10):
        mass = _normalized(mass * (covered.T @ (counts / (covered @ mass))) + 0.1)
    return mass[:, None]


def _outcomes(belonging: Floats, target: Target) -> Floats:
    if not target.classes:
        return (belonging.T @ target.values / (belonging.sum(axis=0) + SMOOTHING_ROWS))[:, None]
    one_hot = np.eye(target.classes)[target.values]
    overall = _normalized(target.weights @ one_hot + 0.5)
    return _normalized(one_hot.T @ belonging + SMOOTHING_ROWS * overall[:, None]).T


def _posterior(logs: np.ndarray) -> np.ndarray:
    logs -= logs.max(axis=1, keepdims=True)
    # The floor keeps clear of subnormal floats, on which arithmetic is many times slower.
    odds = np.exp(np.maximum(logs, -30, out=logs), out=logs)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def _normalized(mass: Floats) -> Floats:
    return mass / mass.sum(axis=0)
