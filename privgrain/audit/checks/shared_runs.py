"""Runs of a person's visits that the release repeats, wherever in a released trajectory they stand.

Cutting, splitting, merging or shifting trajectories changes how each looks as a whole, but leaves such runs.
They are looked for in each column, since noise may hide the others, and in several columns together. Where
kinds of rows take turns, as laboratory tests do, each kind is also followed by itself.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from privgrain.audit.align.aligned_column import align
from privgrain.audit.align.trajectories import TrajectoryView, in_order
from privgrain.audit.bounds import Excess, excess_at_top
from privgrain.audit.settings import Settings
from privgrain.table.column import Codes, Column
from privgrain.table.row_keys import first_rows, row_keys
from privgrain.table.sets import Flags, Floats
from privgrain.table.style import Kind
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories, alternating

RUNS = "a run of visits"
LONGEST_RUN = 40
# Noise is seldom added to a column of so few values.
FEW_VALUES = 20
STEP_DECIMALS = 6
PRIOR_ROWS = 20


class SharedRuns:
    """Scores the people of one real table, in the order in which they appear, on any number of releases."""

    def __init__(self, real: Table, view: TrajectoryView, settings: Settings) -> None:
        self._real, unused = _with_steps(in_order(real, view.roles)), {*view.constants, settings.person}
        self._names = [n for n in settings.qi or real.names if real[n].kind.learnable and n not in unused]
        turns = [column for column in alternating(self._real) if column.name in self._names]
        self._kind = min(turns, key=lambda column: column.entry_count).name if turns else None

    def scores(self, release: Table) -> Floats:
        """For each real person, how unlikely the least likely of their runs in the `release` is, in nats."""
        roles = self._real.roles
        scores = self._scores(ordered := _with_steps(in_order(release, roles)))
        if roles.sequence and np.sum(ordered[roles.sequence].numbers() > 0) == len(ordered) - ordered.people:
            return scores
        # Where times tie or are withheld, the order of the file may be the real one.
        return np.maximum(scores, self._scores(_with_steps(in_order(release, roles, by_content=False))))

    def _scores(self, release: Table) -> Floats:
        real = self._real
        columns = [real[name] for name in self._names if name in release]
        aligned = {column.name: align(release[column.name], column) for column in columns}
        cells = {name: np.append(p.people, p.same[p.rows]) + 1 for name, p in aligned.items()}
        return self._highest(cells, np.append(real.persons, real.people + release.persons), len(real))

    def exposed(self, scores: Floats, members: Flags, released: int) -> Excess:
        """Members whose runs are in a release of so many rows, beyond those that real people share."""
        size, controls = released / len(self._real), scores[~members]
        # Two people who share a run are one event.
        weights = np.append(np.ones(len(controls)), np.full(len(scores), 0.5))
        odds = size * members.sum() / (size * len(controls) + len(scores) / 2)
        return excess_at_top(scores[members & (scores > 0)], np.append(controls, self._chance), odds, weights)

    @cached_property
    def _chance(self) -> Floats:
        cells = {name: self._real[name].codes for name in self._names}
        return self._highest(cells, self._real.persons, None)

    def _highest(self, cells: dict[str, Codes], persons: Codes, real_rows: int | None) -> Floats:
        found = np.zeros(len(self._real))
        for kinds in (0 * persons, *(cells[name] for name in cells if name == self._kind)):
            order = np.lexsort((kinds, persons))
            series, real = row_keys((persons, kinds), len(persons))[order], order[: len(found)]
            for names in self._channels(list(cells)):
                tokens = row_keys((kinds, *(cells[name] for name in names)), len(persons))[order]
                surprise = _surprise(tokens, series, persons, real_rows)
                found[real] = np.maximum(found[real], surprise[: len(found)])
        return np.maximum.reduceat(found, Trajectories(self._real.persons).starts)

    def _channels(self, names: list[str]) -> Iterator[tuple[str, ...]]:
        real, timed = self._real, [name for name in names if name == self._real.roles.sequence]
        others = [name for name in names if name not in timed]
        plain = [n for n in others if not real[n].kind.ordered or len(real[n].values) <= FEW_VALUES]
        channels = [*([name] for name in names), others, plain, others + timed, plain + timed]
        return filter(None, dict.fromkeys(map(tuple, channels)))


def _surprise(tokens: Codes, series: Codes, persons: Codes, real_rows: int | None) -> Floats:
    """For each row, the surprise of the longest run in its `series` that others have too.

    The others are the rows after `real_rows`, or without those any other person. A run's rarest visit is
    not counted, so that one real value among invented ones is no evidence.
    """
    follows = np.append(False, series[1:] == series[:-1])
    costs = np.zeros(len(tokens))
    costs[:real_rows] = -np.log(_chances(tokens[:real_rows], follows[:real_rows]))
    starts, keys = np.arange(len(tokens)), np.zeros(len(tokens), dtype=np.int64)
    total, rarest = np.zeros((2, len(tokens)))
    for length in range(LONGEST_RUN):
        going = np.append(follows, False)[starts + length] | (length == 0)
        starts = starts[going]
        keys = pd.factorize(keys[going] * len(tokens) + tokens[starts + length])[0]
        if not len(starts):
            break
        sides = persons[starts] if real_rows is None else starts >= real_rows
        shared = np.bincount(keys, sides != sides[first_rows(keys)][keys])[keys] > 0
        starts, keys = starts[shared], keys[shared]
        total[starts] += costs[starts + length]
        rarest[starts] = np.maximum(rarest[starts], costs[starts + length])
    return total - rarest


def _chances(tokens: Codes, follows: Flags) -> Floats:
    """How likely each row's token is after the one before it, by the other rows."""
    before = np.where(follows, np.roll(tokens, 1) + 1, 0)
    pairs, repeats = row_keys((before, tokens), len(tokens)), before == tokens + 1
    prior = np.maximum(np.bincount(tokens)[tokens] / len(tokens), repeats * repeats.mean())
    seen, tried = (np.bincount(keys)[keys] - 1 for keys in (pairs, before))
    return (seen + PRIOR_ROWS * prior) / (tried + PRIOR_ROWS)


def _with_steps(table: Table) -> Table:
    """The sequence as the time since the visit before, which shifting a person's dates leaves as it was."""
    if (name := table.roles.sequence) is None:
        return table
    visits, steps = Trajectories(table.persons), np.full(len(table), np.nan)
    steps[visits.later] = visits.steps(table[name].numbers()).round(STEP_DECIMALS)
    return table.replaced(Column.exact(name, Kind.NUMBER, steps))
