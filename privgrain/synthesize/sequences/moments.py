"""The moments that keep trajectories: how many visits people have, and how alike one is to the next."""

import numpy as np

from privgrain.synthesize.moments import FEWEST_BEHIND, Features, people_behind, quantile_flags
from privgrain.synthesize.transform.visits import constant_columns
from privgrain.table.persons import person_sums
from privgrain.table.sets import Floats
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories

LENGTH_QUANTILES = 8


def length_gaps(pool: Table, real: Table) -> Floats:
    """People of the pool × moments, less each one's real mean."""
    ours, theirs = (np.bincount(table.persons).astype(np.float64) for table in (pool, real))
    return np.column_stack([ours - theirs.mean(), quantile_flags(ours, theirs, LENGTH_QUANTILES)])


def serial_gaps(pool: Table, real: Table) -> tuple[Floats, Floats]:
    """People of the pool × moments, each zero on average where one serial correlation is the real one.

    With them comes how far the pool is from each, as a correlation.
    """
    names = [name for name in real.names if name not in (real.roles.person, *constant_columns(real))]
    features = Features(real.select(names), gaps=np.nan)
    (ours, our_people), (theirs, their_people) = (_pairs(features, table) for table in (pool, real))
    with np.errstate(all="ignore"):
        means, spreads = np.nanmean(theirs, axis=1, keepdims=True), np.nanstd(theirs, axis=1, keepdims=True)
        ours, theirs = (ours - means) / spreads, (theirs - means) / spreads
        serial = np.nanmean(theirs[0] * theirs[1], axis=0)
        # The influence of each pair on the correlation.
        found, own = (np.nan_to_num(a * b - serial * (a**2 + b**2) / 2) for a, b in (ours, theirs))
    usable = people_behind(person_sums(own, their_people)) >= FEWEST_BEHIND
    gaps = np.zeros((pool.people, usable.sum()))
    np.add.at(gaps, our_people, found[:, usable])
    return gaps, np.abs(found[:, usable].mean(axis=0))


def _pairs(features: Features, table: Table) -> tuple[Floats, np.ndarray]:
    """Before and after × pairs of visits × features, NaN where either is a gap; and each pair's person."""
    later, cells = Trajectories(table.persons).later, features.of(table)[0]
    pairs = np.array([cells[later - 1], cells[later]], dtype=np.float64)
    return np.where(np.isnan(pairs).any(axis=0), np.nan, pairs), table.persons[later]
