"""`protect`: choose a configuration, make the release, audit it once, and only then publish it."""

import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pandas as pd

from privgrain.audit.defaults import MAX_RISK
from privgrain.files import check_output, flush, replacing
from privgrain.recommend.trial import Trial
from privgrain.release.choosing import advice_after, choose
from privgrain.release.defaults import DEFAULT_BUDGET
from privgrain.release.draft import Draft
from privgrain.release.guarantee import chosen_config, is_private
from privgrain.release.ledger import Ledger
from privgrain.release.outcome import Protection
from privgrain.release.page import write_release_page
from privgrain.release.private import private_draft
from privgrain.release.request import Request
from privgrain.release.sealed import seal, sealed_draft
from privgrain.runtime.compute import Compute
from privgrain.runtime.database import Database
from privgrain.runtime.home import Home
from privgrain.synthesize.config import Config
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.table import Table
from privgrain.table.writing import writer_for
from privgrain.variants.intake import Intake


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
    reaudit: bool = False,
    most_members: int | None = None,
    allow: Iterable[str] | str | None = None,
) -> Protection:
    """Write a release of the table to `out` if its audit passes, and a report beside it in any case.

    With no `config`, a search takes up to `budget` seconds. With no `seed`, the randomness is secret.
    With `epsilon`, the release is differentially private, and is written whatever the audit says.
    With `reaudit`, the home keeps the table and the release, so that they can be audited again.
    The columns in `allow` are no record numbers, and may be published though their values single people out.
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
        reaudit=reaudit,
        most_members=most_members,
    )
    intake = Intake.of(source, target, qi, person, hierarchies, is_private(request.config), allow)
    return protect_intake(intake, request, Ledger.of_file(Home.open(home), intake.table))


def protect_intake(
    intake: Intake, request: Request, ledger: Ledger, on_trial: Callable[[Trial], None] = lambda trial: None
) -> Protection:
    writer_for(request.out)
    for path in (request.out, request.report_path, request.recipe_path):
        check_output(path, Path(intake.table.source))
    notes = (*intake.notes, *ledger.earlier_releases())
    # A release that may yet fail stays in a private folder.
    with ledger.draft_folder() as folder:
        draft = _draft(intake, request, ledger, on_trial, folder / request.out.name)
        notes = (*notes, *draft.outcome.notes)
        if draft.outcome.release is None and request.out.exists():
            notes = (*notes, f"{request.out} is an older file, left as it was.")
        outcome = replace(draft.outcome, notes=notes)
        _publish(replace(draft, outcome=outcome), folder, request, ledger)
    Database(ledger.home).publish()
    return outcome


def _draft(
    intake: Intake, request: Request, ledger: Ledger, on_trial: Callable[[Trial], None], path: Path
) -> Draft:
    if request.config and is_private(request.config):
        return private_draft(intake, request.config, request, path)
    bench = seal(intake, request)
    if request.config:
        return sealed_draft(intake, bench, request.config, request, path)
    trials, winner = choose(bench, request.budget, ledger, on_trial, request.all_rows)
    if winner is None:
        advice = tuple(advice_after(trials, request))
        return Draft(Protection(None, None, request.report_path, None, trials=tuple(trials), advice=advice))
    draft = sealed_draft(intake, bench, Config.parse(winner.config), request, path)
    return replace(draft, outcome=replace(draft.outcome, trials=tuple(trials)))


def _publish(draft: Draft, folder: Path, request: Request, ledger: Ledger) -> None:
    """All is written before anything is replaced, and the release takes its name last.

    So a full disk leaves an older release as it was, and none is found without its own report and record.
    """
    outcome, page = draft.outcome, folder / ".report"
    write_release_page(outcome, request.out.name, page)
    drafts = {path: folder / path.name for path in (outcome.release, outcome.recipe) if path}
    with ExitStack() as renames:
        for path, source in (drafts | {outcome.report: page}).items():
            flush(shutil.copyfile(source, renames.enter_context(replacing(path))))
        ledger.record(outcome, draft.evidence if request.reaudit else None)
        if outcome.release:
            outcome.release.unlink(missing_ok=True)
