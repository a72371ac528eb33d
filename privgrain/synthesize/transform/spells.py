"""Visits that last, such as stays in hospital: the next one is counted from the end of the one before."""

from collections.abc import Sequence

import numpy as np

from privgrain.synthesize.sequences.evidence import VisitRule
from privgrain.synthesize.sequences.succession import Order
from privgrain.synthesize.transform.grids import Grid
from privgrain.synthesize.transform.stage import Undo, like
from privgrain.table.column import Column
from privgrain.table.sets import Floats
from privgrain.table.style import SECONDS_PER_DAY, Kind
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories


def spell_end(table: Table, rules: Sequence[VisitRule]) -> str | None:
    """The latest column that lies between each visit's start and the next one's."""
    lengths = {
        rule.before: np.nanmean(table[rule.before].numbers() - table[rule.after].numbers())
        for rule in rules
        if isinstance(rule, Order) and rule.sign > 0 and rule.after == table.roles.sequence
        if np.any(table[rule.before].numbers() > table[rule.after].numbers())
    }
    return max((name for name in lengths if lengths[name] > 0), key=lambda name: lengths[name], default=None)


def without_spells(
    table: Table, end: str, restored: Undo, by_day: bool, grid: Grid | None
) -> tuple[Table, Undo]:
    """The sequence on a clock that stands still during each spell, so that its steps are the time between.

    `restored` undoes the stages so far. The table stays as it is unless those count the `end` from the start
    and the sequence keeps to its `grid`. Stopping the clock for whole days keeps the time of day.
    """
    real = table[table.roles.sequence or ""]

    def spent(part: Table) -> Floats:
        """In each person's earlier spells."""
        visits, whole = Trajectories(part.persons), restored(part)
        times = np.array([whole[name].numbers() for name in (real.name, end)])
        lengths = np.nan_to_num(np.diff(np.floor(times) if by_day else times, axis=0)[0])
        total = np.cumsum(lengths) - lengths
        return total - total[visits.starts][visits.persons]

    def moved(column: Column, by: Floats) -> Column:
        numbers = column.numbers() + by
        seconds = np.round(numbers * SECONDS_PER_DAY) / SECONDS_PER_DAY
        return like(real, column, seconds if real.kind is Kind.DATE else numbers)

    def undo(made: Table) -> Table:
        return made.replaced(moved(made[real.name], spent(made)))

    stopped = table.replaced(moved(real, -(before := spent(table))))
    times = stopped[real.name].numbers()
    on_grid = grid is None or np.allclose(grid.nearest(times), times, rtol=0, atol=1e-6)
    if on_grid and np.allclose(spent(stopped), before, rtol=0, atol=1e-6):
        return stopped, undo
    return table, lambda made: made
