"""Releases and audits of the datasets in a home."""

import uuid
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from privgrain.audit.fidelity import fidelity
from privgrain.audit.run import Auditor
from privgrain.audit.settings import Settings
from privgrain.errors import InputError
from privgrain.recommend.trial import Trial
from privgrain.release.choosing import choose
from privgrain.release.guarantee import is_private
from privgrain.release.ledger import Ledger
from privgrain.release.outcome import Protection
from privgrain.release.protecting import protect_intake
from privgrain.release.request import Request
from privgrain.report.audit_page import write_audit_page
from privgrain.runtime.compute import Compute
from privgrain.runtime.home import Home
from privgrain.runtime.neural import NeuralEnvironment
from privgrain.runtime.records import Records
from privgrain.runtime.rows import AuditRow, DatasetRow, ReleaseRow
from privgrain.study.case_store import CaseStore
from privgrain.study.datasets import load_dataset, load_people, require_one_row_each
from privgrain.synthesize.base import Order
from privgrain.variants.bench import Bench, set_aside
from privgrain.variants.intake import Intake


def default_release_path(home: Home, dataset: DatasetRow) -> Path:
    return _reports_folder(home, dataset, "releases") / f"{dataset.name}-{uuid.uuid4().hex[:8]}.csv"


def protect_dataset(
    home: Home, dataset: DatasetRow, qi: list[str] | None, request: Request, allow: Iterable[str] = ()
) -> Protection:
    require_one_row_each(dataset)
    table = replace(load_dataset(home, dataset).whole, source=dataset.name)
    intake = Intake.of(table, dataset.target, qi, private=is_private(request.config), allow=allow)
    # The home has the rows already.
    return protect_intake(
        intake,
        replace(request, reaudit=not request.all_rows),
        Ledger(home, dataset.name, dataset.data_version),
    )


def try_dataset(
    home: Home, dataset: DatasetRow, seconds: float, neural: NeuralEnvironment, compute: Compute
) -> list[Trial]:
    """The search of `protect`, with no release at its end."""
    order = Order(load_people(home, dataset).whole, dataset.target, compute=compute, neural=neural)
    train, aside = set_aside(order.table, len(order.table) // 5, order.target, order.random("seal"))
    bench = Bench(replace(order, table=train), aside, Settings())
    return choose(bench, seconds, Ledger(home, dataset.name, dataset.data_version), lambda trial: None)[0]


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
    audit = Auditor(original, control, Settings(seed=case.seed, declared=settled)).audit(release)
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
