"""Sensors."""

import dagster as dg

from assets.partitions import DATASETS
from privgrain.runtime.records import Records
from privgrain.runtime.rows import DatasetRow
from resources.store import Store


@dg.sensor(minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def catch_up(context: dg.SensorEvaluationContext, store: Store) -> dg.SensorResult:
    """Publishes results that a busy results.duckdb missed, and gives every dataset a partition."""
    known = context.instance.get_dynamic_partitions(str(DATASETS.name))
    new = [dataset.name for dataset in Records(store.open()).all(DatasetRow) if dataset.name not in known]
    published = store.publish()
    return dg.SensorResult(
        skip_reason="results.duckdb is up to date." if published else "results.duckdb is open elsewhere.",
        dynamic_partitions_requests=[DATASETS.build_add_request(new)] if new else [],
    )
