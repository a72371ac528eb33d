"""Bias and coverage: estimates from blurred resamples of a table, held against those of the whole table."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from privgrain.infer.estimand import Estimand, completed_for
from privgrain.infer.pooling import Term
from privgrain.prepare.numbers import finite_range, midpoints
from privgrain.table.column import Column, Grain
from privgrain.table.table import Table

ESTIMATORS = ("imputation", "midpoints", "exact_only", "unblurred")


@dataclass(frozen=True)
class Accuracy:
    """How one estimator did on one term, over the resamples."""

    estimator: str
    term: str
    truth: float
    repeats: int
    answered: int
    """The resamples in which it gave an estimate. The figures below are of those."""
    bias: float
    se: float
    """The mean of the standard errors that it stated."""
    rmse: float
    coverage: float
    information_lost: float


def trial(
    estimand: Estimand,
    blur: Callable[[Table], Table],
    rows: int,
    draws: int,
    random: np.random.Generator,
) -> dict[str, list[Term]]:
    """Each estimator's terms on one resample of the estimand's own table, which is the population.

    Parameters
    ----------
    estimand : Estimand
        Its reference is the whole exact table.
    blur : callable
        Anonymizes the resample.
    rows, draws : int
        How many rows are drawn, with replacement, and how many tables are imputed.
    random : Generator
        The source of the resample and the imputations.
    """
    sample = estimand.reference.take(random.integers(len(estimand.reference), size=rows))
    blurred = blur(sample)
    needed = blurred.select(dict.fromkeys([*estimand.formula.columns, *blurred.roles.names]))
    tables: dict[str, Iterable[Table]] = {
        "imputation": completed_for(estimand.formula, blurred, draws, random),
        "midpoints": [_exact_rows(needed.with_columns(map(_at_midpoints, needed)))],
        "exact_only": [_exact_rows(needed)],
        "unblurred": [sample],
    }
    fits = {name: [estimand.fit(t) if len(t) else {} for t in tables[name]] for name in ESTIMATORS}
    return {name: estimand.pool(fits[name], blurred) for name in ESTIMATORS}


def accuracies(estimand: Estimand, trials: list[dict[str, list[Term]]]) -> Iterator[Accuracy]:
    """One for each estimator and term. Its figures are NaN where it never answered."""
    for name, (truth, *_) in estimand.fit(estimand.reference).items():
        for estimator in ESTIMATORS:
            terms = [term for found in trials for term in found[estimator] if term.term == name]
            figures = [
                (
                    t.estimate - truth,
                    t.se,
                    (t.estimate - truth) ** 2,
                    t.low <= truth <= t.high,
                    t.information_lost,
                )
                for t in terms
            ]
            bias, se, square, coverage, lost = np.mean(figures or [[np.nan] * 5], axis=0).tolist()
            yield Accuracy(
                estimator, name, truth, len(trials), len(terms), bias, se, square**0.5, coverage, lost
            )


def _exact_rows(table: Table) -> Table:
    return table.take(np.all([column.is_exact for column in table], axis=0))


def _at_midpoints(column: Column) -> Column:
    """An open bracket ends where the column's known numbers do."""
    if not column.kind.ordered:
        return column
    middles = midpoints(column, finite_range(column), whole=False)[column.codes]
    bounded = np.isfinite(column.entry_bounds()).any(axis=0)[column.codes]
    return column.with_numbers(middles, bounded & (column.grains() != Grain.MISSING))
