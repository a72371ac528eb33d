"""The compute device, as a resource."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

import dagster as dg
from pydantic import Field
from threadpoolctl import threadpool_limits

from privgrain.runtime.compute import Compute

T = TypeVar("T")


class ComputeResource(dg.ConfigurableResource):
    """Where models are fitted."""

    device: Literal["auto", "cpu", "cuda"] = Field(
        default="auto", description="auto takes a GPU if there is one."
    )
    threads: int = Field(
        default=1, ge=1, description="Threads for one run. Runs go side by side, one to a core."
    )

    def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """Call `work` with the device as its last argument, and all libraries held to the threads."""
        with threadpool_limits(self.threads):
            return work(*arguments, Compute.choose(self.device, self.threads))
