"""How a column's true values are distributed, estimated from its anonymized cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from privgrain.table.column import Column, value_index
from privgrain.table.sets import CellSet, Floats, Members, Missing, Unexplained, as_numbers

MOST_POINTS = 256
MOST_ORPHANS = 64
EM_ROUNDS = 30
SMOOTHING_ROWS = 1.0


@dataclass(frozen=True, eq=False)
class Prior:
    """Mass on *atoms*: the known categories, or points along a number line."""

    atoms: pd.Index
    mass: Floats
    orphans: tuple[CellSet, ...]
    """Labels that say nothing about any atom, such as `young` with no hierarchy. Each is its own category."""

    @classmethod
    def fit(cls, column: Column) -> Self:
        """Expectation-maximization: a set's rows are shared among its atoms, so no exact cell is needed."""
        counts = column.entry_counts()
        exact_counts, set_counts = np.split(counts, [len(column.values)])
        atoms, exact = (_points if column.kind.ordered else _categories)(column, exact_counts)
        membership = column.membership(atoms)
        missing = np.array([isinstance(s, Missing) for s in column.sets], dtype=bool)
        unexplained = np.array([isinstance(s, Unexplained) for s in column.sets], dtype=bool)
        orphaned = ~missing & (unexplained | ~membership.any(axis=1))
        telling = ~missing & ~orphaned

        sets, rows = membership[telling].astype(np.float64), set_counts[telling]
        smoothed = exact + SMOOTHING_ROWS / max(1, len(atoms))
        mass = smoothed / (smoothed.sum() or 1)
        for _ in range(EM_ROUNDS if len(rows) else 0):
            mass = smoothed + mass * ((rows / (sets @ mass)) @ sets)
            mass /= mass.sum()
        commonest = [i for i in np.argsort(-set_counts, kind="stable") if orphaned[i]][:MOST_ORPHANS]
        return cls(atoms, mass, tuple(column.sets[i] for i in commonest))

    def within(self, membership: np.ndarray) -> Floats:
        """Sets × atoms: the prior restricted to each set. All zero for a set that holds no atom."""
        mass = membership * self.mass
        return mass / np.maximum(mass.sum(axis=1, keepdims=True), np.finfo(float).tiny)

    def orphan_flags(self, column: Column) -> Floats:
        """Entries × orphans: is the entry that label, or an exact value that the label covers?"""
        flags = np.zeros((column.entry_count, len(self.orphans)))
        for position, orphan in enumerate(self.orphans):
            if not isinstance(orphan, Unexplained):
                flags[: len(column.values), position] = orphan.contains(column.values)
            flags[len(column.values) :, position] = [s.label == orphan.label for s in column.sets]
        return flags


def _categories(column: Column, counts: np.ndarray) -> tuple[pd.Index, Floats]:
    members = {member for s in column.sets if isinstance(s, Members) for member in s.members}
    unseen = value_index(column.kind, sorted(members.difference(column.values)))
    return column.values.append(unseen), np.concatenate([counts, np.zeros(len(unseen))])


def _points(column: Column, counts: np.ndarray) -> tuple[pd.Index, Floats]:
    """The exact values, thinned when they are many, and points in the stretches that only sets reach."""
    values = column.values.to_numpy()
    if len(values) > MOST_POINTS:
        runs = np.arange(len(values)) * MOST_POINTS // len(values)
        heaviest_first = np.lexsort(
            (np.abs(np.arange(len(values)) - (runs + 0.5) * len(values) / MOST_POINTS), -counts, runs)
        )
        values = values[heaviest_first[np.searchsorted(runs, np.arange(MOST_POINTS))]]
        counts = np.bincount(runs, counts)
    filler = np.setdiff1d(np.append(_filler_points(column, values), _listed_points(column)), values)
    order = np.argsort(np.concatenate([values, filler]))
    points = np.concatenate([values, filler])[order]
    return pd.Index(points, dtype=np.float64), np.concatenate([counts, np.zeros(len(filler))])[order]


def _listed_points(column: Column) -> Floats:
    """A group such as {0, 6, 7} holds its members, and nothing between them."""
    members = [member for s in column.sets if isinstance(s, Members) for member in s.members]
    points = np.unique(as_numbers(pd.Index(members, dtype=object)))
    points = points[np.isfinite(points)]
    return points[:: 1 + len(points) // MOST_POINTS]


def _filler_points(column: Column, values: Floats) -> Floats:
    low, high = (bounds[len(column.values) :] for bounds in column.entry_bounds())
    listed = np.array([isinstance(cell_set, Members) for cell_set in column.sets], dtype=bool)
    bounded = (np.isfinite(low) | np.isfinite(high)) & ~listed
    low, high = low[bounded], high[bounded]
    empty = np.searchsorted(values, low) == np.searchsorted(values, high, side="right")
    if not empty.any():
        return np.empty(0)
    # An open end is taken to reach as far as a typical interval does.
    widths = (high - low)[np.isfinite(high - low)]
    reach = float(np.median(widths)) if len(widths) else 1.0
    low, high = low[empty], high[empty]
    low, high = np.where(np.isfinite(low), low, high - reach), np.where(np.isfinite(high), high, low + reach)
    points = low[:, None] + (high - low)[:, None] * np.array([0.1, 0.3, 0.5, 0.7, 0.9])
    rounded = column.style.round(points)
    points = np.unique(np.where((low[:, None] <= rounded) & (rounded <= high[:, None]), rounded, points))
    return points[np.unique(np.linspace(0, len(points) - 1, MOST_POINTS).astype(int))]
