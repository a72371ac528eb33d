"""A release that stands or falls by one audit, on rows that were sealed before anything was chosen."""

import secrets
from dataclasses import replace
from pathlib import Path

import numpy as np

from privgrain.audit.settings import Settings
from privgrain.release.choosing import WHAT_TO_CHANGE
from privgrain.release.draft import Draft, make_release
from privgrain.release.outcome import Protection
from privgrain.release.request import Request
from privgrain.seeds import generator
from privgrain.synthesize.base import library_seed
from privgrain.synthesize.config import Config
from privgrain.table.reading import read_table
from privgrain.table.schema import Schema
from privgrain.table.writing import write_table
from privgrain.variants.bench import Bench, set_aside
from privgrain.variants.intake import Intake

# A fifth of the rows is sealed; of a small table more, or the audit's bounds would be too wide to pass.
WANTED_SEALED_ROWS = 600
SEALED_SHARES = 0.2, 0.4


def seal(intake: Intake, request: Request) -> Bench:
    seed = secrets.randbits(128) if request.seed is None else request.seed
    table, random = intake.table, generator(seed, "seal")
    count = int(np.clip(WANTED_SEALED_ROWS / len(table), *SEALED_SHARES) * len(table))
    train, sealed = set_aside(table, count, intake.target, random)
    order = intake.order(seed=seed, rows=request.rows, compute=request.compute, neural=request.neural)
    settings = Settings(
        intake.qi,
        request.sensitive,
        None,
        request.max_risk,
        library_seed(random),
        most_members=request.most_members,
        allow=intake.allow,
    )
    return Bench(replace(order, table=train), sealed, settings.resolved(table))


def sealed_draft(intake: Intake, bench: Bench, config: Config, request: Request, path: Path) -> Draft:
    """The release is written to `path` and read back, so that the audit is of the file itself."""
    whole, train = intake.table, bench.order.table
    invents_all = config.settings["replace"] == "all" and not config.synthesizer.recodes
    order = replace(bench.order, rows=request.rows or (len(whole) if invents_all else None))
    made = make_release(order, config, request)
    write_table(made.table, path)
    written = read_table(path, schema=Schema.of(whole), hierarchies=made.table.hierarchies)
    unjudged = Protection(
        str(config),
        None,
        request.report_path,
        None,
        target=intake.target,
        measure=intake.measure,
        provenance=f"The release was made from {len(train):,} of the {len(whole):,} rows, chosen at "
        f"random. The other {len(bench.test):,} had no part in choosing or making it: they are the audit's "
        "control and the test of utility.",
    )
    draft = Draft.judged(unjudged, replace(written, source=str(request.out)), bench)
    outcome, publish = draft.outcome, draft.outcome.passed or request.force
    if publish and request.all_rows:
        made = make_release(replace(order, table=whole), config, request)
        write_table(made.table, path)
        outcome = replace(
            outcome,
            audited_file=False,
            provenance=f"The release was made from all {len(whole):,} rows. The procedure was audited, "
            f"and this file was not: the figures are of a file made the same way from {len(train):,} rows, "
            "with the others as its control.",
        )
    if made.recipe:
        path.with_name(request.recipe_path.name).write_text(made.recipe, encoding="utf-8")
    outcome = replace(
        outcome,
        release=request.out if publish else None,
        recipe=request.recipe_path if publish and made.recipe else None,
        rows=len(made.table),
        kept_rows=made.kept,
        advice=() if outcome.passed else (WHAT_TO_CHANGE,),
        notes=made.notes,
    )
    return replace(draft, outcome=outcome)
