"""An attack's scores on one release, or on many releases of the same people, and the risk that they show."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from privgrain.audit.bounds import Estimate, widened
from privgrain.table.sets import Flags, Floats

# A person's own spread over a few releases is noisy, so everybody's counts as this many more releases.
PRIOR_RELEASES = 5


@dataclass(frozen=True, eq=False)
class AttackScores:
    """An attack's score for each person, on one release."""

    by_test: Mapping[str, Floats]
    """For each way of attacking, a score for each person: 1 or 0 for a hit, NaN if they were not attacked."""
    by_column: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Subgroups:
    """People whose risk is checked apart, since an average over everybody could hide it."""

    unusual: Flags
    """The tenth who are farthest from their nearest neighbour."""
    classes: tuple[Flags, ...] = ()
    """Those of each class of the target."""


@dataclass(frozen=True, eq=False)
class Tally:
    """An attack's scores over one or more releases. Arrays are releases × people."""

    by_test: Mapping[str, Floats]
    by_column: Mapping[str, float]
    members: Flags
    subgroups: Subgroups
    max_risk: float

    @classmethod
    def of(
        cls, scores: Sequence[AttackScores], members: Flags, subgroups: Subgroups, max_risk: float
    ) -> "Tally":
        """Gather releases' scores. A test that is absent from one release succeeds on nobody in it."""
        by_test = {}
        for name in dict.fromkeys(name for found in scores for name in found.by_test):
            sampled = any(np.isnan(found.by_test.get(name, 0)).any() for found in scores)
            # Counted for everybody, that would drown the samples of the other releases.
            nothing = np.full(members.shape[1], np.nan if sampled else 0)
            by_test[name] = np.array([found.by_test.get(name, nothing) for found in scores], float)
        by_column = pd.DataFrame([s.by_column for s in scores]).fillna(0).mean().to_dict()
        return cls(by_test, by_column, members, subgroups, max_risk)

    def with_calibrated(self) -> "Tally":
        """Each test also with a person's score set against their own in the other releases."""
        if len(self.members) == 1:
            return self
        more = {f"{name}, calibrated for each person": calibrated(s) for name, s in self.by_test.items()}
        return replace(self, by_test={**self.by_test, **more})

    def estimates(self, measure: Callable[..., Estimate], among: Flags | None = None) -> dict[str, Estimate]:
        """Each test's risk, by a measure of `bounds`. Empty if `among` lacks members or a control."""
        persons = slice(None) if among is None else among
        members, tests = self.members[:, persons], len(self.by_test)
        if members.all() or not members.any():
            return {}
        tests *= 1 if among is None else 1 + len(self.subgroups.classes)
        return {name: _pooled(measure, s[:, persons], members, tests) for name, s in self.by_test.items()}


def calibrated(scores: Floats) -> Floats:
    """The scores, centred and scaled person by person. Who was a member is not used."""
    centred = scores - scores.mean(axis=0)
    squares = np.sum(centred**2, axis=0)
    variance = (squares + PRIOR_RELEASES * np.mean(squares) / len(scores)) / (len(scores) + PRIOR_RELEASES)
    return centred / np.sqrt(np.maximum(variance, 1e-12))


def _pooled(measure: Callable[..., Estimate], scores: Floats, members: Flags, tests: int) -> Estimate:
    attacked = ~np.isnan(scores)
    found = measure(scores[attacked], members[attacked], tests)
    ranked = np.append(np.inf, -np.sort(-scores[attacked & members]))
    flagged = scores >= ranked[round(found.member_rate * (len(ranked) - 1))]
    groups = np.array([attacked & members, attacked & ~members])
    both = groups.any(axis=2).all(axis=0)
    rates = (groups & flagged)[:, both].sum(axis=2) / groups[:, both].sum(axis=2)
    return widened(found, rates[0] - rates[1], tests)
