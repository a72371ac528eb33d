"""Means and shares, also by group: their estimates in a complete table, and their bounds in a blurred one."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import pandas as pd

from privgrain.errors import InputError
from privgrain.infer.pooling import Mean, pool
from privgrain.infer.ranges import may_and_must, range_of, without_wrapping
from privgrain.io.expressions.syntax import COMPARISONS, Call, Name, Node, spelled
from privgrain.io.expressions.values import evaluate, numbers_of
from privgrain.table.column import Column
from privgrain.table.sets import Flags, Floats
from privgrain.table.style import Kind
from privgrain.table.table import Table

MOST_LEVELS = 100
Level = str | float


@dataclass(frozen=True, eq=False)
class Means:
    outcome: Node
    by: Node | None
    shares: dict[str, Level] | None
    """The outcome's values whose shares are wanted, by their names. None for a mean."""
    groups: dict[str, Level | None]

    @classmethod
    def of(cls, outcome: Node, by: Node | None, complete: Table) -> Self:
        """A condition, two labels or 0 and 1 give a share, and more words a share of each."""
        inner, values = without_wrapping(outcome), _column(outcome, complete)
        shares: dict[str, Level] | None = None
        if isinstance(inner, Call) and inner.function in (*COMPARISONS, "&", "|", "!"):
            shares = {spelled(inner): 1.0}
        elif len(values.values) == 2 and (not values.kind.ordered or set(values.values) == {0, 1}):
            levels = sorted(_levels(outcome, complete).items(), key=lambda item: _rank(item[1]))
            shares = dict(levels[1:])
        elif numbers_of(values) is None or (inner != outcome and isinstance(inner, Name) and _is_c(outcome)):
            shares = _levels(outcome, complete)
        return cls(outcome, by, shares, {"": None} if by is None else {**_levels(by, complete)})

    @property
    def names(self) -> list[str]:
        mean = f"mean of {_name(self.outcome)}"
        figures = [mean] if self.shares is None else [f"share of {name}" for name in self.shares]
        return [
            f"{figure}, where {group}" if group else figure for group in self.groups for figure in figures
        ]

    def fit(self, complete: Table) -> dict[str, tuple[float, float, float]]:
        """Each figure's estimate, its linearized standard error, and its degrees of freedom."""
        figures, weights, found = self._figures(complete), complete.weights, []
        for level in self.groups.values():
            inside = self._membership(level, complete)[1]
            for values, _ in figures:
                rows = inside & np.isfinite(values) & (weights > 0)
                shares, persons = weights[rows] / (weights[rows].sum() or 1), complete.persons[rows]
                mean, count = float(shares @ values[rows]), np.count_nonzero(np.bincount(persons))
                influence = np.bincount(persons, shares * (values[rows] - mean))
                variance = influence @ influence * count / max(count - 1, 1)
                found.append((mean, float(np.sqrt(variance)), count - 1.0))
        return {name: fit for name, fit in zip(self.names, found, strict=True) if fit[2] > 0}

    def rows(self, complete: Table) -> Flags:
        grouped = np.any([self._membership(level, complete)[1] for level in self.groups.values()], axis=0)
        return grouped & np.isfinite(self._figures(complete)[0][0]) & (complete.weights > 0)

    def pooled(self, name: str, fits: Floats, bounds: tuple[float, float]) -> Mean:
        term = pool(name, fits[:, 0], fits[:, 1], fits[:, 2].mean(), share=self.shares is not None)
        least, most = (float(end) if np.isfinite(end) else None for end in bounds)
        return Mean(**asdict(term), least=least, most=most)

    def bounds(self, table: Table) -> dict[str, tuple[float, float]]:
        """The least and the most of each figure, over every way to choose a value from each cell's set."""
        figures, weights, found = self._figures(table), table.weights, []
        for level in self.groups.values():
            may, must = self._membership(level, table)
            for low, high in figures:
                counted = may & ~np.isnan(low) & (weights > 0)
                arguments = weights[counted], must[counted]
                found.append(
                    (_least_mean(low[counted], *arguments), -_least_mean(-high[counted], *arguments))
                )
        return dict(zip(self.names, found, strict=True))

    def _figures(self, table: Table) -> list[tuple[Floats, Floats]]:
        """For each figure, the least and the most of each row. NaN where a row has no value."""
        if self.shares is None:
            return [range_of(without_wrapping(self.outcome), table)]
        inner = without_wrapping(self.outcome)
        known = 1.0 if isinstance(inner, Name) else np.where(np.isnan(range_of(inner, table)[0]), np.nan, 1)
        found = (may_and_must(inner, level, table) for level in self.shares.values())
        return [(must * known, may * known) for may, must in found]

    def _membership(self, level: Level | None, table: Table) -> tuple[Flags, Flags]:
        if self.by is None or level is None:
            return np.ones(len(table), bool), np.ones(len(table), bool)
        return may_and_must(self.by, level, table)


def _least_mean(values: Floats, weights: Floats, must: Flags) -> float:
    """Rows that may be in the group join it, the lowest first, for as long as they lower its mean."""
    order = np.lexsort([values, ~must])
    with np.errstate(invalid="ignore"):
        means = np.cumsum((values * weights)[order]) / np.cumsum(weights[order])
    return float(means[max(int(must.sum()) - 1, 0) :].min(initial=np.inf))


def _is_c(node: Node) -> bool:
    return isinstance(node, Call) and node.function not in ("I", "(")


def _column(node: Node, table: Table) -> Column:
    inner = without_wrapping(node)
    if isinstance(inner, Name):
        return table[inner.column]
    return Column.exact(_name(node), Kind.NUMBER, evaluate(inner, table))


def _levels(node: Node, table: Table) -> dict[str, Level]:
    column = _column(node, table)
    if len(column.values) > MOST_LEVELS:
        raise InputError(
            f'{table.source}: "{column.name}" has more than {MOST_LEVELS} values, which are too many to '
            f"list. Group them, as in I({spelled(Name(column.name))} > 40)."
        )
    labels = column.entry_labels().to_pylist()
    levels = {f"{column.name} = {label}": value for label, value in zip(labels, column.values, strict=False)}
    return dict(sorted(levels.items(), key=lambda item: _rank(item[1])))


def _rank(level: Level) -> tuple[float, str]:
    """Numbers by size, and words whatever their case, so that "Yes" follows "no"."""
    number = pd.to_numeric(level, errors="coerce") if len(str(level)) < 12 else np.nan
    return (float(number), "") if np.isfinite(number) else (np.inf, str(level).casefold())


def _name(node: Node) -> str:
    inner = without_wrapping(node)
    return inner.column if isinstance(inner, Name) else spelled(inner)
