"""One configuration, tried on a few releases with a quick audit."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm

from privgrain.audit.attacks.context import UNUSUAL_SHARE
from privgrain.audit.bounds import UPPER_ERROR
from privgrain.audit.repeated import FOLDS, Pooled
from privgrain.audit.result import Audit, Status
from privgrain.evaluate.holdout import HoldoutEvaluator, audit_figures
from privgrain.evaluate.procedure import Procedure, mean_scores
from privgrain.recommend.experience import infidelity
from privgrain.runtime.stopwatch import Stopwatch
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest

# A risk is the best of many guesses, so with no leak at all it comes to this share of its margin.
LUCK = 0.6
# Among few people, noise puts every one of the guesses in the running.
_SUBGROUP_LUCK = 0.9
ERRORS_PER_MARGIN = 3.0
AUC_NOISE = 0.25
# A lower bound is shared among many tests, and so lies this many margins below the risk.
_LOWER_MARGINS = 1.6
_RELEASES_UP_TO = {700: 2 * FOLDS, 1999: FOLDS}


@dataclass(frozen=True)
class Trial:
    config: str
    seconds: float
    failure: str | None = None
    score: float | None = None
    score_original: float | None = None
    relative_score: float | None = None
    auc_noise: float = 0.0
    figures: dict[str, Any] = field(default_factory=dict)
    """The audit's and the fidelity's."""
    reasons: tuple[str, ...] = ()
    chance: float = 0.0
    """Of passing the full audit."""
    measuring_seconds: float | None = None
    """This and `seconds` are processor time for one release."""
    elapsed: float = 0.0
    """Seconds on the clock, for all its releases."""

    @property
    def sentence(self) -> str:
        if self.failure:
            return f"{self.config} failed: {self.failure}"
        score = "" if self.score is None else f"score {self.score:.3f}, "
        if (overlap := self.figures.get("overlap")) is not None:
            score += f"overlap {overlap:.2f}, "
        return f"{self.config}: {score}risk {self.figures['risk'] or 0:.2f}, chance to pass {self.chance:.0%}"

    def outcomes(self) -> dict[str, float | None]:
        if self.failure:
            return {}
        return {
            "relative_auc": 1.0 if self.relative_score is None else self.relative_score,
            "risk": self.figures["risk"],
            "infidelity": float(infidelity(pd.DataFrame([self.figures])).iloc[0]),
            "log_seconds": math.log(self.seconds + (self.measuring_seconds or 0) + 0.05),
        }


def run_trial(evaluator: HoldoutEvaluator, config: Config, controls: int) -> Trial:
    """One release, ahead of a holdout audit that will have `controls` people as its control."""
    evaluator, started = evaluator.remembered(), time.monotonic()
    made, seconds = evaluator.make(config)
    watch = Stopwatch()
    audit = evaluator.auditor.audit(made.table)
    likeness = evaluator.likeness(made.table)
    ours, theirs = (
        utility.score if utility else None for utility in (evaluator.performance(made), evaluator.baseline)
    )
    return Trial(
        str(config),
        seconds,
        score=ours,
        score_original=theirs,
        relative_score=_relative(ours, theirs, evaluator.request),
        auc_noise=AUC_NOISE / math.sqrt(len(evaluator.test)),
        figures=audit_figures(audit) | likeness,
        reasons=audit.reasons,
        chance=_chance_to_pass(audit, controls),
        measuring_seconds=watch.seconds,
        elapsed=time.monotonic() - started,
    )


def trial_releases(people: int) -> int:
    """How many releases a trial makes: more for few people, and at least the three that calibration needs."""
    return next((releases for most, releases in _RELEASES_UP_TO.items() if people <= most), 3)


def repeated_trial(procedure: Procedure, audit_releases: int, config: Config) -> Trial:
    """A few releases, ahead of a repeated audit of `audit_releases`. The first stands in for the file."""
    procedure, started = procedure.remembered(), time.monotonic()
    rounds = [procedure.run(config, number, keep=not number) for number in range(len(procedure.subsets))]
    pooled = Pooled.of([one.attacked for one in rounds], procedure.settings.max_risk)
    evaluator, release = procedure.evaluator(0), rounds[0].release
    assert release is not None
    audit = procedure.file_auditor.audit(release, pooled)
    likeness = evaluator.likeness(release)
    ours, theirs = mean_scores(rounds)
    return Trial(
        str(config),
        float(np.mean([one.seconds for one in rounds])),
        score=ours,
        score_original=theirs,
        relative_score=_relative(ours, theirs, procedure.request),
        auc_noise=AUC_NOISE / math.sqrt(np.sum(~procedure.subsets)),
        figures=audit_figures(audit) | likeness,
        reasons=audit.reasons,
        chance=_chance_when_repeated(audit, procedure.request.table.people, audit_releases),
        measuring_seconds=float(np.mean([one.measuring_seconds for one in rounds])),
        elapsed=time.monotonic() - started,
    )


def _relative(ours: float | None, theirs: float | None, request: SynthesisRequest) -> float | None:
    if ours is None or theirs is None:
        return None
    return ours / max(theirs, 0.5) if request.has_classes else 1 + ours - theirs


def _is_hopeless(audit: Audit) -> bool:
    """Whether the audit fails for a reason that more people or more releases would not change."""
    of_attacks = {reason for attack in audit.attacks for reason in attack.reasons}
    return audit.verdict is Status.FAIL or audit.risk is None or bool(set(audit.reasons) - of_attacks)


def _chance_when_repeated(audit: Audit, people: int, releases: int) -> float:
    """The chance of passing the full repeated audit, whose many releases leave less to luck than a trial."""
    if _is_hopeless(audit) or audit.repetition is None:
        return 0.0
    limit, figures = audit.max_risk, audit.attack("membership").figures
    scored = np.array([audit.repetition.people * audit.repetition.releases, people * releases])
    # The margin of Smirnov's band in the trial, and in the audit.
    margins = np.sqrt(-math.log(UPPER_ERROR) * FOLDS**2 / (FOLDS - 1) / 2 / scored)
    checks = [(attack.risk, margins, limit - margins[1], LUCK) for attack in audit.attacks]
    for group, share in (
        ("unusual", UNUSUAL_SHARE),
        ("class", (figures["class_people"] or 0) / audit.repetition.people),
    ):
        if (risk := figures[f"{group}_risk"]) is not None:
            wider = margins / math.sqrt(share)
            checks.append((risk, wider, max(limit, limit / 2 + _LOWER_MARGINS * wider[1]), _SUBGROUP_LUCK))
    chances = [
        norm.cdf((bar - (risk or 0) + luck * (now - then)) * ERRORS_PER_MARGIN / math.hypot(now, then))
        for risk, (now, then), bar, luck in checks
    ]
    return float(np.prod(chances))


def _chance_to_pass(audit: Audit, controls: int) -> float:
    """The chance of passing a holdout audit, whose larger control narrows the trial's bounds."""
    if _is_hopeless(audit):
        return 0.0
    attacked = audit.sizes.controls * audit.sizes.attacked / (audit.sizes.controls + audit.sizes.members)
    narrowing, chance = math.sqrt(attacked / controls), 1.0
    for attack in audit.attacks:
        assert attack.risk is not None and attack.high is not None
        margin = max(attack.high - attack.risk, 1e-6)
        signal = max(0.0, attack.risk - LUCK * margin)
        projected = signal + (attack.high - signal) * narrowing
        chance *= norm.cdf(
            (audit.max_risk - projected) * ERRORS_PER_MARGIN / (margin * math.hypot(1, narrowing))
        )
    return float(chance)
