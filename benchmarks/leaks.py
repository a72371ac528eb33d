"""Releases whose leak is known, for checking the audit. Each is made from an original and from fresh rows."""

from collections.abc import Callable

import numpy as np
from sklearn.neighbors import NearestNeighbors

from privgrain.evaluate.splits import control_split
from privgrain.table.column import Column
from privgrain.table.table import Table, concat_tables

Release = Callable[[Table, Table, np.random.Generator], Table]

NOISE = 0.01
DIGITS = 2


def three_ways(table: Table, seed: int, person: str | None = None) -> tuple[Table, Table, Table]:
    """The original (40%), the control (20%) and fresh rows (40%)."""
    rest, control = control_split(table, 0.2, person=person, seed=seed)
    original, fresh = control_split(rest, 0.5, person=person, seed=seed + 1)
    return original, control, fresh


def copy(original: Table, fresh: Table, random: np.random.Generator) -> Table:
    return original.take(random.permutation(len(original)))


def noisy(original: Table, fresh: Table, random: np.random.Generator) -> Table:
    """Noise of a hundredth of each number column's standard deviation."""
    return _numbers(original, lambda numbers: random.normal(numbers, NOISE * np.nanstd(numbers)))


def rounded(original: Table, fresh: Table, random: np.random.Generator) -> Table:
    """Every number cut to two significant digits."""
    return _numbers(original, lambda numbers: np.array([float(f"{n:.{DIGITS}g}") for n in numbers]))


def rescaled(original: Table, fresh: Table, random: np.random.Generator) -> Table:
    """Every number column standardized."""
    return _numbers(original, lambda numbers: (numbers - np.nanmean(numbers)) / (np.nanstd(numbers) or 1))


def leaked(share: float) -> Release:
    def release(original: Table, fresh: Table, random: np.random.Generator) -> Table:
        return _among(fresh, original.take(random.permutation(len(original))[: round(share * len(original))]))

    return release


def unusual(original: Table, fresh: Table, random: np.random.Generator) -> Table:
    """The 5% farthest from their fifth neighbour, by a plain distance that the audit does not use."""
    parts = []
    for column in original:
        if column.kind.ordered:
            numbers = column.numbers()
            parts.append(np.nan_to_num((numbers - np.nanmean(numbers)) / (np.nanstd(numbers) or 1))[:, None])
        elif column.kind.learnable:
            parts.append(np.eye(column.entry_count)[column.codes])
    distances = NearestNeighbors(n_neighbors=5).fit(np.hstack(parts)).kneighbors()[0][:, -1]
    return _among(fresh, original.take(np.argsort(-distances)[: len(original) // 20]))


def _among(fresh: Table, real: Table) -> Table:
    return concat_tables([real, fresh.take(np.arange(len(real), len(fresh)))])


def _numbers(table: Table, change: Callable[[np.ndarray], np.ndarray]) -> Table:
    return table.with_columns(
        Column.exact(c.name, c.kind, change(c.numbers())) if c.kind.ordered else c for c in table
    )
