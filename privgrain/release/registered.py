"""Releases and audits of the datasets in a home."""

import time
import uuid
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from privgrain.audit.auditor import Auditor
from privgrain.audit.settings import Settings
from privgrain.errors import InputError
from privgrain.evaluate.fidelity import fidelity
from privgrain.recommend.trial import Trial
from privgrain.release.choosing import Trials, choose
from privgrain.release.guarantee import is_private
from privgrain.release.intake import Intake
from privgrain.release.ledger import Ledger
from privgrain.release.options import ReleaseOptions
from privgrain.release.outcome import Protection
from privgrain.release.protecting import protect_intake
from privgrain.report.audit_page import write_audit_page
from privgrain.runtime.compute import Compute
from privgrain.runtime.neural import NeuralEnvironment
from privgrain.runtime.workers import Workers
from privgrain.store.datasets import load_dataset, load_people, load_read_alone, require_one_row_each
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import AuditRow, DatasetRow, ReleaseRow
from privgrain.study.case_store import CaseStore
from privgrain.synthesize.interface import SynthesisRequest


def default_release_path(home: Home, dataset: DatasetRow) -> Path:
    return _reports_folder(home, dataset, "releases") / f"{dataset.name}-{uuid.uuid4().hex[:8]}.csv"


def protect_dataset(
    home: Home,
    dataset: DatasetRow,
    qi: list[str] | None,
    options: ReleaseOptions,
    allow: Iterable[str] = (),
    reaudit: bool = True,
    progress: Callable[[str], None] = lambda step: None,
) -> Protection:
    """The home has the rows already, so unless `reaudit` is off, it keeps what a later audit needs."""
    require_one_row_each(dataset)
    table, private = (
        replace(load_dataset(home, dataset).whole, source=dataset.name),
        is_private(options.config),
    )
    if private:
        table = replace(table, read_alone=load_read_alone(home, dataset))
    return protect_intake(
        Intake.of(table, dataset.target, qi, private=private, allow=allow),
        replace(options, reaudit=reaudit and not options.all_rows),
        Ledger(home, dataset.name, dataset.data_version),
        lambda trial: progress(f"Tried {trial.config}."),
        progress,
    )


def try_dataset(
    home: Home, dataset: DatasetRow, seconds: float, neural: NeuralEnvironment, compute: Compute
) -> list[Trial]:
    """The search of `protect`, with no release at its end."""
    table = load_people(home, dataset).whole
    request = SynthesisRequest(table, dataset.target, compute=compute, neural=neural)
    request = replace(request, table=table.reordered(request.random("shuffle").permutation(len(table))))
    with Workers(compute) as workers:
        trials = Trials.repeated(request, Settings(target=dataset.target), workers.count)
        ledger = Ledger(home, dataset.name, dataset.data_version)
        return choose(
            replace(trials, audit_releases=0), time.monotonic() + seconds, workers, ledger, lambda trial: None
        ).trials


def latest_release_audit(home: Home, dataset: DatasetRow) -> AuditRow:
    records = Records(home)
    releases = [
        r for r in records.latest_last(ReleaseRow, dataset.name) if r.data_version == dataset.data_version
    ]
    found = (
        records.find(AuditRow, vars(releases[-1]) | {"subject": releases[-1].release}) if releases else None
    )
    if found is None:
        raise InputError(
            f"{dataset.name} has no audited release of its current data. Materialize `release` first."
        )
    return found


def audit_case(store: CaseStore) -> AuditRow:
    case, dataset = store.case, store.dataset
    require_one_row_each(dataset)
    settled = tuple(load_dataset(store.home, dataset).whole.facts.domains)
    truth, release = store.truth(), store.load_anonymized().train.whole
    original, control = truth.train.whole, truth.test.whole
    audit = Auditor(
        original, control, Settings(seed=case.seed, declared=settled, target=dataset.target)
    ).audit(release)
    subject = f"{case.key}-{case.draw}"
    report = _reports_folder(store.home, dataset, "audits") / f"{subject}.html"
    write_audit_page(
        report, audit, fidelity(release, original, control), title=f"{dataset.name} at {case.key}"
    )
    return Ledger(store.home, dataset.name, dataset.data_version).record_audit(subject, audit, report)


def _reports_folder(home: Home, dataset: DatasetRow, name: str) -> Path:
    folder = home.version_folder(dataset.name, dataset.data_version) / name
    folder.mkdir(exist_ok=True)
    return folder
