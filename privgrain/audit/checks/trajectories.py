"""The attacks and checks again, on whole trajectories. Of an attack's two results the worse counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from privgrain.audit.align.aligned_column import align
from privgrain.audit.align.people import People
from privgrain.audit.align.trajectories import TrajectoryView, source_of
from privgrain.audit.attacks import ATTACKS
from privgrain.audit.attacks.context import AttackContext, NeighbourCache
from privgrain.audit.checks import verdict
from privgrain.audit.checks.close_matches import close_matches
from privgrain.audit.checks.repeated_rows import repeated_rows
from privgrain.audit.checks.shared_runs import RUNS, SharedRuns
from privgrain.audit.result import AttackResult, Status
from privgrain.audit.settings import Settings
from privgrain.table.table import Table

PREFIX = "In whole trajectories: "
_WORST_LAST = (Status.PASS, Status.INCONCLUSIVE, Status.NOT_RUN, Status.ERROR, Status.FAIL)


@dataclass(frozen=True)
class TrajectoryFindings:
    attacks: tuple[AttackResult, ...] = ()
    """Empty where there is no control."""
    failures: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    pointed_at: int = 0

    def proven(self) -> "TrajectoryFindings":
        """Only what fails a release."""
        failed = (reason for a in self.attacks if a.status is Status.FAIL for reason in _prefixed(a.reasons))
        return TrajectoryFindings((), (*self.failures, *failed), (), self.pointed_at)


class TrajectoryAuditor:
    def __init__(self, people: People, settings: Settings) -> None:
        self._view = TrajectoryView.of(people.table, settings)
        self._people = People(self._view.table(people.table), np.arange(len(people)), people.members)
        # With a person named, messages count in people.
        self._settings = replace(self._view.settings(settings, self._people.table), person=settings.person)
        self._runs = SharedRuns(people.table, self._view, settings)
        self._neighbours: NeighbourCache = {}

    def audit(self, release: Table, most_members: int) -> TrajectoryFindings:
        """`release` has the real table's names and kinds."""
        viewed = self._view.table(release)
        viewed = viewed.select(name for name in viewed.names if name in self._people.table)
        context = AttackContext.of(
            viewed, self._people.sample(most_members), self._settings, self._neighbours
        )
        runs = self._runs.scores(release)
        context = replace(context, more_scores={RUNS: runs[self._people.first(most_members)]})
        attacks, failures, doubts, pointed_at = [], [], [], 0
        if context.people.control_count:
            obstacle = verdict.obstacle(context)
            attacks = [
                AttackResult(name, Status.NOT_RUN, reasons=(obstacle,))
                if obstacle
                else verdict.judge(name, attack, context)
                for name, attack in ATTACKS.items()
            ]
        if context.known:
            pointed = close_matches(context)
            failures, doubts, pointed_at = pointed.failures, pointed.doubts, pointed.count
        if (shared := self._runs.exposed(runs, self._people.members, len(release))).beyond_chance:
            pointed_at = max(pointed_at, shared.count)
            failures.append(
                f"The release repeats a run of the visits of {shared.count:,} people, far longer than real "
                "people share with each other."
            )
        alignments = [align(column, self._people.table[column.name]) for column in viewed]
        rows = repeated_rows([p for p in alignments if not p.says_nothing[p.rows].all()], self._people)
        failures += verdict.repeat_failures(rows, (), self._settings.max_risk)
        doubts += verdict.repeat_doubts(rows, self._settings.max_risk)
        return TrajectoryFindings(tuple(attacks), _prefixed(failures), _prefixed(doubts), pointed_at)


def worse_of(
    of_visits: Sequence[AttackResult], of_trajectories: Sequence[AttackResult]
) -> list[AttackResult]:
    return [*map(_worse, of_visits, of_trajectories)] if of_trajectories else list(of_visits)


def _worse(visits: AttackResult, whole: AttackResult) -> AttackResult:
    by_column: dict[str, float] = {}
    for name, part in whole.by_column.items():
        # Shares of the evidence add up, and risks do not.
        join = sum if whole.name == "membership" else max
        by_column[source_of(name)] = join([by_column.get(source_of(name), 0.0), part])
    whole = replace(
        whole,
        worst=whole.worst and f"{whole.worst}, in whole trajectories",
        by_column=by_column,
        reasons=_prefixed(whole.reasons),
        by_method={f"{method}, in whole trajectories": risk for method, risk in whole.by_method.items()},
    )
    both = visits, whole
    worse = max(both, key=lambda found: (_WORST_LAST.index(found.status), found.risk or 0))
    measured = [found for found in both if found.risk is not None and worse.risk is not None]
    return replace(
        worse,
        **{key: max(getattr(f, key) for f in measured) for key in ("risk", "low", "high") if measured},
        reasons=(*visits.reasons, *whole.reasons),
        control_rows_needed=max(found.control_rows_needed or 0 for found in both) or None,
        by_method={**visits.by_method, **whole.by_method},
    )


def _prefixed(reasons: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{PREFIX}{reason[0].lower()}{reason[1:]}" for reason in reasons)
