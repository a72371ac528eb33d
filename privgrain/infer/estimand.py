"""What a formula asks for, and its answer from any mix of cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from privgrain.errors import InputError, listing
from privgrain.evaluate.analyses.analysis import LARGEST_ERROR
from privgrain.evaluate.analyses.design import Design
from privgrain.evaluate.analyses.formula import Formula
from privgrain.infer.chain import draw_tables
from privgrain.infer.means import Means
from privgrain.infer.pooling import Term, pool
from privgrain.infer.regression import coefficients
from privgrain.io.expressions.syntax import Node
from privgrain.table.table import Table

Fits = dict[str, tuple[float, float, float]]


@dataclass(frozen=True, eq=False)
class Estimand:
    """A formula's figures, named and coded as in one complete table."""

    formula: Formula
    by: Node | None
    reference: Table

    @cached_property
    def means(self) -> Means | None:
        if self.by is None and any(self.formula.terms):
            return None
        return Means.of(self.formula.outcome, self.by, self.reference)

    @cached_property
    def design(self) -> Design:
        return Design(self.formula, self.reference)

    @property
    def model(self) -> str:
        if self.means is None:
            return self.design.model
        return "mean" if self.means.shares is None else "share"

    def fit(self, complete: Table) -> Fits:
        """Each figure's estimate, standard error and degrees of freedom. Inexact rows are left out."""
        return coefficients(self.design, complete) if self.means is None else self.means.fit(complete)

    def pool(self, fits: list[Fits], table: Table) -> list[Term]:
        """The figures that every draw gives, by Rubin's rules. `table` is the one with the sets."""
        bounds = self.means.bounds(table) if self.means else {}
        terms: list[Term] = []
        for name in (name for name in fits[0] if all(name in fit for fit in fits)):
            figures = np.array([fit[name] for fit in fits])
            if self.means:
                terms.append(self.means.pooled(name, figures, bounds[name]))
            else:
                terms.append(pool(name, figures[:, 0], figures[:, 1], figures[:, 2].mean()))
        return terms

    def separating(self, terms: list[Term]) -> list[str]:
        """The coefficients of a logistic or Cox model that run off towards infinity."""
        if self.model not in ("logistic", "cox"):
            return []
        sample = self.design.sample(self.reference)
        spreads = dict(zip(sample.names, sample.inputs.std(axis=0), strict=True))
        return [term.term for term in terms if term.se * spreads.get(term.term, 0) >= LARGEST_ERROR]

    def coverage(self, fits: list[Fits]) -> tuple[int, list[str]]:
        """How many rows are used, and the figures that some draw does not give."""
        if self.means is None:
            sample = self.design.sample(self.reference)
            rows, names = sample.rows, sample.names
        else:
            rows, names = self.means.rows(self.reference), self.means.names
        asked = dict.fromkeys([*names, *(name for fit in fits for name in fit)])
        return int(rows.sum()), [name for name in asked if not all(name in fit for fit in fits)]


def completed_for(formula: Formula, table: Table, draws: int, random: np.random.Generator) -> Iterator[Table]:
    """Completed tables of the formula's columns and the weight. One is enough where all cells are exact."""
    names = list(dict.fromkeys([*formula.columns, *table.roles.names]))
    exact = all(table[name].is_exact.all() for name in names)
    for drawn in draw_tables(table, 1 if exact else draws, random, [formula], names):
        if empty := [name for name in names if not drawn[name].is_exact.all()]:
            raise InputError(
                f"{table.source}: no value can be drawn for {listing(empty)}, whose cells are missing or "
                "name no value. Give --hierarchies that explain them, or leave the column out."
            )
        yield drawn.select(names)
