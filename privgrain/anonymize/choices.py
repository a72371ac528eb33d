"""Simulated privacy choices: each cell stays, is generalized at a random level, or is withheld."""

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from privgrain.anonymize.distribution import UNTOUCHED, Distribution, Pattern
from privgrain.seeds import generator
from privgrain.table.column import Codes, Column
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.sets import WITHHELD, CellSet, Floats
from privgrain.table.table import Table

# How much a person's caution, or a value's rarity, counts against chance (whose spread is 1).
CAUTION_STRENGTH = 1.5
RARITY_STRENGTH = 1.0


def blur_towards(features: Table, distribution: Distribution, seed: int) -> Table:
    """Blur only as many exact cells as each column has beyond the distribution's share."""
    columns = []
    for column in features:
        random = generator(seed, "towards", column.name)
        stay, generalize, _ = distribution.quotas(len(column))
        surplus = random.permutation(np.flatnonzero(column.is_exact))[stay:]
        generalized, withheld = np.split(surplus, [max(0, generalize - column.grain_counts()["generalized"])])
        columns.append(blur(column, features.hierarchies.get(column.name), generalized, withheld, random))
    return features.with_columns(columns)


def anonymize(
    features: Table,
    distribution: Distribution,
    seed: int,
    *,
    pattern: Pattern = Pattern.RANDOM,
    purpose: str = "table",
) -> Table:
    """Blur the exact cells of every column, by the table's hierarchies. Leave the target out of `features`.

    Cells that are already generalized or missing stay as they are. A column with no level sends its
    generalized share to missing.
    """
    if distribution == UNTOUCHED:
        return features
    caution = generator(seed, "caution", purpose).standard_normal(len(features))
    columns = []
    for column in features:
        random = generator(seed, "anonymize", purpose, column.name)
        reluctance = random.standard_normal(len(column))
        if pattern is Pattern.CAUTIOUS:
            reluctance += CAUTION_STRENGTH * caution
        elif pattern is Pattern.UNUSUAL:
            reluctance += RARITY_STRENGTH * _rarity(column)
        exact = np.flatnonzero(column.is_exact)
        stay, generalize, _ = distribution.quotas(len(exact))
        _, generalized, withheld = np.split(exact[np.argsort(reluctance[exact])], [stay, stay + generalize])
        columns.append(blur(column, features.hierarchies.get(column.name), generalized, withheld, random))
    return features.with_columns(columns)


def blur(
    column: Column,
    hierarchy: Hierarchy | None,
    generalized: Codes,
    withheld: Codes,
    random: np.random.Generator,
) -> Column:
    """Generalize the exact cells in some rows, each at a random level, and withhold those in others."""
    sets: list[CellSet] = [WITHHELD]
    choice = np.full(len(column), -1)
    choice[withheld] = choice[generalized] = 0
    if hierarchy is not None and hierarchy.levels and len(generalized):
        drawn = random.integers(len(hierarchy.levels), size=len(generalized))
        for position, level in enumerate(hierarchy.levels):
            rows = generalized[drawn == position]
            groups = hierarchy.locate(position, column.values)[column.codes[rows]]
            choice[rows] = np.where(groups < 0, 0, len(sets) + groups)
            sets.extend(level.groups)
    return column.with_sets(sets, choice)


def _rarity(column: Column) -> Floats:
    """A normal score per cell: high for a rare category, or a number far from the median."""
    rarity = np.zeros(len(column))
    exact = column.codes[column.is_exact]
    if not len(exact):
        return rarity
    if column.kind.ordered:
        oddness = np.abs(rankdata(exact) / (len(exact) + 1) - 0.5)
    else:
        oddness = -column.entry_counts()[exact]
    rarity[column.is_exact] = ndtri(rankdata(oddness) / (len(exact) + 1))
    return rarity
