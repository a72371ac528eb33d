"""Values at a column's ends that are no measurements, such as 9999999, or that many hold, such as zero.

Each becomes a set, so a synthesizer learns when it occurs and never draws a value between it and the others.
"""

import numpy as np

from privgrain.synthesize.screening import FEWEST_CELLS, FEWEST_HOLDERS
from privgrain.synthesize.transform.stage import ColumnChange
from privgrain.table.column import Codes, Column
from privgrain.table.sets import Flags, Interval
from privgrain.table.special_codes import FEWEST_OTHER_VALUES, MOST_AT_AN_END, look_like_codes
from privgrain.table.style import Kind

# A heap has so many times the holders of the values next to it.
HEAP_FACTOR, NEIGHBOURS = 5, 9


def special_codes(column: Column) -> ColumnChange | None:
    """Values far from all others, or the few negative ones. A heaped date, such as a study's end, is one."""
    found, counts = look_like_codes(column), column.entry_counts()[: len(column.values)]
    if column.kind is Kind.DATE:
        found |= _heaped(counts)
    return _as_sets(column, found & (counts >= FEWEST_HOLDERS))


def heaps(column: Column) -> ColumnChange | None:
    return _as_sets(column, _heaped(column.entry_counts()[: len(column.values)]))


def _heaped(counts: Codes) -> Flags:
    def from_below(counts: Codes) -> Flags:
        found = np.zeros(len(counts), dtype=bool)
        for end in range(min(MOST_AT_AN_END, len(counts) - FEWEST_OTHER_VALUES)):
            usual = np.median(counts[end + 1 : end + 1 + NEIGHBOURS])
            if counts[end] < max(2 * FEWEST_HOLDERS, HEAP_FACTOR * usual):
                break
            found[end] = True
        return found

    return from_below(counts) | from_below(counts[::-1])[::-1]


def _as_sets(column: Column, chosen: Flags) -> ColumnChange | None:
    if not chosen.any() or column.entry_counts()[: len(chosen)][~chosen].sum() < FEWEST_CELLS:
        return None
    numbers = column.values[chosen].tolist()
    sets = [Interval(f"code {number!r}", number, number) for number in numbers]
    places = np.append(np.where(chosen, np.cumsum(chosen) - 1, -1), np.full(len(column.sets), -1))

    def undo(made: Column) -> Column:
        found = [-1] * len(made.values) + [sets.index(s) if s in sets else -1 for s in made.sets]
        return made.with_values(numbers, np.array(found)[made.codes])

    return column.with_sets(sets, places[column.codes]), undo
