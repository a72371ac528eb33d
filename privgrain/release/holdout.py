"""A release that stands or falls by one audit, on a holdout that was set aside before anything was chosen."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from privgrain.audit.auditor import Auditor
from privgrain.audit.checks.verdict import NO_CONTROL
from privgrain.audit.result import Audit, Status
from privgrain.evaluate.holdout import HoldoutEvaluator
from privgrain.evaluate.splits import holdout_split
from privgrain.release.draft import Draft, make_release
from privgrain.release.job import Job
from privgrain.synthesize.config import Config

# The holdout is a fifth of the rows. A small table gives more, or the bounds would be too wide.
WANTED_HOLDOUT_ROWS = 600
HOLDOUT_SHARES = 0.2, 0.4
KEPT_WITHOUT_HOLDOUT = (
    "The analyses are kept as they are without the holdout, and compared with the whole table's. A release "
    "from all rows, as after a repeated audit or with --all-rows, comes closer."
)


def set_holdout_aside(job: Job) -> HoldoutEvaluator:
    request = job.request
    count = int(np.clip(WANTED_HOLDOUT_ROWS / request.table.people, *HOLDOUT_SHARES) * request.table.people)
    train, holdout = holdout_split(request.table, count, request.target, request.random("seal"))
    return HoldoutEvaluator(replace(request, table=train), holdout, job.settings)


def holdout_draft(job: Job, evaluator: HoldoutEvaluator, config: Config, reason: str, path: Path) -> Draft:
    """`reason` says why the audit is of a holdout."""
    options, whole, train = job.options, job.request.table, evaluator.request.table
    invents_all = config.settings["replace"] == "all" and not config.synthesizer.recodes
    request = evaluator.request.as_large_as(whole) if invents_all else evaluator.request
    job.progress("Making the release.")
    made = make_release(request, config, options)
    job.progress("Auditing it.")
    design, units = f"This was a holdout audit, {reason}.", job.intake.units
    unjudged = replace(
        job.outcome(config),
        provenance=f"{design} The release was made from {train.people:,} of the {whole.people:,} {units}, "
        f"chosen at random. The other {evaluator.test.people:,} had no part in choosing or making it: they "
        "are the audit's control and the test of utility.",
    )
    made, written, attacked = job.written(made, path)
    draft = Draft.judged(unjudged, attacked, evaluator)
    outcome = draft.outcome
    if outcome.audit and options.all_rows and (outcome.passed or options.force):
        job.progress("Making the release again from all rows, and checking its file.")
        made = make_release(replace(request, table=whole), config, options)
        made, written, attacked = job.written(made, path)
        checked = Auditor(whole, None, job.settings).audit(attacked)
        outcome = replace(
            outcome,
            audit=_with_checks(outcome.audit, checked),
            audited_file=False,
            provenance=f"{design} The release was made from all {whole.people:,} {units}, less any people "
            "reported as left out. The procedure was audited, and this file was not: the figures are of a "
            f"file made the same way from {train.people:,} {units}, with the others as its control. The file "
            "itself had the checks that need no control.",
        )
    elif job.analyses and invents_all:
        made = replace(made, notes=(*made.notes, KEPT_WITHOUT_HOLDOUT))
    return replace(draft, outcome=job.decided(outcome, made, written, path))


def _with_checks(audit: Audit, of_file: Audit) -> Audit:
    """The holdout's audit, and whatever the checks of the published file add to it."""
    reasons = [reason for reason in of_file.reasons if reason != NO_CONTROL]
    verdict = audit.verdict
    if reasons and verdict is not Status.FAIL:
        verdict = of_file.verdict
    return replace(
        audit,
        verdict=verdict,
        reasons=tuple(dict.fromkeys([*reasons, *audit.reasons])),
        warnings=tuple(dict.fromkeys([*audit.warnings, *of_file.warnings])),
    )
