"""Single values that give a person away: identifiers, one-person categories and extremes."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from privgrain.audit.align.aligned_column import AlignedColumn, align
from privgrain.audit.align.people import People
from privgrain.audit.bounds import BEYOND_CHANCE, binomial_tail
from privgrain.table.column import Column
from privgrain.table.row_keys import first_rows, row_keys
from privgrain.table.sets import Flags, Interval
from privgrain.table.style import Kind
from privgrain.table.table import Table

_TIMES_THE_CONTROL = 3


@dataclass(frozen=True)
class RepeatedValues:
    """How many values of one column, each held by one member alone, the release shows."""

    column: str
    kind: str
    """`identifier`, `text`, `category` or `extreme`."""
    count: int
    by_chance: float | None
    """The same count for the control, scaled to the number of members."""
    leak: bool


def shown_values(aligned: AlignedColumn, released: Column) -> Flags:
    """For each code: does the release show that very value, in a cell or as the end of an interval?"""
    shown = np.zeros(aligned.unknown + 1, dtype=bool)
    entries = np.unique(aligned.rows)
    shown[aligned.first[entries[aligned.first[entries] == aligned.last[entries]]]] = True
    shown[aligned.same[entries[aligned.same[entries] >= 0]]] = True
    if aligned.kind.ordered:
        ends = np.array([s.hull for s in released.sets if isinstance(s, Interval)]).ravel()
        # An open end is stored as the float next to the number that was written.
        written = np.concatenate([ends, np.nextafter(ends, np.inf), np.nextafter(ends, -np.inf)])
        shown[:-1] |= np.isin(aligned.values.to_numpy(), written)
    shown[-1] = False
    return shown


def repeated_values(
    release: Table, people: People, identifiers: set[str], allowed: Collection[str] = ()
) -> tuple[RepeatedValues, ...]:
    found = (_of_column(column, people, column.name in identifiers) for column in release)
    return tuple(replace(v, leak=v.leak and v.column not in allowed) for v in found if v.count)


def _of_column(released: Column, people: People, identifier: bool) -> RepeatedValues:
    aligned = align(released, people.table[released.name])
    rows = first_rows(row_keys([aligned.people, people.persons], len(people.persons)))
    codes, members = aligned.people[rows], people.member_rows[rows]
    exposed = (np.bincount(codes)[codes] == 1) & shown_values(aligned, released)[codes]
    kind = Kind.IDENTIFIER.value if identifier else "extreme" if aligned.kind.ordered else aligned.kind.value
    if kind == "extreme":
        own = codes[members & (codes < aligned.unknown)]
        count = int(
            np.sum(
                exposed & members & np.isin(codes, [own.min(initial=aligned.unknown), own.max(initial=-1)])
            )
        )
        return RepeatedValues(released.name, kind, count, None, False)

    count, controls = int(np.sum(exposed & members)), int(np.sum(exposed & ~members))
    if not people.control_count:
        return RepeatedValues(released.name, kind, count, None, identifier)
    odds = people.member_count / people.control_count
    # Row numbers made up for a release meet the control's as often as the members'; real ones do not.
    lopsided = count > _TIMES_THE_CONTROL * odds * controls
    leak = lopsided and (identifier or bool(binomial_tail(count, controls, odds) < BEYOND_CHANCE))
    return RepeatedValues(released.name, kind, count, controls * odds, leak)
