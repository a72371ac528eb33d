"""Where a run's steps execute: in its own process, or on Dask's workers."""

import os
from importlib.util import find_spec

import dagster as dg

from privgrain.errors import InputError

DASK_VARIABLE = "PRIVGRAIN_DASK_ADDRESS"


def dask_address() -> str | None:
    return os.environ.get(DASK_VARIABLE) or None


def chosen_executor() -> dg.ExecutorDefinition:
    if (address := dask_address()) is None:
        # A process per step costs seconds. Runs go side by side instead.
        return dg.in_process_executor
    if find_spec("dagster_dask") is None:
        raise InputError(f"{DASK_VARIABLE} is set, and Dask is not installed. Install privgrain[cluster].")
    from dagster_project.on_dask import dask_executor_at

    return dask_executor_at(address)
