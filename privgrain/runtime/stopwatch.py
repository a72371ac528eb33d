"""What work costs in processor time, which a busy machine barely moves."""

import time
from contextlib import suppress

import psutil


class Stopwatch:
    """Counts the processor time of this process, and of the children that are alive when it is read."""

    def __init__(self) -> None:
        self._own, self._children = time.process_time(), _children_seconds()

    @property
    def seconds(self) -> float:
        children = sum(now - self._children.get(pid, 0) for pid, now in _children_seconds().items())
        return time.process_time() - self._own + children


def _children_seconds() -> dict[int, float]:
    found = {}
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            found[child.pid] = sum(child.cpu_times()[:2])
    return found
