"""What every attack is and returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from privgrain.audit.attacks.context import AttackContext
from privgrain.audit.attacks.tally import AttackScores, Tally
from privgrain.audit.bounds import Estimate


class CannotRun(Exception):
    """The attack has nothing to work with. The message says why, and what to change."""


@dataclass(frozen=True)
class Finding:
    """What an attack found. `advantage` makes the `estimate` from its scores."""

    estimate: Estimate
    worst: str | None = None
    """The column or the way of attacking that did best."""
    by_column: Mapping[str, float] = field(default_factory=dict)
    """Each column's part in the risk."""
    figures: Mapping[str, float | None] = field(default_factory=dict)
    """Further figures, under the keys that they have in JSON."""
    alarms: tuple[str, ...] = ()
    """Reasons to fail the release whatever the average risk."""
    by_method: Mapping[str, float] = field(default_factory=dict)
    """The risk from each way of attacking."""


@dataclass(frozen=True)
class Attack:
    """`run` attacks members and the control alike, and says how much better it did on the members."""

    title: str
    question: str
    """What the attacker tries, for a reader who is not a statistician."""
    run: Callable[[AttackContext], Finding]
    score: Callable[[AttackContext], AttackScores] | None = None
    judge: Callable[[Tally], Finding] | None = None
    """The two halves of `run`. An attack that has them can be pooled over many releases."""

    @classmethod
    def pooling(
        cls,
        title: str,
        question: str,
        score: Callable[[AttackContext], AttackScores],
        judge: Callable[[Tally], Finding],
    ) -> "Attack":
        """From `score`, which attacks one release, and `judge`, which weighs the scores of one or many."""

        def run(context: AttackContext) -> Finding:
            members = context.people.members[None]
            return judge(Tally.of([score(context)], members, context.subgroups, context.settings.max_risk))

        return cls(title, question, run, score, judge)
