"""Trials and audits of the datasets in a home."""

import time
from dataclasses import replace
from pathlib import Path

from privgrain.audit.settings import Settings
from privgrain.errors import InputError, WorkFailed
from privgrain.io.codebooks import with_codebook
from privgrain.io.reading import read_table
from privgrain.recommend.trial import Trial
from privgrain.release.auditing import audit
from privgrain.release.choosing import Trials, choose
from privgrain.release.ledger import Ledger
from privgrain.report.handover import sha256_of
from privgrain.runtime.compute import Compute
from privgrain.runtime.neural import NeuralEnvironment
from privgrain.runtime.workers import Workers
from privgrain.store.datasets import load_people, require_classifiable, require_one_row_each
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import AuditRow, DatasetRow, ReleaseRow
from privgrain.study.stages import Anonymized
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.table.table import Table


def try_dataset(
    home: Home, dataset: DatasetRow, seconds: float, neural: NeuralEnvironment, compute: Compute
) -> list[Trial]:
    """The search of `protect`, with no release at its end. Its first trial may outlast `seconds`."""
    require_classifiable(dataset, "the trials for the meta-dataset")
    table = load_people(home, dataset, "the trials for the meta-dataset").whole
    request = SynthesisRequest(table, dataset.target, compute=compute, neural=neural)
    request = replace(request, table=table.reordered(request.random("shuffle").permutation(len(table))))
    with Workers(compute) as workers:
        trials = Trials.repeated(request, Settings(target=dataset.target), workers.count)
        ledger = Ledger.of_dataset(home, dataset)
        tried = choose(
            replace(trials, audit_releases=0), time.monotonic() + seconds, workers, ledger, lambda step: None
        ).trials
    if all(trial.failure for trial in tried):
        advice = tried[-1].failure if tried else "Add a sample of it, or fewer of its columns."
        raise WorkFailed(f"No trial of {dataset.name} ended. {advice}")
    return tried


def latest_release(home: Home, dataset: DatasetRow) -> ReleaseRow:
    for release in reversed(Records(home).latest_last(ReleaseRow, dataset.name)):
        if release.data_version == dataset.data_version:
            return release
    raise InputError(f"{dataset.name} has no release of its current data. Materialize `release` first.")


def read_release(release: ReleaseRow) -> Table:
    """The released file, if it is still the one that was audited."""
    file = Path(release.file)
    if not file.is_file() or sha256_of(file) != release.sha256:
        raise InputError(
            f"{file} is not known to be the release of {release.dataset}: it is gone, was changed, or is "
            "older than digests. Put the audited file back, or read another by its path."
        )
    return read_table(file)


def audit_case(anonymized: Anonymized) -> AuditRow:
    store = anonymized.store
    case, dataset = store.case, store.dataset
    require_one_row_each(dataset, "the audit of a case")
    ledger, subject = Ledger.of_dataset(store.home, dataset), f"{case.key}-{case.draw}"
    release = replace(anonymized.sides.train.whole, source=f"{dataset.name} at {case.key}")
    # It is no file, so it has no labels beside its cells.
    release = release.with_columns(with_codebook(column, None) for column in release)
    truth, report = store.truth(), ledger.folder("audits") / f"{subject}.html"
    found = audit(
        release, truth.train.whole, truth.test.whole, target=dataset.target, seed=case.seed, report=report
    )
    return ledger.record_audit(subject, found, report, found.usefulness, found.qualifications)
