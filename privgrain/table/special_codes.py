"""Numbers at a column's ends that are likely no measurements, such as 9999999 or -99."""

import numpy as np

from privgrain.table.column import Column
from privgrain.table.sets import Flags, Floats

MOST_AT_AN_END = 6
FEWEST_OTHER_VALUES = 5
# A far value that fewer rows hold is taken for an outlier, and not for a code.
FEWEST_CODED = 5


def look_like_codes(column: Column) -> Flags:
    """Which of the column's values are far from all others, or are its few negative ones."""
    values, counts = column.values.to_numpy(), column.entry_counts()[: len(column.values)]
    found = _far(values) | _far(-values[::-1])[::-1]
    if np.sum(negative := values < 0) <= MOST_AT_AN_END and np.all(values[negative] % 1 == 0):
        # Among numbers that may be negative, the negative ones go on where the others leave off.
        others = values[~negative]
        found |= negative & (len(others) > 4 * MOST_AT_AN_END) & (counts > 2 * np.median(counts))
    return found


def coded_rows(column: Column) -> int:
    """How many rows hold such a value, where several share it."""
    if not len(column.values):
        return 0
    counts = column.entry_counts()[: len(column.values)]
    return int(counts[look_like_codes(column) & (counts >= FEWEST_CODED)].sum())


def _far(values: Floats) -> Flags:
    """The highest few values, if the gap below them is wider than the range of the others."""
    for start in range(max(len(values) - MOST_AT_AN_END, FEWEST_OTHER_VALUES), len(values)):
        bulk = values[:start][start > 4 * MOST_AT_AN_END and MOST_AT_AN_END :]
        if values[start] / 2 - bulk[-1] / 2 > bulk[-1] / 2 - bulk[0] / 2:
            return np.arange(len(values)) >= start
    return np.zeros(len(values), dtype=bool)
