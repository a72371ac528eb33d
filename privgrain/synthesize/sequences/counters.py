"""Columns that count a person's visits, or the time that passes between them as an age does."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from privgrain.synthesize.sequences.evidence import Bars, breakers
from privgrain.synthesize.transform.codes import special_codes
from privgrain.synthesize.transform.stage import by_holders
from privgrain.table.column import Column
from privgrain.table.sets import Flags, Floats
from privgrain.table.style import Kind
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories

COUNTS: dict[str, Callable[[Trajectories], np.ndarray]] = {
    "the number of the visit": lambda visits: visits.positions,
    "the number of visits": lambda visits: visits.lengths[visits.persons] - 1,
    "the number of visits left": lambda visits: visits.lengths[visits.persons] - 1 - visits.positions,
}
# How many of one unit of time make another: the same, quarters, days, months, hours, weeks and so on.
UNITS = np.array([1, 4, 7, 12, 24, 365.25 / 12, 365.25 / 7, 60, 365.25])
# Years and months are not all of one length. As a share of the unit, where the sequence is in days.
UNEVEN_DAYS, UNEVEN_UNITS = 3, 30
# A flag or a grade that rises now and then is no clock.
FEWEST_READINGS = 13
NOISE = 1e-6


@dataclass(frozen=True)
class Tally:
    """The column is one of `COUNTS`, from 0 or from 1."""

    column: str
    count: str
    start: int
    firm = True

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def due(self, visits: Trajectories) -> Floats:
        return (self.start + COUNTS[self.count](visits)).astype(np.float64)

    def broken(self, table: Table, visits: Trajectories) -> Flags:
        return table[self.column].is_exact & (table[self.column].numbers() != self.due(visits))

    def __str__(self) -> str:
        return f'"{self.column}" is not {self.count}'


@dataclass(frozen=True)
class Clock:
    """The column is a person's own offset plus the sequence in other units, up to its `rounding`."""

    column: str
    sequence: str
    rate: float
    rounding: float
    codes: tuple[float, ...] = ()
    """Numbers that are no readings, such as 999."""
    firm = True

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, self.sequence

    def elapsed(self, table: Table, visits: Trajectories) -> Floats:
        """Since each person's first visit, in the column's unit."""
        times = table[self.sequence].numbers()
        return self.rate * (times - times[visits.starts][visits.persons])

    def offsets(self, table: Table, visits: Trajectories) -> tuple[Floats, Floats]:
        """The lowest and the highest that each person's rows imply."""
        each = _readings(table[self.column], self.codes) - self.elapsed(table, visits)
        return np.fmin.reduceat(each, visits.starts), np.fmax.reduceat(each, visits.starts)

    def broken(self, table: Table, visits: Trajectories) -> Flags:
        low, high = self.offsets(table, visits)
        return (high - low > self.rounding + NOISE)[visits.persons] & (visits.positions > 0)

    def __str__(self) -> str:
        return f'"{self.column}" does not keep pace with "{self.sequence}"'


def find_counters(table: Table, bars: Bars) -> Iterator[Tally | Clock]:
    """At most one for each column. `table` is in sequence."""
    visits = Trajectories(table.persons)
    # A few small numbers are read as categories.
    for column in (c for c in table if c.kind in (Kind.NUMBER, Kind.CATEGORY) and len(c.values) > 1):
        # Whoever has only the commonest value shows nothing.
        unusual = ~np.isnan(column.numbers()) & (
            column.codes != column.entry_counts()[: len(column.values)].argmax()
        )
        tallies = (Tally(column.name, count, start) for count in COUNTS for start in (0, 1))
        candidates: list[tuple[Tally | Clock, int]] = [(t, visits.any(unusual).sum()) for t in tallies]
        for rule, witnesses in (*candidates, *_clocks(column, table, visits)):
            if bars.suffices(witnesses, breakers(rule, table, visits)):
                yield rule
                break


def _clocks(column: Column, table: Table, visits: Trajectories) -> Iterator[tuple[Clock, int]]:
    """Exact, and then rounded, at the nearest rate. Each comes with the people in whom the column moves."""
    sequence = table[table.roles.sequence or ""]
    if column is sequence or not column.kind.ordered or len(column.values) < FEWEST_READINGS:
        return
    without = special_codes(by_holders(column, table.persons))
    codes = tuple(column.values.difference(without[0].values)) if without else ()
    moves, times = visits.steps(_readings(column, codes)), visits.steps(sequence.numbers())
    known = np.isfinite(moves + times)
    if not (moved := moves[known].sum()) or not (passed := times[known].sum()):
        return
    rates = np.append(UNITS, 1 / UNITS)
    rate = rates[np.abs(np.log(rates * passed / abs(moved))).argmin()]
    step = 0 if column.style.decimals is None else 10.0**-column.style.decimals
    witnesses = len(np.unique(visits.persons[visits.later[known & (moves != 0)]]))
    for rounding in (0, step + UNEVEN_DAYS * rate * (rate * UNEVEN_UNITS < 1)):
        yield (
            Clock(column.name, sequence.name, float(np.sign(moved) * rate), float(rounding), codes),
            witnesses,
        )


def _readings(column: Column, codes: tuple[float, ...]) -> Floats:
    return np.where(np.isin(numbers := column.numbers(), codes), np.nan, numbers)
