"""The real people whom a release is held against: the original's members and the control, in one pool.

Attacks score everyone in the pool alike, and learn who is a member only when the scores are counted. If
the release depends on neither group, the two are exchangeable, which is what makes the bounds valid.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from privgrain.audit.align.aligned_column import conform
from privgrain.audit.identifiers.identities import Identities
from privgrain.errors import InputError, listing
from privgrain.seeds import generator
from privgrain.table.column import Codes, Column, concat_columns
from privgrain.table.persons import person_codes
from privgrain.table.row_keys import first_rows
from privgrain.table.sets import UNKNOWN, Flags, Floats
from privgrain.table.style import Kind
from privgrain.table.table import Table
from privgrain.table.whole_numbers import whole_numbers

_MOST_COUNTED_PER_ROW = 10


@dataclass(frozen=True, eq=False)
class People:
    """The members and the control in one table, in random order, with each person's rows adjacent."""

    table: Table
    persons: Codes
    """For each row, its person, numbered from 0 in order."""
    members: Flags
    """For each person: are they in the original, rather than the control?"""
    identities: Identities = field(default_factory=Identities)
    """What the values say of record numbers, and of people with several rows."""

    @classmethod
    def of(
        cls,
        original: Table,
        control: Table | None,
        person: str | None,
        seed: int,
        settled: Collection[str] = (),
    ) -> "People":
        """`settled` are the columns that the user has said name neither records nor people."""
        pool = original if control is None else _pooled(original, control, person)
        in_original = np.arange(len(pool)) < len(original)
        codes = np.arange(len(pool)) if person is None else person_codes(pool[person], pool.source)
        if control is not None and (shared := len(np.intersect1d(codes[in_original], codes[~in_original]))):
            raise InputError(
                f'{control.source}, column "{person}": {shared} people are also in {original.source}. '
                "Make the control with `privgrain split --person`, and make the release again."
            )
        random = generator(seed, "audit", "people")
        persons = random.permutation(codes.max() + 1)[codes]
        order = np.lexsort([random.random(len(pool)), persons])
        members = in_original[order][first_rows(persons[order])]
        return cls(pool.take(order), persons[order], members, Identities.of(pool, settled, person))

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def starts(self) -> Codes:
        """Each person's first row, which is a random one of theirs."""
        return first_rows(self.persons)

    @property
    def identifiers(self) -> set[str]:
        """The columns that were read as identifiers, or are sure to be record numbers."""
        return {c.name for c in self.table if is_identifier(c)} | {*self.identities.record_numbers}

    def doubts(self, released: Collection[str]) -> list[str]:
        """What to ask the user about identifiers. One that is unreleased and never repeats is harmless."""
        unreleased = (self.table[name] for name in self.identities.signs if name not in released)
        return self.identities.without([c.name for c in unreleased if not has_repeats(c)]).doubts()

    @property
    def member_count(self) -> int:
        return int(self.members.sum())

    @property
    def control_count(self) -> int:
        return len(self) - self.member_count

    @property
    def member_rows(self) -> Flags:
        return self.members[self.persons]

    def highest(self, row_scores: Floats | Flags) -> Floats:
        """Each person's highest score over their rows."""
        return np.maximum.reduceat(row_scores.astype(np.float64), self.starts)

    def first(self, count: int) -> Flags:
        """A random sample of persons: up to `count` members, and as many of the control."""
        return np.where(self.members, np.cumsum(self.members), np.cumsum(~self.members)) <= count

    def sample(self, count: int) -> "People":
        kept = self.first(count)
        if kept.all():
            return self
        rows = kept[self.persons]
        return People(self.table.take(rows), (np.cumsum(kept) - 1)[self.persons[rows]], self.members[kept])


def is_identifier(column: Column) -> bool:
    return column.kind is Kind.IDENTIFIER


def numbers_the_rows(column: Column) -> bool:
    """An identifier that merely counts, as `1, 2, 3` or `row-1, row-2` do, and so names nobody."""
    return is_identifier(column) and counts_rows(column)


def counts_rows(column: Column) -> bool:
    if not len(column.values) or (numbers := whole_numbers(column)) is None:
        return False
    return bool(numbers.max() < _MOST_COUNTED_PER_ROW * len(column))


def repeating_identifiers(table: Table) -> list[str]:
    return [c.name for c in table if is_identifier(c) and has_repeats(c)]


def has_repeats(column: Column) -> bool:
    return bool(len(column.values) < np.sum(column.is_exact))


def _pooled(original: Table, control: Table, person: str | None) -> Table:
    by_plain_name = {column.name.strip().casefold(): column for column in control}
    columns, absent = [], []
    for column in original:
        name = column.name
        other = control[name] if name in control else by_plain_name.get(name.strip().casefold())
        if other is None:
            absent += [name] if name == person or not is_identifier(column) else []
            other = Column.build(name, column.kind, [], [UNKNOWN], np.zeros(len(control), dtype=np.int32))
        columns.append(concat_columns([column, conform(other, column)]))
    if absent:
        raise InputError(
            f"{control.source} lacks {listing(absent)}, which {original.source} has. A control needs the "
            "original's columns: make both with `privgrain split`."
        )
    return original.with_columns(columns)
