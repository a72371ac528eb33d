"""`privgrain install`."""

from enum import StrEnum
from typing import Annotated

import typer

from dagster_project.cli.output import note, say


class Part(StrEnum):
    NEURAL = "neural"


def install(part: Annotated[Part, typer.Argument(help="neural: torch, SDV and synthcity.")]) -> None:
    """Install an optional part. This is the one command that downloads anything."""
    from privgrain.runtime.neural import NeuralEnvironment

    environment = NeuralEnvironment.locate()
    note("SDV is under the Business Source License 1.1, which is not open source. This takes some minutes.")
    environment.install()
    say(f"Installed the {part} synthesizers in {environment.path}.")
