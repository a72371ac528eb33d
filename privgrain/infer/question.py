"""What a user asks of `estimate`: a formula, and any groups."""

from dataclasses import replace

import numpy as np

from privgrain.errors import InputError, listing
from privgrain.evaluate.analyses.formula import AS_CATEGORY, Formula
from privgrain.infer.predictors import uses_of
from privgrain.io.expressions.syntax import Call, Name, Node, names_in, spelled
from privgrain.io.expressions.values import numbers_of
from privgrain.table.column import Column
from privgrain.table.sets import Interval, Missing
from privgrain.table.style import Kind
from privgrain.table.table import Table


def parse_question(text: str, by: str | None, table: Table) -> tuple[Formula, Node | None]:
    """The formula, with any groups as its one term; and those groups."""
    formula = Formula.parse(text, table)
    if any(_asks_for_gaps(node) for node in formula.nodes):
        raise InputError(f'"{text}": is.na() has no meaning once cells are imputed. Make it a column first.')
    if not any(names_in(formula.outcome)):
        raise InputError(f'"{text}" has no column before the ~. Name the outcome there.')
    if by is None:
        # Without an intercept, a number's coefficients on one category are its means by group.
        outcome, (first, *rest) = formula.outcome, formula.terms
        grouped = (
            len(first) == 1 and not rest and _is_category(first[0], table) and _is_number(outcome, table)
        )
        return formula, first[0] if grouped else None
    if any(formula.terms):
        raise InputError(
            f'--by gives means or shares by group. Write "{spelled(formula.outcome)} ~ 1" with it.'
        )
    named = by if "(" in by and by not in table else spelled(Name(table.resolve(by)))
    terms = Formula.parse(f"{spelled(formula.outcome)} ~ 0 + {named}", table).terms
    if list(map(len, terms)) != [1] or _asks_for_gaps(terms[0][0]):
        raise InputError(f'--by takes one column or one condition, such as I(age > 60), and not "{by}".')
    group = Call("C", terms[0]) if isinstance(terms[0][0], Name) else terms[0][0]
    return replace(formula, terms=((group,),)), group


def _asks_for_gaps(node: Node) -> bool:
    return isinstance(node, Call) and (node.function == "is.na" or any(map(_asks_for_gaps, node.arguments)))


def _is_category(node: Node, table: Table) -> bool:
    if isinstance(node, Name):
        return numbers_of(table[node.column]) is None
    return isinstance(node, Call) and node.function in AS_CATEGORY


def _is_number(node: Node, table: Table) -> bool:
    return (
        isinstance(node, Name) and table[node.column].kind.ordered and {*table[node.column].values} != {0, 1}
    )


def with_brackets_as_groups(table: Table, formula: Formula) -> tuple[Table, list[str]]:
    """`C(age)` of a column of brackets means the brackets, and not the values that could be in them."""
    banded = []
    for name in formula.columns:
        column, uses = table[name], uses_of(name, [formula])
        if all(isinstance(u, Call) and u.function in AS_CATEGORY for u in uses) and _is_partition(column):
            labels = column.entry_labels().to_pylist()
            kept = [not isinstance(s, Missing) for s in column.sets]
            codes = np.where([True] * len(column.values) + kept, 0, len(labels) - len(column.values))
            codes = (np.arange(len(labels)) + codes)[column.codes]
            banded.append(Column.build(name, Kind.CATEGORY, labels, column.sets, codes))
    note = f"The brackets of {listing(column.name for column in banded)} are taken as the groups."
    return table.replaced(*banded), [note] * bool(banded)


def _is_partition(column: Column) -> bool:
    sets = [s for s in column.sets if not isinstance(s, Missing)]
    if not sets or not all(isinstance(s, Interval) for s in sets):
        return False
    ends = np.array(sorted([*(s.hull for s in sets), *((value, value) for value in column.values)]))
    # Brackets such as 10-20 and 20-30 may share an end.
    return bool(np.all(ends[1:, 0] >= ends[:-1, 1]))
