"""Finding columns that are all but exactly a weighted sum of others, or a product of their powers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from privgrain.synthesize.stepwise import stepwise
from privgrain.table.column import Column
from privgrain.table.sets import Floats
from privgrain.table.table import Table

UNEXPLAINED = 1e-3
MOST_PARENTS = 8
MOST_ROWS, FEWEST_ROWS, ROWS_PER_COLUMN = 2000, 50, 3
FEWEST_VALUES = 5
# A parent must explain this share of what the others leave.
LEAST_GAIN = 0.1
LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Equation:
    child: str
    parents: tuple[str, ...]
    weights: Floats
    """One for each parent, and then the constant."""
    of_logs: bool
    exact: bool = False
    """It gives the child to its last digit."""

    def predict(self, table: Table | Mapping[str, Column]) -> Floats:
        numbers = np.array([table[name].numbers() for name in self.parents])
        with np.errstate(all="ignore"):
            total = self.weights[:-1] @ (np.log(numbers) if self.of_logs else numbers) + self.weights[-1]
            return np.exp(total) if self.of_logs else total


def find_equations(free: Mapping[str, Column], of_logs: bool) -> Iterator[Equation]:
    """An equation's child is its column with most values. The caller takes those it accepts out of `free`."""
    columns = [c for c in free.values() if c.kind.ordered and np.abs(c.values).max() < LARGEST]
    names, sample = _complete_sample(columns, of_logs)
    if len(names) < 2:
        return
    correlations = np.corrcoef(sample)
    unexplained = 1 / np.diag(np.linalg.inv(correlations + 1e-9 * np.eye(len(names))))
    candidates = np.flatnonzero(unexplained < UNEXPLAINED)[::-1]
    for position in sorted(candidates, key=lambda position: -len(free[names[position]].values)):
        others = [j for j, name in enumerate(names) if j != position and name in free]
        if len(free[names[position]].values) < FEWEST_VALUES:
            continue
        gram, links = correlations[np.ix_(others, others)], correlations[others, position][:, None]
        chosen = [others[j] for j in stepwise(gram, links, 0.01, MOST_PARENTS)]
        if equation := _fitted(free, names[position], [names[j] for j in chosen], of_logs):
            yield equation


def _complete_sample(columns: list[Column], of_logs: bool) -> tuple[list[str], Floats]:
    """As many of the fullest columns as leave enough rows that have them all, in the table's order."""
    numbers = (
        np.array([_scaled(column, of_logs) for column in columns]).reshape(len(columns), -1)
        if columns
        else np.empty((0, 0))
    )
    known = np.isfinite(numbers)
    rows = np.ones(numbers.shape[1], dtype=bool)
    chosen: list[int] = []
    for position in np.argsort(-known.sum(axis=1), kind="stable"):
        if np.sum(left := rows & known[position]) >= max(
            FEWEST_ROWS + ROWS_PER_COLUMN * len(chosen), len(rows) / 10
        ):
            rows = left
            chosen.append(position)
    sample = numbers[:, np.flatnonzero(rows)[:: 1 + rows.sum() // MOST_ROWS]]
    chosen = [position for position in sorted(chosen) if sample[position].std() > 1 / LARGEST]
    return [columns[position].name for position in chosen], sample[chosen]


def _scaled(column: Column, of_logs: bool) -> Floats:
    with np.errstate(all="ignore"):
        return np.log(column.numbers()) if of_logs else column.numbers()


def _fitted(free: Mapping[str, Column], child: str, parents: list[str], of_logs: bool) -> Equation | None:
    numbers = np.array([_scaled(free[name], of_logs) for name in (child, *parents)])
    outcome, *rest = numbers[:, np.isfinite(numbers).all(axis=0)]
    inputs = dict(zip(parents, rest, strict=True))
    if not inputs or (left := _solved(outcome, inputs)[1]).var() > UNEXPLAINED * outcome.var():
        return None
    for name in reversed(parents):
        fewer = {other: cells for other, cells in inputs.items() if other != name}
        if fewer and (1 - LEAST_GAIN) * _solved(outcome, fewer)[1].var() < left.var() + 1e-20 * outcome.var():
            inputs = fewer
    weights, left = _solved(outcome, inputs)
    # One huge value can be all of a column's variance, so the typical row must fit too.
    if _typical(left) > np.sqrt(UNEXPLAINED) * _typical(outcome):
        return None
    for places in range(3):
        rest = outcome - (simple := weights.round(places)) @ np.array([*inputs.values()])
        if rest.var() <= 1.01 * left.var() + 1e-20 * outcome.var():
            weights, left = simple, rest
            break
    else:
        left = outcome - weights @ np.array([*inputs.values()])
    equation = Equation(child, tuple(inputs), np.append(weights, left.mean()), of_logs)
    real, due = free[child].numbers(), equation.predict(free)
    decimals = free[child].style.decimals
    tolerance = 1e-9 * np.abs(real) + (0 if decimals is None else 0.6 * 10.0**-decimals)
    if not np.any(np.abs(real - due) > tolerance) and (
        decimals is None or np.mean(np.abs(real - due) > tolerance / 1.2) < 0.05
    ):
        return replace(equation, exact=True)
    return replace(equation, weights=np.append(weights, 0))


def _solved(outcome: Floats, inputs: Mapping[str, Floats]) -> tuple[Floats, Floats]:
    """The weights of least squares, and what they leave."""
    matrix = np.array([*inputs.values()]).T
    matrix, spreads = matrix - matrix.mean(axis=0), matrix.std(axis=0)
    weights = np.linalg.lstsq(matrix / spreads, outcome - outcome.mean(), rcond=None)[0] / spreads
    return weights, outcome - outcome.mean() - matrix @ weights


def _typical(numbers: Floats) -> float:
    return float(np.quantile(np.abs(numbers - np.median(numbers)), 0.75))
