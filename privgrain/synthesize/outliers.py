"""The people whose *combination* of values points to them, and whom a synthesizer therefore does not see.

Two values can each be common and hardly ever occur together, such as a juvenile record and an age over
fifty. A release shows that pair only if one of its few holders was used.
"""

import numpy as np
import pandas as pd
from scipy.stats import poisson

from privgrain.audit.align.aligned_column import align
from privgrain.audit.align.features import Feature, Matrix
from privgrain.table.column import Codes
from privgrain.table.sets import Flags, Floats
from privgrain.table.table import Table

BINS, FEWEST_BINS, MOST_CATEGORIES, MOST_INDICATORS = 4, 2, 50, 2000
TAIL = 0.1
MOST_HOLDERS = 4
# Of a pair with the target. Leaving out all who go against its trend would make it look more predictable.
MOST_EXCEPTIONS = 2
# Unrelated columns leave a pair so empty at most this often.
BY_CHANCE = 0.05
MOST_SHARE, MOST_PEOPLE = 0.02, 50
ROWS_PER_BATCH = 20_000


def outliers(table: Table, target: str | None) -> Flags:
    """Flag the people who hold the most rare pairs of values. No class loses more than its share.

    Pairs with the `target` are ranked apart, so that a wide table's other pairs cannot crowd them out.
    """
    features = [Feature(p, p.people) for p in (align(c, c) for c in table)]
    found, classes = np.zeros(len(table), dtype=bool), np.zeros(len(table), dtype=int)
    if len(features) < 2:
        return found
    if target is not None and not table[target].kind.ordered:
        classes = table[target].codes
    for rarity in _rarities(features, target):
        found[_rarest(rarity, classes)] = True
    return found


def _rarest(rarity: Floats, classes: Codes) -> Codes:
    """The rows at the top. A class's share is rounded up, so that the smallest has one too."""
    rows = np.argsort(-rarity, kind="stable")[: np.count_nonzero(rarity)]
    place_in_class = pd.Series(rows).groupby(classes[rows]).cumcount().to_numpy()
    rows = rows[place_in_class < MOST_SHARE * np.bincount(classes)[classes[rows]]]
    return rows[: min(int(MOST_SHARE * len(rarity)), MOST_PEOPLE)]


def _bins(feature: Feature, most: int) -> Matrix:
    """A few broad bins, then each category that they pool: a rule can be about either."""
    count = int(np.clip(most, FEWEST_BINS, BINS))
    broad, categories = feature.indicators(count), min(most - count, MOST_CATEGORIES)
    if not feature.has_classes or categories <= count:
        return broad
    single = feature.indicators(categories)
    return np.hstack([broad, single[:, ~(single[:, :, None] == broad[:, None]).all(axis=0).any(axis=1)]])


def _tails(number: Feature) -> Matrix:
    ranks = np.append(number.ranks, np.nan)
    return np.column_stack([ranks < TAIL, ranks > 1 - TAIL]).astype(np.float32)


def _rarities(features: list[Feature], target: str | None) -> list[Floats]:
    """For each row, how surprisingly empty its pairs of bins are, each shared among its holders.

    First of the pairs with the target, then of the others.
    """
    people, most = len(features[0].real), MOST_INDICATORS // len(features)
    numbers = [feature for feature in features if not feature.has_classes and most > BINS]
    owners, tables = [*features, *numbers], [*(_bins(f, most) for f in features), *map(_tails, numbers)]

    def batch(start: int) -> Matrix:
        rows = slice(start, start + ROWS_PER_BATCH)
        return np.hstack([table[feature.real[rows]] for table, feature in zip(tables, owners, strict=True)])

    def either(flags: list[bool]) -> Flags:
        of_bin = np.repeat(flags, [table.shape[1] for table in tables])
        return of_bin[:, None] | of_bin

    starts = range(0, people, ROWS_PER_BATCH)
    counts = np.sum([cells.T @ cells for cells in map(batch, starts)], axis=0)
    of_target = either([feature.name == target for feature in owners])
    # A tail counts only beside the target: trimming every pair's tails would shift regressions.
    of_tail = either([False] * len(features) + [True] * len(numbers))
    few = (counts > 0) & (counts <= np.select([of_target, of_tail], [MOST_EXCEPTIONS, 0], MOST_HOLDERS))
    expected = np.outer(np.diag(counts), np.diag(counts))[few] / people
    surprise = np.log(BY_CHANCE) - np.log(poisson.cdf(counts[few], expected).clip(min=1e-12))
    weights = np.zeros_like(counts)
    weights[few] = surprise.clip(min=0) / counts[few]

    def summed(pairs: Matrix) -> Floats:
        return np.concatenate([np.einsum("ij,ij->i", cells @ pairs, cells) for cells in map(batch, starts)])

    return [summed(weights * of_target), summed(weights * ~of_target)]
