"""A differentially private release. It is made once and written whatever the audit then says."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from privgrain.errors import InputError, without_values
from privgrain.release.draft import Draft, make_release
from privgrain.release.guarantee import Guarantee, require_read_alone
from privgrain.release.outcome import Protection
from privgrain.release.request import Request
from privgrain.synthesize.config import Config
from privgrain.table.writing import write_table
from privgrain.variants.bench import Bench
from privgrain.variants.intake import Intake

CONTROL_CHANCE = 0.2


def private_draft(intake: Intake, config: Config, request: Request, path: Path) -> Draft:
    whole = intake.table
    require_read_alone(whole)
    # A coin for each row. A control of a fixed size would let one person change who else is left in.
    in_control = np.random.default_rng().random(len(whole)) < CONTROL_CHANCE
    order = intake.order(rows=request.rows, compute=request.compute, neural=request.neural)
    sample = replace(order, table=whole.take(~in_control), sampled_share=1 - CONTROL_CHANCE)
    bench = Bench(sample, whole.take(in_control), request.settings(intake))

    made = make_release(order if request.all_rows else sample, config, request)
    write_table(made.table, path)
    provenance = (
        "The release was made from all rows. The procedure was audited, and this file was not: the figures "
        "are of another file, which is discarded, made from four fifths of the rows."
        if request.all_rows
        else f"The release was made from {len(sample.table):,} of the {len(whole):,} rows, chosen at random. "
        "The others are the audit's control and the test of utility."
    )
    unseeded = (
        () if request.seed is None else ("--seed was not used: noise that can be replayed hides nothing.",)
    )
    outcome = Protection(
        str(config),
        request.out,
        request.report_path,
        None,
        target=intake.target,
        measure=intake.measure,
        rows=len(made.table),
        provenance=provenance,
        audited_file=not request.all_rows,
        notes=(*made.notes, *unseeded),
        guarantee=Guarantee.of(whole, config, request.rows is not None),
    )
    try:
        audited = make_release(sample, config, request) if request.all_rows else made
        return Draft.judged(outcome, replace(audited.table, source=str(request.out)), bench)
    except Exception as error:
        # Whether the file exists must not depend on the rows, so nothing that reads them may stop it.
        cause = str(error) if isinstance(error, InputError) else without_values(error)
        return Draft(replace(outcome, notes=(*outcome.notes, f"The release could not be audited: {cause}")))
