"""The people whose *combination* of values points to them, and whom a synthesizer therefore does not see.

Two values can each be common and hardly ever occur together, such as a juvenile record and an age over
fifty. A release shows that pair only if one of its few holders was used.
"""

import numpy as np
from scipy.stats import poisson

from privgrain.audit.align.aligned_column import align
from privgrain.audit.align.features import Feature, Matrix
from privgrain.table.sets import Flags, Floats
from privgrain.table.table import Table

BINS, FEWEST_BINS, MOST_INDICATORS = 4, 2, 2000
MOST_HOLDERS = 4
# Of a pair with the target. Leaving out all who go against its trend would make it look more predictable.
MOST_EXCEPTIONS = 2
# Unrelated columns leave a pair so empty at most this often.
BY_CHANCE = 0.05
MOST_SHARE, MOST_PEOPLE = 0.02, 50
ROWS_PER_BATCH = 20_000


def outliers(table: Table, target: str | None) -> Flags:
    """Flag the people who hold the most rare pairs of values. No class loses more than its share."""
    features = [Feature(p, p.people) for p in (align(c, c) for c in table)]
    found, share = np.zeros(len(table), dtype=bool), min(MOST_SHARE, MOST_PEOPLE / len(table))
    if len(features) < 2:
        return found
    rarity, classes = _rarity(features, target), np.zeros(len(table), dtype=int)
    if target is not None and not table[target].kind.ordered:
        classes = table[target].codes
    for label in np.unique(classes):
        rows = np.flatnonzero(classes == label)
        found[rows[np.argsort(-rarity[rows], kind="stable")[: int(share * len(rows))]]] = True
    return found & (rarity > 0)


def _rarity(features: list[Feature], target: str | None) -> Floats:
    """For each row, how surprisingly empty its pairs of bins are, each shared among its holders."""
    people, bins = len(features[0].real), int(np.clip(MOST_INDICATORS // len(features), FEWEST_BINS, BINS))
    tables = [feature.indicators(bins) for feature in features]

    def batch(start: int) -> Matrix:
        rows = slice(start, start + ROWS_PER_BATCH)
        return np.hstack([table[feature.real[rows]] for table, feature in zip(tables, features, strict=True)])

    starts = range(0, people, ROWS_PER_BATCH)
    counts = np.sum([cells.T @ cells for cells in map(batch, starts)], axis=0)
    of_target = np.repeat([f.aligned.name == target for f in features], [table.shape[1] for table in tables])
    few = (counts > 0) & (counts <= np.where(of_target[:, None] | of_target, MOST_EXCEPTIONS, MOST_HOLDERS))
    expected = np.outer(np.diag(counts), np.diag(counts))[few] / people
    surprise = np.log(BY_CHANCE) - np.log(poisson.cdf(counts[few], expected).clip(min=1e-12))
    weights = np.zeros_like(counts)
    weights[few] = surprise.clip(min=0) / counts[few]
    return np.concatenate([np.einsum("ij,ij->i", cells @ weights, cells) for cells in map(batch, starts)])
