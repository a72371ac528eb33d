"""`privgrain export`."""

from pathlib import Path
from typing import Annotated

import typer

from dagster_project.cli.options import HomeOption
from dagster_project.cli.output import say


def export(
    names: Annotated[list[str] | None, typer.Argument(help="Else all datasets.", metavar="[NAME]...")] = None,
    out: Annotated[Path, typer.Option(help="The folder to write.")] = Path("privgrain-export"),
    csv: Annotated[bool, typer.Option("--csv", help="Write CSV files. Else Parquet.")] = False,
    home: HomeOption = None,
) -> None:
    """Write the results, a file for each SQL table, with no person's row."""
    from privgrain.store.export import export_results
    from privgrain.store.home import Home
    from privgrain.store.names import require_stored

    opened = Home.open(home)
    for name in names or []:
        require_stored(opened, name)
    counts = export_results(opened, out, names or [], csv)
    say(f"Wrote {len(counts)} tables, with {sum(counts.values()):,} rows of figures, to {out}.")
