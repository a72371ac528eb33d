"""Each person's rows, in the order of the sequence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from privgrain.table.column import Codes, Column
from privgrain.table.sets import Flags, Floats
from privgrain.table.table import Table

MOST_KINDS_OF_ROW = 60


def in_sequence(table: Table) -> Table:
    """With each person's rows adjacent and in order. People, and rows that tie, keep the order they had."""
    assert table.roles.sequence is not None
    column = table[table.roles.sequence]
    return table.reordered(np.lexsort((column.entry_bounds()[0][column.codes], table.persons)))


def alternating(table: Table) -> list[Column]:
    """The categories that take turns in a person's rows, as the names of tests do. `table` is in sequence."""
    visits = Trajectories(table.persons)

    def takes_turns(column: Column) -> bool:
        shares = column.entry_counts() / len(column)
        return bool(
            np.sum(visits.steps(column.codes.astype(np.float64)) == 0)
            < shares @ shares * len(visits.later) / 2
        )

    codes = (c for c in table if c.kind.learnable and c.name not in table.roles.names)
    return [c for c in codes if c.entry_count <= MOST_KINDS_OF_ROW and takes_turns(c)]


@dataclass(frozen=True, eq=False)
class Trajectories:
    """The layout of a table that is `in_sequence`. A row is called a visit, whatever it records."""

    persons: Codes
    """For each row, its person, numbered from 0 in order."""

    @classmethod
    def of_lengths(cls, lengths: Codes) -> "Trajectories":
        return cls(np.repeat(np.arange(len(lengths)), lengths))

    @cached_property
    def lengths(self) -> Codes:
        return np.bincount(self.persons)

    @cached_property
    def starts(self) -> Codes:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def positions(self) -> Codes:
        """How many visits of its person come before each row."""
        return np.arange(len(self.persons)) - self.starts[self.persons]

    @cached_property
    def later(self) -> Codes:
        """The rows that follow another of their person."""
        return np.flatnonzero(self.positions)

    def visit(self, position: int) -> Codes:
        """The rows at this position."""
        return self.starts[self.lengths > position] + position

    def any(self, rows: Flags) -> Flags:
        """The people who have one of these rows."""
        return np.logical_or.reduceat(rows, self.starts)

    def steps(self, numbers: Floats) -> Floats:
        """How far each of the `later` rows has moved from the one before it."""
        return numbers[self.later] - numbers[self.later - 1]

    def is_constant(self, column: Column) -> bool:
        return not self.steps(column.codes.astype(np.float64)).any()

    def own_rows(self, column: Column) -> Codes | None:
        """For each row, the one that holds its person's value, if nobody has two. Gaps are no value."""
        known = column.is_exact
        places = np.where(known, np.arange(len(known)), 0)
        rows = np.maximum(np.maximum.reduceat(places, self.starts), self.starts)[self.persons]
        return None if np.any(known & (column.codes != column.codes[rows])) else rows
