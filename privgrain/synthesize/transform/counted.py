"""A column that counts visits or time is computed. All that is left to draw is where an age starts."""

from dataclasses import replace

import numpy as np

from privgrain.synthesize.sequences.counters import Clock, Tally
from privgrain.synthesize.transform.stage import Undo, like, unused_name
from privgrain.table.column import Column
from privgrain.table.sets import Floats, as_numbers
from privgrain.table.style import Kind, Style, decimals_of
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories

FINER_DECIMALS, NOISE_DECIMALS = 3, 9


def as_counted(table: Table, counter: Tally | Clock, random: np.random.Generator) -> tuple[Table, Undo]:
    real, offset = table[counter.column], unused_name(table, f"offset of {counter.column}")
    # Only its gaps remain.
    plain = table.replaced(real.with_values(real.values[:1], np.where(real.is_exact, 0, -1)))

    def undo(made: Table) -> Table:
        layout = Trajectories(made.persons)
        if isinstance(counter, Tally):
            return made.replaced(_with_counts(real, made[real.name], counter.due(layout)))
        # Later stages may have rounded each row by itself.
        numbers = made[offset].numbers()[layout.starts][layout.persons] + counter.elapsed(made, layout)
        return made.replaced(like(real, made[real.name], numbers)).drop([offset])

    if isinstance(counter, Clock):
        plain = plain.with_columns([*plain, replace(_offsets(table, counter, random), name=offset)])
    return plain, undo


def _with_counts(real: Column, made: Column, counts: Floats) -> Column:
    if real.kind.ordered:
        return like(real, made, counts)
    distinct, codes = np.unique(counts, return_inverse=True)
    spelled = dict(zip(as_numbers(real.values), real.values, strict=True))
    labels = [spelled.get(count, f"{count:.0f}") for count in distinct]
    return made.with_values(labels, np.where(made.is_exact, codes, -1))


def _offsets(table: Table, clock: Clock, random: np.random.Generator) -> Column:
    """For each person, any exact reading at the first visit that gives all their rounded ones."""
    visits, decimals = Trajectories(table.persons), table[clock.column].style.decimals
    low, high = clock.offsets(table, visits)
    if clock.rounding and decimals is not None:
        leeway = (10.0**-decimals - (high - low)).clip(min=0.1 * 10.0**-decimals)
        low = ((low + high) / 2 + leeway * random.uniform(-0.5, 0.5, len(low))).round(
            decimals + FINER_DECIMALS
        )
    # A person with no reading has no offset. Lending them another's would make that look common.
    low = low.round(NOISE_DECIMALS)
    style = Style(decimals_of(low[~np.isnan(low)]))
    return Column.exact(clock.column, Kind.NUMBER, low[visits.persons], style)
