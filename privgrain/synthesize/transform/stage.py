"""What a stage of the transform gives: a changed table or column, and the function that changes it back."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from privgrain.table.column import Column
from privgrain.table.sets import Floats, Interval
from privgrain.table.style import Kind, Style
from privgrain.table.table import Table

Undo = Callable[[Table], Table]
ColumnChange = tuple[Column, Callable[[Column], Column]]
Scale = Callable[[Floats], Floats]


def each_ordered(table: Table, change: Callable[[Column], ColumnChange | None]) -> tuple[Table, Undo]:
    """Change every column of numbers or dates for which `change` gives something."""
    varying = (column for column in table if column.kind.ordered and len(column.values) > 1)
    changes = {column.name: found for column in varying if (found := change(column))}

    def undo(made: Table) -> Table:
        return made.with_columns(changes[c.name][1](c) if c.name in changes else c for c in made)

    return table.replaced(*(changed for changed, _ in changes.values())), undo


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
