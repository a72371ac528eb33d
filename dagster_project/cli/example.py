"""`privgrain example`."""

from pathlib import Path
from typing import Annotated

import typer

from dagster_project.cli.output import say
from privgrain.errors import InputError
from privgrain.files import check_output


def example(out: Annotated[Path, typer.Argument(help="The file to write.", metavar="FILE")]) -> None:
    """Write the demo's health survey to a file, to try the other commands on."""
    from privgrain.io.writing import write_table
    from privgrain.study import demo_table

    check_output(out)
    if out.exists():
        raise InputError(f"{out} exists. Give the example a new name.")
    table = demo_table.load()
    write_table(table, out)
    say(f'Wrote {out}: {len(table):,} people of a public survey. Its target is "{demo_table.TARGET}".')
