"""Whether a release can be followed over time: its numbers of visits, and how alike one is to the next."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from privgrain.table.column import Column
from privgrain.table.sets import Floats
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories, in_sequence

# A correlation of fewer people's pairs of visits is noise, and could speak of them.
FEWEST_PEOPLE = 30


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
class Following:
    people: int
    people_original: int
    length_distance: float
    """Kolmogorov's distance between the two distributions of a person's number of rows."""
    serial: tuple[Serial, ...]
    unsteady: tuple[str, ...]
    """Columns that never change within a real person, and do within a released one."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def following(release: Table, real: Table) -> Following | None:
    """None unless both have a sequence. `release` has the real table's names and kinds."""
    if not (release.roles.sequence and real.roles.sequence):
        return None
    release, real = in_sequence(release), in_sequence(real)
    ours, theirs = Trajectories(release.persons), Trajectories(real.persons)
    most = max(ours.lengths.max(), theirs.lengths.max()) + 1
    shares = [np.cumsum(np.bincount(t.lengths, minlength=most)) / len(t.lengths) for t in (ours, theirs)]
    serial, unsteady = [], []
    for column in (c for c in real if c.kind.learnable and c.name in release):
        if theirs.own_rows(column) is not None:
            unsteady += [column.name] * (ours.own_rows(release[column.name]) is None)
            continue
        changed = np.nan_to_num(theirs.steps(np.where(column.is_exact, column.codes, np.nan))) != 0
        people = len(np.unique(theirs.persons[theirs.later[changed]]))
        if people >= FEWEST_PEOPLE and np.isfinite(true := _likeness(column, theirs)):
            released = float(np.nan_to_num(_likeness(release[column.name], ours)))
            serial.append(Serial(column.name, true, released, people))
    distance = float(np.abs(shares[0] - shares[1]).max())
    return Following(release.people, real.people, distance, tuple(serial), tuple(unsteady))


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
