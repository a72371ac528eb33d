"""A release that is made, and not yet published."""

from dataclasses import dataclass, replace

from privgrain.audit.fidelity import fidelity
from privgrain.errors import WorkFailed
from privgrain.release.evidence import Evidence
from privgrain.release.outcome import Protection
from privgrain.release.request import Request
from privgrain.runtime.sandbox import Sandbox
from privgrain.synthesize.base import Order, Synthetic
from privgrain.synthesize.config import Config
from privgrain.synthesize.publication import publishable
from privgrain.table.table import Table
from privgrain.variants.bench import Bench


@dataclass(frozen=True, eq=False)
class Draft:
    outcome: Protection
    evidence: Evidence | None = None

    @classmethod
    def judged(cls, outcome: Protection, release: Table, bench: Bench) -> "Draft":
        """The outcome, with the release's audit, fidelity and utility on the rows set aside."""
        ours, theirs = bench.utility(Synthetic(release)), bench.baseline
        outcome = replace(
            outcome,
            audit=bench.auditor.audit(release),
            fidelity=fidelity(release, bench.order.table, bench.test, seed=bench.settings.seed),
            score=ours.score if ours else None,
            score_original=theirs.score if theirs else None,
            learner=ours.learner if ours else None,
        )
        return cls(outcome, Evidence(release, bench.order.table, bench.test, bench.settings))


def make_release(order: Order, config: Config, request: Request) -> Synthetic:
    try:
        with Sandbox(request.compute.threads) as sandbox:
            return sandbox.call(request.limits, publishable, order, config)
    except WorkFailed as error:
        raise WorkFailed(f"{config} failed: {error}. No release was written; try another --config.") from None
