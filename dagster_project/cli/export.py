"""`privgrain export`."""

from pathlib import Path
from typing import Annotated

import typer

import privgrain
from dagster_project.cli.options import HomeOption
from dagster_project.cli.output import say


def export(
    names: Annotated[list[str] | None, typer.Argument(help="Else all datasets.", metavar="[NAME]...")] = None,
    out: Annotated[Path, typer.Option(help="The folder to write.")] = Path("privgrain-export"),
    csv: Annotated[bool, typer.Option("--csv", help="Write CSV files. Else Parquet.")] = False,
    home: HomeOption = None,
) -> None:
    """Write the results, a file for each SQL table, with no person's row."""
    counts = privgrain.export_results(out, names or (), csv=csv, home=home)
    say(f"Wrote {len(counts)} tables, with {sum(counts.values()):,} rows of figures, to {out}.")
