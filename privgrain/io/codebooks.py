"""What becomes of a table's value labels and missing codes when it is released or written."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from privgrain.errors import listing
from privgrain.table.codebook import Codebook, missing_code
from privgrain.table.column import Codes, Column
from privgrain.table.constraints import OTHER
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.labels import members_label
from privgrain.table.persons import holders
from privgrain.table.sets import UNKNOWN, WITHHELD, CellSet, Members, Missing, Unexplained
from privgrain.table.table import Table

FEWEST_LABELLED = 5
"""A label that fewer people hold may be a name, or describe one of them."""


def with_codebook(column: Column, book: Codebook | None) -> Column:
    source_type = replace(column.style.source_type, codebook=book)
    return replace(column, style=replace(column.style, source_type=source_type))


def with_codebooks_of(made: Table, real: Table) -> Table:
    """A synthesizer need not pass them on."""
    books = {column.name: column.codebook for column in real if column.codebook}
    return made.replaced(*(with_codebook(c, books[c.name]) for c in made if c.name in books))


def common_entries(column: Column, persons: Codes) -> set[str]:
    enough = holders(column.codes, persons, column.entry_count) >= FEWEST_LABELLED
    return set(column.entry_labels().filter(enough).to_pylist())


def without_rare_labels(table: Table, identifiers: Collection[str] = ()) -> tuple[Table, list[str]]:
    """The table with a bare code in place of each label that few people hold, and a note if any was.

    Labels that nobody holds go too. So do all of the `identifiers`, whose cells are never released.
    """
    columns, hierarchies, changed = [], dict(table.hierarchies), []
    for column in table:
        if not (book := column.codebook) or not book.values:
            continue
        if column.name in identifiers:
            # A release may number its people afresh, and a real label must not attach to a fresh number.
            columns.append(with_codebook(column, replace(book, values=(), applied=False)))
            continue
        entries = column.entry_labels().to_pylist()
        kept = book.showing(common_entries(column, table.persons))
        if rare := set(book.showing(set(entries)).values) - set(kept.values):
            changed.append(column.name)
        if rare and book.applied:
            answers, taken = book.answers, set(entries)
            codes = {x: OTHER if code in taken - {x} else code for code, x in rare if code in answers}
            column = _renamed(column, entries, codes)
            if column.name in hierarchies:
                hierarchies[column.name] = _renamed_hierarchy(hierarchies[column.name], codes)
        columns.append(with_codebook(column, kept))
    note = f"Value labels that under {FEWEST_LABELLED} people hold are left out, in {listing(changed, 20)}."
    return table.replaced(*columns).with_hierarchies(hierarchies), [note] * bool(changed)


def without_missing_codes(table: Table) -> tuple[Table, list[str]]:
    """For a format that cannot declare them, in which 99 would be taken for a number. Also their columns."""
    coded = [column for column in table if any(map(missing_code, column.sets))]
    return table.replaced(*map(_emptied, coded)), [column.name for column in coded]


def _emptied(column: Column) -> Column:
    sets = [UNKNOWN if missing_code(cell_set) else cell_set for cell_set in column.sets]
    return Column.build(column.name, column.kind, column.values, sets, column.codes, column.style)


def _renamed(column: Column, entries: list[str], codes: dict[str, str]) -> Column:
    if column.kind.ordered:
        # Labels that were read as numbers or ranges name nobody, and a code would be taken for a number.
        sets = [WITHHELD if isinstance(s, Unexplained) and s.label in codes else s for s in column.sets]
        return Column.build(column.name, column.kind, column.values, sets, column.codes, column.style)
    gaps = {cell_set.label for cell_set in column.sets if isinstance(cell_set, Missing)}
    places = {label: place for place, label in enumerate(codes) if label not in gaps}
    choice = np.array([places.get(entry, -1) for entry in entries])
    return column.with_values(list(codes.values()), choice[column.codes])


def _renamed_hierarchy(hierarchy: Hierarchy, codes: dict[str, str]) -> Hierarchy:
    def renamed(group: CellSet) -> CellSet:
        if not isinstance(group, Members) or codes.keys().isdisjoint(group.members):
            return group
        members = tuple(codes.get(member, member) for member in group.members)
        names_one = any(member in group.label for member in group.members if member in codes)
        return Members(members_label(members) if names_one else group.label, members)

    levels = tuple(replace(level, groups=tuple(map(renamed, level.groups))) for level in hierarchy.levels)
    listed = hierarchy.listed
    if listed is None or listed.dtype == np.float64:
        return Hierarchy(levels, listed)
    texts = listed.map(lambda value: codes.get(value, value)).astype(listed.dtype)
    # A file may list a code as well as its label.
    first = ~texts.duplicated()
    levels = tuple(x if x.parents is None else replace(x, parents=x.parents[first]) for x in levels)
    return Hierarchy(levels, texts[first])
