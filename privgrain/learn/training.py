"""`train` and `predict`: a classifier from a user's table, and its predictions for another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from privgrain.anonymize.distribution import Distribution
from privgrain.errors import InputError
from privgrain.files import FilePath, check_output
from privgrain.io.options import ReadOptions
from privgrain.io.reading import HierarchySource, SchemaSource, TableSource, read_like, read_table
from privgrain.io.writing import as_frame, write_table
from privgrain.learn.methods import MethodChoice
from privgrain.learn.model import Model
from privgrain.learn.model_file import load_model, save_model
from privgrain.learn.target import Labelled
from privgrain.learn.validation import FEWEST_ROWS, Validation, validate_folds
from privgrain.llm.questions import STUDY_ONLY
from privgrain.notes import warn
from privgrain.prepare.base import Context
from privgrain.runtime.compute import Compute
from privgrain.table.assigning import with_roles
from privgrain.table.repeated_people import person_keys
from privgrain.table.style import Kind
from privgrain.table.table import ColumnNames, Table


@dataclass(frozen=True, eq=False)
class Training:
    """What `train` returns: the model, and how well it did in cross-validation."""

    model: Model
    validation: Validation
    rows: int
    rarest_label: str

    def __repr__(self) -> str:
        f1_macro = self.validation.scores["f1_macro"][0]
        return f"<Training of {self.model.method} on {self.rows:,} rows: macro F1 {f1_macro:.3f}>"


def train(
    source: TableSource,
    target: str,
    *,
    out: FilePath | None = None,
    method: str = "grain",
    expect: str | None = None,
    drop: ColumnNames = (),
    person: str | None = None,
    hierarchies: HierarchySource | None = None,
    schema: SchemaSource | None = None,
    read_options: ReadOptions | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    on_step: Callable[[int, int], None] = lambda done, total: None,
) -> Training:
    """Fit a classifier on any mix of exact, generalized and missing cells, and cross-validate it.

    Parameters
    ----------
    source : path, DataFrame or Table
        The training rows. Identifiers, free text and rows with no target are left out.
    target : str
        The column of classes to predict.
    out : path, optional
        A model file to write. It holds values from the table.
    method : str
        Any method of the study but those that ask a language model.
    expect : str, optional
        How anonymized the rows to predict will be, such as ``"33-33-34"``. By default any grain.
    drop : str or list of str
        Columns to leave out.
    person : str, optional
        The column that names the person, if one has several rows. All rows are kept, and a person's are in
        one fold, so the scores are those of new people. The column is no feature.
    hierarchies, schema, read_options
        How to read `source`. See `read_table`.
    seed : int
        Of the folds and the model.
    device, threads
        ``"auto"``, ``"cpu"`` or ``"cuda"``, and how many cores to use. By default all.
    on_step : callable
        Called with how many fits are done, and how many there will be.

    Examples
    --------
    >>> fitted = privgrain.train(privgrain.example_table().head(300), "saw_doctor", method="none")
    >>> fitted.model.labels, fitted.validation.folds
    (('no', 'yes'), 5)
    """
    choice, expected = MethodChoice.parse(method), Distribution.parse(expect) if expect else None
    if choice.method.llm_stage:
        raise InputError(STUDY_ONLY)
    context = Context(seed, expect=expected, compute=Compute.choose(device, threads))
    if out is not None:
        check_output(Path(out), source, hierarchies, schema)
    table = read_table(source, target=target, hierarchies=hierarchies, schema=schema, options=read_options)
    dropped = table.resolve_list(drop)
    if person is not None:
        table = with_roles(table, person, weight=table.roles.weight)
    table = table.drop(name for name in dropped if name != table.roles.person)
    labelled = Labelled.of(table, target, FEWEST_ROWS)
    warn([*labelled.notes, *_unnamed_people(table, labelled)])
    folds, results = validate_folds(labelled, choice, context), []
    for done, fold in enumerate(folds):
        on_step(done, len(folds) + 1)
        results.append(fold())
    on_step(len(folds), len(folds) + 1)
    model = Model.fit(labelled, choice, context)
    on_step(len(folds) + 1, len(folds) + 1)
    if out is not None:
        save_model(model, Path(out))
        warn(["A model file holds values from the table. Share it only with those who may see the table."])
    return Training(model, Validation.of(results), len(labelled.features), labelled.rarest_label)


def _unnamed_people(table: Table, labelled: Labelled) -> list[str]:
    if labelled.persons is not None:
        return []
    repeating = [c.name for c in table if c.kind is Kind.IDENTIFIER and len(c.values) < c.is_exact.sum()]
    return [
        f'"{name}" seems to name people who have several rows. If it does, the scores may be too high for '
        "new people: give it to --person."
        for name in (repeating or [key.column for key in person_keys(labelled.whole)])[:1]
        if name != labelled.target.name
    ]


def predict(
    model: Model | Training | FilePath,
    source: TableSource,
    *,
    out: FilePath | None = None,
    schema: SchemaSource | None = None,
    read_options: ReadOptions | None = None,
) -> pd.DataFrame:
    """A row for each row of the table, in order: ``prediction``, then each ``probability_<label>``.

    Labels such as 0 and 1, or True and False, come as numbers or booleans.

    Parameters
    ----------
    model : Model, Training or path
        What `train` returned or wrote.
    source : path, DataFrame or Table
        Rows at any grain. They are read as the training rows were. A DataFrame's index is kept.
    out : path, optional
        A file to write the predictions to.
    schema, read_options
        How to read `source`. See `read_table`.

    Examples
    --------
    >>> people = privgrain.example_table()
    >>> fitted = privgrain.train(people.head(300), "saw_doctor", method="none")
    >>> list(privgrain.predict(fitted, people.tail(5).assign(age="[30-39]")))
    ['prediction', 'probability_no', 'probability_yes']
    """
    if out is not None:
        check_output(Path(out), model, source, schema)
    fitted = model.model if isinstance(model, Training) else model
    fitted = fitted if isinstance(fitted, Model) else load_model(fitted)
    table = read_like(source, fitted.schema, fitted.hierarchies, schema, read_options)
    if not len(table):
        raise InputError(f"{table.source} has no rows. Give a table with at least one.")
    predictions = fitted.predictions(table)
    if out is not None:
        write_table(predictions, out)
    frame = as_frame(predictions, like=source)
    typed = dict(zip(fitted.labels, _typed_labels(fitted.labels), strict=True))
    return frame.assign(prediction=[typed[label] for label in predictions["prediction"].labels().to_pylist()])


def _typed_labels(labels: tuple[str, ...]) -> Sequence[object]:
    """Labels that are all numbers or all booleans, spelled as Python spells them, become such again."""
    if set(labels) <= {"True", "False"}:
        return [label == "True" for label in labels]
    numbers = pd.to_numeric(labels, errors="coerce").tolist()
    return numbers if [str(n).removesuffix(".0") for n in numbers] == list(labels) else labels
