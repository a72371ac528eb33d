"""`privgrain predict`."""

from pathlib import Path
from typing import Annotated

import typer

import privgrain
from dagster_project.cli.options import FileArgument
from dagster_project.cli.output import say
from dagster_project.cli.reading import Reading, with_reader
from privgrain.table.wording import counted


@with_reader
def predict(
    model: Annotated[Path, typer.Argument(help="A file from `privgrain train`.", metavar="MODEL")],
    file: FileArgument,
    out: Annotated[Path, typer.Option(help="The table of predictions to write.")],
    reasons: Annotated[
        int, typer.Option(min=0, metavar="N", help="Add the N columns that move each row's prediction most.")
    ] = 0,
    *,
    reading: Reading,
) -> None:
    """Predict a label and its probabilities, or a number, for each row, in order."""
    predictions = privgrain.predict(model, file, out=out, reasons=reasons, **reading)
    say(f"Wrote {out}: {counted(len(predictions), 'prediction')}.")
