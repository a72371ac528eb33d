"""A differentially private release. It is made once and written whatever the audit then says."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from privgrain.errors import InputError, without_values
from privgrain.evaluate.analyses.analysis import Analysis
from privgrain.evaluate.holdout import HoldoutEvaluator
from privgrain.evaluate.usefulness import usefulness
from privgrain.io.styles import with_public_styles
from privgrain.io.writing import write_table
from privgrain.release.draft import Draft, make_release
from privgrain.release.guarantee import Guarantee, require_read_alone
from privgrain.release.intake import Intake
from privgrain.release.options import ReleaseOptions
from privgrain.release.outcome import Protection
from privgrain.synthesize.config import Config

CONTROL_CHANCE = 0.2
UNCALIBRATED = "The analyses are checked and not kept: calibration would read the rows outside the budget."
UNWEIGHED = (
    "The weights are drawn like any other column. Their shares and their total are checked and not kept, "
    "which would read the rows outside the budget."
)


def private_draft(intake: Intake, config: Config, options: ReleaseOptions, path: Path) -> Draft:
    whole = intake.table
    require_read_alone(whole)
    # A coin for each row. A control of a fixed size would let one person change who else is left in.
    in_control = np.random.default_rng().random(len(whole)) < CONTROL_CHANCE
    request = intake.request(rows=options.rows, compute=options.compute, neural=options.neural)
    sample = replace(request, table=whole.take(~in_control), sampled_share=1 - CONTROL_CHANCE)
    evaluator = HoldoutEvaluator(sample, whole.take(in_control), options.settings(intake))

    made = make_release(request if options.all_rows else sample, config, options)
    made = replace(made, table=with_public_styles(made.table, whole))
    write_table(made.table, path)
    provenance = (
        "The release was made from all rows. The procedure was audited, and this file was not: the figures "
        "are of another file, which is discarded, made from four fifths of the rows."
        if options.all_rows
        else f"The release was made from {len(sample.table):,} of the {len(whole):,} rows, chosen at random. "
        "The others are the audit's control and the test of utility."
    )
    unseeded = (
        () if options.seed is None else ("--seed was not used: noise that can be replayed hides nothing.",)
    )
    outcome = Protection(
        str(config),
        options.out,
        options.report_path,
        None,
        target=intake.target,
        measure=intake.measure,
        rows=len(made.table),
        provenance=provenance,
        table=made.table,
        audited_file=not options.all_rows,
        notes=(
            *made.notes,
            *unseeded,
            *([UNCALIBRATED] if options.analyses else []),
            *([UNWEIGHED] if whole.roles.weight else []),
        ),
        guarantee=Guarantee.of(whole, config, options.rows is not None),
    )
    try:
        audited = make_release(sample, config, options) if options.all_rows else made
        draft = Draft.judged(outcome, replace(audited.table, source=str(options.out)), evaluator)
    except Exception as error:
        # Whether the file exists must not depend on the rows, so nothing that reads them may stop it.
        return Draft(_noting(outcome, "The release could not be audited", error))
    named = []
    for formula in options.analyses:
        try:
            named.append(Analysis.named(formula, whole))
        except Exception as error:
            failure = f"The verdict on usefulness leaves out {formula.text}"
            draft = replace(draft, outcome=_noting(draft.outcome, failure, error))
    try:
        found = usefulness(made.table, whole, named, draft.outcome.prediction, evaluator.settings.seed)
    except Exception as error:
        return replace(draft, outcome=_noting(draft.outcome, "Its usefulness could not be judged", error))
    return replace(draft, outcome=replace(draft.outcome, usefulness=found))


def _noting(outcome: Protection, failure: str, error: Exception) -> Protection:
    cause = str(error) if isinstance(error, InputError) else without_values(error)
    return replace(outcome, notes=(*outcome.notes, f"{failure}: {cause}"))
