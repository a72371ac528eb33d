"""A release of all rows, on the evidence of many releases that were made the same way from subsets."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from privgrain.audit.attacks.exposure import confirmed, confirming_subsets, find_suspects
from privgrain.audit.auditor import Auditor
from privgrain.audit.repeated import FOLDS, Pooled, membership_tally, releases_needed
from privgrain.audit.result import AttackResult, Exposure
from privgrain.audit.settings import Settings
from privgrain.evaluate.fidelity import fidelity
from privgrain.evaluate.procedure import Procedure, Round, mean_scores
from privgrain.release.draft import Draft
from privgrain.release.evidence import Evidence
from privgrain.release.job import Job
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.synthesize.publication import publishable
from privgrain.table.column import Codes

# Leaving the most exposed out can expose the next ones. After so many times, the release fails.
MOST_PROTECTIONS = 2
MOST_LEFT_OUT_SHARE = 0.05

Runner = Callable[[Procedure, str, Collection[str] | None], list[Round]]
"""Runs all of a procedure's subsets, given what to call the stage and which attacks to run."""


@dataclass(frozen=True, eq=False)
class ProcedureAudit:
    procedure: Procedure
    pooled: Pooled
    rounds: list[Round]

    @property
    def request(self) -> SynthesisRequest:
        """What the release is to be made from: the table without the people who were found exposed."""
        return self.procedure.request


def repeated_draft(job: Job, config: Config, path: Path) -> Draft:
    def run(procedure: Procedure, stage: str, only: Collection[str] | None) -> list[Round]:
        numbers, rounds = range(len(procedure.subsets)), []
        for future in [job.submit(procedure.run, config, number, only, not number) for number in numbers]:
            rounds.append(job.result(config, future))
            job.progress(f"  {stage}: release {len(rounds)} of {len(numbers)}")
        return rounds

    whole = job.request.table
    request = replace(job.request.as_large_as(whole), compute=replace(job.request.compute, threads=1))
    found = audit_procedure(request, job.settings, run)
    job.progress("Making the release itself, and checking its file.")
    made = job.result(config, job.submit(publishable, found.request, config))
    made, written, attacked = job.written(made, path)
    repetition, left_out = found.pooled.repetition, whole.people - found.request.table.people
    score, score_original = mean_scores(found.rounds)
    outcome = replace(
        job.outcome(config),
        audit=Auditor(whole, None, job.settings).audit(attacked, found.pooled),
        fidelity=fidelity(attacked, whole, seed=job.settings.seed),
        score=score,
        score_original=score_original,
        learner=found.rounds[0].learner,
        audited_file=False,
        provenance=f"This was a repeated audit. The release was made from all {whole.people:,} "
        f"{job.intake.units}, less any people reported as left out. The attacks and the scores are of "
        f"{repetition.releases} other releases, each made the same way from a random {1 - 1 / FOLDS:.0%} of "
        "the people, with the rest as its control. The file itself had every check that needs no control.",
    )
    if left_out:
        note = f"People found exposed, and left out of the release: {left_out:,}."
        made = replace(made, notes=(*made.notes, note))
    first, subset = found.rounds[0].release, found.procedure.evaluator(0)
    evidence = None if first is None else Evidence(first, subset.request.table, subset.test, job.settings)
    return Draft(job.decided(outcome, made, written, path), evidence)


def audit_procedure(request: SynthesisRequest, settings: Settings, run: Runner) -> ProcedureAudit:
    """Audit, leave out whoever is confirmed as exposed, and audit again on fresh releases.

    `request` has its people in random order, and says how many rows to release.
    """
    people, attempt = request.table.people, 0
    while True:
        releases = releases_needed(request.table.people, settings.max_risk)
        procedure = Procedure.of(request, settings, releases, f"audit {attempt}")
        rounds = run(procedure, "Auditing again" if attempt else "Auditing", None)
        pooled = Pooled.of([one.attacked for one in rounds], settings.max_risk)
        exposure, exposed = _exposure(procedure, rounds, pooled, run, people - request.table.people)
        remaining = np.delete(np.arange(request.table.people), exposed)
        if (
            not len(exposed)
            or attempt == MOST_PROTECTIONS
            or len(remaining) < (1 - MOST_LEFT_OUT_SHARE) * people
        ):
            repetition = replace(pooled.repetition, exposure=exposure)
            return ProcedureAudit(procedure, replace(pooled, repetition=repetition), rounds)
        request, attempt = replace(request, table=request.table.take_people(remaining)), attempt + 1


def _exposure(
    procedure: Procedure, rounds: list[Round], pooled: Pooled, run: Runner, left_out: int
) -> tuple[Exposure | None, Codes]:
    """Find and confirm the exposed people. This is skipped for a release that fails on average."""
    limit, random = procedure.settings.max_risk, procedure.request.random(f"exposure in {procedure.purpose}")
    scores, exposed = membership_tally([one.attacked for one in rounds], limit), np.empty(0, dtype=int)
    if isinstance(scores, AttackResult) or any((attack.low or 0) > limit for attack in pooled.attacks):
        return None, exposed
    suspects = find_suspects(scores, random)
    if len(exposed := suspects.persons):
        fresh = Procedure.of(
            procedure.request, procedure.settings, len(rounds), f"confirm {procedure.purpose}"
        )
        fresh = replace(fresh, subsets=confirming_subsets(fresh.subsets, suspects, random))
        again = run(fresh, f"Confirming {len(exposed):,} who may be exposed", ["membership"])
        # If the attack could not be repeated, nobody is cleared.
        if not isinstance(scores := membership_tally([one.attacked for one in again], limit), AttackResult):
            exposed = confirmed(suspects, scores)
    figures = suspects.highest, suspects.highest_by_chance, suspects.highest_shrunk
    return Exposure(*figures, len(suspects.persons), len(exposed), left_out), exposed
