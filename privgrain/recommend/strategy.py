"""Which configuration to try next, given what the twin models expect and what trials have shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr

from privgrain.recommend.fixed_order import NOTHING
from privgrain.recommend.twin_models import Belief, Forecast
from privgrain.table.sets import Floats

PASS_NOISE = 0.15
# A release is hardly ever more useful than the real rows.
CEILING = 1.01
TIE_BREAK = 1e-3
# A trial that takes no more than this share of the time left is not slow.
QUICK_SHARE = 0.25


@dataclass
class Strategy:
    """Picks trials: the opening, then by expected improvement × chance to pass ÷ the square root of time."""

    configs: tuple[str, ...]
    beliefs: dict[str, Belief]
    fidelity_weight: float = 1.0
    opening: Sequence[str] = ()
    taken: set[int] = field(default_factory=set)
    best: float = NOTHING

    @classmethod
    def of(cls, forecast: Forecast, fidelity_weight: float = 1.0, opening: Sequence[str] = ()) -> "Strategy":
        return cls(forecast.configs, dict(forecast.beliefs), fidelity_weight, opening)

    @property
    def values(self) -> Floats:
        return self.beliefs["relative_auc"].mean - self.fidelity_weight * self.beliefs["infidelity"].mean

    @property
    def chances(self) -> Floats:
        return self.beliefs["passed"].mean.clip(0.02, 0.98)

    @property
    def seconds(self) -> Floats:
        return np.exp(self.beliefs["log_seconds"].mean)

    def gains(self) -> Floats:
        """Each configuration's expected gain, capped, since a wide spread comes from its bad results."""
        useful, unlike = self.beliefs["relative_auc"], self.beliefs["infidelity"]
        belief = Belief(self.values, useful.covariance + self.fidelity_weight**2 * unlike.covariance)
        ceiling = CEILING - self.fidelity_weight * (unlike.mean - 2 * unlike.spread).clip(min=0)
        uncapped, beyond = (
            _expected_excess(belief, np.maximum(self.best, bar)) for bar in (-np.inf, ceiling)
        )
        gains = self.chances * (uncapped - (1 - TIE_BREAK) * beyond).clip(min=0)
        gains[list(self.taken)] = -1
        return gains

    def take_next(self, least_gain: float = 0.0, most_seconds: float = np.inf) -> int | None:
        """The next trial. A slow one is tried only if its expected gain is proportionally larger."""
        if not self.configs:
            return None
        seconds, gains = self.seconds, self.gains()
        quick = max(np.quantile(seconds, 0.1), QUICK_SHARE * most_seconds if most_seconds < np.inf else 0)
        worthwhile = (seconds <= most_seconds) & (gains >= least_gain * (seconds / quick).clip(min=1))
        if not worthwhile.any():
            return None
        places = (self.configs.index(config) for config in self.opening if config in self.configs)
        likeliest = int(np.argmax(np.where(worthwhile, gains / np.sqrt(seconds), -1)))
        position = next((place for place in places if worthwhile[place]), likeliest)
        self.taken.add(position)
        return position

    def learn(
        self, position: int, outcomes: dict[str, float | None], passed: bool, auc_noise: float = 0.0
    ) -> None:
        noises = {"passed": PASS_NOISE, "relative_auc": auc_noise}
        for name, value in (outcomes | {"passed": float(passed)}).items():
            if value is not None and np.isfinite(value):
                self.beliefs[name] = self.beliefs[name].given(position, value, noises.get(name, 0.0))
        if passed:
            self.best = max(self.best, float(self.values[position]))


def _expected_excess(belief: Belief, bar: Floats) -> Floats:
    z = (belief.mean - bar) / belief.spread
    return belief.spread * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
