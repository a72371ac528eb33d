"""Taking a dataset out of Dagster's instance."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from assets.partitions import DATASETS
from dagster_project.instance import close_abandoned_runs, open_instance
from privgrain.errors import InputError
from privgrain.store.home import Home

# By one of these a run names its dataset.
ADDED_TAG = "privgrain/added"
_TAGS = ("dagster/partition", "dagster/partition/dataset", ADDED_TAG)
_WORKING = [dg.DagsterRunStatus[name] for name in ("NOT_STARTED", "STARTING", "STARTED", "CANCELING")]


@contextmanager
def forgetting(home: Home, name: str) -> Iterator[None]:
    """Delete its runs, with their events and logs, and after the block its partitions."""
    with open_instance(home) as instance:
        close_abandoned_runs(instance)
        runs = [run for tag in _TAGS for run in instance.get_runs(dg.RunsFilter(tags={tag: name}))]
        # A run with no partition, such as the report's, may be at work on every dataset.
        working = instance.get_runs(dg.RunsFilter(statuses=_WORKING))
        if any(name in map(run.tags.get, _TAGS) or _TAGS[0] not in run.tags for run in working):
            raise InputError(
                f"A run may be working on {name}, and would write it again. Wait for it, or terminate it "
                "in `privgrain ui`. Nothing was erased."
            )
        for run in runs:
            instance.delete_run(run.run_id)
            instance.compute_log_manager.delete_logs(prefix=[run.run_id])
        yield
        instance.delete_dynamic_partition(str(DATASETS.name), name)
