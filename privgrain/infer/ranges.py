"""The least and the most that an expression can be in each row, by interval arithmetic on the cells' sets."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from privgrain.evaluate.analyses.formula import AS_CATEGORY
from privgrain.io.cells.dates import parse_date
from privgrain.io.expressions.syntax import COMPARISONS, Call, Constant, Name, Node, names_in
from privgrain.io.expressions.values import evaluate
from privgrain.table.column import Column
from privgrain.table.sets import Flags, Floats, Interval, Members
from privgrain.table.style import Kind
from privgrain.table.table import Table

Range = tuple[Floats, Floats]

# So many exact cells show the precision of the values in the brackets too.
CELLS_THAT_SHOW_PRECISION = 20
_RISING: dict[str, Callable[[Floats], Floats]] = {
    "log1p": np.log1p,
    "exp": np.exp,
    "floor": np.floor,
    "round": np.round,
}
_RISING |= {"log": np.log, "sqrt": np.sqrt}
_PRODUCTS: dict[str, np.ufunc] = {"*": np.multiply, "/": np.divide, "^": np.power}
_LEAST_ARGUMENT = {"log": 0, "sqrt": 0, "log1p": -1}


def range_of(node: Node, table: Table) -> Range:
    """The ends are infinite where a set is open. Both are NaN in an exact row that has no value."""
    with np.errstate(all="ignore"):
        low, high = _range(node, table)
    exact = np.all([table[name].is_exact for name in names_in(node)], axis=0)
    known = evaluate(node, table)
    low, high = np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)
    return np.where(exact, known, low), np.where(exact, known, high)


def may_and_must(node: Node, level: str | float, table: Table) -> tuple[Flags, Flags]:
    """The rows in which the expression may have this value, and those in which it must."""
    node = without_wrapping(node)
    if isinstance(node, Name) and isinstance(level, str):
        column = table[node.column]
        same = np.asarray(column.values == level, dtype=bool)
        may = column.membership(pd.Index([level], dtype=column.values.dtype))[:, 0]
        must = [isinstance(s, Members) and set(s.members) == {level} for s in column.sets]
        return np.append(same, may)[column.codes], np.append(same, np.array(must, bool))[column.codes]
    (low, high), number = range_of(node, table), float(level)
    return (low <= number) & (number <= high), (low == number) & (high == number)


def without_wrapping(node: Node) -> Node:
    while isinstance(node, Call) and node.function in (*AS_CATEGORY, "I", "(") and len(node.arguments) == 1:
        node = node.arguments[0]
    return node


def _range(node: Node, table: Table) -> Range:
    node = without_wrapping(node)
    if isinstance(node, Name):
        return _of_column(table[node.column], table)
    if isinstance(node, Constant):
        return evaluate(node, table), evaluate(node, table)
    if node.function in COMPARISONS:
        return _compared(node, table)
    (low, high), *others = (_range(argument, table) for argument in node.arguments)
    if others:
        return _of_two(node.function, (low, high), others[0])
    if node.function == "-":
        return -high, -low
    if node.function == "!":
        surely, possibly = _truth(low, high)
        return 1 - possibly, 1 - surely
    if node.function == "abs":
        return np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high)
    least = _LEAST_ARGUMENT.get(node.function, -np.inf)
    return _RISING[node.function](low.clip(min=least)), _RISING[node.function](high.clip(min=least))


def _of_column(column: Column, table: Table) -> Range:
    low, high = column.entry_bounds()
    domain, sets = table.facts.domains.get(column.name), slice(len(column.values), None)
    if domain is not None and domain.bounds is not None:
        least, most = domain.bounds
        # A set that contradicts the declared range is believed.
        agrees = (low[sets] <= most) & (least <= high[sets])
        low[sets] = np.where(agrees, low[sets].clip(min=least), low[sets])
        high[sets] = np.where(agrees, high[sets].clip(max=most), high[sets])
    shown = column.style.decimals if column.is_exact.sum() >= CELLS_THAT_SHOW_PRECISION else None
    decimals = shown if domain is None or domain.decimals is None else domain.decimals
    if decimals is not None and column.kind.ordered:
        step, intervals = 10.0**-decimals, len(column.values) + np.flatnonzero(_are_intervals(column))
        first, last = low[intervals].round(decimals), high[intervals].round(decimals)
        first = (first + step * (first < low[intervals])).round(decimals)
        last = (last - step * (last > high[intervals])).round(decimals)
        low[intervals[first <= last]], high[intervals[first <= last]] = (
            first[first <= last],
            last[first <= last],
        )
    return low[column.codes], high[column.codes]


def _are_intervals(column: Column) -> list[bool]:
    return [isinstance(cell_set, Interval) for cell_set in column.sets]


def _truth(low: Floats, high: Floats) -> Range:
    return 1.0 * ((low > 0) | (high < 0)), 1.0 * ((low != 0) | (high != 0))


def _of_two(operator: str, left: Range, right: Range) -> Range:
    if operator in "&|":
        pick = np.minimum if operator == "&" else np.maximum
        ends = pick(_truth(*left), _truth(*right))
        return ends[0], ends[1]
    if operator in "+-":
        low, high = right if operator == "+" else (-right[1], -right[0])
        return left[0] + low, left[1] + high
    apply = _PRODUCTS[operator]
    # A power turns at a base of 0.
    bases = (*left, np.clip(0, *left))
    corners = np.array([apply(a, b) for a in bases for b in right])
    if operator == "^":
        whole = (right[0] == right[1]) & (right[0] == np.floor(right[0]))
        wild = (left[0] < 0) & ~(whole & ((right[0] >= 0) | (left[1] < 0)))
    else:
        corners, wild = np.where(np.isnan(corners), 0, corners), (right[0] <= 0) & (right[1] >= 0)
        wild &= operator == "/"
    return np.where(wild, -np.inf, corners.min(axis=0)), np.where(wild, np.inf, corners.max(axis=0))


def _compared(node: Call, table: Table) -> Range:
    sides, tests_equality = list(node.arguments), node.function in ("==", "!=")
    for position, (name, label) in enumerate((sides, sides[::-1])):
        if not (isinstance(name, Name) and isinstance(label, Constant)):
            continue
        column = table[name.column]
        if column.kind is Kind.DATE and isinstance(label.value, str):
            sides[1 - position] = Constant(parse_date(label.value, True))
        elif tests_equality and not column.kind.ordered:
            return _among_categories(node, column)
        elif isinstance(label.value, str):
            return np.zeros(len(table)), np.ones(len(table))
    (low, high), (least, most) = (_range(side, table) for side in sides[:: -1 if ">" in node.function else 1])
    if tests_equality:
        must, may = (low == high) & (least == most) & (low == least), (low <= most) & (least <= high)
        must, may = (must, may) if node.function == "==" else (~may, ~must)
    else:
        holds = np.less_equal if "=" in node.function else np.less
        must, may = holds(high, least), holds(low, most)
    return 1.0 * must, 1.0 * may


def _among_categories(node: Call, column: Column) -> Range:
    """A group's members are tried one by one. Any other set leaves the answer open."""

    def on(labels: object) -> Floats:
        return evaluate(node, Table((Column.exact(column.name, column.kind, np.array(labels, object)),)))

    answers = [on(s.members) if isinstance(s, Members) else np.array([0.0, 1.0]) for s in column.sets]
    exact = on(column.values)
    low, high = (np.append(exact, [end(a) for a in answers]) for end in (np.min, np.max))
    return low[column.codes], high[column.codes]
