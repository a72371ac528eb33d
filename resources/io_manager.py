"""Dagster's default IO manager would pickle what an asset returned, and its in-memory one forbids Dask."""

from typing import Any

import dagster as dg


class NoValues(dg.ConfigurableIOManager):
    """Assets store through the home, and pass each other nothing."""

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        if obj is not None:
            raise TypeError(f"{context.step_key} returned a value. Store it in the home instead.")

    def load_input(self, context: dg.InputContext) -> None:
        raise TypeError(f"{context.name} is an argument. Name it in `deps`, and load it from the home.")
