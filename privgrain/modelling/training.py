"""`train`: a model from a user's table, with its scores in cross-validation."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from privgrain.anonymize.distribution import Distribution
from privgrain.errors import InputError
from privgrain.files import FilePath, check_output
from privgrain.io.options import ReadOptions
from privgrain.io.reading import HierarchySource, SchemaSource, TableSource
from privgrain.learn.explain.effects import effects
from privgrain.learn.methods import MethodChoice
from privgrain.learn.model import Model
from privgrain.learn.model_file import save_model
from privgrain.learn.target import Labelled
from privgrain.learn.target_reading import Order, read_for_task
from privgrain.learn.validation import FEWEST_ROWS, Validation, validate_folds
from privgrain.llm.questions import STUDY_ONLY
from privgrain.notes import warn
from privgrain.prepare.base import Context
from privgrain.report.model_page import write_model_page
from privgrain.runtime.compute import Compute
from privgrain.seeds import generator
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
    rarest_label: str | None
    """None for a number."""

    def __repr__(self) -> str:
        name, scores = self.model.task.main_score, self.validation.scores
        score = f": {self.model.task.main_title} {scores[name][0]:.3f}" if name in scores else ""
        return f"<Training of {self.model.method} on {self.rows:,} rows{score}>"


def train(
    source: TableSource,
    target: str,
    *,
    out: FilePath | None = None,
    report: FilePath | None = None,
    task: str | None = None,
    order: Order | None = None,
    method: str = "grain",
    expect: str | None = None,
    drop: ColumnNames = (),
    person: str | None = None,
    weight: str | None = None,
    hierarchies: HierarchySource | None = None,
    schema: SchemaSource | None = None,
    read_options: ReadOptions | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    on_step: Callable[[int, int], None] = lambda done, total: None,
) -> Training:
    """Fit a model on any mix of exact, generalized and missing cells, and cross-validate it.

    Parameters
    ----------
    source : path, DataFrame or Table
        The training rows. Identifiers, free text and rows with no target are left out.
    target : str
        The column to predict.
    out : path, optional
        A model file to write. It holds values from the table.
    report : path, optional
        A page to write, with calibration and each column's effect. It holds values from the table too.
    task : "classes", "ordered" or "number", optional
        How the target is learned. By default as classes, or as a number if it has too many values for that.
    order : str or list, optional
        An ordered target's labels, from the lowest. Numbers, brackets and ordered categoricals need none.
    method : str
        Any method of the study but those that ask a language model.
    expect : str, optional
        How anonymized the rows to predict will be, such as ``"33-33-34"``. By default any grain.
    drop : str or list of str
        Columns to leave out.
    person : str, optional
        The column that names the person, if one has several rows. All rows are kept, and a person's are in
        one fold, so the scores are those of new people. The column is no feature.
    weight : str, optional
        The column of survey weights, on any scale. They weigh the fit, the threshold and the scores. The
        column is no feature.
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
    outputs = [Path(path) for path in (out, report) if path is not None]
    for path in outputs:
        check_output(path, source, hierarchies, schema)
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError(f"--out and --report both name {out}. Give the report another name.")
    table, found = read_for_task(source, target, task, order, hierarchies, schema, read_options)
    if obstacle := choice.obstacle(found):
        raise InputError(obstacle)
    dropped = table.resolve_list(drop)
    if person is not None or weight is not None:
        table = with_roles(table, person or table.roles.person, weight=weight or table.roles.weight)
    table = table.drop(name for name in dropped if name not in (table.roles.person, table.roles.weight))
    labelled = Labelled.of(table, target, FEWEST_ROWS, found, weighted=True)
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
    validation, rows = Validation.of(results), len(labelled.features)
    if report is not None:
        explained = effects(model, labelled, generator(seed, "effects"))
        facts = {"rows": rows, "weight": table.roles.weight, "person": table.roles.person, "expect": expected}
        write_model_page(Path(report), model, validation, explained, **facts)
    return Training(model, validation, rows, labelled.rarest_label if labelled.labels else None)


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
