"""One configuration, tried on selection rows with a quick audit."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import norm

from privgrain.audit.fidelity import fidelity
from privgrain.audit.result import Audit, Status
from privgrain.recommend.experience import infidelity
from privgrain.runtime.stopwatch import Stopwatch
from privgrain.synthesize.config import Config
from privgrain.variants.bench import Bench, audit_figures

# A risk is the best of many guesses, so with no leak at all it comes to this share of its margin.
LUCK = 0.6
ERRORS_PER_MARGIN = 3.0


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
    """Of passing the full audit on the sealed rows."""
    measuring_seconds: float | None = None

    def outcomes(self) -> dict[str, float | None]:
        if self.failure:
            return {}
        pair, discriminator = (
            np.float64(self.figures[name] or 0) for name in ("pair_error", "discriminator_auc")
        )
        return {
            "relative_auc": 1.0 if self.relative_score is None else self.relative_score,
            "risk": self.figures["risk"],
            "infidelity": float(infidelity(np.array(pair), np.array(discriminator or 0.5))),
            "log_seconds": math.log(self.seconds + (self.measuring_seconds or 0) + 0.05),
        }


def run_trial(bench: Bench, config: Config, sealed: int) -> Trial:
    bench = bench.remembered()
    made, seconds = bench.make(config)
    watch = Stopwatch()
    audit = bench.auditor.audit(made.table)
    likeness = fidelity(made.table, bench.order.table, bench.test, seed=bench.settings.seed)
    ours, theirs = (utility.score if utility else None for utility in (bench.utility(made), bench.baseline))
    relative = None
    if ours is not None and theirs is not None:
        relative = ours / max(theirs, 0.5) if bench.order.has_classes else 1 + ours - theirs
    return Trial(
        str(config),
        seconds,
        score=ours,
        score_original=theirs,
        relative_score=relative,
        auc_noise=0.25 / math.sqrt(len(bench.test)),
        figures=audit_figures(audit) | likeness.to_dict(),
        reasons=audit.reasons,
        chance=_chance_to_pass(audit, sealed),
        measuring_seconds=watch.seconds,
    )


def _chance_to_pass(audit: Audit, sealed: int) -> float:
    """A trial's control is small, so a bound that is merely too wide is narrowed to the sealed rows' size."""
    of_attacks = {reason for attack in audit.attacks for reason in attack.reasons}
    if audit.verdict is Status.FAIL or audit.risk is None or set(audit.reasons) - of_attacks:
        return 0.0
    controls = audit.sizes.controls * audit.sizes.attacked / (audit.sizes.controls + audit.sizes.members)
    narrowing, chance = math.sqrt(controls / sealed), 1.0
    for attack in audit.attacks:
        assert attack.risk is not None and attack.high is not None
        margin = max(attack.high - attack.risk, 1e-6)
        signal = max(0.0, attack.risk - LUCK * margin)
        projected = signal + (attack.high - signal) * narrowing
        chance *= norm.cdf(
            (audit.max_risk - projected) * ERRORS_PER_MARGIN / (margin * math.hypot(1, narrowing))
        )
    return float(chance)
