"""Reading a table's target for its task: as labels, as labels in an order, or as numbers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from privgrain.errors import InputError
from privgrain.io.cells.numbers import Notation, parse_number
from privgrain.io.cells.ranges import number_span
from privgrain.io.options import ReadOptions
from privgrain.io.reading import (
    HierarchySource,
    SchemaSource,
    TableSource,
    open_table,
    parse_table,
    read_table,
)
from privgrain.io.schema import ColumnSchema, Schema
from privgrain.learn.target import fits_classes, has_number
from privgrain.learn.task import Task
from privgrain.notes import warn
from privgrain.table.column import Column, Grain
from privgrain.table.sets import UNKNOWN
from privgrain.table.style import Kind
from privgrain.table.table import Table
from privgrain.table.wording import counted

Order: TypeAlias = str | Sequence[object]
"""Labels from the lowest to the highest: `"low,mid,high"` or a list."""


def read_for_task(
    source: TableSource,
    target: str,
    task: str | None,
    order: Order | None,
    hierarchies: HierarchySource | None,
    schema: SchemaSource | None,
    options: ReadOptions | None,
) -> tuple[Table, Task]:
    """The table, with its target as the task needs it.

    With no task, a target is classes unless it holds numbers, and too many of them.
    """
    asked = Task.parse(task) if task else Task.ORDERED if order else None
    if order and asked is not Task.ORDERED:
        raise InputError(f"--order is for --task ordered, and not for {asked}. Leave one of them out.")
    table, plainly = _both_readings(source, target, asked, hierarchies, schema, options)
    column = table[target]
    place = f'{table.source}, target "{column.name}"'

    def as_numbers() -> Column:
        found = plainly()[column.name]
        return found if found.kind.ordered else parse_numbers(column, options)

    if asked is Task.ORDERED:
        return table.replaced(_as_ordered(column, _order_of(column, order, as_numbers, place), place)), asked
    if asked is None and fits_classes(column):
        warn(_other_tasks(column, place))
    elif asked is None and plainly()[column.name].kind is Kind.NUMBER:
        warn([f"{place}: it has too many values for classes, so it is learned as a number."])
        asked = Task.NUMBER
    if asked is not Task.NUMBER:
        return table, Task.CLASSES
    numbers = as_numbers()
    if numbers.kind is not Kind.NUMBER or 2 * has_number(numbers).sum() < _filled(numbers):
        raise InputError(
            f"{place}: most of its cells are neither numbers nor brackets. Give --task classes, or "
            "--task ordered with --order."
        )
    warn(note for note in plainly().notes if f'column "{column.name}"' in note and note not in table.notes)
    return table.replaced(numbers), asked


def parse_numbers(column: Column, options: ReadOptions | None = None) -> Column:
    """The column's labels as numbers and brackets, whatever kind they were taken for."""
    cells = pd.DataFrame({column.name: column.labels().to_pylist()})
    schema = Schema((ColumnSchema(column.name, Kind.NUMBER),))
    return parse_table(
        cells, schema=schema, options=ReadOptions(decimal=options.decimal if options else None)
    ).columns[0]


def _both_readings(
    source: TableSource,
    target: str,
    task: Task | None,
    hierarchies: HierarchySource | None,
    schema: SchemaSource | None,
    options: ReadOptions | None,
) -> tuple[Table, Callable[[], Table]]:
    """The table with the target's labels as written; and on demand, with the target read like any column."""
    if isinstance(source, Table):
        return read_table(source, hierarchies=hierarchies, schema=schema, options=options), lambda: source
    read = open_table(source, target, hierarchies, schema, options)
    try:
        table = read(True)
    except InputError:
        # Numbers may be more than `max_categories`.
        if task is Task.CLASSES or (table := read(False))[target].kind is not Kind.NUMBER:
            raise
    warn(table.notes)
    return table, lambda: read(False)


def _other_tasks(column: Column, place: str) -> list[str]:
    labels = _labels(column)
    if len(labels) < 3:
        return []
    if column.style.source_type.order:
        return [f"{place}: its labels have an order, but are learned as classes. --task ordered uses it."]
    numeric = [x for x in labels if parse_number(x, Notation.GROUPED) or number_span(x, Notation.GROUPED)]
    if 2 * len(numeric) <= len(labels):
        return []
    return [
        f"{place}: its {len(labels)} values are learned as classes, in no order. --task ordered or "
        "--task number chooses otherwise."
    ]


def _order_of(column: Column, order: Order | None, as_numbers: Callable[[], Column], place: str) -> list[str]:
    """The user's order; else the source's own, that of numbers and brackets, or a codebook's."""
    labels = _labels(column)
    if order:
        return _listed_order(order, labels, place)
    if set(labels) <= set(declared := column.style.source_type.order):
        return list(declared)
    numbers = as_numbers()
    if 2 * has_number(numbers).sum() > _filled(column):
        return _numeric_order(column, numbers, place)
    if (book := column.codebook) and book.applied and not book.textual:
        return [book.answers[code] for code in sorted(book.answers, key=float)]
    raise InputError(
        f"{place}: its labels are neither numbers nor brackets, so their order is not known. Give it with "
        "--order, from the lowest to the highest: --order low,middle,high."
    )


def _numeric_order(column: Column, numbers: Column, place: str) -> list[str]:
    rows = np.flatnonzero(has_number(numbers))
    rows = rows[np.unique(column.codes[rows], return_index=True)[1]]
    low, high = (bounds[numbers.codes[rows]] for bounds in numbers.entry_bounds())
    ranked = np.lexsort([high, low])
    low, high = low[ranked], high[ranked]
    # Two brackets may share an end, as 0-10 and 10-20 do. A number at a bracket's end lies inside it.
    at_an_end = (high[:-1] == low[1:]) & ((low == high)[:-1] | (low == high)[1:])
    if overlaps := int(np.sum((high[:-1] > low[1:]) | at_an_end)):
        raise InputError(
            f"{place}: its values overlap in {counted(overlaps, 'place')}, so they have no one order. "
            "Give --task number, or list them with --order."
        )
    return column.entry_labels().take(column.codes[rows[ranked]]).to_pylist()


def _listed_order(order: Order, labels: Sequence[str], place: str) -> list[str]:
    """A label may hold commas itself, so the longest run of parts that is a label is taken."""
    parts, listed = order.split(",") if isinstance(order, str) else list(map(str, order)), []
    while parts:
        lengths = range(len(parts) if isinstance(order, str) else 1, 0, -1)
        length = next((n for n in lengths if ",".join(parts[:n]).strip() in labels), 1)
        listed.append(",".join(parts[:length]).strip())
        parts = parts[length:]
    if len(set(listed)) < len(listed):
        raise InputError(f"{place}: --order names a label twice. Name each once, from the lowest.")
    # A step that no row has is harmless, but beside a label that is left out it is more likely a slip.
    if (strangers := [x for x in listed if x not in labels]) and not set(labels) <= set(listed):
        raise InputError(
            f"{place}: no row has the label at place {listed.index(strangers[0]) + 1} of --order. Spell "
            "each as the file does; `privgrain inspect` shows them."
        )
    return listed


def _as_ordered(column: Column, order: Sequence[str], place: str) -> Column:
    """A column of categories whose type holds their order. A label outside the order becomes missing."""
    labels = column.entry_labels().to_pylist()
    placed = pd.Index(labels).isin(order) & (column.entry_grains() != Grain.MISSING)
    if strays := _filled(column) - int(placed[column.codes].sum()):
        warn([f"{place}: {counted(strays, 'row')} with a label outside its order, counted as missing."])
    present = {label for label, kept in zip(labels, placed, strict=True) if kept}
    source_type = replace(
        column.style.source_type, order=tuple(dict.fromkeys(x for x in order if x in present))
    )
    codes = np.where(placed[column.codes], column.codes, len(labels))
    style = replace(column.style, source_type=source_type)
    return Column.build(column.name, Kind.CATEGORY, labels, [UNKNOWN], codes, style)


def _labels(column: Column) -> list[str]:
    return column.entry_labels().filter(column.entry_grains() != Grain.MISSING).to_pylist()


def _filled(column: Column) -> int:
    return int(np.sum(column.grains() != Grain.MISSING))
