"""Sensors. They register, recommend, measure and retrain. None ever makes a release, since each adds risk."""

import hashlib
import json

import dagster as dg

from assets.partitions import DATASETS
from dagster_project import jobs
from dagster_project.adding import add_from_inbox
from dagster_project.instance import UNFINISHED, close_abandoned_runs
from privgrain.store.datasets import classifying_obstacle
from privgrain.store.inbox import signatures
from privgrain.store.records import Records
from privgrain.store.rows import DatasetRow, MetaRow, RiskRow, SynthesisRow, UtilityRow
from resources.store import Store

SECONDS_BETWEEN_TICKS = 15

_ON = dg.DefaultSensorStatus.RUNNING


@dg.sensor(minimum_interval_seconds=2 * SECONDS_BETWEEN_TICKS, default_status=_ON)
def catch_up(context: dg.SensorEvaluationContext, store: Store) -> dg.SkipReason:
    """Publishes the results that a busy results.duckdb missed, and closes the runs of killed commands."""
    close_abandoned_runs(context.instance)
    return dg.SkipReason(
        "results.duckdb is up to date." if store.publish() else "results.duckdb is open elsewhere."
    )


@dg.sensor(job=add_from_inbox, minimum_interval_seconds=SECONDS_BETWEEN_TICKS, default_status=_ON)
def watch_inbox(context: dg.SensorEvaluationContext, store: Store) -> dg.SensorResult:
    """Registers each table in the inbox once it has stayed the same from one look to the next."""
    before, now = json.loads(context.cursor or "{}"), signatures(store.open())
    requests = [
        dg.RunRequest(f"{name} {state}", {"ops": {"register_inbox_file": {"config": {"name": name}}}})
        for name, state in now.items()
        if before.get(name) == state
    ]
    return dg.SensorResult(requests, cursor=json.dumps(now))


@dg.sensor(job=jobs.learn_from_dataset, minimum_interval_seconds=SECONDS_BETWEEN_TICKS, default_status=_ON)
def follow_datasets(context: dg.SensorEvaluationContext, store: Store) -> dg.SensorResult:
    """Each new dataset, however it was added, gets recommendations and is measured within a budget."""
    datasets = Records(store.open()).all(DatasetRow)
    known = context.instance.get_dynamic_partitions(str(DATASETS.name))
    new = [dataset.name for dataset in datasets if dataset.name not in known]
    # The twin models know only tables of classes, with one row a person.
    measurable = [dataset for dataset in datasets if not classifying_obstacle(dataset, "the trials")]
    return dg.SensorResult(
        [dg.RunRequest(_run_key(dataset), partition_key=dataset.name) for dataset in measurable],
        dynamic_partitions_requests=[DATASETS.build_add_request(new)] if new else [],
    )


@dg.sensor(job=jobs.retrain, minimum_interval_seconds=SECONDS_BETWEEN_TICKS, default_status=_ON)
def retrain_when_quiet(context: dg.SensorEvaluationContext, store: Store) -> dg.RunRequest | dg.SkipReason:
    """Retrains the twin models once new measurements have stopped coming, so many tables cause one run."""
    records, instance = Records(store.open()), context.instance
    feeding = {job.name for job in (add_from_inbox, jobs.learn_from_dataset, jobs.variants, jobs.retrain)}
    if any(run.job_name in feeding for run in instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))):
        context.update_cursor(None)
        return dg.SkipReason("Tables are still being measured.")
    files = [path for kind in (MetaRow, SynthesisRow, UtilityRow, RiskRow) for path in records.files(kind)]
    state = (
        [(path.name, int(path.stat().st_mtime)) for path in files],
        [*map(_run_key, records.all(DatasetRow))],
    )
    digest, before = hashlib.sha256(repr(state).encode()).hexdigest()[:16], context.cursor
    context.update_cursor(digest)
    if not files or digest != before:
        return dg.SkipReason("Waiting for measurements to settle." if files else "Nothing has been measured.")
    return dg.RunRequest(digest)


def _run_key(dataset: DatasetRow) -> str:
    return f"{dataset.name} {dataset.data_version}"
