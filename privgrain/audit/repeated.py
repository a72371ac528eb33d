"""The repeated audit: many releases, each from a random four fifths of the people and attacked with the rest.

Everybody is a member of some releases and in the control of others. So the bounds narrow with the number of
releases, no row is lost to a holdout, and each person's score can be set against their own.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from privgrain.audit.align.aligned_column import align
from privgrain.audit.align.people import People
from privgrain.audit.align.trajectories import TrajectoryView
from privgrain.audit.attacks import ATTACKS
from privgrain.audit.attacks.context import AttackContext, NeighbourCache
from privgrain.audit.attacks.tally import AttackScores, Subgroups, Tally
from privgrain.audit.bounds import advantage
from privgrain.audit.checks import verdict
from privgrain.audit.checks.repeated_rows import repeated_flags
from privgrain.audit.checks.shared_runs import RUNS, SharedRuns
from privgrain.audit.checks.trajectories import worse_of
from privgrain.audit.result import AttackResult, Repetition, Status
from privgrain.audit.settings import Settings
from privgrain.seeds import generator
from privgrain.table.sets import Flags, Floats
from privgrain.table.table import Table

FOLDS = 5
FEWEST_RELEASES, MOST_RELEASES = 10, 30
# With this many people over all releases, times the limit squared, a bound adds a seventh of the limit.
_WANTED_ATTACKS = 600
_MOST_PEOPLE, _QUICK_PEOPLE = 12_000, 2_500
# Those two count rows. However many rows people have, the bounds need so many of them.
_FEWEST_WITH_MANY_ROWS = 1_500


@dataclass(frozen=True, eq=False)
class Attacked:
    """One release, attacked. Arrays have one item for each person attacked."""

    members: Flags
    scores: dict[str, AttackScores | AttackResult]
    """By attack: its scores, or why there are none."""
    repeated: Flags
    """Does the release repeat their row?"""
    subgroups: Subgroups | None
    trajectories: "Attacked | None" = None
    """Where people have several rows, the same attacks on each person as a whole."""


def releases_needed(people: int, max_risk: float) -> int:
    wanted = FOLDS * math.ceil(_WANTED_ATTACKS / max_risk**2 / people / FOLDS)
    return int(np.clip(wanted, FEWEST_RELEASES, MOST_RELEASES))


def subsets(people: int, releases: int, random: np.random.Generator) -> Flags:
    """Releases × people: who is a member. Of each five releases, everybody is left out of one."""
    folds = [random.permutation(people) % FOLDS for _ in range(math.ceil(releases / FOLDS))]
    return np.array([fold != number for fold in folds for number in range(FOLDS)][:releases])


class RepeatedAuditor:
    """Attacks releases of subsets of one table, whose people are in random order, each with adjacent rows.

    Of a large table only the first people are attacked.
    """

    def __init__(self, table: Table, settings: Settings, releases: int) -> None:
        most = _QUICK_PEOPLE if settings.quick else settings.most_members or _MOST_PEOPLE
        count = min(table.people, most, max(most * table.people // len(table), _FEWEST_WITH_MANY_ROWS))
        self._settings, self._releases = settings.resolved(table), releases
        table = table.take_people(np.arange(count))
        self._trajectories: tuple[TrajectoryView, SharedRuns, RepeatedAuditor] | None = None
        if settings.sequence:
            view = TrajectoryView.of(table, self._settings)
            viewed = view.table(table)
            self._trajectories = (
                view,
                SharedRuns(table, view, self._settings),
                RepeatedAuditor(viewed, view.settings(self._settings, viewed), releases),
            )
            # Attacks on one row of a person take their first.
            ties = generator(settings.seed, "audit", "visits").random(len(table))
            table = table.reordered(np.lexsort((ties, table.persons)))
        self._table = table
        self._neighbours: NeighbourCache = {}

    def attack(self, release: Table, members: Flags, only: Collection[str] | None = None) -> Attacked:
        """`members` marks the people that the release was made from. `only` names attacks; else all run."""
        if self._trajectories is None:
            return self._attack(release, members, only, {})
        view, runs, auditor = self._trajectories
        whole = auditor._attack(view.table(release), members, only, {RUNS: runs.scores(release)})
        visits = self._attack(release.drop([self._settings.person or ""]), members, only, {})
        return replace(visits, trajectories=whole)

    def _attack(
        self, release: Table, members: Flags, only: Collection[str] | None, more_scores: dict[str, Floats]
    ) -> Attacked:
        count = self._table.people
        people = People(self._table, self._table.persons, members[:count])
        context = AttackContext.of(release, people, self._settings, self._neighbours)
        context = replace(context, releases=self._releases, more_scores=more_scores)
        obstacle, scores = verdict.obstacle(context), {}
        for name in only or ATTACKS:
            score = ATTACKS[name].score
            assert score is not None
            scores[name] = (
                AttackResult(name, Status.NOT_RUN, reasons=(obstacle,))
                if obstacle
                else verdict.attempt(name, score, context)
            )
        alignments = [align(column, self._table[column.name]) for column in release]
        telling = [p for p in alignments if not p.says_nothing[p.rows].all()]
        repeated = people.highest(repeated_flags(telling)[1]) > 0 if telling else np.zeros(count, dtype=bool)
        return Attacked(people.members, scores, repeated, None if obstacle else context.subgroups)


@dataclass(frozen=True, eq=False)
class Pooled:
    """What many releases show together. `Auditor.audit` adds the checks of the file itself."""

    attacks: tuple[AttackResult, ...]
    repetition: Repetition

    @classmethod
    def of(cls, releases: Sequence[Attacked], max_risk: float) -> "Pooled":
        """Pool the attacks on all releases. An attack that could not run on one of them has no result."""
        attacks = []
        for name, attack in ATTACKS.items():
            assert attack.judge is not None
            found = tally(releases, name, max_risk)
            finding = found if isinstance(found, AttackResult) else verdict.attempt(name, attack.judge, found)
            attacks.append(verdict.judged(name, finding, max_risk))
        if wholes := _trajectories(releases):
            attacks = worse_of(attacks, cls.of(wholes, max_risk).attacks)
        members = np.array([release.members for release in releases])
        repeats = [AttackScores({"repeated": release.repeated.astype(float)}) for release in releases]
        excess = Tally.of(repeats, members, Subgroups(members[0]), max_risk).estimates(advantage)["repeated"]
        return cls(tuple(attacks), Repetition(len(releases), members.shape[1], excess))


def membership_tally(releases: Sequence[Attacked], max_risk: float) -> Tally | AttackResult:
    """Every score of membership, on rows and on whole trajectories, to judge each person's own risk by."""
    found = tally(releases, "membership", max_risk)
    if isinstance(found, AttackResult) or not (wholes := _trajectories(releases)):
        return found
    if isinstance(whole := tally(wholes, "membership", max_risk), AttackResult):
        return whole
    more = {f"{name}, in whole trajectories": scores for name, scores in whole.by_test.items()}
    return replace(found, by_test={**found.by_test, **more})


def _trajectories(releases: Sequence[Attacked]) -> list[Attacked]:
    return [release.trajectories for release in releases if release.trajectories]


def tally(releases: Sequence[Attacked], attack: str, max_risk: float) -> Tally | AttackResult:
    scores = []
    for release in releases:
        if isinstance(found := release.scores[attack], AttackResult):
            return found
        scores.append(found)
    assert releases[0].subgroups is not None
    return Tally.of(scores, np.array([r.members for r in releases]), releases[0].subgroups, max_risk)
