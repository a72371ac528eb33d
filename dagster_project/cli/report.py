"""`privgrain report`."""

from pathlib import Path
from typing import Annotated

import typer

import privgrain
from dagster_project.cli.options import HomeOption
from dagster_project.cli.output import say


def report(
    name: Annotated[str | None, typer.Argument(help="Else all datasets.", metavar="[NAME]")] = None,
    out: Annotated[Path | None, typer.Option(help="The HTML file to write. Else one in the home.")] = None,
    home: HomeOption = None,
) -> None:
    """Write the results as one HTML page, which opens offline."""
    written = privgrain.write_report(name, out=out, home=home)
    for answer in written.answers:
        say(answer.sentence)
    say(f"Report: {written.path}")
