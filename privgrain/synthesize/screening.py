"""Taking out, before a synthesizer sees them, the values that would point to a person by themselves."""

import numpy as np

from privgrain.errors import listing
from privgrain.table.column import Column
from privgrain.table.sets import WITHHELD, Missing
from privgrain.table.table import Table

FEWEST_HOLDERS = 5
# Each value draws its own bar up to this. With a fixed one, a value's presence could hang on one person.
SURE_HOLDERS = 15
FEWEST_IN_CLASS, SURE_IN_CLASS = 2, 4
# A cap is rounded inwards to a power of ten that cuts the range into at least this many steps.
ROUND_STEPS = 200


def screened(table: Table, target: str | None, random: np.random.Generator) -> tuple[Table, list[str]]:
    """The table without rare categories and without extremes, and what to tell the user. Classes stay."""
    columns = []
    rare: list[str] = []
    emptied: list[str] = []
    for column in table:
        if column.name != target or column.kind.ordered:
            column = _without_rare_gaps(column, random)
        if column.kind.ordered:
            columns.append(_without_extremes(column, random))
            continue
        columns.append(column if column.name == target else _without_rare(column, random))
        if len(columns[-1].values) < len(column.values):
            (rare if len(columns[-1].values) else emptied).append(column.name)
    notes = []
    if rare:
        notes.append(f"Categories that few people hold are replaced by others in {listing(rare)}.")
    if emptied:
        notes.append(f"Every category of {listing(emptied)} is held by few people, and is withheld.")
    return table.with_columns(columns), notes


def in_tiny_classes(target: Column, random: np.random.Generator) -> np.ndarray:
    """The rows of classes whose showing would say that one person was used. Rare ones are worth keeping."""
    bars = random.integers(FEWEST_IN_CLASS, SURE_IN_CLASS + 1, target.entry_count)
    return (target.entry_counts() < bars)[target.codes] & target.is_exact


def held_by_few(column: Column, random: np.random.Generator) -> np.ndarray:
    return column.entry_counts() < random.integers(FEWEST_HOLDERS, SURE_HOLDERS + 1, column.entry_count)


def _without_rare_gaps(column: Column, random: np.random.Generator) -> Column:
    """Where nearly everybody answers, a missing cell points to a person as a rare category does."""
    rare = held_by_few(column, random)[column.codes] & ~column.is_exact
    if not rare.any() or rare.all():
        return column
    return column.take(np.where(rare, random.choice(np.flatnonzero(~rare), len(rare)), np.arange(len(rare))))


def _without_rare(column: Column, random: np.random.Generator) -> Column:
    missing = np.append(np.zeros(len(column.values), bool), [isinstance(s, Missing) for s in column.sets])
    rare = (held_by_few(column, random) & ~missing.astype(bool))[column.codes]
    donors = np.flatnonzero(~rare & column.is_exact)
    if not len(donors):
        return column.with_sets([WITHHELD], np.where(rare, 0, -1))
    return column.take(np.where(rare, random.choice(donors, len(column)), np.arange(len(column))))


def _without_extremes(column: Column, random: np.random.Generator) -> Column:
    """The few values at either end are capped, at a number that is no one person's."""
    exact = np.sort(column.codes[column.is_exact])
    if len(exact) < 2 * FEWEST_HOLDERS:
        return column.with_sets([WITHHELD], np.where(column.is_exact, 0, -1))
    values, counts = column.values.to_numpy(), column.entry_counts()
    deepest = int(np.clip(len(exact) // 50, FEWEST_HOLDERS, SURE_HOLDERS))
    below, above = random.integers(FEWEST_HOLDERS, deepest + 1, 2)
    first, last = exact[below - 1], exact[-above]
    low, high = values[first], values[last]
    if low < high:
        step = 10.0 ** np.floor(np.log10(high / ROUND_STEPS - low / ROUND_STEPS))
        low = low if counts[first] >= FEWEST_HOLDERS else np.ceil(low / step) * step
        high = high if counts[last] >= FEWEST_HOLDERS else np.floor(high / step) * step
    capped = values.clip(*column.style.round(np.array([low, high])))
    return column.with_values(capped, np.where(column.is_exact, column.codes, -1))
