"""When something counts as a rule over a person's rows. Evidence and exceptions are counted in people."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from privgrain.synthesize.screening import FEWEST_HOLDERS, SURE_HOLDERS
from privgrain.table.sets import Flags
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories

# That so many people would break a rule in another order, and none in the real one, has a chance of 2^-n.
FEWEST_WITNESSES, SURE_WITNESSES = 20, 30
WITNESSES_PER_EXCEPTION = 10


class VisitRule(Protocol):
    """What holds among each person's rows. `str` says how it is broken, without a cell's value."""

    @property
    def columns(self) -> tuple[str, ...]: ...

    @property
    def firm(self) -> bool:
        """False if what it forbids may only be rare, so that another sample could have it."""

    def broken(self, table: Table, visits: Trajectories) -> Flags:
        """The rows that are at fault."""


@dataclass(frozen=True)
class Bars:
    """For a release, each rule draws its own bars, and what few people do is dropped as a rare value is.

    Otherwise a rule's presence would hang on one person. Rules that judge a release need no `random`. They
    have no exception and meet the highest bar, so they are among those that a release was made to keep.
    """

    random: np.random.Generator | None = None

    def suffices(self, witnesses: ArrayLike, exceptions: ArrayLike) -> Flags:
        """`witnesses` are the people who would break a rule by chance, and `exceptions` those who do."""
        witnesses, exceptions = np.asarray(witnesses), np.asarray(exceptions)
        if self.random is None:
            return (exceptions == 0) & (witnesses >= SURE_WITNESSES)
        few = self.random.integers(FEWEST_HOLDERS, SURE_HOLDERS + 1, exceptions.shape)
        enough = self.random.integers(FEWEST_WITNESSES, SURE_WITNESSES + 1, exceptions.shape)
        return (exceptions < few) & (witnesses >= enough + WITNESSES_PER_EXCEPTION * exceptions)


def breakers(rule: VisitRule, table: Table, visits: Trajectories) -> int:
    return int(visits.any(rule.broken(table, visits)).sum())
