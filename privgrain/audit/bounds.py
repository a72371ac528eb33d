"""How much better an attack does on members than on the control, and how sure that is.

A release passes only if every upper bound is under the limit, so upper bounds need no allowance for the
number of tests: the worst true risk has its own bound among them. It fails if any one lower bound is over
the limit, so each attack divides the error of its lower bounds among its tests (Bonferroni).
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainc, ndtri, stdtrit

from privgrain.table.sets import Flags, Floats

UPPER_ERROR = 0.025
LOWER_ERROR = 0.005
"""For each attack, and for the subgroups together: 0.025 over the five."""

LEAST_ROOM = 0.75
"""Dividing by less would blow up the noise where an attack succeeds on nearly everyone."""

BEYOND_CHANCE = 1e-4
"""The chance of a false alarm in each count of people picked out."""
NEAR_CERTAIN_ODDS = 8
"""How many times likelier than by chance a person must be flagged, to count as picked out."""


@dataclass(frozen=True)
class Estimate:
    risk: float
    low: float
    high: float
    member_rate: float
    control_rate: float


@dataclass(frozen=True)
class Excess:
    """The people at the top of a ranking, against how many chance would put there."""

    count: int
    by_chance: float
    p_value: float

    @property
    def beyond_chance(self) -> bool:
        return self.p_value < BEYOND_CHANCE


def advantage(hits: Flags, members: Flags, tests: int = 1) -> Estimate:
    """The members' success rate less the control's, with Newcombe's score interval."""
    if not np.isin(hits, (0, 1)).all():
        raise ValueError("A hit is 1 or 0. Scores need best_advantage.")
    member, control = hits[members], hits[~members]
    rate, baseline = float(member.mean()), float(control.mean())
    lower, upper = LOWER_ERROR / tests, UPPER_ERROR
    down = math.hypot(rate - _wilson(member, lower)[0], _wilson(control, lower)[1] - baseline)
    up = math.hypot(_wilson(member, upper)[1] - rate, baseline - _wilson(control, upper)[0])
    return _estimate(rate - baseline, down, up, rate, baseline)


def relative_advantage(hits: Flags, members: Flags, tests: int = 1) -> Estimate:
    """The advantage as a share of the room that the control leaves, counted as at least `LEAST_ROOM`."""
    plain = advantage(hits, members, tests)
    least, most = _wilson(hits[~members], LOWER_ERROR / tests)[0], _wilson(hits[~members], UPPER_ERROR)[1]
    room = np.maximum(1 - np.array([plain.control_rate, least, most]), LEAST_ROOM)
    risk, low, high = np.minimum(np.array([plain.risk, plain.low, plain.high]) / room, 1).tolist()
    return Estimate(risk, low, high, plain.member_rate, plain.control_rate)


def best_advantage(scores: Floats, members: Flags, tests: int = 1) -> Estimate:
    """The advantage at the best threshold. The band (Smirnov's) holds for all thresholds at once."""
    above, rivals = _counts_above(scores[members], scores[~members])
    rates, baselines = above / above[-1], rivals / rivals[-1]
    best = int(np.argmax(rates - baselines))
    scale = (1 / above[-1] + 1 / rivals[-1]) / 2
    down, up = (math.sqrt(-math.log(error) * scale) for error in (LOWER_ERROR / tests, UPPER_ERROR))
    return _estimate(rates[best] - baselines[best], down, up, rates[best], baselines[best])


def widened(found: Estimate, advantages: Floats, tests: int = 1) -> Estimate:
    """Widen pooled bounds to at least Student's interval of the releases' own advantages.

    The bounds that were found count every person in every release as independent. They are not where some
    releases leak more than others.
    """
    if len(advantages) < 2:
        return found
    error = advantages.std(ddof=1) / math.sqrt(len(advantages))
    down, up = -stdtrit(len(advantages) - 1, [LOWER_ERROR / tests, UPPER_ERROR]) * error
    low, high = np.clip([min(found.low, found.risk - down), max(found.high, found.risk + up)], 0, 1).tolist()
    return replace(found, low=low, high=high)


def excess_at_top(
    suspects: Floats, rivals: Floats, odds: float, weights: Floats | None = None, allowed: float = 1.0
) -> Excess:
    """The threshold at which suspects outnumber rivals most surely, among those that are nearly certain.

    By chance there are `odds` suspects to one rival at any threshold. `weights` are the rivals'. The
    p-value is of there being over `allowed` times as many.
    """
    above, others = _counts_above(suspects, rivals, weights)
    certain = np.flatnonzero((above > 0) & (above >= NEAR_CERTAIN_ODDS * odds * others))
    if not len(certain):
        return Excess(0, odds, 1.0)
    p_values = binomial_tail(above[certain], others[certain], allowed * odds)
    best = certain[len(certain) - 1 - np.argmin(p_values[::-1])]
    return Excess(int(above[best]), odds * max(float(others[best]), 1), float(p_values.min()))


def binomial_tail(count: Floats | float, others: Floats | float, odds: float) -> Floats:
    """The chance of so lopsided a split, when `odds` of the first kind are expected for each other."""
    return np.where(np.asarray(count) > 0, betainc(np.maximum(count, 1), others + 1, odds / (1 + odds)), 1.0)


def worst(estimates: list[Estimate]) -> Estimate:
    """The highest risk among several, with bounds on the highest true risk."""
    top = max(estimates, key=lambda estimate: estimate.risk)
    low, high = max(e.low for e in estimates), max(e.high for e in estimates)
    return Estimate(top.risk, low, high, top.member_rate, top.control_rate)


def _counts_above(suspects: Floats, rivals: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """How many of each group reach each distinct score, from the highest down."""
    distinct, ranks = np.unique(-np.concatenate([suspects, rivals]), return_inverse=True)
    first = np.bincount(ranks[: len(suspects)], minlength=len(distinct))
    second = np.bincount(ranks[len(suspects) :], weights, minlength=len(distinct))
    return np.cumsum(first, dtype=np.float64), np.cumsum(second, dtype=np.float64)


def _wilson(hits: Flags, error: float) -> tuple[float, float]:
    count, rate, z = len(hits), float(hits.mean()), -float(ndtri(error))
    centre = (rate + z * z / (2 * count)) / (1 + z * z / count)
    reach = z * math.sqrt(rate * (1 - rate) / count + (z / (2 * count)) ** 2) / (1 + z * z / count)
    return centre - reach, centre + reach


def _estimate(risk: float, down: float, up: float, rate: float, baseline: float) -> Estimate:
    # A risk cannot be negative, so a lucky control must not pull the upper bound down towards zero.
    risk, low, high = np.clip([risk, risk - down, max(risk, 0) + up], 0, 1).tolist()
    return Estimate(risk, low, high, float(rate), float(baseline))
