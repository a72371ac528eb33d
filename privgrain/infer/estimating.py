"""`estimate`: a formula's coefficients, means or shares, with honest intervals, from any mix of cells."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from privgrain.errors import InputError, listing
from privgrain.infer.caveats import imputation_caveats, result_caveats, unit_caveats
from privgrain.infer.chain import DRAWS, check_draws
from privgrain.infer.estimand import Estimand, completed_for
from privgrain.infer.pooling import Term
from privgrain.infer.question import parse_question, with_brackets_as_groups
from privgrain.io.expressions.syntax import names_in, spelled
from privgrain.io.expressions.values import absent_labels
from privgrain.io.options import ReadOptions
from privgrain.io.reading import HierarchySource, SchemaSource, TableSource, read_table
from privgrain.notes import warn
from privgrain.seeds import generator
from privgrain.table.assigning import with_roles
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
    whole, group = parse_question(formula, by, table)
    table, notes = with_brackets_as_groups(table, whole)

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
    if apart := estimand.separating(terms):
        notes.append(
            f"The outcome's values are separated, or nearly, so {listing(apart)} cannot be estimated. "
            "Merge rare groups, or leave out a column that gives the outcome away."
        )
    notes += unit_caveats(table, whole.columns) + imputation_caveats(table, whole.columns)
    notes += result_caveats(terms, list(dict.fromkeys(names_in(whole.outcome))))
    warn(notes)
    event = None if estimand.means else estimand.design.event
    return Estimates(formula.strip(), estimand.model, event, rows, len(fits), tuple(terms), tuple(notes))


def _refuse_absent_labels(estimand: Estimand, table: Table) -> None:
    for node in estimand.formula.nodes:
        for name, label in absent_labels(node, estimand.reference):
            if table[name.column].kind is not Kind.DATE:
                raise InputError(
                    f'{table.source}, column "{name.column}": no cell has the value {spelled(label)}. Check '
                    "its spelling and letter case. For a bracket, compare numbers, as in I(age >= 40)."
                )
