"""An expression's value in each row of a table. True is 1, false is 0, and what is unknown is NaN."""

from collections.abc import Callable, Iterator
from typing import TypeGuard

import numpy as np
import pandas as pd

from privgrain.errors import InputError
from privgrain.io.cells.dates import parse_date
from privgrain.io.expressions.syntax import COMPARISONS, Call, Constant, Name, Node, spelled
from privgrain.table.column import Column
from privgrain.table.sets import Floats, Missing, as_numbers
from privgrain.table.style import Kind
from privgrain.table.table import Table

_OF_ONE: dict[str, Callable[[Floats], Floats]] = {
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "abs": np.abs,
    "floor": np.floor,
    "round": np.round,
    "I": np.positive,
    "(": np.positive,
    "-": np.negative,
    "!": lambda x: 1 - np.abs(np.sign(x)),
}
_OF_TWO: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "&": lambda a, b: np.where((a == 0) | (b == 0), 0, np.abs(np.sign(a * b))),
    "|": lambda a, b: np.where((np.abs(a) > 0) | (np.abs(b) > 0), 1, a + b),
}
_COMPARE: dict[str, Callable[..., np.ndarray]] = dict(
    zip(
        COMPARISONS,
        (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal),
        strict=True,
    )
)
RULE_FUNCTIONS = ("is.na", "log", "log1p", "sqrt", "exp", "abs", "floor", "round")


def evaluate(node: Node, table: Table) -> Floats:
    """A date counts as its days since 1970, and a category as a number if its labels are numbers."""
    with np.errstate(all="ignore"):
        numbers = _value(node, table)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def numbers_of(column: Column) -> Floats | None:
    """The column's numbers, or None for a column of words."""
    if len(column.values) and np.isnan(as_numbers(column.values)).all():
        return None
    return column.numbers()


def absent_labels(node: Node, table: Table) -> Iterator[tuple[Name, Constant]]:
    """Each column that the expression tests for a label which none of its cells has, and that label."""
    if not isinstance(node, Call):
        return
    if node.function in ("==", "!="):
        for name, label in (node.arguments, node.arguments[::-1]):
            if (
                isinstance(name, Name)
                and _is_label(label)
                and 1 not in evaluate(Call("==", (name, label)), table)
            ):
                yield name, label
    for argument in node.arguments:
        yield from absent_labels(argument, table)


def _is_label(node: Node) -> TypeGuard[Constant]:
    return isinstance(node, Constant) and isinstance(node.value, str | bool)


def _value(node: Node, table: Table) -> Floats:
    if isinstance(node, Name):
        if (numbers := numbers_of(table[node.column])) is None:
            raise InputError(
                f'{table.source}: "{node.column}" holds words, which are no numbers. Compare it with a '
                f"label, as in {spelled(node)} == 'yes'."
            )
        return numbers
    if isinstance(node, Constant):
        if isinstance(node.value, str):
            raise InputError(f"{table.source}: {spelled(node)} is a label. Compare a column with it.")
        return np.full(len(table), np.nan if node.value is None else node.value)
    function, arguments = node.function, node.arguments
    if function == "is.na" and len(arguments) == 1 and isinstance(arguments[0], Name):
        return table[arguments[0].column].is_absent.astype(np.float64)
    if function in _COMPARE:
        return _compared(node, table)
    known = _OF_ONE if len(arguments) == 1 else _OF_TWO if len(arguments) == 2 else {}
    if function not in known:
        raise InputError(f"{table.source}: {spelled(node)} cannot be computed here. Check its arguments.")
    return known[function](*(_value(argument, table) for argument in arguments))


def _compared(node: Call, table: Table) -> Floats:
    sides = list(node.arguments)
    for position, (name, label) in enumerate((sides, sides[::-1])):
        if not (isinstance(name, Name) and _is_label(label)):
            continue
        column, text = table[name.column], str(label.value)
        if isinstance(label.value, bool):
            if numbers_of(column) is not None:
                continue
            text = next((word for word in column.values if word.lower() == text.lower()), text)
        if column.kind is Kind.DATE and (day := parse_date(text, True)) is not None:
            sides[1 - position] = Constant(day)
        elif node.function in ("==", "!="):
            return _has_label(column, text, node.function == "==")
    first, second = (_value(side, table) for side in sides)
    return np.where(np.isnan(first + second), np.nan, _COMPARE[node.function](first, second))


def _has_label(column: Column, label: str, wanted: bool) -> Floats:
    same = np.asarray(pd.Index(column.entry_labels().to_pylist(), dtype=object) == label)
    unknown = np.append(np.zeros(len(column.values), bool), [isinstance(s, Missing) for s in column.sets])
    return np.where(unknown.astype(bool) & ~same, np.nan, same == wanted)[column.codes]
