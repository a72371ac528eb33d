"""Columns that name people who have several rows, found by what the rows that share a value have in common.

A state, a school or an occupation also holds some columns constant. But its groups are large or few, and
its rows are otherwise strangers to each other, with no visit or year that counts them.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from privgrain.table.column import Codes, Column
from privgrain.table.row_keys import first_rows, row_hashes, row_keys
from privgrain.table.sets import Floats
from privgrain.table.table import Table
from privgrain.table.whole_numbers import FEWEST_VALUES, whole_numbers

_FEWEST_GROUPS, _MOST_GROUPS = 8, 1_000
# Without a counter, fewer values or larger groups than these are taken for places or trades.
_FEWEST_PEOPLE, _MOST_ROWS_EACH = 60, 15
_LEAST_LIKENESS, _LEAST_SHARED = 0.3, 0.25
# A constant may be mistyped or corrected: up to this share of how often it differs between groups.
_SLIPS = 0.05
# A column that changes less than this between neighbouring values, against any two, is derived from them.
_SMOOTH = 0.35
_TIES_AVOIDED = 25


@dataclass(frozen=True)
class PersonKey:
    """A column whose every value seems to be one person's."""

    column: str
    constants: tuple[str, ...]
    """Columns that are the same within a group and differ between groups, each adding to those before."""
    counter: str | None
    """A column, such as the year or the visit, that is never the same within a group."""


def person_keys(table: Table) -> list[PersonKey]:
    """The columns that seem to name people, the likeliest first. Names and row order play no part."""
    columns = [column for column in table if column.kind.learnable and column.entry_count > 1]
    if len(columns) < 2 or not (keys := [c for c in columns if _may_name_people(c)]):
        return []
    # Whole copies of rows would make every column a constant.
    rows = first_rows(row_hashes((column.codes for column in columns), len(table)))
    cells = np.stack([column.codes[rows] for column in columns])
    ties = np.array([_tie_chance(column.codes[column.is_exact]) for column in columns])
    found = [key for column in keys if (key := _as_key(column, columns, cells, ties))]

    def unlikeliness(key: PersonKey) -> tuple[int, bool]:
        return -len(table[key.column].values), whole_numbers(table[key.column]) is None

    return sorted(found, key=unlikeliness)


def _may_name_people(column: Column) -> bool:
    return FEWEST_VALUES <= len(column.values) <= int(column.is_exact.sum()) - _FEWEST_GROUPS


def _as_key(column: Column, columns: list[Column], cells: Codes, ties: Floats) -> PersonKey | None:
    """`cells` is columns × distinct rows, and `ties` each column's chance that two cells are equal."""
    position = columns.index(column)
    codes, rows = cells[position], np.arange(cells.shape[1])
    sizes = np.bincount(codes, minlength=column.entry_count)[: len(column.values)]
    if len(shared := np.flatnonzero(sizes > 1)) < _FEWEST_GROUPS:
        return None
    first, last = np.full(column.entry_count, len(rows)), np.zeros(column.entry_count, dtype=np.int64)
    np.minimum.at(first, codes, rows)
    np.maximum.at(last, codes, rows)
    chosen = shared[:: len(shared) // _MOST_GROUPS + 1]
    own, mates, neighbours = (cells[:, at] for at in (first[chosen], last[chosen], first[abs(chosen - 1)]))
    constants = [i for i in _constants(own, mates, neighbours) if i != position]
    constants = _each_adding(constants, own)

    # Persons and days count each other's rows. The persons are the more numerous, or have constants.
    coarser = (ties > ties[position]) | (len(constants) > 1)
    unalike = np.flatnonzero(coarser & (np.mean(own == mates, axis=1) <= _SLIPS * ties))
    pairs = np.sum(sizes * (sizes - 1.0) / 2)
    counter = _counter(column, (columns[i] for i in unalike if pairs * ties[i] >= _TIES_AVOIDED))
    key = PersonKey(column.name, tuple(columns[i].name for i in constants), counter)
    if counter is not None:
        return key
    if column.kind.ordered and whole_numbers(column) is None:
        # A few equal results of a formula have equal inputs, and look like people.
        enough = len(constants) > 2 and sizes[shared].sum() >= _LEAST_SHARED * sizes.sum()
    else:
        # Trades and places come in very uneven sizes, so an even code needs one constant fewer.
        enough = len(constants) > (1 if sizes.var() <= 2 * sizes.mean() else 2)
    ascending = np.sort(sizes[shared])
    typical = ascending[np.searchsorted(np.cumsum(ascending), ascending.sum() / 2)]
    if not enough or len(sizes) < _FEWEST_PEOPLE or typical > _MOST_ROWS_EACH:
        return None
    likeness = np.mean([_likeness(own[i], mates[i]) for i in range(len(columns)) if i != position])
    return key if likeness >= _LEAST_LIKENESS else None


def _tie_chance(codes: Codes) -> float:
    counts = np.bincount(codes)
    return float(np.sum(counts * (counts - 1.0)) / max(len(codes) * (len(codes) - 1), 1))


def _constants(own: Codes, mates: Codes, neighbours: Codes) -> list[int]:
    """Each array is columns × groups: a row of the group, another, and a row that has the next value."""
    between = np.sum(own != neighbours, axis=1)
    steady = (between >= _FEWEST_GROUPS / 2) & (np.sum(own != mates, axis=1) <= _SLIPS * between)
    return [i for i in np.flatnonzero(steady) if 1 - _likeness(own[i], neighbours[i]) >= _SMOOTH]


def _each_adding(constants: list[int], own: Codes) -> list[int]:
    """Those that tell more groups apart than the coarser ones do, so that one fact counts once."""
    found: list[int] = []
    told_apart = 1
    for position in sorted(constants, key=lambda i: len(np.unique(own[i]))):
        if (kinds := int(row_keys(own[[*found, position]], own.shape[1]).max()) + 1) > told_apart:
            found.append(position)
            told_apart = kinds
    return found


def _likeness(ours: Codes, theirs: Codes) -> float:
    """1 if the pairs are equal; about 0 if they are as far apart in rank as any two cells."""
    ascending = np.sort(np.append(ours, theirs))
    places, count = np.searchsorted(ascending, ascending), len(ascending)
    any_two = 2 * np.dot(places, 2 * np.arange(count) - count + 1.0) / (count * (count - 1))
    paired = np.abs(np.searchsorted(ascending, ours) - np.searchsorted(ascending, theirs)).mean()
    return float(1 - paired / any_two) if any_two else 0.0


def _counter(key: Column, others: Iterable[Column]) -> str | None:
    for other in others:
        both = key.is_exact & other.is_exact
        ours, theirs, pairs = key.codes[both], other.codes[both], both.sum() * (both.sum() - 1.0) / 2
        expected = pairs * _tie_chance(ours) * _tie_chance(theirs)
        seen = pairs * _tie_chance(row_keys([ours, theirs], len(ours)))
        if expected >= _TIES_AVOIDED and seen <= _SLIPS * expected:
            return other.name
    return None
