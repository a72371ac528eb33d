"""A formula's outcome and design matrix in a table, coded as they are in the real one."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod

import numpy as np
import pandas as pd

from privgrain.errors import InputError
from privgrain.evaluate.analyses.formula import AS_CATEGORY, Formula, Term
from privgrain.io.expressions.syntax import COMPARISONS, Call, Name, Node, spelled
from privgrain.io.expressions.values import evaluate, numbers_of
from privgrain.synthesize.screening import SURE_HOLDERS
from privgrain.table.column import Codes, Column, Grain
from privgrain.table.sets import Flags, Floats
from privgrain.table.style import Kind
from privgrain.table.table import Table

INTERCEPT = "(Intercept)"
MOST_COEFFICIENTS = 300
# The codings that say which value is the event: the second. R reads 1 and 2 so.
EVENT_CODINGS = ([0, 1], [1, 2], ["no", "yes"], ["false", "true"])


@dataclass(frozen=True, eq=False)
class Sample:
    """A table's complete rows, as a model sees them."""

    rows: Flags
    names: list[str]
    terms: list[Term]
    """The term that each named input belongs to."""
    inputs: Floats
    outcome: Floats
    """For a survival model, the time."""
    events: Floats | None
    weights: Floats
    """Scaled so that their mean over the whole table is 1."""
    persons: Codes
    is_clustered_or_weighted: bool

    def among(self, kept: Flags) -> "Sample":
        rows = self.rows.copy()
        rows[rows] = kept
        events = None if self.events is None else self.events[kept]
        taken = {name: getattr(self, name)[kept] for name in ("inputs", "outcome", "weights", "persons")}
        return replace(self, rows=rows, events=events, **taken)


@dataclass(frozen=True, eq=False)
class Design:
    formula: Formula
    real: Table

    @cached_property
    def model(self) -> str:
        if self.formula.is_survival:
            return "cox"
        return "linear" if self._event(self.formula.outcome) is None else "logistic"

    @cached_property
    def event(self) -> str | None:
        """What the model gives the odds or the hazard of, such as `died = 1` or `status == 'D'`."""
        node = self._survival_parts[1] if self.formula.is_survival else self.formula.outcome
        if (value := self._event(node)) is None:
            return None
        while isinstance(node, Call) and node.function in ("I", "("):
            node = node.arguments[0]
        is_condition = isinstance(node, Call) and node.function in (*COMPARISONS, "&", "|", "!", "is.na")
        return spelled(node) if is_condition else f"{_name(node)} = {value}"

    def sample(self, table: Table) -> Sample:
        rows, factors, outcome, events = self._cells(table)
        rows &= table.weights > 0
        columns, terms = self._columns({f: cells[rows] for f, cells in factors.items()}, int(rows.sum()))
        inputs = np.array([*columns.values()]).reshape(len(columns), rows.sum()).T
        events = None if events is None else events[rows]
        design = (
            table.weights[rows] / (table.weights.mean() or 1),
            table.persons[rows],
            bool(table.roles.names),
        )
        return Sample(rows, list(columns), [*terms.values()], inputs, outcome[rows], events, *design)

    def _cells(self, table: Table) -> tuple[Flags, dict[Node, np.ndarray], Floats, Floats | None]:
        """Which rows are complete, and every row's factors, outcome and event."""
        table = table.with_columns(self._as_read(table[name]) for name in self.formula.columns)
        factors = {factor: self._factor(factor, table) for term in self.formula.terms for factor in term}
        events = None
        if self.model == "cox":
            outcome, events = (
                evaluate(self._survival_parts[0], table),
                self._flags(self._survival_parts[1], table),
            )
            outcome = np.where((outcome >= 0) & np.isfinite(events), outcome, np.nan)
        else:
            outcome = (evaluate if self.model == "linear" else self._flags)(self.formula.outcome, table)
        rows = ~np.any([pd.isna(cells) for cells in (outcome, *factors.values())], axis=0)
        return rows, factors, outcome, events

    def groups(self, table: Table, most: int) -> tuple[str, np.ndarray] | None:
        """The formula's first factor that has at most so many values, and each row's value of it."""
        for (factor,) in (term for term in self.formula.terms if len(term) == 1):
            if 2 <= len(set(_labels(factor, self._real)) - {None}) <= most:
                return _name(factor), _labels(factor, table)
        return None

    @cached_property
    def _real(self) -> Table:
        return self.real.with_columns(self._as_read(self.real[name]) for name in self.formula.columns)

    @cached_property
    def _survival_parts(self) -> tuple[Node, ...]:
        outcome = self.formula.outcome
        assert isinstance(outcome, Call)
        place = f'The analysis "{self.formula.text}"'
        if len(outcome.arguments) != 2:
            raise InputError(f"{place} needs Surv(time, event). Late entry and intervals are not supported.")
        time, event = outcome.arguments
        if _coding(_levels(_labels(event, self._real)).index) not in EVENT_CODINGS:
            column = spelled(event) if isinstance(event, Name) else "status"
            raise InputError(
                f"{place} needs an event with the two values 0 and 1, 1 and 2, no and yes, or false and "
                f"true. Say which value is the event, as in Surv({spelled(time)}, {column} == 'label')."
            )
        return time, event

    def _is_banded(self, name: str) -> bool:
        return bool(np.mean(self.real[name].grains() == Grain.GENERALIZED) > 0.5)

    def _as_read(self, column: Column) -> Column:
        """As a recipient would read it: a bracket among numbers counts as its middle."""
        if not column.sets or not column.kind.ordered or self._is_banded(column.name):
            return column
        with np.errstate(invalid="ignore"):
            middles = np.mean(column.entry_bounds(), axis=0)[column.codes]
        return column.with_numbers(middles, np.isfinite(middles))

    def _is_category(self, node: Node) -> bool:
        if isinstance(node, Name):
            return numbers_of(self.real[node.column]) is None or self._is_banded(node.column)
        return isinstance(node, Call) and node.function in AS_CATEGORY

    def _factor(self, node: Node, table: Table) -> np.ndarray:
        return _labels(node, table) if self._is_category(node) else evaluate(node, table)

    def _event(self, node: Node) -> str | None:
        levels = _levels(_labels(node, self._real)).index
        if len(levels) != 2 and self._is_category(node):
            raise InputError(
                f'The analysis "{self.formula.text}" has an outcome of {len(levels)} categories. Pick one '
                f"out, as in I({spelled(node)} == 'yes')."
            )
        return levels[1] if len(levels) == 2 else None

    def _flags(self, node: Node, table: Table) -> Floats:
        labels, (no, yes) = _labels(node, table), _levels(_labels(node, self._real)).index
        return np.where(labels == yes, 1.0, np.where(labels == no, 0.0, np.nan))

    @cached_property
    def _references(self) -> dict[Node, str]:
        """Each category's first level that many people have, among the complete rows."""
        rows, factors, *_ = self._cells(self.real)
        counts = {f: _levels(cells[rows]) for f, cells in factors.items() if self._is_category(f)}
        return {f: (n >= min(SURE_HOLDERS, n.max())).idxmax() if len(n) else "" for f, n in counts.items()}

    def _columns(
        self, factors: dict[Node, np.ndarray], rows: int
    ) -> tuple[dict[str, Floats], dict[str, Term]]:
        """Treatment coding. As in R, a category keeps every level where the model lacks the term's margin."""
        columns: dict[str, Floats] = {}
        terms: dict[str, Term] = {}
        present: list[set[Node]] = [set()] if self.model == "cox" else []
        for term in self.formula.terms:
            if term or self.model != "cox":
                parts = [self._parts(factor, factors[factor], term, present) for factor in term]
                if len(columns) + prod(map(len, parts)) > MOST_COEFFICIENTS:
                    raise InputError(
                        f'The analysis "{self.formula.text}" has more than {MOST_COEFFICIENTS} coefficients. '
                        "Leave out the columns with the most categories."
                    )
                for chosen in product(*parts):
                    cells = [factors[f] if level is None else factors[f] == level for f, level in chosen]
                    names = (_name(f) if level is None else f"{_name(f)} = {level}" for f, level in chosen)
                    name = " × ".join(names) or INTERCEPT
                    columns[name], terms[name] = np.prod([np.ones(rows), *cells], axis=0), term
            present.append(set(term))
            if len(term) == 1 and term[0] in self._references:
                present.append(set())
        return columns, terms

    def _parts(
        self, factor: Node, cells: np.ndarray, term: Term, present: list[set[Node]]
    ) -> list[tuple[Node, str | None]]:
        if factor not in self._references:
            return [(factor, None)]
        skipped = self._references[factor] if set(term) - {factor} in present else None
        levels = _levels(cells).index
        # Without the reference level the others would be measured against something else.
        return [
            (factor, level) for level in levels if level != skipped and (skipped is None or skipped in levels)
        ]


def _name(node: Node) -> str:
    if isinstance(node, Call) and node.function in AS_CATEGORY:
        return _name(node.arguments[0])
    return node.column if isinstance(node, Name) else spelled(node)


def _labels(node: Node, table: Table) -> np.ndarray:
    """Each row's value as text, or None."""
    if isinstance(node, Call) and node.function in AS_CATEGORY and len(node.arguments) == 1:
        return _labels(node.arguments[0], table)
    column = (
        table[node.column] if isinstance(node, Name) else Column.exact("", Kind.NUMBER, evaluate(node, table))
    )
    if column.kind is Kind.NUMBER:
        column = replace(column, style=replace(column.style, least_decimals=0))
    labels = column.entry_labels().to_numpy(zero_copy_only=False)
    labels[column.entry_grains() == Grain.MISSING] = None
    return labels[column.codes]


def _levels(labels: np.ndarray) -> pd.Series:
    """How many rows have each label, in the order of the labels, or of their numbers."""
    counts = pd.Series(labels, dtype=object).value_counts().sort_index()
    if _coding(counts.index[::-1]) in EVENT_CODINGS:
        # "Yes" sorts before "no".
        return counts.iloc[::-1]
    numbers = numbers_of(Column.exact("", Kind.TEXT, counts.index))
    return counts if numbers is None else counts.iloc[np.argsort(numbers, kind="stable")]


def _coding(levels: pd.Index) -> list[float] | list[str]:
    """The levels' numbers, or their words in lower case."""
    numbers = numbers_of(Column.exact("", Kind.TEXT, levels))
    return [level.lower() for level in levels] if numbers is None else numbers.tolist()
