"""Checks on an anonymized or prepared table. Each returns the faulty cells' count by column."""

import numpy as np

from privgrain.anonymize.distribution import Distribution
from privgrain.table.column import Codes, Column
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.sets import Missing
from privgrain.table.table import Table


def cells_off_quota(truth: Table, anonymized: Table, distribution: Distribution) -> dict[str, int]:
    """Compare each column's counts with its quotas, given its gaps and the values that have no group."""
    faults = {}
    for column in anonymized:
        before, after = truth[column.name].grain_counts(), column.grain_counts()
        original, generalized, _ = distribution.quotas(before["original"])
        hierarchy = truth.hierarchies.get(column.name)
        most = generalized if hierarchy and hierarchy.levels else 0
        fewest = max(0, most - _cells_without_group(truth[column.name], hierarchy))
        added = after["generalized"] - before["generalized"]
        faults[column.name] = abs(after["original"] - original) + max(0, added - most, fewest - added)
    return _faulty(faults)


def cells_excluding_truth(truth: Table, anonymized: Table) -> dict[str, int]:
    """Cells that do not allow the value they were made from."""
    return _faulty({c.name: _exact_outside(c, truth[c.name]) for c in anonymized})


def cells_outside_sets(anonymized: Table, prepared: Table, origin: Codes) -> dict[str, int]:
    """Prepared values that the cell they were made from does not allow."""
    return _faulty({c.name: _exact_outside(anonymized[c.name].take(origin), c) for c in prepared})


def _exact_outside(sets: Column, values: Column) -> int:
    return int(np.sum(values.is_exact & ~sets.allows(values)))


def _cells_without_group(column: Column, hierarchy: Hierarchy | None) -> int:
    if hierarchy is None:
        return 0
    lost = np.zeros(len(column.values), dtype=bool)
    for position, level in enumerate(hierarchy.levels):
        starred = np.array([isinstance(group, Missing) for group in level.groups] + [True])
        lost |= starred[hierarchy.locate(position, column.values)]
    return int(column.entry_counts()[: len(lost)][lost].sum())


def _faulty(counts: dict[str, int]) -> dict[str, int]:
    return {name: count for name, count in counts.items() if count}
