"""Whether a release can be followed over time: its numbers of visits, and how one leads to the next."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from privgrain.evaluate.differences import Difference, differences
from privgrain.synthesize.screening import without_longest
from privgrain.synthesize.sequences.evidence import Bars, VisitRule, breakers
from privgrain.synthesize.sequences.panels import Panels, find_key, has_kinds_of_rows
from privgrain.synthesize.sequences.rules import find_visit_rules
from privgrain.table.column import Column
from privgrain.table.sets import Floats
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories, in_sequence

# A correlation of fewer people's pairs of visits is noise, and could speak of them.
FEWEST_PEOPLE = 30
BY_CHANCE = 0.001


@dataclass(frozen=True)
class Serial:
    """How alike a column is in one visit and the next: a rank correlation, or Cohen's kappa of a category."""

    column: str
    real: float
    released: float
    people: int
    """Those in whom it changes, on whom the figure rests."""

    @property
    def gap(self) -> float:
        return abs(self.released - self.real)


@dataclass(frozen=True)
class Broken:
    """What some released people's rows do, and no real person's."""

    columns: tuple[str, ...]
    fault: str
    """It holds no cell's value."""
    people: int


@dataclass(frozen=True)
class Following:
    people: int
    people_original: int
    length_distance: float
    """Kolmogorov's distance between the two distributions of a person's number of rows."""
    serial: tuple[Serial, ...]
    unsteady: tuple[str, ...]
    """Columns that never change within a real person, and do within a released one."""
    broken: tuple[Broken, ...] = ()
    """The most often broken come first."""
    within: tuple[Difference, ...] = ()
    """In long format, how the columns of each value of the key differ, such as the results of one test."""
    mixed: bool = False
    """A visit has several rows, and they could not be told apart to be compared."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def following(release: Table, real: Table) -> Following | None:
    """None unless both have a sequence. `release` has the real table's names and kinds.

    Tables in long format are compared with one row for each visit.
    """
    if not (release.roles.sequence and real.roles.sequence):
        return None
    real = in_sequence(real.select(c.name for c in real if c.name in release))
    release, key = in_sequence(release.select(real.names)), find_key(real, Bars())
    panels = Panels.of(real, Bars())
    if panels is None or not len(wide := panels.wide(release)):
        return replace(_compared(release, real), mixed=has_kinds_of_rows(real))
    real_wide = panels.wide(real)
    found = _compared(wide, real_wide)
    spread = [*real.roles.names, *(name for name in wide.names if name not in real)]
    within = differences(wide.select(spread), real_wide.select(spread))
    return replace(
        found,
        broken=(*_broken([key] if key else [], release, real), *found.broken),
        within=tuple(d for d in within if not any(name in real for name in d.columns)),
    )


def _broken(rules: Sequence[VisitRule], release: Table, real: Table) -> list[Broken]:
    visits, found = Trajectories(release.persons), []
    for rule in rules:
        people = breakers(rule, release, visits)
        # Fisher's test: the chance that all who do it fall to the release.
        chance = (release.people / (release.people + real.people)) ** people
        if people and (rule.firm or chance < BY_CHANCE):
            found.append(Broken(rule.columns, str(rule), people))
    return sorted(found, key=lambda broken: -broken.people)


def _compared(release: Table, real: Table) -> Following:
    broken = _broken(find_visit_rules(real, Bars()), release, real)
    ours, theirs = Trajectories(release.persons), Trajectories(real.persons)
    most = max(ours.lengths.max(), theirs.lengths.max()) + 1
    shares = [np.cumsum(np.bincount(t.lengths, minlength=most)) / len(t.lengths) for t in (ours, theirs)]
    constants = [c.name for c in real if c.kind.learnable and theirs.own_rows(c) is not None]
    unsteady = [name for name in constants if ours.own_rows(release[name]) is None]
    # One person's hundreds of visits would decide a correlation.
    release, real, serial = without_longest(release), without_longest(real), []
    ours, theirs = Trajectories(release.persons), Trajectories(real.persons)
    for column in (c for c in real if c.kind.learnable and c.name not in constants):
        changed = np.nan_to_num(theirs.steps(np.where(column.is_exact, column.codes, np.nan))) != 0
        people = len(np.unique(theirs.persons[theirs.later[changed]]))
        if people >= FEWEST_PEOPLE and np.isfinite(true := _likeness(column, theirs)):
            released = float(np.nan_to_num(_likeness(release[column.name], ours)))
            serial.append(Serial(column.name, true, released, people))
    distance = float(np.abs(shares[0] - shares[1]).max())
    return Following(release.people, real.people, distance, tuple(serial), tuple(unsteady), tuple(broken))


def _likeness(column: Column, visits: Trajectories) -> float:
    later = visits.later[column.is_exact[visits.later] & column.is_exact[visits.later - 1]]
    before, after = column.codes[later - 1], column.codes[later]
    if not len(later) or not (np.ptp(before) and np.ptp(after)):
        return np.nan
    if column.kind.ordered:
        return float(pd.Series(before).corr(pd.Series(after), method="spearman"))
    first, second = (_shares(codes, column.entry_count) for codes in (before, after))
    return float((np.mean(before == after) - first @ second) / (1 - first @ second))


def _shares(codes: np.ndarray, size: int) -> Floats:
    return np.bincount(codes, minlength=size) / len(codes)
