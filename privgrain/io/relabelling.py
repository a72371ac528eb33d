"""Respelling the few labels that would be read differently once they stand in a file of their own."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from privgrain.io.cells.calendars import first_year
from privgrain.io.cells.dates import ISO_DAY
from privgrain.io.cells.headings import Heading
from privgrain.io.cells.numbers import Notation
from privgrain.io.cells.ordered import Spelling, interpret
from privgrain.io.cells.stars import STARS, WITHHELD_RATING
from privgrain.io.cells.times import time_span
from privgrain.table.column import Column
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.labels import interval_label
from privgrain.table.sets import CellSet, Interval, Missing
from privgrain.table.style import SECONDS_PER_DAY, Kind, Style, spell_numbers
from privgrain.table.table import Table
from privgrain.table.times import ELAPSED, fitting_format, spell_times

_MONTH_DAYS = 12


def self_explaining(table: Table) -> Table:
    return table.with_columns(relabelled(column, table.hierarchies.get(column.name)) for column in table)


def relabelled(column: Column, hierarchy: Hierarchy | None) -> Column:
    if column.kind is Kind.DATE:
        column = replace(column, style=_clear_years(column))
        return replace(column, style=_clear_dates(column))
    if column.kind is not Kind.NUMBER:
        return _clear_of_ratings(column)
    # A hierarchy's labels are read back through the hierarchy.
    kept = {group.label for level in hierarchy.levels for group in level.groups} if hierarchy else set()
    sets = list(column.sets)
    # A new label can change what its neighbours mean.
    while respelled := _misread(sets, kept, column.style.time_format):
        sets = [respelled.get(cell_set.label, cell_set) for cell_set in sets]
        kept |= {cell_set.label for cell_set in respelled.values()}
    return replace(column, sets=tuple(sets))


def _clear_of_ratings(column: Column) -> Column:
    """Where stars are values, a cell that is withheld needs more of them."""
    starred = [isinstance(s, Missing) and s.withheld for s in column.sets]
    if not any(starred) or (column.style.unit != STARS and "*" not in column.values):
        return column
    rows = np.isin(column.codes, len(column.values) + np.flatnonzero(starred))
    return column.with_sets([Missing(WITHHELD_RATING)], np.where(rows, 0, -1))


def _misread(sets: list[CellSet], kept: set[str], time_format: str) -> dict[str, CellSet]:
    intervals = [s for s in sets if isinstance(s, Interval) and s.label not in kept]
    if not intervals:
        return {}
    spelling = Spelling(Kind.NUMBER, Notation.POINT, time_format=time_format)
    read, _ = interpret([cell_set.label for cell_set in sets], spelling)
    return {
        s.label: replace(s, label=plain_label(s, time_format))
        for s in intervals
        # Mondrian's `18,20` can pass for a decimal.
        if (isinstance(read[s.label], Interval) and read[s.label] != s)
        or (not isinstance(read[s.label], Interval) and Spelling(Kind.NUMBER, Notation.RANGES).span(s.label))
        or (time_format and not time_span(s.label, time_format))
    }


def plain_label(interval: Interval, time_format: str = "") -> str:
    (low, low_open), (high, high_open) = _end(interval.low, -math.inf), _end(interval.high, math.inf)
    if time_format:
        low, high = (end and _time(float(end), time_format) for end in (low, high))
    return interval_label(low, high, low_open=low_open, high_open=high_open)


def _time(seconds: float, time_format: str) -> str:
    alone = np.array([seconds])
    # A clock of twelve hours cannot show a bound beyond the day.
    beyond = "I" in time_format and not 0 <= seconds < SECONDS_PER_DAY
    return spell_times(alone, ELAPSED if beyond else fitting_format(time_format, alone))[0]


def _end(bound: float, outwards: float) -> tuple[str | None, bool]:
    """An open end is stored as the next float inside it, which shows in its length."""
    if math.isinf(bound):
        return None, False
    closed, opened = spell_numbers(np.array([bound, math.nextafter(bound, outwards) + 0.0])).to_pylist()
    return (opened, True) if len(opened) < len(closed) else (closed, False)


def _clear_years(column: Column) -> Style:
    """Full years where two digits, in a file of their own, would be put in another century."""
    style = column.style
    if "%y" not in style.date_format:
        return style
    first = first_year(style.spell(column.kind, column.values), Heading.of(column.name))
    years = column.values.to_numpy().astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970
    return (
        replace(style, date_format=style.date_format.replace("%y", "%Y"))
        if np.any((years - first) // 100)
        else style
    )


def _clear_dates(column: Column) -> Style:
    """ISO dates where none of the user's would show whether the day or the month comes first."""
    date_format, seconds = column.style.date_format, column.values.to_numpy() * 86_400
    if date_format[:5] not in ("%d/%m", "%m/%d", "%d-%m", "%m-%d", "%m.%d"):
        return column.style
    if (pd.DatetimeIndex(seconds.astype("datetime64[s]")).day > _MONTH_DAYS).any():
        return column.style
    return replace(column.style, date_format=ISO_DAY + (" %H:%M:%S" if "%M" in date_format else ""))
