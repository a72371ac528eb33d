"""What every attack is and returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from privgrain.audit.bounds import Estimate
from privgrain.audit.scene import Scene
from privgrain.audit.tally import Scores, Tally


class CannotRun(Exception):
    """The attack has nothing to work with. The message says why, and what to change."""


@dataclass(frozen=True)
class Finding:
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
    title: str
    question: str
    """What the attacker tries, for a reader who is not a statistician."""
    run: Callable[[Scene], Finding]
    score: Callable[[Scene], Scores] | None = None
    judge: Callable[[Tally], Finding] | None = None
    """The two halves of `run`. An attack that has them can be pooled over many releases."""

    @classmethod
    def pooling(
        cls, title: str, question: str, score: Callable[[Scene], Scores], judge: Callable[[Tally], Finding]
    ) -> "Attack":
        def run(scene: Scene) -> Finding:
            members = scene.people.members[None]
            return judge(Tally.of([score(scene)], members, scene.subgroups, scene.settings.max_risk))

        return cls(title, question, run, score, judge)
