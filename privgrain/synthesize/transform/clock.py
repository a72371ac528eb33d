"""A moment as a day and a time of day, so that office hours stay office hours."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from privgrain.synthesize.transform.stage import Undo, like, unused_name
from privgrain.table.column import Column
from privgrain.table.style import SECONDS_PER_DAY, Kind, Style
from privgrain.table.table import Table

FEWEST_DAYS = 3


def days_and_times(table: Table, but: Collection[str] = ()) -> tuple[Table, Undo]:
    moments = {
        unused_name(table, f"time of {column.name}"): column
        for column in table
        if column.kind is Kind.DATE and np.any(column.values % 1) and np.ptp(column.values) > FEWEST_DAYS
        if column.name not in but
    }
    days, times = [], []
    for name, column in moments.items():
        whole, seconds = np.divmod(np.round(column.numbers() * SECONDS_PER_DAY), SECONDS_PER_DAY)
        days.append(replace(column.with_numbers(whole), style=Style(0)))
        # The day says whether the cell has a value. So the time always has one, some other row's if need be.
        times.append(Column.exact(name, Kind.NUMBER, _filled(seconds), Style(0)))

    def undo(made: Table) -> Table:
        joined = []
        for name, real in moments.items():
            seconds = made[real.name].numbers() * SECONDS_PER_DAY + np.nan_to_num(made[name].numbers())
            joined.append(like(real, made[real.name], seconds / SECONDS_PER_DAY))
        return made.replaced(*joined).drop(moments)

    return table.with_columns([*table.replaced(*days), *times]), undo


def _filled(seconds: np.ndarray) -> np.ndarray:
    gaps = np.isnan(seconds)
    seconds[gaps] = np.resize(seconds[~gaps], gaps.sum())
    return seconds
