"""Bias and coverage: estimates from blurred resamples of a table, held against those of the whole table."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privgrain.errors import InputError
from privgrain.evaluate.analyses.design import INTERCEPT
from privgrain.evaluate.analyses.panel import can_predict
from privgrain.infer.association import Association
from privgrain.infer.estimand import Estimand, completed_for
from privgrain.infer.features import Features
from privgrain.infer.pooling import Term
from privgrain.infer.question import parse_question
from privgrain.infer.support import Support
from privgrain.io.expressions.syntax import Constant, Name, spelled
from privgrain.io.expressions.values import numbers_of
from privgrain.prepare.numbers import finite_range, midpoints
from privgrain.table.column import Column, Grain
from privgrain.table.table import Table

ESTIMATORS = ("imputation", "midpoints", "exact_only", "unblurred")
DEFAULT_PREDICTORS = 3


@dataclass(frozen=True)
class Accuracy:
    """How one estimator did on one term, over the resamples."""

    estimator: str
    term: str
    truth: float
    repeats: int
    answered: int
    """The resamples in which it gave an estimate. The figures below are of those."""
    bias: float | None = None
    se: float | None = None
    """The mean of the standard errors that it stated."""
    rmse: float | None = None
    coverage: float | None = None
    information_lost: float | None = None


def population(table: Table, text: str) -> Estimand:
    """The formula on the rows that are exact in its columns, whose answer is then the truth."""
    formula, by = parse_question(text, None, table)
    table = table.take(np.all([table[name].is_exact for name in formula.columns], axis=0))
    if not len(table) or not (estimand := Estimand(formula, by, table)).fit(table):
        raise InputError(
            f'{table.source}: "{text}" cannot be fitted on the {len(table):,} rows that are exact in its '
            "columns, so there is no truth to compare with. Simplify it."
        )
    return estimand


def default_formula(table: Table, target: str) -> str:
    """The target on the few columns that say most about it. Of several classes, the commonest is taken."""
    column, outcome = table[target], spelled(Name(target))
    if numbers_of(column) is None and len(column.values) > 2:
        label = column.values[int(column.entry_counts()[: len(column.values)].argmax())]
        outcome = f"I({outcome} == {spelled(Constant(label))})"
    usable = [c for c in table if c.name not in (target, *table.roles.names) and can_predict(c)]
    features = [Features.of(s) for s in map(Support.of, [column, *usable]) if s is not None]
    names = [
        spelled(Name(name)) for name in Association(features).most_related([target])[:DEFAULT_PREDICTORS]
    ]
    return f"{outcome} ~ {' + '.join(names) or 1}"


def trial(
    estimand: Estimand,
    blur: Callable[[Table, np.random.Generator], Table],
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
    blurred = blur(sample, random)
    needed = blurred.select(dict.fromkeys([*estimand.formula.columns, *blurred.roles.names]))
    tables: dict[str, Iterable[Table]] = {
        "imputation": completed_for(estimand.formula, blurred, draws, random),
        "midpoints": [_exact_rows(needed.with_columns(map(_at_midpoints, needed)))],
        "exact_only": [_exact_rows(needed)],
        "unblurred": [sample],
    }
    if any(column.grain_counts()["missing"] == rows for column in needed):
        # At 0-66-34 a column of two values is all stars, so only the unblurred resample has an answer.
        tables["imputation"] = [_exact_rows(needed)]
    fits = {name: [estimand.fit(t) if len(t) else {} for t in tables[name]] for name in ESTIMATORS}
    return {name: estimand.pool(fits[name], blurred) for name in ESTIMATORS}


def accuracies(estimand: Estimand, trials: list[dict[str, list[Term]]]) -> Iterator[Accuracy]:
    """One for each estimator and term."""
    for name, (truth, *_) in estimand.fit(estimand.reference).items():
        for estimator in ESTIMATORS:
            terms = [term for found in trials for term in found[estimator] if term.term == name]
            counts = estimator, name, truth, len(trials), len(terms)
            if not terms:
                yield Accuracy(*counts)
                continue
            errors = np.array([term.estimate - truth for term in terms])
            stated = [(t.se, t.low <= truth <= t.high, t.information_lost) for t in terms]
            se, coverage, lost = np.mean(stated, axis=0).tolist()
            yield Accuracy(
                *counts, float(errors.mean()), se, float(np.mean(errors**2) ** 0.5), coverage, lost
            )


def summary(rows: pd.DataFrame, keys: list[str], within: list[str]) -> pd.DataFrame:
    """Accuracies by `keys` and estimator, over all terms but intercepts. `within` tells like terms apart.

    Bias is in the estimator's own standard errors, and the RMSE in those of the unblurred resamples. Both
    are medians over the terms.
    """
    rows, each = rows[rows["term"] != INTERCEPT], [*keys, *within, "term"]
    rows = rows.astype(dict.fromkeys(["bias", "se", "rmse", "coverage"], float))
    unit = rows[rows["estimator"] == "unblurred"].set_index(each)["se"].rename("unit")
    rows = rows.join(unit, on=each)
    rows = rows.assign(
        answered=rows["answered"] / rows["repeats"],
        bias=(rows["bias"] / rows["se"]).abs(),
        rmse=rows["rmse"] / rows["unit"],
        place=rows.groupby(keys, sort=False).ngroup() * len(ESTIMATORS)
        + rows["estimator"].map(ESTIMATORS.index),
    )
    figures = {"repeats": "min", "answered": "mean", "coverage": "mean", "bias": "median", "rmse": "median"}
    return rows.sort_values("place").groupby([*keys, "estimator"], sort=False).agg(figures)


def _exact_rows(table: Table) -> Table:
    return table.take(np.all([column.is_exact for column in table], axis=0))


def _at_midpoints(column: Column) -> Column:
    """An open bracket ends where the column's known numbers do."""
    if not column.kind.ordered:
        return column
    middles = midpoints(column, finite_range(column), whole=False)[column.codes]
    bounded = np.isfinite(column.entry_bounds()).any(axis=0)[column.codes]
    return column.with_numbers(middles, bounded & (column.grains() != Grain.MISSING))
