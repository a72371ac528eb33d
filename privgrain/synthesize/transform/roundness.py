"""Numbers that people round as they please, such as incomes of 40000, 52500 and 61234."""

import numpy as np

from privgrain.synthesize.donors import COMMON_ROWS
from privgrain.synthesize.screening import FEWEST_CELLS
from privgrain.synthesize.transform.stage import ColumnChange, exact_numbers
from privgrain.table.column import Column
from privgrain.table.style import EXACT_WHOLE_NUMBERS, Kind

STEPS = np.array([factor * 10.0**power for power in range(7) for factor in (1, 5)])
# By chance a fifth of the numbers are multiples of five.
OFTEN_ROUND = 0.45
NEIGHBOURS = 25


def as_round(column: Column, random: np.random.Generator) -> ColumnChange | None:
    """The column as it is. On the way back, a new number is as round as a real one of about its size."""
    decimals, values = column.style.decimals, column.values.to_numpy()
    if (
        column.kind is not Kind.NUMBER
        or decimals is None
        or np.abs(values).max() * 10.0**decimals >= EXACT_WHOLE_NUMBERS
    ):
        return None
    common = values[column.entry_counts()[: len(values)] >= COMMON_ROWS]
    numbers, scale = np.sort(exact_numbers(column)), 10.0**decimals
    numbers = numbers[~np.isin(numbers, common)]
    steps = STEPS[np.sum(np.round(numbers * scale)[:, None] % STEPS == 0, axis=1) - 1] / scale
    if len(numbers) < 2 * FEWEST_CELLS or np.mean(steps * scale > 1.5) < OFTEN_ROUND:
        return None

    def undo(made: Column) -> Column:
        drawn = made.numbers()
        places = np.searchsorted(numbers, drawn) + random.integers(-NEIGHBOURS, NEIGHBOURS + 1, len(drawn))
        step = steps[np.abs(len(numbers) - 1 - np.abs(len(numbers) - 1 - np.abs(places)))]
        rounded = column.style.round(np.round(drawn / step) * step)
        inside = (np.nanmin(drawn, initial=np.inf) <= rounded) & (
            rounded <= np.nanmax(drawn, initial=-np.inf)
        )
        return made.with_numbers(rounded, inside & ~np.isin(drawn, common))

    return column, undo
