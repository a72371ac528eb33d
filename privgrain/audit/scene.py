"""All that an attack works from, with the costly parts computed once and shared."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from privgrain.audit.closeness import STEPS_PER_NAT, Closeness, affordable_bins
from privgrain.audit.decoding import decoded
from privgrain.audit.nearness import Nearness, scan
from privgrain.audit.pairing import Pairing, pair
from privgrain.audit.people import People
from privgrain.audit.rounding import within_rounding
from privgrain.audit.settings import Settings
from privgrain.seeds import generator
from privgrain.table.column import Codes
from privgrain.table.sets import Floats
from privgrain.table.table import Table

_TARGETS, _QUICK_TARGETS = 2500, 1000


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The real people held against each other: what chance alone gives."""

    nearness: Nearness
    isolation: Floats
    """How far each person is from the nearest other one."""


NeighbourCache = dict[tuple[tuple[str, ...], int], Neighbours]


@dataclass(frozen=True, eq=False)
class Scene:
    people: People
    release: Table
    """The rows that say something in a known column, in random order."""
    known: tuple[Pairing, ...]
    """The released columns that the attacker knows of a person."""
    secrets: tuple[Pairing, ...]
    """The released columns that the attacker tries to guess."""
    settings: Settings
    cache: NeighbourCache = field(default_factory=dict)

    @classmethod
    def of(
        cls, release: Table, people: People, settings: Settings, cache: NeighbourCache | None = None
    ) -> "Scene":
        """`release` has the people's column names, and no identifier."""
        pairings = [within_rounding(pair(column, people.table[column.name])) for column in release]
        pairings = [
            p for p in pairings if np.count_nonzero(p.counts) > 1 and not p.says_nothing[p.rows].all()
        ]
        known = [p for p in pairings if settings.qi is None or p.name in settings.qi]
        secrets = [p for p in pairings if settings.sensitive is None or p.name in settings.sensitive]
        rows = np.flatnonzero(np.any([~p.says_nothing[p.rows] for p in known], axis=0))
        if known:
            # Sorted first, so that the order of the file changes no figure.
            rows = rows[np.lexsort([p.rows[rows] for p in pairings])]
        rows = generator(settings.seed, "audit", "rows").permutation(rows)
        return cls(
            people,
            release.take(rows),
            tuple(p.with_rows(rows) for p in known),
            tuple(p.with_rows(rows) for p in secrets),
            settings,
            {} if cache is None else cache,
        )

    def random(self, *purpose: str) -> np.random.Generator:
        return generator(self.settings.seed, "audit", *purpose)

    @cached_property
    def targets(self) -> Codes:
        """The persons on whom an average is taken: enough that the sample is not what limits the bounds."""
        wanted = int((10 / self.settings.max_risk) ** 2)
        return np.flatnonzero(
            self.people.first(_QUICK_TARGETS if self.settings.quick else max(_TARGETS, wanted))
        )

    @cached_property
    def bin_count(self) -> int:
        return affordable_bins(self.known)

    @cached_property
    def closeness(self) -> Closeness:
        return Closeness.of(self.known, self.bin_count)

    @cached_property
    def readings(self) -> Sequence[Nearness]:
        """Nearness to the release as it is written and, if it looks disguised, as decoded."""
        readings = [scan(self.closeness, self.people)]
        if (pairings := decoded(self.known)) is not None:
            readings.append(scan(Closeness.of(pairings, self.bin_count), self.people))
        return readings

    @property
    def neighbours(self) -> Neighbours:
        key = tuple(pairing.name for pairing in self.known), self.bin_count
        if key not in self.cache:
            closeness = Closeness.of(self.known, self.bin_count, among_people=True)
            nearness = scan(closeness, self.people, among_themselves=True)
            own = self.people.highest(closeness.perfect / STEPS_PER_NAT)
            self.cache[key] = Neighbours(nearness, own - nearness.best)
        return self.cache[key]
