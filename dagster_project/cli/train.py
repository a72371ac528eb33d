"""`privgrain train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dagster_project.cli.options import (
    DeviceOption,
    DropOption,
    FileArgument,
    HierarchiesOption,
    SeedOption,
    TargetOption,
    ThreadsOption,
)
from dagster_project.cli.output import note, print_table, progress_bar, say
from dagster_project.cli.reading import Reader, with_reader
from privgrain.anonymize.distribution import Distribution
from privgrain.errors import InputError
from privgrain.files import check_output
from privgrain.runtime.compute import Compute, Device

if TYPE_CHECKING:
    from privgrain.learn.validation import Validation

COLUMNS_SHOWN = 10


@with_reader
def train(
    file: FileArgument,
    target: TargetOption,
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    hierarchies: HierarchiesOption = None,
    expect: Annotated[
        str | None, typer.Option(help="How anonymized the rows to predict will be: 33-33-34. Else any grain.")
    ] = None,
    method: Annotated[str, typer.Option(help="Any method of the study but the LLM ones.")] = "grain",
    drop: DropOption = "",
    seed: SeedOption = 0,
    device: DeviceOption = Device.AUTO,
    threads: ThreadsOption = None,
    *,
    reader: Reader,
) -> None:
    """Fit a classifier on any mix of exact, generalized and missing cells."""
    from privgrain.learn.methods import MethodChoice
    from privgrain.learn.model import Model
    from privgrain.learn.model_file import save_model
    from privgrain.learn.target import Labelled
    from privgrain.learn.validation import FEWEST_ROWS, Validation, validate_folds
    from privgrain.llm.questions import STUDY_ONLY
    from privgrain.prepare.base import Context

    choice, expected = MethodChoice.parse(method), Distribution.parse(expect) if expect else None
    if choice.method.llm_stage:
        raise InputError(STUDY_ONLY)
    context = Context(seed, expect=expected, compute=Compute.choose(device, threads))
    check_output(out, file, hierarchies, reader.schema)
    table = reader.read(file, target, hierarchies=hierarchies)
    labelled = Labelled.of(table.drop(table.resolve_list(drop)), target, FEWEST_ROWS)
    note(*labelled.notes)
    with progress_bar() as progress:
        folds = validate_folds(labelled, choice, context)
        task = progress.add_task("Train", total=len(folds) + 1)
        results = []
        for fold in folds:
            results.append(fold())
            progress.advance(task)
        model = Model.fit(labelled, choice, context)
        progress.advance(task)
    save_model(model, out)
    note("A model file holds values from the table. Share it only with those who may see the table.")

    say(f"Wrote {out}: {choice} on {len(labelled.features)} rows and {len(model.features)} columns.")
    if len(model.labels) == 2:
        label = labelled.rarest_label
        say(f'Threshold: "{label}" is predicted when its probability is over {model.threshold(label):.3f}.')
    elif (weights := model.learner.class_weights) is not None:
        factors = ", ".join(
            f'"{label}" {weight:.2f}' for label, weight in zip(model.labels, weights, strict=True)
        )
        say(f"Threshold: the label with the highest probability times its factor is predicted ({factors}).")
    _show(Validation.of(results), f"rows blurred to {expected}" if expected else "rows like the file's")


def _show(validation: "Validation", rows: str) -> None:
    say(f"\nCross-validated on {rows} ({validation.rows} rows in {validation.folds} folds):")
    print_table(
        ["score", "mean", "spread over folds"], [[name, *pair] for name, pair in validation.scores.items()]
    )
    say("\nColumns that matter, by the AUC lost when their cells are shuffled:")
    print_table(["column", "AUC lost"], list(validation.importance.items())[:COLUMNS_SHOWN])
