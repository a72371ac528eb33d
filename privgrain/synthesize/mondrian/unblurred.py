"""The columns that are no quasi-identifier. They stay as they are, but for rare values and extremes."""

import math

import numpy as np

from privgrain.synthesize.mondrian.cuts import round_cuts
from privgrain.synthesize.mondrian.scale import spelled
from privgrain.synthesize.screening import FEWEST_HOLDERS
from privgrain.table.column import Column
from privgrain.table.labels import interval_label
from privgrain.table.sets import WITHHELD, Interval, Missing


def without_telling_values(column: Column) -> Column:
    """A rare category becomes `*`, and the ends of a column of numbers become open intervals."""
    counts = column.entry_counts()
    missing = np.array([False] * len(column.values) + [isinstance(s, Missing) for s in column.sets])
    choice = np.where((counts < FEWEST_HOLDERS) & ~missing, 0, -1)
    if not column.kind.ordered or not len(column.values):
        return column.with_sets([WITHHELD], choice[column.codes])
    values, rare_ends = column.values.to_numpy(), counts[[0, len(column.values) - 1]] < FEWEST_HOLDERS
    if not (cuts := round_cuts(column)):
        return column.with_sets([WITHHELD], choice[column.codes])
    low, high = (spelled(column.kind, cut) for cut in (cuts[0], cuts[-1]))
    lowest = Interval.between(interval_label(None, low, high_open=True), -math.inf, cuts[0], high_open=True)
    highest = Interval(interval_label(high, None), cuts[-1], math.inf)
    outer = [rare_ends[0] & (values < cuts[0]), rare_ends[1] & (values >= cuts[-1])]
    choice[: len(values)] = np.select(outer, [1, 2], -1)
    return column.with_sets([WITHHELD, lowest, highest], choice[column.codes])
