"""A few sandboxes that work side by side, and are kept warm from one piece of work to the next."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue
from typing import Any, Self, TypeVar

from privgrain.runtime.compute import Compute
from privgrain.runtime.sandbox import Limits, Sandbox

T = TypeVar("T")

MOST_WORKERS = 4


class Workers:
    """A pool of sandboxes with one thread each, so that results do not depend on how many there are."""

    def __init__(self, compute: Compute) -> None:
        self.count = 1 if compute.device == "cuda" else min(compute.threads, MOST_WORKERS)
        self._sandboxes = [Sandbox() for _ in range(self.count)]
        self._idle: LifoQueue[Sandbox] = LifoQueue()
        for sandbox in self._sandboxes:
            self._idle.put(sandbox)
        self._threads = ThreadPoolExecutor(self.count)

    def submit(self, limits: Limits, work: Callable[..., T], *arguments: Any) -> Future[T]:
        """The future raises what `Sandbox.call` does. The limits count from when the work starts."""

        def call() -> T:
            sandbox = self._idle.get()
            try:
                return sandbox.call(limits, work, *arguments)
            finally:
                self._idle.put(sandbox)

        return self._threads.submit(call)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for sandbox in self._sandboxes:
            sandbox.close()
        self._threads.shutdown()
        # Work that was only starting may have brought up a worker since.
        for sandbox in self._sandboxes:
            sandbox.close()
