"""The Dagster instance inside a home."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import psutil
from filelock import FileLock

from privgrain.files import replacing
from privgrain.runtime.compute import core_count
from privgrain.store.home import ENVIRONMENT_VARIABLE, Home

OWNER_TAG = "privgrain/process"
UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]

SETTINGS = """\
# privgrain writes this file once; it is yours to change.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: {cores}
    tag_concurrency_limits:
      - {{key: privgrain/llm, limit: 1}}
"""


WORKSPACE = """\
load_from:
  - python_module:
      module_name: dagster_project.definitions
      location_name: privgrain
"""


def write_workspace(home: Home) -> Path:
    """An installed privgrain has no `workspace.yaml` beside it."""
    path = home.dagster / "workspace.yaml"
    with replacing(path) as scratch:
        scratch.write_text(WORKSPACE)
    return path


def enter_home(home: Home) -> None:
    """Point this process and its children at the home. No run stores the path, so the home can move."""
    os.environ[ENVIRONMENT_VARIABLE] = str(home.path)
    os.environ["DAGSTER_HOME"] = str(home.dagster)
    settings = home.dagster / "dagster.yaml"
    if not settings.exists():
        with replacing(settings) as scratch:
            scratch.write_text(SETTINGS.format(cores=core_count()))


@contextmanager
def open_instance(home: Home) -> Iterator[dg.DagsterInstance]:
    enter_home(home)
    # Two processes that both create Dagster's SQLite tables fail each other.
    with FileLock(home.dagster / ".setup.lock"):
        instance = dg.DagsterInstance.from_config(str(home.dagster))
    with instance:
        yield instance


def owner_tags() -> dict[str, str]:
    return {OWNER_TAG: f"{socket.gethostname()}:{os.getpid()}"}


def close_abandoned_runs(instance: dg.DagsterInstance) -> None:
    """A killed command's runs would stay "started" for ever, and hold their places in the run queue."""
    for run in instance.get_runs(dg.RunsFilter(statuses=UNFINISHED)):
        host, _, process = run.tags.get(OWNER_TAG, "").rpartition(":")
        if host == socket.gethostname() and not psutil.pid_exists(int(process)):
            instance.report_run_failed(run, "The command that launched this run was stopped.")
