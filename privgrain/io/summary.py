"""What was understood of a column, with examples, for a person to check."""

import math
from dataclasses import dataclass

import numpy as np

from privgrain.io.relabelling import plain_label
from privgrain.table.column import Column
from privgrain.table.labels import interval_label, members_label
from privgrain.table.sets import CellSet, Interval, Members, Missing, Unexplained
from privgrain.table.style import Kind

_EXAMPLES = 3
_MOST_LABELS_IN_FULL = 6
_LONGEST_EXAMPLE = 40


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    kind: str
    original: int
    generalized: int
    missing: int
    distinct: int
    """How many different exact values there are."""
    examples: tuple[str, ...]
    """Empty for identifiers and free text, so that a summary can be shared more safely than the table."""


def summarize(column: Column) -> ColumnSummary:
    examples = (*_value_examples(column), *_set_examples(column)) if column.kind.learnable else ()
    return ColumnSummary(
        column.name,
        column.kind.value,
        **column.grain_counts(),
        distinct=len(column.values),
        examples=examples,
    )


def _value_examples(column: Column) -> list[str]:
    values = column.values
    if column.kind.ordered and len(values):
        return [" … ".join(column.style.spell(column.kind, values[[0, -1]].unique()).to_pylist())]
    commonest = np.argsort(-column.entry_counts()[: len(values)], kind="stable")
    return [
        _cut(value)
        for value in values[commonest if len(values) <= _MOST_LABELS_IN_FULL else commonest[:_EXAMPLES]]
    ]


def _set_examples(column: Column) -> list[str]:
    order = np.argsort(-column.entry_counts()[len(column.values) :], kind="stable")
    sets = [column.sets[position] for position in order if not isinstance(column.sets[position], Missing)]
    return [_explained(cell_set, column.kind, column.style.time_format) for cell_set in sets[:_EXAMPLES]]


def _explained(cell_set: CellSet, kind: Kind, time_format: str) -> str:
    meaning = cell_set.label
    if isinstance(cell_set, Interval):
        meaning = _days_label(cell_set) if kind is Kind.DATE else plain_label(cell_set, time_format)
    elif isinstance(cell_set, Members) and kind is not Kind.DATE and not time_format:
        meaning = members_label(cell_set.members)
    elif isinstance(cell_set, Unexplained):
        meaning = "any value"
    return _cut(meaning) if meaning == cell_set.label else f"{_cut(cell_set.label)} → {_cut(meaning)}"


def _days_label(interval: Interval) -> str:
    low, high = (
        None if math.isinf(end) else str(np.datetime64(math.floor(end), "D")) for end in interval.hull
    )
    return interval_label(low, high)


def _cut(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_EXAMPLE else text[: _LONGEST_EXAMPLE - 1] + "…"
