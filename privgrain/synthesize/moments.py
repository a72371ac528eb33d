"""A table's low-order moments: the means of its columns and categories, and of their products."""

from dataclasses import dataclass

import numpy as np

from privgrain.synthesize.screening import SURE_HOLDERS
from privgrain.table.column import Codes, Column
from privgrain.table.persons import holders, person_sums
from privgrain.table.row_keys import first_rows
from privgrain.table.sets import Flags, Floats
from privgrain.table.table import Table

MOST_LEVELS = 12
MOST_FEATURES = 400
# In standard deviations. Beyond it a product would be one person's doing.
FARTHEST = 5.0
MOST_MOMENTS, MOST_STEADIED, MOST_CELLS = 400, 800, 30_000_000
PEOPLE_PER_MOMENT = 3
# A moment must rest on as many people as this, weighing each by their part in it.
FEWEST_BEHIND = 8
MOST_RANKING_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Features:
    """Each number as it is, and a flag for each common category or gap, scaled as in the `real` table."""

    real: Table
    gaps: float = 0.0
    """What a number is where it has no exact value."""

    def of(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """Rows × features, and the position of each feature's column."""
        columns = [column for column in self.real if column.name != self.real.roles.person]
        levels = int(np.clip(MOST_FEATURES // len(columns), 1, MOST_LEVELS))
        blocks = [self._features(table[real.name], real, levels) for real in columns]
        owners = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        cells = np.array([feature for block in blocks for feature in block], dtype=np.float32)
        return cells.reshape(len(owners), len(table)).T, owners

    def _features(self, column: Column, real: Column, levels: int) -> list[Floats]:
        counts, first = real.entry_counts(), len(real.values) if real.kind.ordered else 0
        common = first + np.argsort(-counts[first:], kind="stable")
        common = common[holders(real.codes, self.real.persons, real.entry_count)[common] >= SURE_HOLDERS]
        if counts[common].sum() == len(real):
            common = common[1:]
        shares = counts[common[:levels]] / len(real)
        found = list(
            ((entry_flags(column, real, common[:levels]) - shares) / np.sqrt(shares * (1 - shares))).T
        )
        if real.kind.ordered and len(real.values) > 1:
            size = np.abs(real.values).max()
            ours, theirs = column.numbers() / size, real.numbers() / size
            scaled = np.nan_to_num((ours - np.nanmean(theirs)) / np.nanstd(theirs), nan=self.gaps)
            found.append(scaled.clip(-FARTHEST, FARTHEST) if len(real.values) > 2 else scaled)
        return found


def entry_flags(column: Column, real: Column, entries: Codes) -> Flags:
    """Rows × entries of the `real` column: does the row have that very value or set?"""
    sets = [len(column.values) + column.sets.index(s) if s in column.sets else -1 for s in real.sets]
    codes = np.append(column.values.get_indexer(real.values), np.array(sets, dtype=int))
    return column.codes[:, None] == codes[entries]


def quantile_flags(
    ours: Floats, real: Floats, count: int, weights: Floats | None = None, persons: Codes | None = None
) -> Floats:
    """Rows × cuts: is our number up to the cut? Each is less its real share, and has many on either side."""
    if np.isnan(real).all():
        return np.empty((len(ours), 0))
    values, persons = np.unique(real[~np.isnan(real)]), np.arange(len(real)) if persons is None else persons
    places = np.searchsorted(values, np.nanquantile(real, np.arange(1, count) / count, method="nearest"))
    # A value that many hold is cut off on both sides.
    heaped = np.array([np.mean(real == values[place]) > 0.5 / count for place in places])
    cuts = [
        cut
        for cut in values[np.union1d(places, places[heaped & (places > 0)] - 1)]
        if min(len(np.unique(persons[side])) for side in (real <= cut, real > cut)) >= SURE_HOLDERS
    ]
    return (
        (ours[:, None] <= cuts) - np.average(real[:, None] <= cuts, 0, weights)
        if cuts
        else np.empty((len(ours), 0))
    )


def _share_behind(features: Floats, persons: Codes) -> Floats:
    """For each product of two features, the share of the people it rests on, by one row of each."""
    each = features[first_rows(persons)] ** 2
    return (each.T @ each) ** 2 / ((each**2).T @ each**2).clip(min=1e-12) / len(each)


def moment_gaps(pool: Table, real: Table, count: int) -> tuple[Floats, Floats]:
    """People of the pool × moments, less each one's real mean: the first `count`, and then some more.

    First come those in which the pool is furthest from the real table. Means are weighted.
    """
    features = Features(real)
    ours, theirs = (np.insert(features.of(table)[0], 0, 1, axis=1) for table in (pool, real))
    left, right = np.triu_indices(ours.shape[1])
    our_weights, weights = ((t.weights / t.weights.mean()).astype(np.float32)[:, None] for t in (pool, real))
    wanted, squares = ((cells * weights).T @ cells / len(real) for cells in (theirs, theirs**2))
    sample = ours[:MOST_RANKING_ROWS]
    reached = (sample * our_weights[:MOST_RANKING_ROWS]).T @ sample / len(sample)
    misses = np.abs(reached - wanted) / np.sqrt((squares - wanted**2).clip(min=1e-6))
    flags = np.array([len(np.unique(cells[:2000])) <= 2 for cells in theirs.T])
    # The pool counts too. Else a rare pair of values would be calibrated away only while nobody holds it,
    # and finding it in a release would give its one holder away. Where the pool has many, `outliers` acts.
    behind = real.people * np.minimum(
        _share_behind(theirs, real.persons), _share_behind(sample, pool.persons[:MOST_RANKING_ROWS])
    )
    usable = np.flatnonzero((behind[left, right] >= FEWEST_BEHIND) & ~((left == right) & flags[left]))
    # A column's own mean and variance come before any pair's.
    worth = misses[left, right] + 10.0 * (left == 0) + 0.02 * (left == right)
    most = min(max(count, real.people // PEOPLE_PER_MOMENT), MOST_STEADIED, MOST_CELLS // len(pool))
    best = usable[np.argsort(-worth[usable], kind="stable")[:most]]
    cells = np.ascontiguousarray(ours.T)
    gaps = (cells[left[best]] * cells[right[best]]).T - wanted[left[best], right[best]]
    gaps = person_sums(gaps * our_weights, pool.persons)
    return gaps[:, : min(count, MOST_MOMENTS)], gaps[:, min(count, MOST_MOMENTS) :]
