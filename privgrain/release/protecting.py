"""`protect`: choose a configuration, make the release, audit it once, and only then publish it."""

import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from privgrain.audit.defaults import MAX_RISK
from privgrain.audit.fidelity import fidelity
from privgrain.audit.settings import Settings
from privgrain.errors import WorkFailed
from privgrain.files import check_output, replacing
from privgrain.recommend.trial import Trial
from privgrain.release.choosing import WHAT_TO_CHANGE, advice_after, choose
from privgrain.release.guarantee import chosen_config, is_private
from privgrain.release.ledger import Ledger
from privgrain.release.outcome import Protection
from privgrain.release.page import write_release_page
from privgrain.release.private import private_draft
from privgrain.release.request import DEFAULT_BUDGET, Request
from privgrain.runtime.compute import Compute
from privgrain.runtime.database import Database
from privgrain.runtime.home import Home
from privgrain.runtime.sandbox import Sandbox
from privgrain.seeds import generator
from privgrain.synthesize.base import Synthetic, library_seed
from privgrain.synthesize.config import Config
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.reading import read_table
from privgrain.table.schema import Schema
from privgrain.table.table import Table
from privgrain.table.writing import write_table, writer_for
from privgrain.variants.bench import Bench, set_aside
from privgrain.variants.intake import Intake

# A fifth of the rows is sealed; of a small table more, or the audit's bounds would be too wide to pass.
WANTED_SEALED_ROWS = 600
SEALED_SHARES = 0.2, 0.4


def protect(
    source: str | Path | pd.DataFrame | Table,
    out: str | Path,
    *,
    target: str | None = None,
    config: str | None = None,
    epsilon: float | None = None,
    qi: Iterable[str] | str | None = None,
    sensitive: Iterable[str] | None = None,
    person: str | None = None,
    hierarchies: str | Path | Mapping[str, Hierarchy] | None = None,
    max_risk: float = MAX_RISK,
    budget: float = DEFAULT_BUDGET,
    rows: int | None = None,
    force: bool = False,
    all_rows: bool = False,
    seed: int | None = None,
    device: str = "auto",
    home: str | Path | None = None,
) -> Protection:
    """Write a release of the table to `out` if its audit passes, and a report beside it in any case.

    With no `config`, a search takes up to `budget` seconds. With no `seed`, the randomness is secret.
    With `epsilon`, the release is differentially private, and is written whatever the audit says.
    """
    request = Request(
        Path(out),
        chosen_config(config, epsilon),
        (sensitive,) if isinstance(sensitive, str) else None if sensitive is None else tuple(sensitive),
        max_risk,
        budget,
        rows,
        force,
        all_rows,
        seed,
        compute=Compute.choose(device),
    )
    intake = Intake.of(source, target, qi, person, hierarchies, is_private(request.config))
    return protect_intake(intake, request, Ledger.of_file(Home.open(home), intake.table))


def protect_intake(
    intake: Intake, request: Request, ledger: Ledger, on_trial: Callable[[Trial], None] = lambda trial: None
) -> Protection:
    writer_for(request.out)
    for path in (request.out, request.report_path, request.recipe_path):
        check_output(path, Path(intake.table.source))
    bench, notes = _sealed_bench(intake, request), (*intake.notes, *ledger.earlier_releases())
    config = request.config
    trials: list[Trial] = []
    if config is None:
        trials, winner = choose(bench, request.budget, ledger, on_trial, request.all_rows)
        config = Config.parse(winner.config) if winner else None
    # A release that may yet fail stays in a private folder.
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=ledger.home.datasets) as folder:
        draft = Path(folder) / request.out.name
        if config is None:
            outcome = Protection(
                None, None, request.report_path, None, advice=tuple(advice_after(trials, request))
            )
        elif is_private(request.config):
            outcome = private_draft(intake, config, request, draft, lambda on: _made(on, config, request))
        else:
            outcome = _drafted(intake, bench, config, request, draft)
        outcome = replace(outcome, trials=tuple(trials), notes=(*notes, *outcome.notes))
        if outcome.release is None and request.out.exists():
            outcome = replace(
                outcome, notes=(*outcome.notes, f"{request.out} is an older file, left as it was.")
            )
        # The report and the record come first, so that no release is ever found without them.
        write_release_page(outcome, request.out.name)
        ledger.record(outcome)
        if outcome.recipe:
            with replacing(outcome.recipe) as scratch:
                shutil.copyfile(draft.with_name(outcome.recipe.name), scratch)
        if outcome.release:
            with replacing(outcome.release) as scratch:
                shutil.copyfile(draft, scratch)
    Database(ledger.home).publish()
    return outcome


def _sealed_bench(intake: Intake, request: Request) -> Bench:
    seed = secrets.randbits(128) if request.seed is None else request.seed
    table, random = intake.table, generator(seed, "seal")
    count = int(np.clip(WANTED_SEALED_ROWS / len(table), *SEALED_SHARES) * len(table))
    train, sealed = set_aside(table, count, intake.target, random)
    order = replace(
        intake.order(seed=seed, compute=request.compute, neural=request.neural),
        table=train,
        rows=request.rows,
    )
    settings = Settings(intake.qi, request.sensitive, None, request.max_risk, library_seed(random))
    return Bench(order, sealed, settings.resolved(table))


def _drafted(intake: Intake, bench: Bench, config: Config, request: Request, draft: Path) -> Protection:
    """The release is written to `draft` and read back, so that the audit is of the file itself."""
    whole, train = intake.table, bench.order.table
    invents_all = config.settings["replace"] == "all" and not config.synthesizer.recodes
    rows = request.rows or (len(whole) if invents_all else None)
    made = _made(replace(bench, order=replace(bench.order, rows=rows)), config, request)
    write_table(made.table, draft)
    written = read_table(draft, schema=Schema.of(whole), hierarchies=made.table.hierarchies)
    written = replace(written, source=str(request.out))
    audit = bench.auditor.audit(written)
    ours, theirs = bench.utility(Synthetic(written)), bench.baseline
    provenance = (
        f"The release was made from {len(train):,} of the {len(whole):,} rows, chosen at random. The other "
        f"{len(bench.test):,} had no part in choosing or making it: they are the audit's control and the "
        "test of utility."
    )
    publish = audit.passed or request.force
    if publish and request.all_rows:
        made = _made(replace(bench, order=replace(bench.order, table=whole, rows=rows)), config, request)
        write_table(made.table, draft)
        provenance = (
            f"The release was made from all {len(whole):,} rows. The procedure was audited, and this file "
            f"was not: the figures are of a file made the same way from {len(train):,} rows, with the "
            "others as its control."
        )
    if made.recipe:
        draft.with_name(request.recipe_path.name).write_text(made.recipe, encoding="utf-8")
    return Protection(
        str(config),
        request.out if publish else None,
        request.report_path,
        audit,
        fidelity(written, train, bench.test, seed=bench.settings.seed),
        intake.target,
        "r2" if intake.target and not bench.order.has_classes else "auc",
        ours.score if ours else None,
        theirs.score if theirs else None,
        ours.learner if ours else None,
        len(made.table),
        made.kept,
        provenance,
        advice=() if audit.passed else (WHAT_TO_CHANGE,),
        notes=made.notes,
        audited_file=not (publish and request.all_rows),
        recipe=request.recipe_path if publish and made.recipe else None,
    )


def _made(bench: Bench, config: Config, request: Request) -> Synthetic:
    try:
        with Sandbox(request.compute.threads) as sandbox:
            return sandbox.call(request.limits, bench.make, config)[0]
    except WorkFailed as error:
        raise WorkFailed(f"{config} failed: {error}. No release was written; try another --config.") from None
