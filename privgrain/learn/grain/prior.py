"""How a column's true values are distributed, estimated from its anonymized cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from privgrain.learn.grain.spreading import MOST_POINTS, spread_points
from privgrain.table.column import Column, value_index
from privgrain.table.sets import CellSet, Flags, Floats, Members, Missing, Unexplained, as_numbers

MOST_ORPHANS = 64
EM_ROUNDS = 30
SMOOTHING_ROWS = 1.0
# So many exact cells show the shape inside a set. With fewer, some of its rows are spread evenly.
ENOUGH_EXACT_CELLS = 30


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
        exact_counts, set_counts = np.split(column.entry_counts(), [len(column.values)])
        tally = (_points if column.kind.ordered else _categories)(column, exact_counts)
        atoms = tally.atoms
        membership = column.membership(atoms)
        missing = np.array([isinstance(s, Missing) for s in column.sets], dtype=bool)
        unexplained = np.array([isinstance(s, Unexplained) for s in column.sets], dtype=bool)
        orphaned = ~missing & (unexplained | ~membership.any(axis=1))
        telling = ~missing & ~orphaned

        sets, listed = membership[telling].astype(np.float64), _listed(column)[telling]
        spread = _spread_evenly(sets, set_counts[telling], listed, tally)
        rows = set_counts[telling] - spread.sum(axis=1)
        smoothed = tally.exact + spread.sum(axis=0) + SMOOTHING_ROWS / max(1, len(atoms))
        mass = smoothed / (smoothed.sum() or 1)
        for _ in range(EM_ROUNDS if len(rows) else 0):
            mass = smoothed + mass * ((rows / (sets @ mass)) @ sets)
            mass /= mass.sum()
        commonest = [i for i in np.argsort(-set_counts, kind="stable") if orphaned[i]][:MOST_ORPHANS]
        return cls(atoms, mass, tuple(column.sets[i] for i in commonest))

    def membership(self, column: Column) -> Flags:
        """Sets × atoms. A label that had no meaning in training has none now, however it is read."""
        unexplained = {orphan.label for orphan in self.orphans if isinstance(orphan, Unexplained)}
        membership = column.membership(self.atoms)
        membership[[cell_set.label in unexplained for cell_set in column.sets]] = True
        return membership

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


@dataclass(frozen=True, eq=False)
class _Tally:
    """What is known of each atom before the sets' rows are shared out."""

    atoms: pd.Index
    exact: Floats
    singletons: Floats
    """How many of its exact cells hold a value that no other cell has."""
    widths: Floats
    """Its share of an interval whose rows are spread evenly."""


def _spread_evenly(sets: Floats, rows: np.ndarray, listed: Flags, tally: _Tally) -> Floats:
    """Sets × atoms: rows that stand in for the exact cells that a set lacks, so that a few cannot capture it.

    They count as far as a further value is likely to be a new one (Good-Turing), so a spike stays one. An
    atom gets them only from the narrowest sets that hold it, which know more about it than the wider do.
    """
    exact, sizes = sets @ tally.exact, sets.sum(axis=1, keepdims=True)
    lacking = (ENOUGH_EXACT_CELLS - exact).clip(0) * (sets @ tally.singletons + 1) / (exact + 1)
    shapes = sets * np.where(listed[:, None], 1, tally.widths)
    shapes /= np.maximum(shapes.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    narrowest = sizes == np.where(sets, sizes, np.inf).min(axis=0, initial=np.inf)
    return np.minimum(lacking, rows)[:, None] * shapes * narrowest


def _listed(column: Column) -> Flags:
    return np.array([isinstance(cell_set, Members) for cell_set in column.sets], dtype=bool)


def _categories(column: Column, counts: np.ndarray) -> _Tally:
    members = {member for s in column.sets if isinstance(s, Members) for member in s.members}
    unseen = value_index(column.kind, sorted(members.difference(column.values)))
    exact = np.concatenate([counts, np.zeros(len(unseen))])
    return _Tally(column.values.append(unseen), exact, 1.0 * (exact == 1), np.ones(len(exact)))


def _points(column: Column, counts: np.ndarray) -> _Tally:
    """The exact values, thinned when they are many, and points through the intervals that hold few."""
    values, singletons = column.values.to_numpy(), 1.0 * (counts == 1)
    if len(values) > MOST_POINTS:
        runs = np.arange(len(values)) * MOST_POINTS // len(values)
        heaviest_first = np.lexsort(
            (np.abs(np.arange(len(values)) - (runs + 0.5) * len(values) / MOST_POINTS), -counts, runs)
        )
        values = values[heaviest_first[np.searchsorted(runs, np.arange(MOST_POINTS))]]
        counts, singletons = np.bincount(runs, counts), np.bincount(runs, singletons)
    low, high = (bounds[len(column.values) :] for bounds in column.entry_bounds())
    behind = np.append(0, np.cumsum(counts))
    exact = behind[np.searchsorted(values, high, side="right")] - behind[np.searchsorted(values, low)]
    thin = (np.isfinite(low) | np.isfinite(high)) & ~_listed(column) & (exact < ENOUGH_EXACT_CELLS)
    filler, widths = spread_points(column, thin) if thin.any() else (np.empty(0), np.empty(0))
    points = np.unique(np.concatenate([values, filler, _listed_points(column)]))

    def on_points(places: Floats, amounts: np.ndarray) -> Floats:
        return np.bincount(np.searchsorted(points, places), amounts, len(points)).astype(np.float64)

    atoms = pd.Index(points, dtype=np.float64)
    return _Tally(atoms, on_points(values, counts), on_points(values, singletons), on_points(filler, widths))


def _listed_points(column: Column) -> Floats:
    """A group such as {0, 6, 7} holds its members, and nothing between them."""
    members = [member for s in column.sets if isinstance(s, Members) for member in s.members]
    points = np.unique(as_numbers(pd.Index(members, dtype=object)))
    points = points[np.isfinite(points)]
    return points[:: 1 + len(points) // MOST_POINTS]
