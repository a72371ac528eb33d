"""Which configuration to try next, given what the twin models expect and what trials have shown."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr

from privgrain.recommend.experience import LIKELY_TO_PASS, NOTHING, worth_of
from privgrain.recommend.fixed_order import greedy_order
from privgrain.recommend.twin_models import Belief, Forecast, probit
from privgrain.seeds import generator
from privgrain.table.sets import Floats

PASS_NOISE = 0.1
# A release is hardly ever more useful than the real rows.
CEILING = 1.01
TIE_BREAK = 1e-3
# A trial that takes no more than this share of the time left is not slow.
QUICK_SHARE = 0.25
POSSIBLE_TABLES = 2000


@dataclass
class Strategy:
    """Picks trials by the usefulness that they are expected to add."""

    configs: tuple[str, ...]
    beliefs: dict[str, Belief]
    taken: set[int] = field(default_factory=set)
    best: float = NOTHING

    @classmethod
    def of(cls, forecast: Forecast) -> "Strategy":
        return cls(forecast.configs, dict(forecast.beliefs))

    @classmethod
    def with_fallback(cls, forecast: Forecast) -> "Strategy":
        """For a search, which can audit a safe configuration untried. Its trials must promise more."""
        strategy = cls.of(forecast)
        strategy.best += float(strategy.stakes(strategy.chances).max(initial=0))
        return strategy

    @property
    def values(self) -> Floats:
        return self.beliefs["relative_auc"].mean - self.beliefs["infidelity"].mean

    @property
    def chances(self) -> Floats:
        """Of passing the full audit."""
        passed = self.beliefs["passed"]
        return ndtr(passed.mean / np.hypot(1, passed.spread))

    @property
    def seconds(self) -> Floats:
        return np.exp(self.beliefs["log_seconds"].mean)

    @property
    def quickest(self) -> float:
        """The seconds of the quickest that has not been tried."""
        return float(np.delete(self.seconds, list(self.taken)).min(initial=np.inf))

    def stakes(self, chances: Floats) -> Floats:
        """What auditing each configuration is expected to add to `NOTHING`, given its chance to pass."""
        return chances * (self.values - NOTHING).clip(min=TIE_BREAK)

    def gains(self) -> Floats:
        """Each configuration's expected gain, capped, since a wide spread comes from its bad results."""
        useful, unlike = self.beliefs["relative_auc"], self.beliefs["infidelity"]
        belief = Belief(self.values, useful.covariance + unlike.covariance)
        ceiling = CEILING - (unlike.mean - 2 * unlike.spread).clip(min=0)
        uncapped, beyond = (
            _expected_excess(belief, np.maximum(self.best, bar)) for bar in (-np.inf, ceiling)
        )
        passed = self.beliefs["passed"]
        likely = ndtr((passed.mean - probit(LIKELY_TO_PASS)) / passed.spread).clip(min=TIE_BREAK)
        gains = likely * (uncapped - (1 - TIE_BREAK) * beyond).clip(min=0)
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
        # The first pass gains about as much whichever it is, so time would decide in place of usefulness.
        merits = gains / np.sqrt(seconds) if self.taken and self.best > NOTHING else gains
        position = int(np.argmax(np.where(worthwhile, merits, -1)))
        self.taken.add(position)
        return position

    def plan(self) -> list[int]:
        """The order that serves best, on average, the tables that the models think possible."""
        random = generator(0, "possible tables")
        useful, unlike, passed = (
            self.beliefs[name].draws(POSSIBLE_TABLES, random)
            for name in ("relative_auc", "infidelity", "passed")
        )
        return greedy_order(worth_of(useful.clip(max=CEILING) - unlike.clip(min=0), ndtr(passed)))

    def learn(
        self, position: int, outcomes: dict[str, float | None], chance: float, auc_noise: float = 0.0
    ) -> None:
        noises = {"passed": PASS_NOISE, "relative_auc": auc_noise}
        for name, value in (outcomes | {"passed": float(probit(chance))}).items():
            if name in self.beliefs and value is not None and np.isfinite(value):
                self.beliefs[name] = self.beliefs[name].given(position, value, noises.get(name, 0.0))
        if chance >= LIKELY_TO_PASS:
            self.best = max(self.best, float(self.values[position]))


def _expected_excess(belief: Belief, bar: Floats) -> Floats:
    z = (belief.mean - bar) / belief.spread
    return belief.spread * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
