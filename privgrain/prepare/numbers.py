"""Putting numbers in the place of sets."""

from dataclasses import replace

import numpy as np

from privgrain.table.column import Column
from privgrain.table.sets import Floats

# Learners work in single precision, and square their inputs in double.
LARGEST_NUMBER = 1e30


def finite_range(column: Column) -> tuple[float, float]:
    """From the lowest to the highest exact value, or failing those, the sets' bounds. NaN with neither."""
    ends = column.values.to_numpy() if len(column.values) else np.concatenate(column.entry_bounds())
    ends = ends[np.isfinite(ends)]
    return (float(ends.min()), float(ends.max())) if len(ends) else (np.nan, np.nan)


def closed_bounds(column: Column, span: tuple[float, float]) -> tuple[Floats, Floats]:
    """Each entry's bounds, with an end that is not given taken from `span`."""
    low, high = column.entry_bounds()
    low, high = (
        np.where(np.isfinite(low), low, np.fmin(span[0], np.where(np.isfinite(high), high, np.nan))),
        np.where(np.isfinite(high), high, np.fmax(span[1], np.where(np.isfinite(low), low, np.nan))),
    )
    return low, high


def midpoints(column: Column, span: tuple[float, float], whole: bool) -> Floats:
    """Each entry's middle. Among whole numbers it is rounded up: 30 to 39 gives 35."""
    low, high = closed_bounds(column, span)
    if not whole:
        return (low + high) / 2
    first, last = np.ceil(low), np.floor(high)
    return np.where(first <= last, np.ceil((first + last) / 2), (low + high) / 2)


def is_whole(column: Column) -> bool:
    if len(column.values):
        return column.style.decimals == 0
    bounds = np.concatenate(column.entry_bounds())
    bounds = bounds[np.isfinite(bounds)]
    return np.allclose(bounds, np.round(bounds), rtol=1e-12, atol=0)


def fill_numbers(column: Column, numbers: Floats, *, inside_sets: bool = False) -> Column:
    """Put `numbers[row]` in each cell that is not exact. NaN leaves a cell as it is."""
    rows = np.flatnonzero(~column.is_exact & ~np.isnan(numbers))
    choice = np.full(len(column), -1)
    choice[rows] = np.arange(len(rows))
    filled = column.with_values(numbers[rows], choice)
    if inside_sets and not (inside := column.allows(filled) | (choice < 0)).all():
        # A set with holes, such as {1, 9}, holds its ends but maybe not its middle.
        return fill_numbers(column, np.where(inside, numbers, column.entry_bounds()[0][column.codes]))
    if np.array_equal(column.style.round(numbers[rows]), numbers[rows]):
        return filled
    return replace(filled, style=replace(column.style, decimals=None))
