"""Taking turns at the cores, the GPU and the language model.

Dagster's queue limits only the runs that its daemon launches. These are file locks, so they also bind the
runs of commands and of Dask workers, and a process that is killed gives its turn up at once.
"""

import hashlib
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from filelock import FileLock, Timeout

from privgrain.runtime.compute import Compute, core_count
from privgrain.store.home import Home

SECONDS_BETWEEN_TRIES = 0.05


@contextmanager
def share_of_machine(home: Home, wanted: Compute) -> Iterator[Compute]:
    """Wait for the GPU if it is wanted, and for one core. Take as many more as are wanted and free."""
    machine = socket.gethostname()
    with ExitStack() as held:
        if wanted.device == "cuda":
            held.enter_context(_slots(home, f"gpu-{machine}"))
        cores = held.enter_context(_slots(home, f"core-{machine}", core_count(), wanted.threads))
        yield replace(wanted, threads=cores)


@contextmanager
def turn_at_server(home: Home, url: str) -> Iterator[None]:
    """One step at a time, so that the bound on requests and the cap hold over all runs together."""
    with _slots(home, f"llm-{hashlib.sha256(url.encode()).hexdigest()[:16]}"):
        yield


@contextmanager
def _slots(home: Home, name: str, count: int = 1, wanted: int = 1) -> Iterator[int]:
    locks, taken = [FileLock(home.locks / f"{name}-{number}", timeout=0) for number in range(count)], 0
    with ExitStack() as held:
        while True:
            for lock in locks:
                with suppress(Timeout):
                    if taken < wanted:
                        held.enter_context(lock)
                        taken += 1
            if taken:
                break
            time.sleep(SECONDS_BETWEEN_TRIES)
        yield taken
