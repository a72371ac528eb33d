"""A column's values in a few bands that are safe to show: each holds many people, and none is rare."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.table.column import Codes, Column
from privgrain.table.sets import Floats

FEWEST_PEOPLE = 10
MOST_BANDS = 8
OTHER, BLANK, BLURRED = "(other values)", "(blank)", "(blurred or withheld)"


@dataclass(frozen=True, eq=False)
class Bands:
    labels: tuple[str, ...]
    real: Codes
    released: Codes
    """The band of each row of the two tables."""
    people: Codes
    """How many real people each band holds."""


def bands(aligned: AlignedColumn, real: Column, counted: Codes) -> Bands:
    """Cut a column into bands of many people each. `counted` has one real row of each person."""
    counts = np.bincount(aligned.people[counted], minlength=aligned.unknown + 1)
    if aligned.kind.ordered:
        labels, of_code, edges = _ranges(aligned, counts[:-1], real)
    else:
        common = [
            c for c in np.argsort(-counts[:-1], kind="stable")[:MOST_BANDS] if counts[c] >= FEWEST_PEOPLE
        ]
        labels, of_code = list(aligned.values[common]), np.full(aligned.unknown, len(common))
        of_code[common] = np.arange(len(common))
    other, blank, blurred = len(labels) + np.arange(3)
    of_code = np.append(of_code, blank)

    of_entry = np.where(aligned.first <= aligned.last, of_code[aligned.first], other)
    for entry in np.flatnonzero(aligned.first < aligned.last):
        inside = of_code[aligned.allows(entry, np.arange(len(of_code)))]
        of_entry[entry] = inside[0] if np.all(inside == inside[0]) else blurred
    if aligned.kind.ordered and aligned.unknown:
        numeric = np.isfinite(aligned.numbers)
        of_entry[numeric] = np.searchsorted(edges, aligned.numbers[numeric], side="right")
    people = np.bincount(of_code, counts, blurred + 1).astype(int)
    return Bands((*labels, OTHER, BLANK, BLURRED), of_code[aligned.people], of_entry[aligned.rows], people)


def _ranges(aligned: AlignedColumn, counts: Codes, column: Column) -> tuple[list[str], Codes, Floats]:
    values = aligned.values.to_numpy()
    if 0 < len(values) <= MOST_BANDS and counts.min() >= FEWEST_PEOPLE:
        spelled = column.entry_labels().take(_entries(aligned, column, np.arange(len(values)))).to_pylist()
        return spelled, np.arange(len(values)), (values[:-1] + values[1:]) / 2
    cuts: list[float] = []
    for edge in _round_edges(values, counts):
        start = cuts[-1] if cuts else -np.inf
        if (
            min(counts[(start <= values) & (values < edge)].sum(), counts[values >= edge].sum())
            >= FEWEST_PEOPLE
        ):
            cuts.append(edge)
    edges = np.array(cuts)
    if not cuts:
        return ["(any value)"], np.zeros(len(values), dtype=int), edges
    if not column.is_exact.any():
        edges = _at_bracket_starts(edges, aligned, column)
    return _range_labels(edges, column), np.searchsorted(edges, values, side="right"), edges


def _range_labels(edges: Floats, column: Column) -> list[str]:
    """A bracket such as `>62` starts at the float after 62, which takes more digits to write."""
    before = np.nextafter(edges, -np.inf)
    is_open = [len(str(shorter)) < len(str(edge)) for shorter, edge in zip(before, edges, strict=True)]
    names = column.style.spell(column.kind, pd.Index(np.where(is_open, before, edges))).to_pylist()
    starts = [f"over {name}" if over else name for name, over in zip(names, is_open, strict=True)]
    ends = [name if over else f"under {name}" for name, over in zip(names, is_open, strict=True)]
    return [
        f"up to {ends[0]}" if is_open[0] else ends[0],
        *(f"{start} to {end}" for start, end in zip(starts, ends[1:], strict=False)),
        starts[-1] if is_open[-1] else f"{starts[-1]} or more",
    ]


def _entries(aligned: AlignedColumn, column: Column, codes: Codes) -> list[int]:
    """Of the real column. A bracket such as `40-49` is aligned by its middle, which is nobody's value."""
    return [int(np.bincount(column.codes[aligned.people == code]).argmax()) for code in codes]


def _at_bracket_starts(edges: Floats, aligned: AlignedColumn, column: Column) -> Floats:
    """The same cuts, each where the next bracket starts, unless that bracket overlaps the one before it."""
    values = aligned.values.to_numpy()
    above = np.searchsorted(values, edges)
    entries = _entries(aligned, column, above)
    starts = np.array([column.sets[entry - len(column.values)].hull[0] for entry in entries])
    return np.where(starts > values[above - 1], starts, edges)


def _round_edges(values: Floats, counts: Codes) -> list[float]:
    """Quantiles, rounded so that none is a person's own number. The outer bands stay open."""
    if counts.sum() < 2 * FEWEST_PEOPLE:
        return []
    people = np.repeat(values, counts)[FEWEST_PEOPLE - 1 : 1 - FEWEST_PEOPLE]
    quantiles = np.quantile(people, np.arange(1, MOST_BANDS) / MOST_BANDS)
    spread = quantiles[-1] - quantiles[0] or people[-1] - people[0]
    if not 0 < spread < np.inf:
        return []
    decimals = -int(np.floor(np.log10(spread / MOST_BANDS)))
    decimals = min(decimals, 0) if np.all(values % 1 == 0) else decimals
    step = 10.0**-decimals
    return sorted({round(float(np.floor(q / step) * step + step), decimals) for q in quantiles})
