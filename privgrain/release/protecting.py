"""`protect`: choose a configuration, audit it, make the release, and only then publish it."""

import shutil
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pandas as pd

from privgrain.audit.defaults import MAX_RISK
from privgrain.errors import InputError
from privgrain.files import check_output, flush, replacing
from privgrain.io.reading import read_table
from privgrain.io.writing import writer_for
from privgrain.recommend.trial import Trial
from privgrain.release.choosing import Trials, advice_after, choose
from privgrain.release.defaults import DEFAULT_BUDGET
from privgrain.release.design import holdout_reason
from privgrain.release.draft import Draft
from privgrain.release.guarantee import chosen_config, is_private
from privgrain.release.holdout import holdout_draft, set_holdout_aside
from privgrain.release.intake import Intake
from privgrain.release.job import WHAT_TO_CHANGE, Job
from privgrain.release.ledger import Ledger
from privgrain.release.options import ReleaseOptions
from privgrain.release.outcome import Protection
from privgrain.release.page import write_release_page
from privgrain.release.private import private_draft
from privgrain.release.repeated import repeated_draft
from privgrain.runtime.compute import Compute
from privgrain.runtime.workers import Workers
from privgrain.store.database import Database
from privgrain.store.home import Home
from privgrain.synthesize.config import Config
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.table import Table

BUDGET_SLACK = 1.1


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
    holdout: bool = False,
    schema: str | Path | None = None,
    second_opinion: bool = False,
) -> Protection:
    """Write a release of the table to `out` if its audit passes, and a report beside it in any case.

    With no `config`, a search and its audit take about `budget` seconds. With no `seed`, the randomness is
    secret. With `holdout`, one file is audited on sealed rows, in place of many releases.
    With `epsilon`, the release is differentially private, and is written whatever the audit says.
    With `reaudit`, the home keeps the table and the release, so that they can be audited again.
    The columns in `allow` are no record numbers, and may be published though their values single people out.
    `schema` is the file to read `source` by. `second_opinion` adds Anonymeter's risks to the audit.
    """
    options = ReleaseOptions(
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
        holdout=holdout,
        second_opinion=second_opinion,
    )
    private = is_private(options.config)
    if not isinstance(source, Table):
        source = read_table(source, hierarchies=hierarchies, schema=schema, private=private)
    elif schema is not None:
        raise InputError(
            f"{source.source} is read already. Give the schema to `read_table`, or give the file."
        )
    intake = Intake.of(source, target, qi, person, private=private, allow=allow)
    return protect_intake(intake, options, Ledger.of_file(Home.open(home), source))


def protect_intake(
    intake: Intake,
    options: ReleaseOptions,
    ledger: Ledger,
    on_trial: Callable[[Trial], None] = lambda trial: None,
    progress: Callable[[str], None] = lambda step: None,
) -> Protection:
    """`on_trial` is told of each trial of the search, and `progress` of each step after it."""
    started = time.monotonic()
    writer_for(options.out)
    for path in (options.out, options.report_path, options.recipe_path):
        check_output(path, Path(intake.table.source))
    notes = (*intake.notes, *ledger.earlier_releases())
    # A release that may yet fail stays in a private folder.
    with ledger.draft_folder() as folder:
        path = folder / options.out.name
        if options.config and is_private(options.config):
            draft = private_draft(intake, options.config, options, path)
        else:
            with Workers(options.compute) as workers:
                draft = _draft(Job.of(intake, options, workers, progress), ledger, on_trial, started, path)
        draft = draft.with_second_opinion() if options.second_opinion else draft
        notes = (*notes, *draft.outcome.notes)
        if draft.outcome.release is None and options.out.exists():
            notes = (*notes, f"{options.out} is an older file, left as it was.")
        outcome = replace(draft.outcome, notes=notes)
        _publish(replace(draft, outcome=outcome), folder, options, ledger)
    Database(ledger.home).publish()
    return outcome


def _draft(job: Job, ledger: Ledger, on_trial: Callable[[Trial], None], started: float, path: Path) -> Draft:
    options, trials, notes = job.options, [], []
    reason = holdout_reason(options, len(job.request.table))
    evaluator = None if reason is None else set_holdout_aside(job)
    if (config := options.config) is None:
        way = (
            Trials.repeated(job.request, job.settings, job.workers.count)
            if evaluator is None
            else Trials.sealed(evaluator, options.all_rows)
        )
        choice = choose(way, started + options.budget, job.workers, ledger, on_trial)
        trials = choice.trials
        if choice.config is None:
            advice = (*advice_after(trials), WHAT_TO_CHANGE)
            return Draft(
                Protection(None, None, options.report_path, None, trials=tuple(trials), advice=advice)
            )
        config = Config.parse(choice.config)
        job.progress(f"Chose {config}.")
        if all(trial.config != choice.config for trial in trials):
            notes.append(
                f"No trial {'was likely to pass' if trials else 'ended'} within the budget, so {config} was "
                "chosen untried, from what it did for other tables. A larger --budget may find a better one."
            )
    searched = time.monotonic()
    if evaluator is None or reason is None:
        draft = repeated_draft(job, config, path)
    else:
        draft = holdout_draft(job, evaluator, config, reason, path)
    if options.config is None and (now := time.monotonic()) - started > BUDGET_SLACK * options.budget:
        notes.append(
            f"This took {now - started:,.0f} seconds, over the budget of {options.budget:g}. The audit alone "
            f"took {now - searched:,.0f}, and is never shortened."
        )
    outcome = replace(draft.outcome, trials=tuple(trials), notes=(*draft.outcome.notes, *notes))
    return replace(draft, outcome=outcome)


def _publish(draft: Draft, folder: Path, options: ReleaseOptions, ledger: Ledger) -> None:
    """All is written before anything is replaced, and the release takes its name last.

    So a full disk leaves an older release as it was, and none is found without its own report and record.
    """
    outcome, page = draft.outcome, folder / ".report"
    write_release_page(outcome, options.out.name, page)
    drafts = {path: folder / path.name for path in (outcome.release, outcome.recipe) if path}
    with ExitStack() as renames:
        for path, source in (drafts | {outcome.report: page}).items():
            flush(shutil.copyfile(source, renames.enter_context(replacing(path))))
        ledger.record(outcome, draft.evidence if options.reaudit else None)
        if outcome.release:
            outcome.release.unlink(missing_ok=True)
