"""What a rule's formula and condition come to in a table."""

from functools import lru_cache

import numpy as np

from privgrain.io.expressions.syntax import Call, Constant, Name, Node, parse
from privgrain.io.expressions.values import RULE_FUNCTIONS, evaluate
from privgrain.table.constraints import Rule, RuleKind
from privgrain.table.sets import Flags, Floats
from privgrain.table.table import Table


@lru_cache(maxsize=1024)
def tree_of(text: str) -> Node:
    return parse(text, RULE_FUNCTIONS, "A rule")


def due_numbers(rule: Rule, table: Table) -> Floats:
    """The number that the rule gives its first column, or NaN."""
    if rule.kind is RuleKind.SUM:
        return np.sum([table[name].numbers() for name in rule.columns[1:]], axis=0)
    assert rule.formula is not None
    return evaluate(tree_of(rule.formula), table)


def applies_to(rule: Rule, table: Table) -> Flags:
    """The rows in which the rule's condition is known to hold."""
    if rule.condition is None:
        return np.ones(len(table), dtype=bool)
    return np.abs(evaluate(tree_of(rule.condition), table)) > 0


def constant_of(rule: Rule) -> Constant | None:
    node = rule.formula and tree_of(rule.formula)
    return node if isinstance(node, Constant) else None


def has_due_value(rule: Rule, table: Table) -> Flags:
    """The rows in which the first column has the formula's value, or in which that cannot be told."""
    column, constant = table[rule.columns[0]], constant_of(rule)
    if constant and constant.value is None:
        return column.is_absent
    if constant and isinstance(constant.value, str):
        same = evaluate(Call("==", (Name(column.name), constant)), table)
        return (same == 1) | (np.isnan(same) & ~column.is_absent)
    due, numbers = due_numbers(rule, table), column.numbers()
    unit = 0 if column.style.decimals is None else 10.0**-column.style.decimals
    wrong = np.abs(due - numbers) > 0.501 * unit + 1e-9 * np.abs(due)
    return ~wrong & ~(column.is_absent & bool(constant))
