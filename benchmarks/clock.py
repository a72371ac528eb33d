"""Processor time of this process and all that it starts, which a busy machine barely moves."""

import threading
import time
from contextlib import suppress
from typing import Self

import psutil


class ProcessorClock:
    """Children are sampled as they run, since one that is killed reports nothing."""

    def __enter__(self) -> Self:
        self._children: dict[int, float] = {}
        self._sample()
        self._started = time.process_time() + sum(self._children.values())
        self._stop = threading.Event()
        self._watcher = threading.Thread(target=self._watch)
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._watcher.join()
        self.seconds = time.process_time() + sum(self._children.values()) - self._started

    def _watch(self) -> None:
        while not self._stop.wait(0.25):
            self._sample()

    def _sample(self) -> None:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                self._children[child.pid] = sum(child.cpu_times()[:2])
