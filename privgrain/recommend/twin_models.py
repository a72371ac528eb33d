"""The twin models: for a new table, each configuration's utility, risk and run time, with their doubt.

Each configuration has its own Gaussian-process regression on the tables' meta-features, so a table and a
configuration interact. What it gets wrong on tables left out gives both the intervals and the covariance
by which one trial tells about the other configurations.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from privgrain.recommend.experience import OUTCOMES, Experience
from privgrain.recommend.meta_features import META_FEATURES
from privgrain.synthesize.config import Config
from privgrain.table.sets import Floats

# Against a kernel of 1 for the same table. The noise is high, as a few dozen tables support little detail.
NOISE = {"relative_auc": 8.0, "passed": 0.5}
DEFAULT_NOISE = 0.3
LENGTH_SCALE = 4.0
LEAST_SPREADS = {"log_rows": 1.0, "known_share": 0.25}
# The doubt about a configuration that was seldom measured starts from this many typical errors.
PRIOR_TASKS = 3
OWN_SHARE = 0.25
ANCHOR_FACTOR = 2
UNFAMILIAR_DISTANCE = 1.5


@dataclass(frozen=True, eq=False)
class Belief:
    """A normal distribution over one outcome of all configurations."""

    mean: Floats
    covariance: Floats

    @property
    def spread(self) -> Floats:
        return np.sqrt(np.maximum(np.diag(self.covariance), 1e-12))

    def given(self, position: int, value: float, noise: float = 0.0) -> Self:
        gain = self.covariance[position] / (self.covariance[position, position] + noise**2 + 1e-12)
        return replace(
            self,
            mean=self.mean + gain * (value - self.mean[position]),
            covariance=self.covariance - np.outer(gain, self.covariance[position]),
        )

    def among(self, positions: np.ndarray) -> Self:
        return replace(
            self, mean=self.mean[positions], covariance=self.covariance[np.ix_(positions, positions)]
        )


@dataclass(frozen=True, eq=False)
class Forecast:
    configs: tuple[str, ...]
    beliefs: dict[str, Belief]
    unfamiliar: tuple[str, ...] = ()
    """If the table is unlike any that was measured, the meta-features in which it differs most."""

    def among(self, configs: list[str]) -> Self:
        known = [config for config in configs if config in self.configs]
        positions = np.array([self.configs.index(config) for config in known], dtype=int)
        beliefs = {name: belief.among(positions) for name, belief in self.beliefs.items()}
        return replace(self, configs=tuple(known), beliefs=beliefs)


def forecast(experience: Experience, meta_features: Floats) -> Forecast:
    spreads = np.maximum(
        experience.meta_features.std(axis=0), [LEAST_SPREADS.get(name, 0.05) for name in META_FEATURES]
    )
    seen, new = experience.meta_features / spreads, meta_features[None] / spreads
    kernel = np.exp(-cdist(np.vstack([seen, new]), seen, "sqeuclidean") / (2 * LENGTH_SCALE**2))
    kin = np.equal.outer(experience.families, experience.families)
    anchors = _anchors(experience)
    beliefs = {
        name: _regress(experience.outcomes[name], anchors, kernel, kin, NOISE.get(name, DEFAULT_NOISE))
        for name in OUTCOMES
    }
    measured = np.isfinite(experience.outcomes["risk"]).any(axis=0)
    found = Forecast(experience.configs, beliefs, _unfamiliar(seen, new, kin))
    return found.among([config for config, known in zip(experience.configs, measured, strict=True) if known])


def _anchors(experience: Experience) -> dict[int, int]:
    """For each seldom measured configuration, the most similar one that many more tasks measured.

    Its own few tasks may be unusually easy or hard, so it is predicted as a difference from that one.
    Configurations that others lean on come first.
    """
    useful = experience.outcomes["relative_auc"]
    known = np.isfinite(experience.outcomes["passed"])
    counts, parsed, anchors = known.sum(axis=0), list(map(Config.parse, experience.configs)), {}
    for position in np.argsort(-counts, kind="stable").tolist():
        own, tasks = parsed[position], known[:, position]
        wider = (counts >= ANCHOR_FACTOR * counts[position]) & known[tasks].all(axis=0)
        alike = [o for o in np.flatnonzero(wider) if parsed[o].settings["replace"] == own.settings["replace"]]
        if tasks.any() and alike:
            gaps = np.nan_to_num(np.abs(useful[tasks] - useful[tasks, position, None])).sum(axis=0)
            anchors[position] = min(alike, key=lambda other: (parsed[other].name != own.name, gaps[other]))
    return anchors


def _regress(
    outcomes: Floats, anchors: dict[int, int], kernel: Floats, kin: np.ndarray, noise: float
) -> Belief:
    differences, sums = outcomes.copy(), np.eye(outcomes.shape[1])
    for position, anchor in anchors.items():
        if np.isfinite(difference := outcomes[:, position] - outcomes[:, anchor]).any():
            differences[:, position] = difference
            sums[position] += sums[anchor]
    belief = _regress_each(differences, kernel, kin, noise)
    return Belief(sums @ belief.mean, sums @ belief.covariance @ sums.T)


def _regress_each(outcomes: Floats, kernel: Floats, kin: np.ndarray, noise: float) -> Belief:
    known = np.isfinite(outcomes)
    if not known.any():
        return Belief(np.full(outcomes.shape[1], np.nan), np.eye(outcomes.shape[1]))
    mean, errors = np.full(outcomes.shape[1], outcomes[known].mean()), np.zeros_like(outcomes)
    patterns, which = np.unique(known, axis=1, return_inverse=True)
    for number, tasks in enumerate(map(np.flatnonzero, patterns.T)):
        configs = np.flatnonzero(which == number)
        if not len(tasks):
            continue
        values = outcomes[np.ix_(tasks, configs)]
        inverse = np.linalg.inv(kernel[np.ix_(tasks, tasks)] + noise * np.eye(len(tasks)))
        weights = inverse @ (values - values.mean(axis=0))
        mean[configs] = values.mean(axis=0) + kernel[-1, tasks] @ weights
        # The errors made when each task's family is left out, in closed form.
        errors[np.ix_(tasks, configs)] = np.linalg.solve(inverse * kin[np.ix_(tasks, tasks)], weights)
    counts = known.sum(axis=0)
    typical = np.sum(errors**2) / known.sum() + 1e-8
    borrowed = PRIOR_TASKS * typical / np.maximum(counts, 1)
    scaled = errors / np.sqrt(np.maximum(counts, 1))
    shared = scaled.T @ scaled
    return Belief(
        mean,
        (1 - OWN_SHARE) * shared
        + np.diag(OWN_SHARE * np.diag(shared) + borrowed / np.maximum(counts, 1) + 1e-8),
    )


def _unfamiliar(seen: Floats, new: Floats, kin: np.ndarray) -> tuple[str, ...]:
    """The meta-features in which a table stands out, if it is unusually far from every known table."""
    between = np.where(kin, np.inf, cdist(seen, seen)).min(axis=1)
    distances = cdist(new, seen)[0]
    if distances.min() <= UNFAMILIAR_DISTANCE * np.quantile(between.clip(max=1e6), 0.75):
        return ()
    gaps = np.abs(new[0] - seen[np.argmin(distances)])
    return tuple(META_FEATURES[position] for position in np.argsort(-gaps)[:2])
