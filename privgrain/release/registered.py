"""Trials and audits of the datasets in a home."""

import time
from dataclasses import replace

from privgrain.audit.settings import Settings
from privgrain.errors import InputError
from privgrain.io.codebooks import with_codebook
from privgrain.recommend.trial import Trial
from privgrain.release.auditing import audit
from privgrain.release.choosing import Trials, choose
from privgrain.release.ledger import Ledger
from privgrain.runtime.compute import Compute
from privgrain.runtime.neural import NeuralEnvironment
from privgrain.runtime.workers import Workers
from privgrain.store.datasets import load_people, require_classifiable, require_one_row_each
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import AuditRow, DatasetRow, ReleaseRow
from privgrain.study.case_store import CaseStore
from privgrain.synthesize.interface import SynthesisRequest


def try_dataset(
    home: Home, dataset: DatasetRow, seconds: float, neural: NeuralEnvironment, compute: Compute
) -> list[Trial]:
    """The search of `protect`, with no release at its end."""
    require_classifiable(dataset, "the trials for the meta-dataset")
    table = load_people(home, dataset, "the trials for the meta-dataset").whole
    request = SynthesisRequest(table, dataset.target, compute=compute, neural=neural)
    request = replace(request, table=table.reordered(request.random("shuffle").permutation(len(table))))
    with Workers(compute) as workers:
        trials = Trials.repeated(request, Settings(target=dataset.target), workers.count)
        ledger = Ledger.of_dataset(home, dataset)
        return choose(
            replace(trials, audit_releases=0), time.monotonic() + seconds, workers, ledger, lambda step: None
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
    require_one_row_each(dataset, "the audit of a case")
    ledger, subject = Ledger.of_dataset(store.home, dataset), f"{case.key}-{case.draw}"
    release = replace(store.load_anonymized().train.whole, source=f"{dataset.name} at {case.key}")
    # It is no file, so it has no labels beside its cells.
    release = release.with_columns(with_codebook(column, None) for column in release)
    truth, report = store.truth(), ledger.folder("audits") / f"{subject}.html"
    found = audit(
        release, truth.train.whole, truth.test.whole, target=dataset.target, seed=case.seed, report=report
    )
    return ledger.record_audit(subject, found, report, found.usefulness)
