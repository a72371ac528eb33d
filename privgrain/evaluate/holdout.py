"""A table with rows set aside, on which variants are made and measured."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from privgrain.audit.auditor import Auditor
from privgrain.audit.result import Audit
from privgrain.audit.settings import Settings
from privgrain.evaluate.analyses.analysis import Analysis
from privgrain.evaluate.analyses.panel import panel
from privgrain.evaluate.fidelity import fidelity
from privgrain.evaluate.performance import Performance, Profile, measure_performance
from privgrain.evaluate.predictability import predictability
from privgrain.runtime.remembering import Remembered
from privgrain.runtime.stopwatch import Stopwatch
from privgrain.seeds import generator
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest, Synthetic
from privgrain.synthesize.publication import publishable
from privgrain.synthesize.risky import synthesize
from privgrain.table.table import Table


@dataclass(frozen=True, eq=False)
class HoldoutEvaluator(Remembered):
    """Makes releases from `request`, and measures their risk and utility on the holdout `test`."""

    request: SynthesisRequest
    test: Table
    settings: Settings
    profile: Profile = field(default_factory=Profile)
    for_publication: bool = True
    """Else variants stay as the paper makes them."""

    def make(self, config: Config) -> tuple[Synthetic, float]:
        watch = Stopwatch()
        made = (publishable if self.for_publication else synthesize)(self.request, config)
        return made, watch.seconds

    def performance(self, made: Synthetic) -> Performance | None:
        if self.request.target is None:
            return None
        arguments = self.request.target, self.profile, self.settings.seed, self.request.compute, made.origin
        return measure_performance(made.table, self.test, *arguments)

    @cached_property
    def baseline(self) -> Performance | None:
        return self.performance(Synthetic(self.request.table))

    @cached_property
    def auditor(self) -> Auditor:
        return Auditor(self.request.table, self.test, self.settings, own_control=True)

    def likeness(self, release: Table) -> dict[str, float | None]:
        """The figures by which a search weighs a release, beside its risk and its target's score."""
        real = self.request.table
        overlaps = [analysis.agreement(release, False).overlap for analysis in self._panel]
        return fidelity(release, real, self.test, seed=self.settings.seed).to_dict() | {
            "overlap": float(np.mean(overlaps)) if overlaps else None,
            "predictability": predictability(release, real, self.test),
        }

    @cached_property
    def _panel(self) -> list[Analysis]:
        return panel(self.request.table, generator(self.settings.seed, "search's panel"))

    def risk_and_fidelity(self, made: Synthetic) -> dict[str, Any]:
        likeness = fidelity(made.table, self.request.table, self.test, seed=self.settings.seed)
        return audit_figures(self.auditor.audit(made.table)) | likeness.to_dict()

    def with_qi(self, qi: tuple[str, ...] | None) -> "HoldoutEvaluator":
        return replace(self, request=replace(self.request, qi=qi), settings=replace(self.settings, qi=qi))


def audit_figures(audit: Audit) -> dict[str, Any]:
    attacks = {
        name: audit.attack(name).risk for name in ("linkability", "singling_out", "inference", "membership")
    }
    return attacks | {
        "verdict": audit.verdict.value,
        "risk": audit.risk,
        "risk_high": audit.high,
        "verbatim_share": audit.verbatim_share,
    }
