"""All that an attack works from, with the costly parts computed once and shared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from privgrain.audit.align.aligned_column import AlignedColumn, align
from privgrain.audit.align.disguises import decoded
from privgrain.audit.align.features import MOST_CLASSES, Feature, ModelInputs
from privgrain.audit.align.match_weights import STEPS_PER_NAT, MatchWeights, affordable_bins
from privgrain.audit.align.nearest_rows import NearestRows, scan
from privgrain.audit.align.people import People
from privgrain.audit.align.rounding import within_rounding
from privgrain.audit.attacks.models import Prediction, boosted
from privgrain.audit.attacks.tally import Subgroups
from privgrain.audit.settings import Settings
from privgrain.seeds import generator
from privgrain.table.column import Codes
from privgrain.table.sets import Flags, Floats
from privgrain.table.table import Table

_TARGETS, _QUICK_TARGETS = 2500, 1000
# Many releases together are attacked on this many times the targets of one.
_SHARED_TARGETS = 2
UNUSUAL_SHARE = 0.1
# A model takes about this many inputs, so the wider the table, the fewer categories of each column.
_INPUTS, _FEWEST_CATEGORIES, _MOST_CATEGORIES = 600, 3, 30
_LIKELY_TARGETS = 2
# Finer bins find the near copies in one file, and cost sixteen times as much to tabulate.
_BINS_OF_MANY = 256


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each real person's nearest other real person, which shows how close a match chance gives."""

    nearest_rows: NearestRows
    isolation: Floats
    """How far each person is from the nearest other one."""


NeighbourCache = dict[tuple[tuple[str, ...], int], Neighbours]


@dataclass(frozen=True, eq=False)
class AttackContext:
    """The release, aligned with the real people. `people.members` says who is in the original."""

    people: People
    release: Table
    """The rows that say something in a known column, in random order."""
    known: tuple[AlignedColumn, ...]
    """The released columns that the attacker knows of a person."""
    secrets: tuple[AlignedColumn, ...]
    """The released columns that the attacker tries to guess."""
    settings: Settings
    cache: NeighbourCache = field(default_factory=dict)
    releases: int = 1
    """Among how many releases the work is shared. With several, they are our own, and none is disguised."""
    more_scores: Mapping[str, Floats] = field(default_factory=dict)
    """Scores of membership from the visits, where each row here sums up a person's."""
    _predictions: dict[str, Prediction] = field(default_factory=dict)

    @classmethod
    def of(
        cls, release: Table, people: People, settings: Settings, cache: NeighbourCache | None = None
    ) -> "AttackContext":
        """Align a `release` that has the people's column names and no identifier."""
        alignments = [within_rounding(align(column, people.table[column.name])) for column in release]
        alignments = [
            p for p in alignments if np.count_nonzero(p.counts) > 1 and not p.says_nothing[p.rows].all()
        ]
        known = [p for p in alignments if settings.qi is None or p.name in settings.qi]
        secrets = [p for p in alignments if settings.sensitive is None or p.name in settings.sensitive]
        rows = np.flatnonzero(np.any([~p.says_nothing[p.rows] for p in known], axis=0))
        if known:
            # Sorted first, so that the order of the file changes no figure.
            rows = rows[np.lexsort([p.rows[rows] for p in alignments])]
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
        """The sample of persons to attack, large enough that its size is not what limits the bounds."""
        wanted = _QUICK_TARGETS if self.settings.quick else max(_TARGETS, (10 / self.settings.max_risk) ** 2)
        count, members = int(wanted * min(1, _SHARED_TARGETS / self.releases)), self.people.members
        if self.releases == 1:
            return np.flatnonzero(self.people.first(count))
        # Drawn anew for each subset. The same easy or hard people in all would shift every release alike.
        order = self.random("targets", np.packbits(members).tobytes().hex()).permutation(len(members))
        return np.sort(np.append(order[members[order]][:count], order[~members[order]][:count]))

    def of_targets(self, hits: Flags) -> Floats:
        """A score for every person, from one for each of `targets`."""
        scores = np.full(len(self.people), np.nan)
        scores[self.targets] = hits
        return scores

    @cached_property
    def subgroups(self) -> Subgroups:
        people, target = self.people, self.settings.target
        places = np.argsort(np.argsort(-self.neighbours.isolation, kind="stable"))
        unusual = places < int(len(people) * UNUSUAL_SHARE)
        column = None if target is None else people.table[target]
        if column is None or (column.kind.ordered and len(column.values) > MOST_CLASSES):
            return Subgroups(unusual)
        codes = column.codes[people.starts]
        return Subgroups(unusual, tuple(codes == code for code in np.unique(codes)))

    @cached_property
    def features(self) -> dict[str, Feature]:
        """The known and the sensitive columns as numbers, by name."""
        alignments = {p.name: p for p in (*self.known, *self.secrets)}
        return {name: Feature.of(p, self.random("features", name)) for name, p in alignments.items()}

    @cached_property
    def design(self) -> ModelInputs:
        """The known columns as a model's inputs."""
        labelled = sum(not p.kind.ordered for p in self.known)
        categories = np.clip(_INPUTS // max(labelled, 1), _FEWEST_CATEGORIES, _MOST_CATEGORIES)
        return ModelInputs.of([self.features[p.name] for p in self.known], int(categories))

    @cached_property
    def outcomes(self) -> list[Feature]:
        """The known columns that a synthesizer may have modelled apart: the target, or else the likeliest.

        Those are the last columns that have few values, or failing that the last.
        """
        known = [self.features[p.name] for p in self.known] if len(self.known) > 1 else []
        target = [feature for feature in known if feature.name == self.settings.target]
        few = [feature for feature in known if feature.aligned.unknown <= MOST_CLASSES]
        return target or few[-_LIKELY_TARGETS:] or known[-1:]

    def prediction(self, name: str) -> Prediction:
        """Predict one column for every person, by boosted trees that were trained on the release."""
        if name not in self._predictions:
            self._predictions[name] = boosted(self.design, self.features[name])
        return self._predictions[name]

    @cached_property
    def bin_count(self) -> int:
        count = affordable_bins(self.known)
        return count if self.releases == 1 else min(count, _BINS_OF_MANY)

    @cached_property
    def match_weights(self) -> MatchWeights:
        return MatchWeights.of(self.known, self.bin_count)

    @cached_property
    def readings(self) -> Sequence[NearestRows]:
        """Each person's nearest row: in the release as written and, if it looks disguised, as decoded."""
        readings = [scan(self.match_weights, self.people)]
        if self.releases == 1 and (alignments := decoded(self.known)) is not None:
            readings.append(scan(MatchWeights.of(alignments, self.bin_count), self.people))
        return readings

    @property
    def neighbours(self) -> Neighbours:
        key = tuple(aligned.name for aligned in self.known), self.bin_count
        if key not in self.cache:
            match_weights = MatchWeights.of(self.known, self.bin_count, among_people=True)
            nearest_rows = scan(match_weights, self.people, among_themselves=True)
            own = self.people.highest(match_weights.perfect / STEPS_PER_NAT)
            self.cache[key] = Neighbours(nearest_rows, own - nearest_rows.best)
        return self.cache[key]
