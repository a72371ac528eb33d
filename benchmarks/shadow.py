"""A shadow-model membership attack (after Stadler et al., 2022) on a table's most unusual people.

The attacker has the synthesizer, its settings, the population and each target's whole row. They make
many releases from random samples, with each target in half of them, and learn to tell which is which.
"""

from collections.abc import Callable

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from privgrain.seeds import generator
from privgrain.table.column import Codes, Column
from privgrain.table.sets import Floats, Missing
from privgrain.table.table import Table

TARGETS = 10
NEIGHBOURS = 5
QUERIES = 60
CLOSE = 0.1


def distances(released: Column, real: Column, row: int) -> Floats:
    """From one person to each released cell, from 0 to 1. A set that allows them costs half its width."""
    own, shares = real.codes[row], real.entry_counts()[: len(real.values)] / len(real)
    if own >= len(real.values):
        gaps = [not isinstance(s, Missing) or s.withheld for s in released.sets]
        return np.append(np.ones(len(released.values)), gaps)[released.codes]
    allowed = released.membership(real.values)
    to_sets = np.where(allowed[:, own], allowed @ shares / 2, 1.0)
    if not real.kind.ordered:
        return np.append(released.values.to_numpy() != real.values[own], to_sets)[released.codes]
    # Half by rank and half by size, so that both a crowded value and a far-out one tell.
    values, ranks = real.values.to_numpy(), np.cumsum(shares) - shares / 2
    by_rank = np.abs(np.interp(released.values, values, ranks) - ranks[own])
    by_size = np.abs(released.values.to_numpy() - values[own]) / (np.ptp(values) or 1)
    return np.append((by_rank + by_size) / 2, to_sets)[released.codes]


def most_unusual(table: Table) -> Codes:
    """The people farthest from their nearest neighbours."""
    far = [
        np.sort(sum(distances(column, column, row) for column in table))[1 : NEIGHBOURS + 1].mean()
        for row in range(len(table))
    ]
    return np.argsort(far)[-TARGETS:]


def clues(release: Table, table: Table, row: int) -> Floats:
    """The nearest rows overall, and how near and how many they are on each column and on small sets."""
    apart = np.array([distances(release[column.name], column, row) for column in table])
    random = generator(0, "queries")
    subsets = [random.permutation(len(apart))[: random.integers(2, 6)] for _ in range(QUERIES)]
    views = np.vstack([apart, *(apart[subset].mean(axis=0) for subset in subsets)])
    nearest = np.sort(apart.mean(axis=0))[[0, 1, 2, 4, 9, 19]]
    return np.concatenate([nearest, views.min(axis=1), (views < CLOSE).mean(axis=1)])


def attack(
    table: Table, targets: Codes, make: Callable[[Codes, int], Table], rows: int, releases: int
) -> list[float]:
    """Each target's AUC, on releases that the deciding trees did not see. `make` takes rows and a seed."""
    random, others = generator(0, "shadows"), np.setdiff1d(np.arange(len(table)), targets)
    inside = np.array([random.permutation(releases) % 2 == 0 for _ in targets]).T
    seen = []
    for number, present in enumerate(inside):
        sample = np.append(targets[present], random.choice(others, rows - present.sum(), replace=False))
        release = make(random.permutation(sample), number)
        seen.append([clues(release, table, row) for row in targets])
    scores = []
    for features, truth in zip(np.swapaxes(seen, 0, 1), inside.T, strict=True):
        forest = RandomForestClassifier(150, min_samples_leaf=3, oob_score=True, random_state=0)
        scores.append(float(roc_auc_score(truth, forest.fit(features, truth).oob_decision_function_[:, 1])))
    return scores
