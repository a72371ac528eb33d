"""`privgrain predict`."""

from pathlib import Path
from typing import Annotated

import typer

from dagster_project.cli.options import FileArgument
from dagster_project.cli.output import say
from dagster_project.cli.reading import Reader, with_reader
from privgrain.files import check_output


@with_reader
def predict(
    model: Annotated[Path, typer.Argument(help="A file from `privgrain train`.", metavar="MODEL")],
    file: FileArgument,
    out: Annotated[Path, typer.Option(help="The table of predictions to write.")],
    *,
    reader: Reader,
) -> None:
    """Predict a label and its probabilities for each row, in order."""
    from privgrain.io.writing import write_table
    from privgrain.learn.model_file import load_model
    from privgrain.table.wording import counted

    check_output(out, model, file, reader.schema)
    loaded = load_model(model)
    predictions = loaded.predictions(reader.read(file, like=loaded.schema, hierarchies=loaded.hierarchies))
    write_table(predictions, out)
    say(f"Wrote {out}: {counted(len(predictions), 'prediction')}.")
