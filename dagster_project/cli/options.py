"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

HomeOption = Annotated[
    Path | None,
    typer.Option("--home", help="Where tables and results live. Else PRIVGRAIN_HOME, else ~/.privgrain."),
]
SeedOption = Annotated[int, typer.Option("--seed", min=0, max=2**31 - 1, help="Seed of all random draws.")]
TargetOption = Annotated[str, typer.Option("--target", help="The column to predict.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
