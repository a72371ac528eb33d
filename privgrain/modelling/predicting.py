"""`predict`: a model's predictions for a table, and its reasons."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from privgrain.errors import InputError
from privgrain.files import FilePath, check_output
from privgrain.io.options import ReadOptions
from privgrain.io.reading import SchemaSource, TableSource, read_like
from privgrain.io.writing import as_frame, write_table
from privgrain.learn.explain import reasons as explaining
from privgrain.learn.model import Model
from privgrain.learn.model_file import load_model
from privgrain.learn.target import select_features
from privgrain.learn.unseen import unseen_notes
from privgrain.modelling.training import Training
from privgrain.notes import warn


def predict(
    model: Model | Training | FilePath,
    source: TableSource,
    *,
    out: FilePath | None = None,
    reasons: int = 0,
    schema: SchemaSource | None = None,
    read_options: ReadOptions | None = None,
) -> pd.DataFrame:
    """A row for each row of the table, in order: ``prediction``, then each ``probability_<label>``.

    Labels such as 0 and 1, or True and False, come as numbers or booleans. A number has ``prediction`` alone.
    A warning names each column in which many cells are labels that the model never saw.

    Parameters
    ----------
    model : Model, Training or path
        What `train` returned or wrote.
    source : path, DataFrame or Table
        Rows at any grain. They are read as the training rows were. A DataFrame's index is kept.
    out : path, optional
        A file to write the predictions to.
    reasons : int
        For so many cells of each row, add ``reason_1``, ``effect_1`` and so on: the column that moves the
        prediction most, and by how much, against the same row with that cell withheld.
    schema, read_options
        How to read `source`. See `read_table`.

    Examples
    --------
    >>> people = privgrain.example_table()
    >>> fitted = privgrain.train(people.head(300), "saw_doctor", method="none")
    >>> list(privgrain.predict(fitted, people.tail(5).assign(age="[30-39]")))
    ['prediction', 'probability_no', 'probability_yes']
    """
    if reasons < 0:
        raise InputError(f"--reasons is {reasons}. Give how many reasons each row should have, such as 3.")
    if out is not None:
        check_output(Path(out), model, source, schema)
    fitted = model.model if isinstance(model, Training) else model
    fitted = fitted if isinstance(fitted, Model) else load_model(fitted)
    table = read_like(source, fitted.schema, fitted.hierarchies, schema, read_options)
    if not len(table):
        raise InputError(f"{table.source} has no rows. Give a table with at least one.")
    warn(unseen_notes(select_features(table, fitted.features), fitted.seen))
    predictions = fitted.predictions(table)
    if reasons:
        predictions = predictions.with_columns([*predictions, *explaining.reasons(fitted, table, reasons)])
        if (name := fitted.method.name) != "grain":
            warn([f"A reason compares a cell with *, which `{name}` may not treat as a typical value."])
    if out is not None:
        write_table(predictions, out)
    frame = as_frame(predictions, like=source)
    if not fitted.labels:
        return frame
    typed = dict(zip(fitted.labels, _typed_labels(fitted.labels), strict=True))
    return frame.assign(prediction=[typed[label] for label in predictions["prediction"].labels().to_pylist()])


def _typed_labels(labels: tuple[str, ...]) -> Sequence[object]:
    """Labels that are all numbers or all booleans, spelled as Python spells them, become such again."""
    if set(labels) <= {"True", "False"}:
        return [label == "True" for label in labels]
    numbers = pd.to_numeric(labels, errors="coerce").tolist()
    return numbers if [str(n).removesuffix(".0") for n in numbers] == list(labels) else labels
