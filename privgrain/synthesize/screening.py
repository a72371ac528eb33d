"""Taking out, before a synthesizer sees them, the values that would point to a person by themselves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privgrain.errors import listing
from privgrain.table.column import Codes, Column
from privgrain.table.constraints import OTHER
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.persons import holders, once_each
from privgrain.table.sets import WITHHELD, Flags, Missing
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories

FEWEST_HOLDERS = 5
# Each value draws its own bar up to this. With a fixed one, a value's presence could hang on one person.
SURE_HOLDERS = 15
FEWEST_IN_CLASS, SURE_IN_CLASS = 2, 4
# Of fewer numbers than this, capping both ends leaves too little to show.
FEWEST_CELLS = 20
# A cap is rounded inwards to a power of ten that cuts the range into at least this many steps.
ROUND_STEPS = 200
MOST_LEFT_OUT = 0.1


@dataclass(frozen=True, eq=False)
class Screened:
    table: Table
    left_out: Flags
    """People of a rare category that too few others can be pooled with."""
    notes: list[str]


def screened(table: Table, target: str | None, random_for: Callable[[str], np.random.Generator]) -> Screened:
    """The table without rare categories and without extremes, counting people. The target's classes stay."""
    columns, left_out, persons = [], np.zeros(len(table), dtype=bool), table.persons
    pooled, dropped, withheld = [], [], []
    for real in table:
        column, random = real, random_for(f"screen {real.name}")
        if real.kind.ordered:
            column = _without_extremes(_without_rare_gaps(real, random, persons), random, persons)
        elif real.name not in (target, table.roles.person):
            column = _without_rare_gaps(real, random, persons)
            column = _rolled_up(column, table.hierarchies.get(real.name), random, persons)
            others = np.asarray(column.codes == column.values.get_indexer([OTHER])[0])
            lone = 0 < len(np.unique(persons[others])) < random.integers(FEWEST_HOLDERS, SURE_HOLDERS + 1)
            if lone and len(np.unique(persons[left_out | others])) / table.people <= MOST_LEFT_OUT:
                # A synthesizer may still take them as neighbours, so their label must go too.
                column, left_out = _taken_from_others(column, others, random, persons), left_out | others
                dropped.append(real.name)
            elif not real.values.isin(column.values).all():
                pooled.append(real.name)
        if len(real.values) and not len(column.values) and WITHHELD in column.sets:
            withheld.append(real.name)
        columns.append(column)
    notes = [
        sentence.format(listing(names, 20))
        for names, sentence in (
            (pooled, f'Rare categories of {{}} are shown as their group in a hierarchy, or as "{OTHER}".'),
            (dropped, "The few people in a rare category of {} are left out, being too few to pool."),
            (withheld, f"Fewer than {FEWEST_CELLS} people have a value in {{}}. Those are withheld, as *."),
        )
        if names
    ]
    return Screened(table.with_columns(columns), left_out, notes)


def in_tiny_classes(target: Column, random: np.random.Generator, persons: Codes) -> np.ndarray:
    """The rows of classes whose showing would say that one person was used. Rare ones are worth keeping."""
    bars = random.integers(FEWEST_IN_CLASS, SURE_IN_CLASS + 1, target.entry_count)
    return (holders(target.codes, persons, target.entry_count) < bars)[target.codes] & target.is_exact


def held_by_few(column: Column, random: np.random.Generator, persons: Codes | None = None) -> np.ndarray:
    counts = column.entry_counts() if persons is None else holders(column.codes, persons, column.entry_count)
    return counts < random.integers(FEWEST_HOLDERS, SURE_HOLDERS + 1, column.entry_count)


def caps(column: Column, random: np.random.Generator | None, persons: Codes) -> tuple[float, float]:
    """Where to cap the few people at either end: at numbers that are no one person's.

    Caps that no cell will show need no `random`, and take the fewest people.
    """
    own = pd.Series(column.codes[column.is_exact]).groupby(persons[column.is_exact], sort=False)
    lowest, highest = np.sort(own.min()), np.sort(own.max())
    values, counts = column.values.to_numpy(), holders(column.codes, persons)
    deepest = int(np.clip(len(lowest) // 50, FEWEST_HOLDERS, SURE_HOLDERS))
    depths = random.integers(FEWEST_HOLDERS, deepest + 1, 2) if random else np.full(2, FEWEST_HOLDERS)
    below, above = depths.clip(max=len(lowest))
    first, last = lowest[below - 1], highest[-above]
    low, high = values[first], values[last]
    if low < high:
        step = 10.0 ** np.floor(np.log10(high / ROUND_STEPS - low / ROUND_STEPS))
        low = low if counts[first] >= FEWEST_HOLDERS else np.ceil(low / step) * step
        high = high if counts[last] >= FEWEST_HOLDERS else np.floor(high / step) * step
    low, high = column.style.round(np.array([low, high]))
    return low, high


def without_longest(table: Table) -> Table:
    """A table in sequence, with the few longest trajectories cut to the length of the next."""
    visits = Trajectories(table.persons)
    return table.take(visits.positions < np.sort(visits.lengths)[-min(FEWEST_HOLDERS, table.people)])


def _without_rare_gaps(column: Column, random: np.random.Generator, persons: Codes) -> Column:
    """Where nearly everybody answers, a missing cell points to a person as a rare category does."""
    gaps = [column.kind.ordered or isinstance(cell_set, Missing) for cell_set in column.sets]
    few = held_by_few(column, random, persons)
    rare = (few & np.array([False] * len(column.values) + gaps, bool))[column.codes]
    return _taken_from_others(column, rare, random, persons) if rare.any() and not rare.all() else column


def _taken_from_others(column: Column, rows: Flags, random: np.random.Generator, persons: Codes) -> Column:
    """A person's equal cells stay equal."""
    donors = random.choice(np.flatnonzero(~rows), len(rows))[once_each(column.codes, persons)[1]]
    return column.take(np.where(rows, donors, np.arange(len(rows))))


def _rolled_up(
    column: Column, hierarchy: Hierarchy | None, random: np.random.Generator, persons: Codes
) -> Column:
    """Each rare category as its finest group in which enough others are pooled, or else as `OTHER`."""
    missing = np.array([False] * len(column.values) + [isinstance(s, Missing) for s in column.sets], bool)
    real, rare = column, (held_by_few(column, random, persons) & ~missing)[column.codes]
    for number, level in enumerate(hierarchy.levels if hierarchy and rare.any() else ()):
        assert hierarchy is not None
        groups = np.append(hierarchy.locate(number, real.values), np.full(len(real.sets), -1))[real.codes]
        counts = holders(groups[rare] + 1, persons[rare], len(level.groups) + 1)
        shown = counts >= random.integers(FEWEST_HOLDERS, SURE_HOLDERS + 1, len(counts))
        moved = rare & (groups >= 0) & shown[groups + 1]
        column, rare = column.with_sets(level.groups, np.where(moved, groups, -1)), rare & ~moved
    return column.with_values([OTHER], np.where(rare, 0, -1)) if rare.any() else column


def _without_extremes(column: Column, random: np.random.Generator, persons: Codes) -> Column:
    if np.count_nonzero(np.bincount(persons[column.is_exact])) < FEWEST_CELLS:
        return column.with_sets([WITHHELD], np.where(column.is_exact, 0, -1))
    capped = column.values.to_numpy().clip(*caps(column, random, persons))
    return column.with_values(capped, np.where(column.is_exact, column.codes, -1))
