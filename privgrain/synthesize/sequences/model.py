"""Three chains: a person's constants and number of visits, their first visit, and each visit after it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from privgrain.synthesize.chain import CURVES, Chain, Variables
from privgrain.synthesize.donors import drawing_order
from privgrain.synthesize.flat import Flat, Variable
from privgrain.synthesize.interface import SettingValues
from privgrain.table.column import Codes
from privgrain.table.sets import Flags, Floats
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories

# A variable is persistent if it repeats the visit before in this share of the rows, beyond chance.
OFTEN_REPEATED = 0.2
# Visits are drawn again until the people with a fault have no more than this share of the rows.
FEW_AT_FAULT, MOST_REDRAWS = 0.15, 12


@dataclass(frozen=True, eq=False)
class _Memory:
    """What a visit may depend on of those before it: each variable's last value, and its mean or total."""

    scales: Mapping[int, tuple[Floats, Floats]]
    """For each variable whose mean is kept: its values, and their normal scores."""
    steps: Mapping[int, int | None]
    """For each variable of steps, the constant that they start from, unless it is everybody's."""

    def start(self, people: int, variables: int) -> Floats:
        """People × variables × the last value, the sum and the count."""
        return np.tile([np.nan, 0, 0], (people, variables, 1))

    def after(self, state: Floats, visit: Floats) -> Floats:
        known, scores = ~np.isnan(visit), visit.copy()
        for place, scale in self.scales.items():
            scores[:, place] = np.interp(visit[:, place], *scale)
        last = np.where(known, visit, state[..., 0])
        return np.stack([last, state[..., 1] + np.nan_to_num(scores), state[..., 2] + known], axis=-1)

    def given(self, state: Floats, constants: Floats, position: int, lengths: Codes) -> Floats:
        averaged = list(self.scales)
        with np.errstate(invalid="ignore"):
            means = state[:, averaged, 1] / state[:, averaged, 2]
        levels = [state[:, a, 1] + (0 if b is None else constants[:, b]) for a, b in self.steps.items()]
        left = lengths - position - 1
        return np.column_stack(
            [state[..., 0], constants, means, *levels, 0 * left + position, left, left == 0]
        )


@dataclass(frozen=True, eq=False)
class PeopleModel:
    flat: Flat
    length: str
    constant: Codes
    varying: Codes
    """Positions among the variables."""
    memory: _Memory
    person: Chain
    first: Chain
    later: Chain | None

    @classmethod
    def fit(
        cls,
        table: Table,
        length: str,
        firsts: Mapping[str, str],
        target: str | None,
        settings: SettingValues,
        random: np.random.Generator,
    ) -> "PeopleModel":
        """`table` is transformed and in sequence, and its column `length` has each person's number of rows.

        `firsts` names the columns of steps, and where each starts.
        """
        visits, settings = Trajectories(table.persons), {**settings, CURVES: True}
        flat = Flat.of(table.drop([table.roles.person or ""]), random)
        real = Variables.of(flat)
        real = Variables(real.cells, real.categorical, visits.persons, real.states)
        held = {column.name for column in flat.table if visits.is_constant(column)}
        order = drawing_order(flat, target)
        # The time of a visit comes before what is found at it.
        order = order[np.argsort(~flat.of_column(table.roles.sequence)[order], kind="stable")]
        is_held = np.array([flat.variables[place].column in held for place in order], dtype=bool)
        constant, varying = order[is_held], order[~is_held]

        people = real.part(visits.starts, constant)
        person = Chain.fit(people, range(len(constant)), settings, random)
        first = Chain.fit(real.part(visits.starts, varying), range(len(varying)), settings, random, people)
        memory = _memory(flat, real, constant, varying, firsts)
        if not len(visits.later):
            return cls(flat, length, constant, varying, memory, person, first, None)

        state, given = memory.start(len(people.cells), len(varying)), []
        for position in range(1, visits.lengths.max()):
            rows, own = visits.visit(position), visits.lengths > position
            state[own] = memory.after(state[own], real.cells[np.ix_(rows - 1, varying)])
            given.append(memory.given(state[own], people.cells[own], position, visits.lengths[own]))
        rows = np.argsort(visits.positions, kind="stable")[len(visits.starts) :]
        known, drawn = np.vstack(given), real.part(rows, varying)
        categorical = np.append(drawn.categorical, people.categorical)
        categorical = np.pad(categorical, (0, known.shape[1] - len(categorical)))
        persistent = [j for j in range(len(varying)) if _persists(drawn.cells[:, j], known[:, j])]
        context = Variables(known, categorical, drawn.persons)
        later = Chain.fit(drawn, range(len(varying)), settings, random, context, persistent)
        return cls(flat, length, constant, varying, memory, person, first, later)

    def draw(
        self, people: int, random: np.random.Generator, at_fault: Callable[[Table, Trajectories], Flags]
    ) -> tuple[Table, Trajectories]:
        """So many new people, without the column that names them.

        Each is drawn again from their first visit that is `at_fault`: discarding would thin out the long
        trajectories. Some may still have one in the end.
        """
        constants = self.person.draw(np.empty((people, 0)), random)
        cells = np.zeros((people, len(self.flat.variables)))
        cells[:, self.constant] = constants
        visits = Trajectories.of_lengths(self._table(cells)[self.length].numbers().astype(int))
        made, sound = cells[visits.persons], np.zeros(people, dtype=int)
        for _ in range(MOST_REDRAWS):
            again = sound < visits.lengths
            if visits.lengths[again].sum() <= FEW_AT_FAULT * len(made):
                break
            rows, layout = again[visits.persons], Trajectories.of_lengths(visits.lengths[again])
            made[rows] = self._continued(made[rows], layout, sound[again], random)
            faults = at_fault(self._table(made[rows]), layout)
            places = np.where(faults, layout.positions, layout.lengths[layout.persons])
            sound[again] = np.minimum.reduceat(places, layout.starts)
        return self._table(made), visits

    def _continued(
        self, made: Floats, visits: Trajectories, sound: Codes, random: np.random.Generator
    ) -> Floats:
        """Each person's rows, with all but so many `sound` ones drawn anew."""
        constants = made[np.ix_(visits.starts, self.constant)]
        state = self.memory.start(len(constants), len(self.varying))
        for position in range(visits.lengths.max()):
            own = visits.lengths > position
            if (new := own & (sound <= position)).any():
                if position and self.later:
                    given = self.memory.given(state[new], constants[new], position, visits.lengths[new])
                    visit = self.later.draw(given, random)
                else:
                    visit = self.first.draw(constants[new], random)
                made[np.ix_(visits.starts[new] + position, self.varying)] = visit
            state[own] = self.memory.after(state[own], made[np.ix_(visits.visit(position), self.varying)])
        return made

    def _table(self, cells: Floats) -> Table:
        return self.flat.restore(np.nan_to_num(cells))


def _memory(
    flat: Flat, real: Variables, constant: Codes, varying: Codes, firsts: Mapping[str, str]
) -> _Memory:
    held = {flat.variables[place]: number for number, place in enumerate(constant)}
    scales, steps = {}, {}
    for number, place in enumerate(varying):
        variable, cells = flat.variables[place], real.cells[:, place]
        values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
        if variable.column in firsts and not variable.categorical:
            steps[number] = held.get(Variable(firsts[variable.column], "number"))
        elif len(values) == 2 or (len(values) and not variable.categorical):
            scales[number] = values, ndtri((np.cumsum(counts) - counts / 2) / counts.sum())
    return _Memory(scales, steps)


def _persists(cells: Floats, previous: Floats) -> bool:
    """Between two values, a regression on the previous one says it all."""
    both = ~np.isnan(cells + previous)
    shares = np.unique(cells[both], return_counts=True)[1] / max(both.sum(), 1)
    chance = shares @ shares
    return len(shares) > 2 and np.mean(cells[both] == previous[both]) - chance > OFTEN_REPEATED * (1 - chance)
