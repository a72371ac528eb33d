"""Long format: a visit has several rows of one time, which a key such as the name of a test tells apart."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from privgrain.synthesize.screening import SURE_HOLDERS, held_by_few
from privgrain.synthesize.sequences.evidence import FEWEST_WITNESSES, Bars, breakers
from privgrain.synthesize.transform.stage import unused_name
from privgrain.table.column import Codes, Column, concat_columns
from privgrain.table.persons import holders
from privgrain.table.row_keys import first_rows, row_keys
from privgrain.table.sets import UNKNOWN, Flags
from privgrain.table.style import Kind
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories, alternating

# With fewer rows that share their time, these are visits of their own that happen to fall on one day.
MOSTLY_TIED = 0.5
# So many of the rows may have a blank key, or repeat one. By chance several times as many would repeat.
MOST_STRAYS, TIMES_BY_CHANCE = 0.1, 3
MOST_LEVELS, MOST_SPREAD_COLUMNS = 60, 180
# Kinds of rows differ in size if they spread less than this share of what all do.
APART = 0.3


def occasions(table: Table) -> Codes:
    """One number for each person and time, in order."""
    return row_keys([table.persons, table[table.roles.sequence or ""].codes], len(table))


def is_long(table: Table) -> bool:
    own = occasions(table)
    return bool(np.mean(np.bincount(own)[own] > 1) >= MOSTLY_TIED)


def has_kinds_of_rows(table: Table) -> bool:
    """Whether it is long, or its rows take turns at holding numbers of quite different sizes."""

    def parts(key: Column, column: Column) -> bool:
        numbers = pd.Series(column.numbers())
        within = numbers - numbers.groupby(key.codes).transform("median")
        return bool(within.abs().mean() < APART * (numbers - numbers.median()).abs().mean())

    measures = [c for c in table if c.kind is Kind.NUMBER and len(c.values) > MOST_LEVELS]
    return is_long(table) or any(parts(key, column) for key in alternating(table) for column in measures)


@dataclass(frozen=True)
class Key:
    """No person has one value of the column twice at one time."""

    column: str
    sequence: str
    firm = True

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, self.sequence

    def broken(self, table: Table, visits: Trajectories) -> Flags:
        repeated = table[self.column].is_exact
        repeated[first_rows(row_keys([occasions(table), table[self.column].codes], len(table)))] = False
        return repeated

    def __str__(self) -> str:
        return f'a value of "{self.column}" occurs twice at one "{self.sequence}"'


def find_key(table: Table, bars: Bars) -> Key | None:
    """A key that is a rule: hardly anybody repeats a value."""
    visits = Trajectories(table.persons)
    for key, shuffled in _candidates(table, bars):
        if bars.suffices(breakers(key, shuffled, visits), breakers(key, table, visits)):
            return key
    return None


def _telling_rows(table: Table, bars: Bars) -> tuple[Key, Flags] | None:
    """A key that tells most rows of one time apart, and those rows. Tests are repeated now and then."""
    visits = Trajectories(table.persons)
    for key, shuffled in _candidates(table, bars):
        repeated, by_chance = (key.broken(one, visits) for one in (table, shuffled))
        rows = table[key.column].is_exact & ~repeated
        enough = TIMES_BY_CHANCE * repeated.sum() + FEWEST_WITNESSES
        if rows.mean() >= 1 - MOST_STRAYS and by_chance.sum() >= enough:
            return key, rows
    return None


def _candidates(table: Table, bars: Bars) -> Iterator[tuple[Key, Table]]:
    """Categories before numbers, and the fewest values first. Each comes with its column shuffled."""
    if occasions(table).max() + 1 == len(table):
        return
    shuffled = (bars.random or np.random.default_rng(0)).permutation(len(table))
    columns = [c for c in table if c.kind.learnable and c.name not in table.roles.names]
    for column in sorted(columns, key=lambda c: (c.kind.ordered, len(c.values))):
        if not column.kind.ordered or len(column.values) <= MOST_LEVELS:
            yield Key(column.name, table.roles.sequence or ""), table.replaced(column.take(shuffled))


@dataclass(frozen=True, eq=False)
class Panels:
    """The table with one row for each visit and columns for each value of the key, and back.

    As a rule of the wide table, it says that no visit is empty.
    """

    real: Table
    key: str
    examples: Table
    """A row for each value of the key, with the columns that it fixes, such as a unit."""
    spread: dict[str, list[str]]
    """For each column that differs within a visit, its wide ones. The first is blank only without a row."""
    firm = True

    @classmethod
    def of(cls, table: Table, bars: Bars) -> "Panels | None":
        """None unless the table is long and the wide one can hold it. Rare values of the key are left out."""
        if not is_long(table) or (found := _telling_rows(table, bars)) is None:
            return None
        key, table = found[0], table.take(found[1])
        column = table[key.column]
        rare = holders(column.codes, table.persons) < SURE_HOLDERS
        rare = held_by_few(column, bars.random, table.persons) if bars.random else rare
        own, examples = occasions(table), first_rows(column.codes)
        varying = [c for c in table if np.any(c.codes != c.codes[first_rows(own)][own])]
        fixed = [c.name for c in varying if np.all(c.codes == c.codes[examples][column.codes])]
        free = sorted((c for c in varying if c.name not in fixed), key=lambda c: c.is_absent.any())
        if not free or free[0].is_absent.any():
            free.insert(0, column)
        levels = int(np.sum(~rare))
        if not 1 < levels <= min(MOST_LEVELS, MOST_SPREAD_COLUMNS / len(free)):
            return None
        # A rule that the key fixes a column holds by construction.
        rules = table.facts.rules and tuple(r for r in table.facts.rules if not {*r.columns} <= {*fixed})
        table = replace(table, facts=replace(table.facts, rules=rules))
        needed = {table.roles.weight, *(name for rule in rules or () for name in rule.columns)}
        if needed & {c.name for c in varying}:
            return None
        spread = {
            c.name: [unused_name(table, f"{c.name} of {key.column} {n + 1}") for n in range(levels)]
            for c in free
        }
        return cls(table, key.column, table.select(fixed).take(examples[~rare]), spread)

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.key,)

    def wide(self, table: Table) -> Table:
        """`table` is in sequence, and has the real one's columns."""
        key, known = table[self.key], self.examples[self.key].values
        levels = np.append(known.get_indexer(key.values), np.full(len(key.sets), -1))[key.codes]
        table, levels = table.take(levels >= 0), levels[levels >= 0]
        own = occasions(table)
        rows = np.full((len(known), own.max(initial=-1) + 1), -1)
        rows[levels, own] = np.arange(len(table))
        columns = [
            table[name].take(taken).with_sets([UNKNOWN], np.where(taken < 0, 0, -1)).renamed(wide)
            for name, names in self.spread.items()
            for wide, taken in zip(names, rows, strict=True)
        ]
        shared = table.drop({*self.spread, *self.examples.names}).take(first_rows(own))
        return replace(shared, facts=self.real.facts).with_columns([*shared, *columns])

    def long(self, wide: Table) -> Table:
        rows, levels = np.nonzero(self._present(wide))
        columns = {c.name: c.take(rows) for c in wide if c.name in self.real}
        for name, names in self.spread.items():
            stacked = concat_columns([wide[own] for own in names]).take(levels * len(wide) + rows)
            columns[name] = replace(stacked, name=name, style=self.real[name].style)
        columns |= {column.name: column.take(levels) for column in self.examples}
        return self.real.with_columns(columns[name] for name in self.real.names)

    def broken(self, table: Table, visits: Trajectories) -> Flags:
        return ~self._present(table).any(axis=1)

    def __str__(self) -> str:
        return f'a visit has no value of "{self.key}"'

    def _present(self, wide: Table) -> Flags:
        first: list[Column] = [wide[name] for name in next(iter(self.spread.values()))]
        return ~np.column_stack([column.is_absent for column in first])
