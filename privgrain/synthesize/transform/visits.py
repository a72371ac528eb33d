"""Stages for a person's rows: what stays the same is held so, and what only grows is taken as steps."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from privgrain.synthesize.screening import SURE_HOLDERS
from privgrain.synthesize.transform.stage import Undo, unused_name
from privgrain.table.column import Column
from privgrain.table.style import Kind, Style, decimals_of
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories

NOISE_DECIMALS = 9
HAS_VALUE = "value"


def constant_columns(table: Table, *, but_for_gaps: bool = False) -> list[str]:
    """The columns that are the same in all of a person's rows. There are none without a sequence."""
    if table.roles.sequence is None:
        return []
    visits = Trajectories(table.persons)
    return [
        column.name
        for column in table.drop([table.roles.person or ""])
        if visits.is_constant(column) or (but_for_gaps and _held(column, visits) is not None)
    ]


def running_columns(table: Table) -> list[str]:
    """The sequence, and the columns that move one way for everybody, as ages and totals do."""
    if table.roles.sequence is None:
        return []
    visits = Trajectories(table.persons)

    def runs(column: Column) -> bool:
        steps = visits.steps(column.numbers())
        if column.name == table.roles.sequence:
            return bool(steps.any())
        one_way = np.all(steps >= 0) or np.all(steps <= 0)
        return bool(one_way) and len(np.unique(visits.persons[visits.later[steps != 0]])) >= SURE_HOLDERS

    return [column.name for column in table if column.kind.ordered and not column.sets and runs(column)]


def within_days(table: Table) -> list[str]:
    """The sequence, if its steps are mostly less than a day. Its time of day then cannot be drawn apart."""
    if (name := table.roles.sequence) is None:
        return []
    steps = Trajectories(table.persons).steps(table[name].numbers())
    return [name] if np.sum(steps >= 1) < np.sum((steps > 0) & (steps < 1)) else []


def constants_apart_from_gaps(table: Table) -> tuple[Table, Undo]:
    """A value that is recorded in only some of a person's rows becomes a constant, and when it is there."""
    visits, constants = Trajectories(table.persons), constant_columns(table, but_for_gaps=True)
    gappy = {
        unused_name(table, f"gaps of {name}"): table[name]
        for name in constants
        if not visits.is_constant(table[name])
    }
    gaps = [
        Column.build(name, Kind.CATEGORY, [HAS_VALUE] * len(column.values), column.sets, column.codes)
        for name, column in gappy.items()
    ]

    def undo(made: Table) -> Table:
        # Later stages may have rounded each row by itself.
        layout = Trajectories(made.persons)
        made = made.replaced(*(made[name].take(layout.starts[layout.persons]) for name in constants))
        for name, real in gappy.items():
            choice = made[name].codes - len(made[name].values)
            made = made.replaced(made[real.name].with_sets(made[name].sets, choice))
        return made.drop(gappy)

    filled = (column.take(np.asarray(visits.own_rows(column))) for column in gappy.values())
    return table.with_columns([*table.replaced(*filled), *gaps]), undo


def as_steps(table: Table, firsts: Mapping[str, str]) -> tuple[Table, Undo]:
    """Each column of `firsts` as its steps, blank in a person's first row, beside their first value."""
    visits, steps, starts = Trajectories(table.persons), [], []
    for name, first in firsts.items():
        moves = np.full(len(table), np.nan)
        moves[visits.later] = visits.steps(table[name].numbers()).round(NOISE_DECIMALS)
        steps.append(Column.exact(name, Kind.NUMBER, moves, Style(decimals_of(moves[visits.later]))))
        starts.append(table[name].take(visits.starts[visits.persons]).renamed(first))

    def undo(made: Table) -> Table:
        layout, levels = Trajectories(made.persons), []
        for name, first in firsts.items():
            real, total = table[name], np.cumsum(np.nan_to_num(made[name].numbers()))
            numbers = made[first].numbers() + total - total[layout.starts][layout.persons]
            levels.append(replace(Column.exact(name, real.kind, real.style.round(numbers)), style=real.style))
        return made.replaced(*levels).drop(firsts.values())

    return table.with_columns([*table.replaced(*steps), *starts]), undo


def _held(column: Column, visits: Trajectories) -> np.ndarray | None:
    """A column that hardly anybody has twice is not known to be constant."""
    repeated = np.bincount(visits.persons, column.is_exact) > 1
    return visits.own_rows(column) if repeated.sum() >= SURE_HOLDERS else None
