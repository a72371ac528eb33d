"""Rules from one visit to the next: what nobody's visits do, though many people's would in another order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privgrain.synthesize.screening import SURE_HOLDERS
from privgrain.synthesize.sequences.evidence import FEWEST_WITNESSES, Bars, VisitRule, breakers
from privgrain.table.column import Codes, Column
from privgrain.table.persons import holders
from privgrain.table.sets import Flags, Floats
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories

MOST_STATES = 12
# Pairs of columns are sifted on so many rows, and only those that remain are checked on all.
FIRST_LOOK = 20_000
# In sifting, nobody's rows count as more exceptions than this.
FIRST_VISITS = 5
BLANK, OTHER_VALUE = range(2)


@dataclass(frozen=True)
class Order:
    """`after` is never below `before` of the previous visit. With a negative `sign` it is never above."""

    before: str
    after: str
    sign: int
    strict: bool
    firm = True

    @property
    def columns(self) -> tuple[str, ...]:
        return self.before, self.after

    def broken(self, table: Table, visits: Trajectories) -> Flags:
        moves = self.sign * (table[self.after].numbers() - np.roll(table[self.before].numbers(), 1))
        return (visits.positions > 0) & (moves <= 0 if self.strict else moves < 0)

    def __str__(self) -> str:
        side = f"{'at or ' * self.strict}{'below' if self.sign > 0 else 'above'}"
        return f'"{self.after}" is {side} "{self.before}" of the visit before'


@dataclass(frozen=True, eq=False)
class _States:
    """A column's cells as blank, one of its common `values`, or another. With no name, all are alike."""

    name: str | None
    values: pd.Index

    @classmethod
    def of(cls, column: Column, persons: Codes) -> "_States":
        if column.kind.ordered and len(column.values) > MOST_STATES:
            return cls(column.name, column.values[:0])
        counts = holders(column.codes, persons, column.entry_count)[: len(column.values)]
        common = np.argsort(-counts, kind="stable")[:MOST_STATES]
        return cls(column.name, column.values[common[counts[common] >= SURE_HOLDERS]])

    def __len__(self) -> int:
        return len(self.values) + 2

    def codes(self, table: Table) -> Codes:
        if self.name is None:
            return np.full(len(table), OTHER_VALUE)
        column = table[self.name]
        entries = np.append(
            self.values.get_indexer(column.values) + 2, np.full(len(column.sets), OTHER_VALUE)
        )
        return np.where(column.is_absent, BLANK, entries[column.codes])


@dataclass(frozen=True, eq=False)
class Transitions:
    """Some states of one column are never followed by some of another, or by any visit at all."""

    before: _States
    after: _States
    forbidden: Flags
    firm: bool
    """The opposite direction is common, as it is from `no` to `yes` in a flag that is never taken back."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(states.name for states in (self.before, self.after) if states.name is not None)

    def broken(self, table: Table, visits: Trajectories) -> Flags:
        pairs = np.roll(self.before.codes(table), 1), self.after.codes(table)
        rows = (visits.positions > 0) & self.forbidden[pairs]
        # The number of visits is drawn first, so it is the early end that is at fault.
        return np.roll(rows, -1) if self.after.name is None else rows

    def __str__(self) -> str:
        if self.after.name is None:
            return f'a visit follows a value of "{self.before.name}" that only last visits have'
        if self.before.name is None:
            return f'a later visit has a value of "{self.after.name}" that only first visits have'
        return f'"{self.after.name}" is what never follows "{self.before.name}" of the visit before'


def find_successions(table: Table, bars: Bars) -> list[VisitRule]:
    """`table` is in sequence. Chance is each person's own visits, read backwards or shuffled."""
    visits = Trajectories(table.persons)
    columns = [c for c in table if c.kind.learnable and not visits.is_constant(c)]
    backwards = (visits.starts + visits.lengths - 1)[visits.persons] - visits.positions
    shuffled = np.lexsort(((bars.random or np.random.default_rng(0)).random(len(table)), visits.persons))
    return [
        *_orders(table, table.reordered(backwards), [c for c in columns if c.kind.ordered], bars),
        *_transitions(table, columns, (np.arange(len(table)), backwards, shuffled), bars),
    ]


def _orders(table: Table, backwards: Table, columns: Sequence[Column], bars: Bars) -> Iterator[Order]:
    visits = Trajectories(table.persons)
    several = np.flatnonzero(visits.lengths > 1)[:FIRST_LOOK]
    starts, ends = visits.starts[several], (visits.starts + visits.lengths - 1)[several]
    for sign in (1, -1) if columns else ():
        first, second, last = sign * np.stack([c.numbers()[[starts, starts + 1, ends]] for c in columns], 1)
        for a, before in enumerate(columns):
            likely = (np.sum(second < first[a], axis=1) < SURE_HOLDERS) & np.any(first < last[a], axis=1)
            # Two columns must take turns, as ends and starts do. Else they are just of different sizes.
            likely &= _often_below(first, first[a]) & _often_below(last, last[a])
            for after in (columns[b] for b in np.flatnonzero(likely) if columns[b].kind is before.kind):
                tested = visits.any((visits.positions > 0) & after.is_exact & np.roll(before.is_exact, 1))
                for strict in (True, False):
                    rule = Order(before.name, after.name, sign, strict)
                    witnesses = np.sum(tested & visits.any(rule.broken(backwards, visits)))
                    if bars.suffices(witnesses, breakers(rule, table, visits)):
                        yield rule
                        break


def _often_below(columns: Floats, other: Floats) -> Flags:
    """For each column: in a third of the people who have both."""
    return np.greater_equal(2 * np.sum(columns <= other, axis=1), np.sum(columns > other, axis=1))


def _transitions(
    table: Table, columns: Sequence[Column], orders: Sequence[Codes], bars: Bars
) -> Iterator[Transitions]:
    """`orders` are of the rows: the real one, backwards, and shuffled."""
    visits = Trajectories(table.persons)
    states = [_States(None, pd.Index([])), *(_States.of(column, table.persons) for column in columns)]
    codes, persons = [own.codes(table) for own in states], visits.persons[visits.later]
    # What no visit follows, or what follows none, needs no rule for each other column.
    final, initial = ([np.zeros(len(own), dtype=bool) for own in states] for _ in range(2))
    for a, b in sorted(_sifted(states, codes, orders, visits), key=min):
        shape = len(states[a]), len(states[b])
        pairs = (
            codes[a][rows[visits.later - 1]] * shape[1] + codes[b][rows[visits.later]] for rows in orders
        )
        real, backwards, shuffled = (holders(p, persons, shape[0] * shape[1]).reshape(shape) for p in pairs)
        forbidden = bars.suffices(np.maximum(backwards, shuffled), real) & ~final[a][:, None] & ~initial[b]
        if not b:
            final[a] = forbidden[:, OTHER_VALUE]
        if not a:
            initial[b] = forbidden[OTHER_VALUE]
        for firm in (True, False):
            if np.any(own := forbidden & ((backwards >= FEWEST_WITNESSES) == firm)):
                yield Transitions(states[a], states[b], own, firm)


def _sifted(
    states: Sequence[_States], codes: Sequence[Codes], orders: Sequence[Codes], visits: Trajectories
) -> list[list[int]]:
    """The pairs of columns in which some transition is far rarer than in another order, counting rows."""
    later = visits.later[:FIRST_LOOK]
    owners = np.repeat(np.arange(len(states)), [len(own) for own in states])
    values = np.concatenate([np.arange(len(own)) for own in states])
    cells = np.array(codes, dtype=np.int8).T

    def counts(rows: Codes, pairs: Codes) -> np.ndarray:
        before, after = (
            (cells[rows[at]][:, owners] == values).astype(np.float32) for at in (pairs - 1, pairs)
        )
        return before.T @ after

    real = counts(orders[0], later[visits.positions[later] <= FIRST_VISITS])
    chance = np.max([counts(rows, later) for rows in orders[1:]], axis=0)
    fewest = FEWEST_WITNESSES * len(later) / max(len(visits.later), 1)
    likely = (chance > 0) & (chance >= fewest + 2 * real) & (real < FIRST_VISITS * SURE_HOLDERS)
    return np.unique(owners[np.argwhere(likely)], axis=0).tolist()
