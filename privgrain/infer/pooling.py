"""Rubin's rules: one estimate and interval from those of several completed tables."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from privgrain.table.sets import Floats

LEVEL = 0.95


@dataclass(frozen=True)
class Term:
    """A coefficient, a mean or a share, with its 95% interval."""

    term: str
    estimate: float
    se: float
    low: float
    high: float
    information_lost: float
    """Rubin's fraction of missing information: 0.5 means that half as many exact rows would do as well."""


@dataclass(frozen=True)
class Mean(Term):
    """A mean or a share, with the least and the most that the table's sets allow it to be."""

    least: float | None = None
    most: float | None = None
    """Either is None where a set is open on that side."""


def pool(name: str, estimates: Floats, errors: Floats, freedom: float, *, share: bool = False) -> Term:
    """Pool one figure over the draws.

    Parameters
    ----------
    name : str
        The figure's name.
    estimates, errors : arrays
        Its estimate and standard error in each completed table.
    freedom : float
        The degrees of freedom of one complete table. Barnard and Rubin (1999) give the pooled ones.
    share : bool
        The interval is then Wilson's, which stays between 0 and 1.
    """
    draws, estimate = len(estimates), float(np.mean(estimates))
    between = (1 + 1 / draws) * float(np.var(estimates, ddof=1)) if np.ptp(estimates) else 0.0
    variance = float(np.mean(errors**2)) + between
    lost, degrees = between / variance if variance else 0.0, max(freedom, 1.0)
    if between:
        observed = degrees * (degrees + 1) / (degrees + 3) * (1 - lost)
        degrees = max(1.0, observed * (draws - 1) / (draws - 1 + observed * lost**2))
    quantile = float(stdtrit(degrees, (1 + LEVEL) / 2))
    centre, margin = estimate, quantile * variance**0.5
    if share:
        spread = estimate * (1 - estimate)
        pull = quantile**2 * (variance / spread if variance and spread > 0 else 1 / (freedom + 1))
        centre, margin = (estimate + pull / 2) / (1 + pull), (pull * spread + pull**2 / 4) ** 0.5 / (1 + pull)
        margin = min(margin, centre, 1 - centre)
    return Term(name, estimate, variance**0.5, centre - margin, centre + margin, lost)
