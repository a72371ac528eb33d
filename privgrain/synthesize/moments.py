"""A table's low-order moments: the means of its columns and categories, and of their products."""

from dataclasses import dataclass

import numpy as np

from privgrain.synthesize.screening import SURE_HOLDERS
from privgrain.table.column import Column
from privgrain.table.sets import Floats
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

    def of(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """Rows × features, and the position of each feature's column."""
        levels = int(np.clip(MOST_FEATURES // len(self.real.columns), 1, MOST_LEVELS))
        blocks = [_features(table[real.name], real, levels) for real in self.real]
        owners = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        cells = np.array([feature for block in blocks for feature in block], dtype=np.float32)
        return cells.reshape(len(owners), len(table)).T, owners


def _features(column: Column, real: Column, levels: int) -> list[Floats]:
    counts, first = real.entry_counts(), len(real.values) if real.kind.ordered else 0
    common = [e for e in first + np.argsort(-counts[first:], kind="stable") if counts[e] >= SURE_HOLDERS]
    if not real.kind.ordered and counts[common].sum() == len(real):
        common = common[1:]
    found = []
    for entry in common[:levels]:
        if entry < len(real.values):
            code = column.values.get_indexer(real.values[[entry]])[0]
        else:
            cell_set = real.sets[entry - len(real.values)]
            code = len(column.values) + column.sets.index(cell_set) if cell_set in column.sets else -1
        share = counts[entry] / len(real)
        found += [((column.codes == code) - share) / np.sqrt(share * (1 - share))] if share < 1 else []
    if real.kind.ordered and len(real.values) > 1:
        size = np.abs(real.values).max()
        ours, theirs = column.numbers() / size, real.numbers() / size
        scaled = np.nan_to_num((ours - np.nanmean(theirs)) / np.nanstd(theirs))
        found.append(scaled.clip(-FARTHEST, FARTHEST) if len(real.values) > 2 else scaled)
    return found


def moment_gaps(pool: Table, real: Table, count: int) -> tuple[Floats, Floats]:
    """Rows of the pool × moments, less each one's real mean: the first `count`, and then some more.

    First come those in which the pool is furthest from the real table.
    """
    features = Features(real)
    ours, theirs = (np.insert(features.of(table)[0], 0, 1, axis=1) for table in (pool, real))
    left, right = np.triu_indices(ours.shape[1])
    wanted, squares, fourths = (cells.T @ cells / len(real) for cells in (theirs, theirs**2, theirs**4))
    sample = ours[:MOST_RANKING_ROWS]
    misses = np.abs(sample.T @ sample / len(sample) - wanted) / np.sqrt((squares - wanted**2).clip(min=1e-6))
    flags = np.array([len(np.unique(cells[:2000])) <= 2 for cells in theirs.T])
    behind = len(real) * squares**2 / fourths.clip(min=1e-12)
    usable = np.flatnonzero((behind[left, right] >= FEWEST_BEHIND) & ~((left == right) & flags[left]))
    # A column's own mean and variance come before any pair's.
    worth = misses[left, right] + 10.0 * (left == 0) + 0.02 * (left == right)
    most = min(max(count, len(real) // PEOPLE_PER_MOMENT), MOST_STEADIED, MOST_CELLS // len(pool))
    best = usable[np.argsort(-worth[usable], kind="stable")[:most]]
    cells = np.ascontiguousarray(ours.T)
    gaps = (cells[left[best]] * cells[right[best]]).T - wanted[left[best], right[best]]
    return gaps[:, : min(count, MOST_MOMENTS)], gaps[:, min(count, MOST_MOMENTS) :]
