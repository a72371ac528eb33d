"""`privgrain report`."""

from pathlib import Path
from typing import Annotated

import typer

from dagster_project.cli.options import HomeOption
from dagster_project.cli.output import say
from privgrain.files import check_output


def report(
    name: Annotated[str | None, typer.Argument(help="Else all datasets.", metavar="[NAME]")] = None,
    out: Annotated[Path | None, typer.Option(help="The HTML file to write. Else one in the home.")] = None,
    home: HomeOption = None,
) -> None:
    """Write the results as one HTML page, which opens offline."""
    from privgrain.store.home import Home
    from privgrain.study.report.page import write_report

    if out:
        check_output(out)
    written = write_report(Home.open(home), name, out)
    for answer in written.answers:
        say(answer.sentence)
    say(f"Report: {written.path}")
