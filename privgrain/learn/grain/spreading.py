"""Points spread through the intervals of an ordered column, on the column's own grid."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from privgrain.prepare.numbers import LARGEST_NUMBER
from privgrain.table.column import Column
from privgrain.table.sets import Flags, Floats
from privgrain.table.style import Kind, decimals_of
from privgrain.table.times import step_of

MOST_POINTS = 256
# So many values seldom share a step, such as 500, by chance.
VALUES_TO_SHOW_A_STEP = 8
# So many exact cells in an open bracket show where it ends.
CELLS_TO_SHOW_AN_END = 10
FINEST_DECIMALS = 30


@dataclass(frozen=True)
class Grid:
    """The numbers that a column can hold: `origin`, and whole steps from it."""

    origin: float
    step: float
    decimals: int

    @classmethod
    def of(cls, column: Column, low: Floats, high: Floats) -> Self:
        """The grid that the exact values and the bounds of these intervals lie on."""
        values, style = column.values.to_numpy(), column.style
        if style.time_format and (step := step_of(style.time_format)) > 1:
            return cls(0, step, 0)
        if style.decimals is not None and len(values) >= VALUES_TO_SHOW_A_STEP:
            units = np.round(np.diff(values.clip(-LARGEST_NUMBER, LARGEST_NUMBER)) * 10.0**style.decimals)
            if units.max() < 2**53 and (multiple := int(np.gcd.reduce(units.astype(np.int64)))):
                return cls(values[0], multiple / 10**style.decimals, style.decimals)

        # An open end is the float next to the bound that was written.
        written = np.array([float(f"{x:.14g}") for x in np.unique(np.append(low, high))])
        decimals = decimals_of(written[np.isfinite(written) & (np.abs(written) > 1e-300)])
        if decimals is None or (len(values) and style.decimals is None):
            widths = (high - low)[high > low]
            decimals = int(np.clip(2 - np.floor(np.log10(widths.min(initial=1))), 0, FINEST_DECIMALS))
        decimals = max(decimals, style.decimals or 0)
        grid = cls(0, 10.0**-decimals, decimals)
        # With no exact value to say otherwise, [0, 1) beside [1, 2) is not a way to write 0 and 1.
        if style.decimals is None and np.any((low < high) & (grid.last(high) <= grid.first(low))):
            return cls(0, grid.step / 10, decimals + 1)
        return grid

    def at(self, positions: Floats) -> Floats:
        return np.round(self.origin + positions * self.step, self.decimals) + 0.0

    def first(self, low: Floats) -> Floats:
        nearest = np.round((low - self.origin) / self.step).astype(np.float64)
        return nearest + (self.at(nearest) < low)

    def last(self, high: Floats) -> Floats:
        nearest = np.round((high - self.origin) / self.step).astype(np.float64)
        return nearest - (self.at(nearest) > high)


def spread_points(column: Column, chosen: Flags) -> tuple[Floats, Floats]:
    """Points through the chosen sets, which are intervals, and how much of the number line each stands for.

    Beyond the outermost bound, that weight falls evenly to nothing.
    """
    bounds = column.entry_bounds()
    lows, highs = (np.where(np.isfinite(b), b.clip(-LARGEST_NUMBER, LARGEST_NUMBER), b) for b in bounds)
    low, high = lows[len(column.values) :], highs[len(column.values) :]
    grid, counts = Grid.of(column, low, high), column.entry_counts()
    bottom, below = _tail(-highs, -lows, counts, len(column.values), grid.step)
    top, above = _tail(lows, highs, counts, len(column.values), grid.step)
    bottom, least = -bottom, -bottom - below
    if column.kind is Kind.NUMBER and highs.min() >= 0 and not np.any(np.isfinite(lows) & (lows < 0)):
        least = max(least, 0)
    low, high = low[chosen], high[chosen]
    low, high = np.where(np.isfinite(low), low, least), np.where(np.isfinite(high), high, top + above)

    positions, weights = _positions(grid.first(low), grid.last(high) + 1)
    points = grid.at(positions)
    beyond = np.maximum((bottom - points) / (below + grid.step), (points - top) / (above + grid.step))
    weights = weights * (1 - beyond.clip(0, 1))

    # An interval may be too narrow for the grid, or for the points that were kept.
    known = np.union1d(points, column.values)
    empty = np.searchsorted(known, low) == np.searchsorted(known, high, side="right")
    middles = (low / 2 + high / 2)[empty]
    rounded = grid.at(np.round((middles - grid.origin) / grid.step))
    middles = np.unique(np.where((low[empty] <= rounded) & (rounded <= high[empty]), rounded, middles))
    middles = middles[:: 1 + len(middles) // MOST_POINTS]
    return np.append(points, middles), np.append(weights, np.ones(len(middles)))


def _positions(starts: Floats, stops: Floats) -> tuple[Floats, Floats]:
    """Positions on the grid, evenly through each stretch between bounds, and how many each stands for."""
    cuts = np.unique(np.append(starts, stops))
    cuts = cuts[np.unique(np.linspace(0, len(cuts) - 1, MOST_POINTS + 1).astype(int))]
    covered = ((starts[:, None] < cuts[1:]) & (cuts[:-1] < stops[:, None])).any(axis=0)
    firsts, sizes = cuts[:-1][covered], np.diff(cuts)[covered]
    totals = np.minimum(sizes, np.arange(1, MOST_POINTS + 1)[:, None]).sum(axis=1)
    kept = np.minimum(sizes, np.count_nonzero(totals <= MOST_POINTS)).astype(int)
    stretch = np.repeat(np.arange(len(kept)), kept)
    place = np.arange(len(stretch)) - (np.cumsum(kept) - kept)[stretch]
    weights = (sizes / kept)[stretch]
    return firsts[stretch] + np.floor((place + 0.5) * weights), weights


def _tail(low: Floats, high: Floats, counts: np.ndarray, values: int, step: float) -> tuple[float, float]:
    """The highest bound of any set, and how far an open bracket reaches above it.

    The density starts at that of as many rows just below the bound, and falls evenly until it has held the
    rows above it.
    """
    ends = np.append(low[values:], high[values:])
    edge = float(ends[np.isfinite(ends)].max())
    opened = np.isfinite(low) & np.isinf(high)
    start = low[opened].max(initial=-np.inf)
    if np.isinf(start):
        return edge, 0.0
    outside, inside = low >= start, np.isfinite(low) & np.isfinite(high) & (low < start)
    if inside.any():
        shares = np.linspace(0, 1, 17)[1:]
        distances = (start - high[inside, None] + (high - low)[inside, None] * shares).clip(step).ravel()
        order = np.argsort(distances)
        rows = np.cumsum(np.repeat(counts[inside] / len(shares), len(shares))[order])
        reach = 2 * float(distances[order][min(np.searchsorted(rows, counts[outside].sum()), len(rows) - 1)])
    else:
        # Nothing gives a scale but the bounds themselves.
        reach = max(edge - float(ends[np.isfinite(ends)].min()), abs(edge) / 10)
    if counts[:values][outside[:values]].sum() >= CELLS_TO_SHOW_AN_END:
        reach = min(reach, float(high[:values].max()) - edge)
    return edge, max(reach, step * (start == edge), 0.0)
