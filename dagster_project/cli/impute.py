"""`privgrain impute`."""

from pathlib import Path
from typing import Annotated

import typer

import privgrain
from dagster_project.cli.options import (
    AnalysisOption,
    DrawsOption,
    DropOption,
    FileArgument,
    HierarchiesOption,
    SeedOption,
)
from dagster_project.cli.output import progress_bar, say
from dagster_project.cli.reading import Reading, with_reader
from privgrain.table.wording import counted


@with_reader
def impute(
    file: FileArgument,
    out: Annotated[Path, typer.Option(help="The file of complete tables to write.")],
    draws: DrawsOption = 20,
    analysis: AnalysisOption = None,
    original: Annotated[
        bool, typer.Option("--original", help="Begin with table 0, with its gaps, as mice's as.mids needs.")
    ] = False,
    hierarchies: HierarchiesOption = None,
    drop: DropOption = "",
    seed: SeedOption = 0,
    *,
    reading: Reading,
) -> None:
    """Write several complete tables, in which every value lies inside its cell's set."""
    with progress_bar("Impute") as on_step:
        tables = privgrain.impute(
            file,
            out=out,
            draws=draws,
            analyses=analysis,
            original=original,
            drop=drop,
            hierarchies=hierarchies,
            seed=seed,
            on_step=on_step,
            **reading,
        )
    rows = counted(len(tables) // (draws + original), "row")
    say(f"Wrote {out}: {counted(draws, 'complete table')} of {rows}, numbered in .imp.")
    say("Analyse each table alone, and pool the results by Rubin's rules. `privgrain estimate` does both.")
