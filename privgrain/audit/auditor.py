"""Running every attack and check on a release, and reaching the verdict."""

from functools import cached_property

import numpy as np

from privgrain.audit.align.aligned_column import align
from privgrain.audit.align.column_matching import match_columns
from privgrain.audit.align.people import People
from privgrain.audit.align.weights import with_real_scale
from privgrain.audit.attacks import ATTACKS
from privgrain.audit.attacks.context import AttackContext, NeighbourCache
from privgrain.audit.checks import caveats, control_checks, verdict
from privgrain.audit.checks.close_matches import close_matches
from privgrain.audit.checks.equivalence_classes import equivalence_classes, too_many_alone
from privgrain.audit.checks.personal_values import PersonalValues
from privgrain.audit.checks.repeated_rows import repeated_rows
from privgrain.audit.checks.repeated_values import repeated_values
from privgrain.audit.checks.trajectories import TrajectoryAuditor, TrajectoryFindings, worse_of
from privgrain.audit.repeated import Pooled
from privgrain.audit.result import AttackResult, Audit, Sizes, Status, Threat
from privgrain.audit.settings import FEWEST_MEMBERS, Settings
from privgrain.errors import InputError
from privgrain.table.table import Table

# Every attacked person meets every released row, so on a very large table the people are sampled.
_MOST_PAIRS, _QUICK_MEMBERS = 100_000**2, 2_000


class Auditor:
    """Audits any number of releases of one table. What depends on the real people alone is done once."""

    def __init__(
        self,
        original: Table,
        control: Table | None,
        settings: Settings | None = None,
        *,
        own_control: bool = False,
    ) -> None:
        """An `own_control` is one that we drew at random and kept from the release. It is not doubted."""
        _require_rows(original)
        _require_rows(control)
        self.settings = settings = (settings or Settings()).resolved(original)
        self._people = People.of(original, control, settings.person, settings.seed, settings.settled)
        self._personal = PersonalValues(self._people, settings.allow, settings.weight)
        affordable = _QUICK_MEMBERS if settings.quick else max(FEWEST_MEMBERS, _MOST_PAIRS // len(original))
        self._most_members = settings.most_members or affordable
        self._attacked = self._people.sample(self._most_members)
        self._control = "" if control is None else control.source
        self._identifiers = self._people.identifiers | {c.name for c in original if c.name == settings.person}
        self._neighbours: NeighbourCache = {}
        real = [c for c in self._people.table if c.name not in self._identifiers]
        self._doubts_control = control is not None and not own_control
        if self._doubts_control and real:
            control_checks.refuse_if_in_original([align(c, c) for c in real], self._people, self._control)

    @cached_property
    def _trajectories(self) -> TrajectoryAuditor:
        return TrajectoryAuditor(self._people, self.settings)

    def audit(self, release: Table, pooled: Pooled | None = None) -> Audit:
        """With `pooled` the attacks are those of a repeated audit, and the release gets the other checks."""
        _require_rows(release)
        people, settings = self._people, self.settings
        repetition = None if pooled is None else pooled.repetition
        match = match_columns(with_real_scale(release, people.table, settings.weight), people.table)
        content = match.release.with_columns(c for c in match.release if c.name not in self._identifiers)
        alignments = [align(column, people.table[column.name]) for column in content]
        # A column of nothing but `*` is as good as dropped, and must not hide that the rest is a copy.
        telling = [p for p in alignments if not p.says_nothing[p.rows].all()]
        context = AttackContext.of(content, self._attacked, settings, self._neighbours)
        pointed = close_matches(context) if context.known else None

        doubts = caveats.doubts(match, alignments, people, settings)
        unfit_control = []
        if pointed is not None and self._doubts_control:
            control_checks.refuse_if_near_original(context, self._control)
            control_checks.refuse_if_in_release(telling, people, pointed.controls, self._control)
            unfit_control = control_checks.doubts(context) + control_checks.row_for_row(content, people)
        if pooled is not None:
            attacks, attacked = list(pooled.attacks), pooled.repetition.people
        elif (obstacle := verdict.obstacle(context)) is None:
            attacked = len(context.people)
            attacks = [verdict.judge(name, attack, context) for name, attack in ATTACKS.items()]
        else:
            attacks, attacked = [AttackResult(name, Status.NOT_RUN) for name in ATTACKS], 0
            doubts.append(obstacle)

        whole, unfollowed = TrajectoryFindings(), caveats.unfollowed(match.release, settings)
        if settings.sequence or unfollowed:
            whole = self._trajectories.audit(match.release, self._most_members)
            whole = whole if settings.sequence else whole.proven()
            attacks = worse_of(attacks, whole.attacks)

        rows = repeated_rows(telling, people)
        rows = rows if repetition is None else rows.beside(repetition.repeated_rows)
        values = repeated_values(match.release, people, self._identifiers, settings.allow)
        singled_out, lone_values = self._personal.check(telling)
        doubts += caveats.borrowed_identifiers(match, values)
        groups = equivalence_classes(content, people, context)
        doubts += verdict.repeat_doubts(rows, settings.max_risk)
        failures = verdict.repeat_failures(rows, values, settings.max_risk) + singled_out
        failures += verdict.lone_class_failures(values, settings)
        if repetition is not None:
            failures += verdict.exposure_failures(repetition.exposure, settings.max_risk)
        failures += too_many_alone(groups, telling, people, context)
        if pointed is not None:
            failures += pointed.failures
            doubts += pointed.doubts
        status, reasons = verdict.decide(
            attacks, [*failures, *whole.failures], [*unfit_control, *doubts, *whole.doubts]
        )
        # A control of other people can be why an attack succeeded, so that is said first in any case.
        reasons = tuple(dict.fromkeys([*unfit_control, *reasons]))
        return Audit(
            verdict=status,
            reasons=reasons,
            max_risk=settings.max_risk,
            threat=Threat(
                "any column" if settings.qi is None else "quasi-identifiers",
                tuple(p.name for p in context.known),
                tuple(p.name for p in context.secrets),
                settings.person,
                settings.sequence,
            ),
            sizes=Sizes(
                len(release),
                int(people.member_rows.sum()),
                int(np.sum(~people.member_rows)),
                people.member_count,
                people.control_count,
                attacked,
            ),
            attacks=tuple(attacks),
            repeated_rows=rows,
            repeated_values=values,
            pointed_at=max(0 if pointed is None else pointed.count, whole.pointed_at),
            anonymity=groups.figures,
            anonymity_sensitive=groups.sensitive,
            warnings=(
                *lone_values,
                *caveats.warnings(rows, values, pointed),
                *unfollowed,
            ),
            not_tested=tuple(caveats.not_tested(match, context, people, self._identifiers, repetition)),
            quick=settings.quick,
            repetition=repetition,
        )


def _require_rows(table: Table | None) -> None:
    if table is not None and not len(table):
        raise InputError(f"{table.source} has no rows. Give a table with at least one.")
