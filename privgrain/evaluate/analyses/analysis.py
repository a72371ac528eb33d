"""One analysis of the real table, to hold releases against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from privgrain.errors import InputError, listing
from privgrain.evaluate.analyses.agreement import Agreement, Coefficient
from privgrain.evaluate.analyses.design import INTERCEPT, Design, Sample
from privgrain.evaluate.analyses.fitting import Fit, fit
from privgrain.evaluate.analyses.formula import Formula
from privgrain.evaluate.analyses.support import off_mode, rests_on_few
from privgrain.evaluate.analyses.survival import survival_curves
from privgrain.io.expressions.syntax import spelled
from privgrain.io.expressions.values import absent_labels
from privgrain.synthesize.screening import SURE_HOLDERS
from privgrain.table.table import Table

# In log odds for a standard deviation of the input. A larger error means that groups are separated.
LARGEST_ERROR = 3.0
# A linear model that leaves less of its outcome's variance is a formula, and its intervals are rounding.
LEAST_UNEXPLAINED = 1e-6


@dataclass(frozen=True, eq=False)
class Analysis:
    formula: Formula
    real: Table

    @classmethod
    def named(cls, formula: Formula, real: Table) -> "Analysis":
        """The analysis that a user wrote, once it is known to work on the real table."""
        analysis, place = cls(formula, real), f'{real.source}: the analysis "{formula.text}"'
        if absent := [pair for node in formula.nodes for pair in absent_labels(node, real)]:
            column, label = absent[0]
            raise InputError(
                f'{place} looks for {spelled(label)} in "{column.column}", where no row has it. Spell it as '
                "the table does."
            )
        if not analysis.shown:
            raise InputError(
                f"{place} cannot be estimated from the "
                f"{analysis.sample.rows.sum():,} rows that have all its columns. Its outcome must not follow "
                f"from its terms. It must vary in {SURE_HOLDERS} people or more, and so must a term."
            )
        sample = analysis.sample
        judged = {
            term for name, term in zip(sample.names, sample.terms, strict=True) if name in analysis.shown
        }
        if lost := [t for t in formula.terms if t not in judged and (t or not formula.is_survival)]:
            raise InputError(
                f"{place} has no coefficient to check for "
                f"{listing(':'.join(map(spelled, term)) or INTERCEPT for term in lost)}. Such a term is "
                "constant, follows from the others, separates the outcome's values or rests on fewer than "
                f"{SURE_HOLDERS} people. Leave it out, or merge its rare values."
            )
        return analysis

    @cached_property
    def design(self) -> Design:
        return Design(self.formula, self.real)

    @cached_property
    def sample(self) -> Sample:
        return self.design.sample(self.real)

    @cached_property
    def fit(self) -> Fit | None:
        return fit(self.design.model, self.sample)

    @cached_property
    def shown(self) -> list[str]:
        """The coefficients that can be estimated, and that rest on too many people to speak of any one."""
        if self.fit is None:
            return []
        inputs, outcome, events = self.inputs_of(self.sample), self.sample.outcome, self.sample.events
        persons = self.sample.persons
        if (
            len(off_mode(outcome, persons) if events is None else np.unique(persons[events > 0]))
            < SURE_HOLDERS
        ):
            return []
        # A Cox model's baseline hazard stands for an intercept.
        whole = inputs if events is None else np.column_stack([inputs, np.ones(len(inputs))])
        usable = np.isfinite(self.fit.errors) & ~rests_on_few(whole, persons)[: inputs.shape[1]]
        if self.design.model == "linear":
            usable &= np.var(outcome - inputs @ self.fit.estimates) > LEAST_UNEXPLAINED * np.var(outcome)
        else:
            usable &= self.fit.errors * inputs.std(axis=0) < LARGEST_ERROR
        return [name for name, kept in zip(self.fit.names, usable, strict=True) if kept]

    def inputs_of(self, sample: Sample) -> np.ndarray:
        """The sample's inputs for the real fit's coefficients. One that it lacks is zero."""
        assert self.fit is not None
        padded = np.pad(sample.inputs, ((0, 0), (0, 1)))
        return padded[
            :, [sample.names.index(name) if name in sample.names else -1 for name in self.fit.names]
        ]

    def agreement(self, release: Table, named: bool) -> Agreement:
        """`release` has the real table's names and kinds."""
        assert self.fit is not None
        complete = all(name in release for name in self.formula.columns)
        try:
            sample = self.design.sample(release) if complete else None
        except InputError:
            # Its cells are not what the formula needs, such as groups in place of numbers.
            sample = None
        theirs = sample and fit(self.design.model, sample)
        # More rows know no more than their source. Fewer rows have the errors that their recipient gets.
        widening = np.sqrt(max(1, release.people / self.real.people))
        terms = []
        for name in self.shown:
            real = self.fit.names.index(name)
            released: tuple[float | None, float | None] = None, None
            if theirs and name in theirs.names and np.isfinite(theirs.errors[j := theirs.names.index(name)]):
                released = float(theirs.estimates[j]), float(theirs.errors[j] * widening)
            terms.append(
                Coefficient(name, float(self.fit.estimates[real]), float(self.fit.errors[real]), *released)
            )
        curves = (
            survival_curves(self.design, self.sample, release, sample)
            if sample and self.formula.is_survival
            else ()
        )
        return Agreement(self.formula.text, named, self.design.model, self.design.event, tuple(terms), curves)
