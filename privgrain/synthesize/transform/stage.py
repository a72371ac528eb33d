"""What a stage of the transform gives: a changed table or column, and the function that changes it back."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from privgrain.table.column import Codes, Column
from privgrain.table.persons import once_each
from privgrain.table.sets import Floats, Interval
from privgrain.table.style import Kind, Style
from privgrain.table.table import Table

Undo = Callable[[Table], Table]
ColumnChange = tuple[Column, Callable[[Column], Column]]
Scale = Callable[[Floats], Floats]


def each_ordered(
    table: Table, change: Callable[[Column], ColumnChange | None], but: Collection[str | None] = ()
) -> tuple[Table, Undo]:
    """Change every column of numbers or dates for which `change` gives something.

    It sees a person's equal cells as one, so that what it counts is people.
    """
    changes: dict[str, ColumnChange] = {}
    for column in (c for c in table if c.kind.ordered and len(c.values) > 1 and c.name not in but):
        rows, spread = once_each(column.codes, table.persons)
        if found := change(replace(column, codes=column.codes[rows])):
            changes[column.name] = replace(found[0], codes=found[0].codes[spread]), found[1]

    def undo(made: Table) -> Table:
        return made.with_columns(changes[c.name][1](c) if c.name in changes else c for c in made)

    return table.replaced(*(changed for changed, _ in changes.values())), undo


def by_holders(column: Column, persons: Codes) -> Column:
    """With a person's equal cells as one."""
    return replace(column, codes=column.codes[once_each(column.codes, persons)[0]])


def rescaled(column: Column, forward: Scale, backward: Scale, decimals: int | None) -> ColumnChange:
    """The column as plain numbers on another scale, which has so many `decimals`."""
    style = Style(decimals)
    sets = [
        Interval(s.label, *forward(np.array(s.hull)).tolist()) if isinstance(s, Interval) else s
        for s in column.sets
    ]
    originals = dict(zip(sets, column.sets, strict=True))

    def undo(made: Column) -> Column:
        values = column.style.round(backward(made.values.to_numpy()))
        sets = [originals.get(cell_set, cell_set) for cell_set in made.sets]
        return Column.build(column.name, column.kind, values, sets, made.codes, column.style)

    values = style.round(forward(column.values.to_numpy()))
    return Column.build(column.name, Kind.NUMBER, values, sets, column.codes, style), undo


def exact_numbers(column: Column) -> Floats:
    return column.numbers()[column.is_exact]


def unused_name(table: Table, name: str) -> str:
    while name.casefold() in map(str.casefold, table.names):
        name += "'"
    return name


def like(real: Column, made: Column, numbers: Floats) -> Column:
    """`made` in the `real` column's kind and style, with these numbers in its exact cells."""
    return replace(made.with_numbers(real.style.round(numbers)), kind=real.kind, style=real.style)
