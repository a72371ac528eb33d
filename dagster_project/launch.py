"""Launching the assets from a command: each run in one process, and runs side by side."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import dagster as dg

from assets.partitions import DATASETS, study_partition
from dagster_project.definitions import definitions
from dagster_project.instance import close_abandoned_runs, open_instance, owner_tags
from privgrain.runtime.compute import Compute
from privgrain.runtime.home import Home
from privgrain.study.plan import Work

RESULT_ASSETS = ["metrics", "privacy_metrics"]

# Events go to the instance, where the UI shows them, and not to the terminal.
_QUIET: dict[str, Any] = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass(frozen=True)
class Finished:
    work: Work
    failures: dict[str, str]
    """Why each failed step failed."""


def describe_datasets(home: Home, names: Sequence[str], *, only_new: bool = False) -> None:
    """Give registered datasets their partitions, and materialize their own assets."""
    with open_instance(home) as instance:
        close_abandoned_runs(instance)
        known = instance.get_dynamic_partitions(str(DATASETS.name))
        for name in names:
            if name not in known or not only_new:
                instance.add_dynamic_partitions(str(DATASETS.name), [name])
                _job("describe_dataset").execute_in_process(_QUIET, instance, name, tags=owner_tags())


def run_study(home: Home, plan: Sequence[Work], compute: Compute) -> Iterator[Finished]:
    """Runs share the cores between them. On a GPU they go one at a time."""
    describe_datasets(home, sorted({work.dataset for work in plan}), only_new=True)
    processes = 1 if compute.device == "cuda" else min(compute.threads, len(plan))
    compute = replace(compute, threads=compute.threads // processes)
    if processes == 1:
        yield from (_run(home, work, compute) for work in plan)
        return
    spawn = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(processes, spawn, initializer=_follow_parent)
    try:
        for future in as_completed([pool.submit(_run, home, work, compute) for work in plan]):
            yield future.result()
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _run(home: Home, work: Work, compute: Compute) -> Finished:
    steps = [f"{stage}_{method.name}" for method in work.methods for stage in ("prepared", "model")]
    with open_instance(home) as instance:
        failures = _materialize(instance, work, compute, ["anonymized_table", *steps, *RESULT_ASSETS])
        if failures and "anonymized_table" not in failures:
            # Dagster skips whatever follows a failed step, but the other methods have results to gather.
            _materialize(instance, work, compute, RESULT_ASSETS)
    return Finished(work, failures)


def _materialize(
    instance: dg.DagsterInstance, work: Work, compute: Compute, assets: list[str]
) -> dict[str, str]:
    experiment = {
        "seed": work.case.seed,
        "pattern": work.case.pattern.value,
        "settings": [str(method) for method in work.methods if method.changes],
    }
    resources = {"experiment": {"config": experiment}}
    if assets != RESULT_ASSETS:
        resources["compute"] = {"config": {"device": compute.device, "threads": compute.threads}}
    result = _job("study").execute_in_process(
        _QUIET | {"resources": resources},
        instance,
        study_partition(work.dataset, work.case.key),
        raise_on_error=False,
        asset_selection=[dg.AssetKey(name) for name in assets],
        tags=owner_tags(),
    )
    if result.dagster_run.status is dg.DagsterRunStatus.CANCELED:
        raise KeyboardInterrupt
    failures = {str(event.step_key): _reason(event) for event in result.get_step_failure_events()}
    return failures if failures or result.success else {"run": "see the run in `privgrain ui`"}


def _reason(event: dg.DagsterEvent) -> str:
    failure = event.step_failure_data
    if failure.error and failure.error.cls_name in ("KeyboardInterrupt", "DagsterExecutionInterruptedError"):
        raise KeyboardInterrupt
    if failure.user_failure_data and failure.user_failure_data.description:
        return failure.user_failure_data.description
    return failure.error.message.strip() if failure.error else "see the run in `privgrain ui`"


@cache
def _job(name: str) -> dg.JobDefinition:
    return definitions.resolve_job_def(name)


def _follow_parent() -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive a parent that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def leave_with_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()
