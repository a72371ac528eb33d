"""The moments that keep trajectories: how many visits people have, and how alike one is to the next."""

import numpy as np

from privgrain.synthesize.moments import Features, quantile_flags
from privgrain.synthesize.screening import FEWEST_HOLDERS
from privgrain.synthesize.transform.visits import constant_columns
from privgrain.table.sets import Floats
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories

LENGTH_QUANTILES = 8
# A column so alike from visit to visit is a clock, which no choice of people changes.
BY_CONSTRUCTION = 0.98
# Where a rule leaves the pool less of the real variance, chasing the correlation would only bend the shares.
LEAST_VARIANCE = 0.1


def length_gaps(pool: Table, real: Table) -> Floats:
    """People of the pool × moments, less each one's real mean."""
    ours, theirs = (np.bincount(table.persons).astype(np.float64) for table in (pool, real))
    return np.column_stack([ours - theirs.mean(), quantile_flags(ours, theirs, LENGTH_QUANTILES)])


def serial_gaps(pool: Table, real: Table) -> tuple[Floats, Floats]:
    """People of the pool × moments, each zero on average where one serial correlation is the real one.

    With them comes how far each is expected to be off, as a correlation.
    """
    names = [name for name in real.names if name not in (real.roles.person, *constant_columns(real))]
    features = Features(real.select(names), gaps=np.nan)
    (ours, our_people), (theirs, their_people) = (_pairs(features, table) for table in (pool, real))
    with np.errstate(all="ignore"):
        means = _means(theirs)
        spreads = np.sqrt(_means((theirs - means) ** 2))
        ours, theirs = (ours - means) / spreads, (theirs - means) / spreads
        serial = _means(theirs[0] * theirs[1])[0]
        varies = np.all(_means((ours - _means(ours)) ** 2) > LEAST_VARIANCE, axis=0)[0]
        # The influence of each pair on the correlation.
        found, own = (np.nan_to_num(a * b - serial * (a**2 + b**2) / 2) for a, b in (ours, theirs))
    found, own = _sums(found, our_people, pool.people), _sums(own, their_people, real.people)
    # No one person may count for more than the few next to them.
    most = np.sort(np.abs(own), axis=0)[-min(FEWEST_HOLDERS, len(own))]
    gaps = found.clip(-most, most) - own.clip(-most, most).mean(axis=0)
    gaps = gaps[:, varies & (most > 0) & (np.abs(serial) < BY_CONSTRUCTION)]
    pairs = max(len(their_people), 1) / real.people
    return gaps, (np.abs(gaps.mean(axis=0)) + gaps.std(axis=0) / np.sqrt(real.people)) / pairs


def _means(figures: Floats) -> Floats:
    """Over the pairs that have the feature. `np.nanmean` would warn the user where none has."""
    return np.nansum(figures, axis=-2, keepdims=True) / np.sum(~np.isnan(figures), axis=-2, keepdims=True)


def _sums(figures: Floats, persons: np.ndarray, people: int) -> Floats:
    sums = np.zeros((people, figures.shape[1]))
    np.add.at(sums, persons, figures)
    return sums


def _pairs(features: Features, table: Table) -> tuple[Floats, np.ndarray]:
    """Before and after × pairs of visits × features, NaN where either is a gap; and each pair's person."""
    later, cells = Trajectories(table.persons).later, features.of(table)[0]
    pairs = np.array([cells[later - 1], cells[later]], dtype=np.float64)
    return np.where(np.isnan(pairs).any(axis=0), np.nan, pairs), table.persons[later]
