"""Processor time and memory of this process and all that it starts. A busy machine barely moves either."""

import resource
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

PRIVGRAIN = Path(sys.executable).with_name("privgrain")


class ProcessorClock:
    """Children are sampled as they run, since one that is killed reports nothing."""

    def __enter__(self) -> Self:
        self._children: dict[int, float] = {}
        self.children_gigabytes = 0.0
        self._sample()
        self._started = (
            time.process_time(),
            sum(self._children.values()),
            _reaped_seconds(),
            time.perf_counter(),
        )
        self._stop = threading.Event()
        self._watcher = threading.Thread(target=self._watch)
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._watcher.join()
        own, sampled, reaped, wall = self._started
        self.children_seconds = max(sum(self._children.values()) - sampled, _reaped_seconds() - reaped)
        self.seconds = time.process_time() - own - self._watching + self.children_seconds
        self.wall_seconds = time.perf_counter() - wall

    def _watch(self) -> None:
        while not self._stop.wait(0.25):
            self._sample()
        self._watching = time.thread_time()

    def _sample(self) -> None:
        memory = 0
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                self._children[child.pid] = sum(child.cpu_times()[:2])
                memory += child.memory_info().rss
        self.children_gigabytes = max(self.children_gigabytes, memory / 1e9)


def seconds_of(work: Callable[[], object]) -> float:
    """For work that stays in this process."""
    started = time.process_time()
    work()
    return time.process_time() - started


def timed_command(
    *arguments: object, program: Path = PRIVGRAIN, codes: tuple[int, ...] = (0,)
) -> ProcessorClock:
    with ProcessorClock() as clock:
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in codes:
        raise SystemExit(f"{program.name} {arguments[0]} failed:\n{done.stderr}")
    return clock


def _reaped_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
