"""`estimate`: a formula's coefficients, means or shares, with honest intervals, from any mix of cells."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privgrain.errors import InputError, listing
from privgrain.evaluate.analyses.formula import AS_CATEGORY, Formula
from privgrain.infer.caveats import imputation_caveats, result_caveats
from privgrain.infer.chain import DRAWS, check_draws
from privgrain.infer.estimand import Estimand, completed_for
from privgrain.infer.pooling import Term
from privgrain.infer.predictors import uses_of
from privgrain.io.expressions.syntax import Call, Name, Node, names_in, spelled
from privgrain.io.expressions.values import absent_labels, numbers_of
from privgrain.io.options import ReadOptions
from privgrain.io.reading import HierarchySource, SchemaSource, TableSource, read_table
from privgrain.notes import warn
from privgrain.seeds import generator
from privgrain.table.assigning import with_roles
from privgrain.table.column import Column
from privgrain.table.sets import Interval, Missing
from privgrain.table.style import Kind
from privgrain.table.table import ColumnNames, Table


@dataclass(frozen=True)
class Estimates:
    """What `estimate` returns. `to_frame` gives the terms as a table, and `estimates["age"]` one of them."""

    formula: str
    model: str
    """`linear`, `logistic`, `cox`, `mean` or `share`."""
    event: str | None
    """What a logistic or Cox model gives the log-odds or the log-hazard of."""
    rows: int
    draws: int
    terms: tuple[Term, ...]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Estimates of {self.formula}: {self.model}, {len(self.terms)} terms, {self.rows:,} rows>"

    def __getitem__(self, name: str) -> Term:
        return {term.term: term for term in self.terms}[name]

    def to_frame(self) -> pd.DataFrame:
        """A row for each term."""
        return pd.DataFrame(map(asdict, self.terms)).set_index("term")

    def to_dict(self) -> dict[str, Any]:
        """What `privgrain estimate --json` prints."""
        return json.loads(json.dumps(asdict(self)))


def estimate(
    source: TableSource,
    formula: str,
    *,
    by: str | None = None,
    weight: str | None = None,
    person: str | None = None,
    draws: int = DRAWS,
    drop: ColumnNames = (),
    hierarchies: HierarchySource | None = None,
    schema: SchemaSource | None = None,
    read_options: ReadOptions | None = None,
    seed: int = 0,
    on_step: Callable[[int, int], None] = lambda done, total: None,
) -> Estimates:
    """Fit a formula on several imputations of the table, and pool the fits by Rubin's rules.

    A mean or a share also gets the least and the most that the cells' sets allow.

    Parameters
    ----------
    source : path, DataFrame or Table
        Any mix of cells. Columns outside the formula help to impute those in it.
    formula : str
        In R's notation: ``"y ~ age + C(site)"``, ``"Surv(days, died) ~ arm"``, or ``"y ~ 1"`` for a mean or
        a share.
    by : str, optional
        With ``y ~ 1``: a column, or a condition such as ``I(age > 60)``, whose groups each get their figure.
    weight : str, optional
        The column of survey weights.
    person : str, optional
        The column that names the person, if one has several rows. Standard errors then count people.
    draws : int
        How many tables are imputed.
    drop : str or list of str
        Columns to leave out of the imputation.
    hierarchies, schema, read_options
        How to read `source`. See `read_table`. A range in the schema bounds a column's open sets.
    seed : int
        The same seed gives the same figures.
    on_step : callable
        Called with how many tables are done, and how many there will be.

    Examples
    --------
    >>> blurred = pd.DataFrame({"age": ["34", "[30-39]", "51", "[50-59]"] * 25})
    >>> [mean] = privgrain.estimate(blurred, "age ~ 1").terms
    >>> mean.term, mean.least, mean.most
    ('mean of age', 41.25, 45.75)
    """
    check_draws(draws, fewest=2)
    table = read_table(source, hierarchies=hierarchies, schema=schema, options=read_options)
    table = with_roles(table, person or table.roles.person, None, weight or table.roles.weight)
    table = table.drop(name for name in table.resolve_list(drop) if name not in table.roles.names)
    whole, group = _question(formula, by, table)
    table, notes = _with_brackets_as_groups(table, whole)

    def drawn() -> Iterator[Table]:
        on_step(0, draws)
        for done, complete in enumerate(completed_for(whole, table, draws, generator(seed, "estimate"))):
            yield complete
            on_step(done + 1, draws)
        on_step(draws, draws)

    tables = drawn()
    estimand = Estimand(whole, group, next(tables))
    _refuse_absent_labels(estimand, table)
    fits = [estimand.fit(estimand.reference), *map(estimand.fit, tables)]
    if not (terms := estimand.pool(fits, table)):
        raise InputError(
            f'{table.source}: "{formula}" cannot be fitted. It needs an outcome that varies, and ten rows '
            "more than it has coefficients. Simplify it, or give more rows."
        )
    rows, unfit = estimand.coverage(fits)
    if rows < len(table):
        notes.append(
            f"{len(table) - rows:,} rows are left out, as their weight is 0 or a function has no value."
        )
    if unfit:
        notes.append(f"No estimate for {listing(unfit)}: too few rows, or other terms determine it.")
    notes += imputation_caveats(table, whole.columns)
    notes += result_caveats(terms, list(dict.fromkeys(names_in(whole.outcome))))
    warn(notes)
    event = None if estimand.means else estimand.design.event
    return Estimates(formula.strip(), estimand.model, event, rows, len(fits), tuple(terms), tuple(notes))


def _question(text: str, by: str | None, table: Table) -> tuple[Formula, Node | None]:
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
    return isinstance(node, Name) and table[node.column].kind.ordered and len(table[node.column].values) != 2


def _with_brackets_as_groups(table: Table, formula: Formula) -> tuple[Table, list[str]]:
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


def _refuse_absent_labels(estimand: Estimand, table: Table) -> None:
    for node in estimand.formula.nodes:
        for name, label in absent_labels(node, estimand.reference):
            if table[name.column].kind is not Kind.DATE:
                raise InputError(
                    f'{table.source}, column "{name.column}": no cell has the value {spelled(label)}. Check '
                    "its spelling and letter case. For a bracket, compare numbers, as in I(age >= 40)."
                )
