"""A table whose releases are made again from random subsets of its people, and measured on the others."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from privgrain.audit.auditor import Auditor
from privgrain.audit.checks.verdict import FEWEST_RELEASED_ROWS
from privgrain.audit.repeated import Attacked, RepeatedAuditor, subsets
from privgrain.audit.settings import Settings
from privgrain.evaluate.holdout import HoldoutEvaluator
from privgrain.runtime.remembering import Remembered
from privgrain.runtime.stopwatch import Stopwatch
from privgrain.seeds import generator
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.table.sets import Flags
from privgrain.table.table import Table


@dataclass(frozen=True, eq=False)
class Round:
    """One subset's release, measured."""

    attacked: Attacked
    seconds: float
    """Of making it."""
    measuring_seconds: float
    score: float | None = None
    score_original: float | None = None
    learner: str | None = None
    release: Table | None = None


@dataclass(frozen=True, eq=False)
class Procedure(Remembered):
    """Makes a release from each of many subsets, with every step redone, and measures it on the others."""

    request: SynthesisRequest
    """Its people are in random order."""
    settings: Settings
    subsets: Flags
    """Releases × people."""
    purpose: str
    """Procedures of one order share no random draw unless they share this."""
    _evaluators: dict[int, HoldoutEvaluator] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, request: SynthesisRequest, settings: Settings, releases: int, purpose: str) -> "Procedure":
        members = subsets(request.table.people, releases, generator(request.seed, "subsets", purpose))
        return cls(request, settings, members, purpose)

    def run(
        self, config: Config, number: int, only: Collection[str] | None = None, keep: bool = False
    ) -> Round:
        """Make and measure the release of one subset. It is discarded, unless `keep` is set.

        With `only`, just those attacks are run on it, and it is not scored.
        """
        known = self.remembered()
        evaluator = known.evaluator(number)
        made, seconds = evaluator.make(config)
        watch = Stopwatch()
        attacked = known._auditor.attack(made.table, self.subsets[number], only)
        if only:
            return Round(attacked, seconds, watch.seconds)
        ours, theirs = evaluator.performance(made), evaluator.baseline
        found = Round(attacked, seconds, watch.seconds, release=made.table if keep else None)
        if ours is None or theirs is None:
            return found
        return replace(found, score=ours.score, score_original=theirs.score, learner=ours.learner)

    @cached_property
    def file_auditor(self) -> Auditor:
        """The auditor that gives the first subset's release the checks that need no control."""
        return Auditor(self.evaluator(0).request.table, None, self.settings)

    @cached_property
    def _auditor(self) -> RepeatedAuditor:
        return RepeatedAuditor(self.request.table, self.settings, len(self.subsets))

    def evaluator(self, number: int) -> HoldoutEvaluator:
        """One subset, with the other people as its test."""
        if number not in self._evaluators:
            members, table = self.subsets[number], self.request.table
            sized = self.request.as_large_as(table)
            fewest = math.ceil(FEWEST_RELEASED_ROWS * len(table) / table.people)

            def in_proportion(count: int | None, fewest: int) -> int | None:
                """As many for each member as the release has, but enough to attack if it has enough."""
                return count and max(round(count * members.mean()), min(count, fewest))

            request = replace(
                self.request,
                table=table.take_people(members),
                seed=int.from_bytes(generator(self.request.seed, self.purpose, number).bytes(16)),
                rows=in_proportion(sized.rows, fewest),
                people=in_proportion(sized.people, FEWEST_RELEASED_ROWS),
            )
            self._evaluators[number] = HoldoutEvaluator(request, table.take_people(~members), self.settings)
        return self._evaluators[number]


def mean_scores(rounds: Sequence[Round]) -> tuple[float | None, float | None]:
    """The mean utility of the releases, and of the real subsets. Subsets with no score are left out."""
    scored = [(r.score, r.score_original) for r in rounds if None not in (r.score, r.score_original)]
    if not scored:
        return None, None
    ours, theirs = np.mean(np.array(scored, dtype=float), axis=0).tolist()
    return ours, theirs
