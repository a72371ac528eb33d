"""`privgrain train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import privgrain
from dagster_project.cli.options import (
    DeviceOption,
    DropOption,
    FileArgument,
    HierarchiesOption,
    OrderOption,
    SeedOption,
    TargetOption,
    TaskOption,
    ThreadsOption,
    WeightOption,
)
from dagster_project.cli.output import print_table, progress_bar, say
from dagster_project.cli.reading import Reading, with_reader
from privgrain.learn.task import SCORE_TITLES, Task
from privgrain.runtime.compute import Device

if TYPE_CHECKING:
    from privgrain.learn.validation import Validation

COLUMNS_SHOWN = 10
FACTORS_SHOWN = 10


@with_reader
def train(
    file: FileArgument,
    target: TargetOption,
    out: Annotated[Path, typer.Option(help="The model file to write.")],
    report: Annotated[
        Path | None, typer.Option(help="A page to write, with calibration and each column's effect.")
    ] = None,
    task: TaskOption = None,
    order: OrderOption = None,
    weight: WeightOption = None,
    hierarchies: HierarchiesOption = None,
    expect: Annotated[
        str | None, typer.Option(help="How anonymized the rows to predict will be: 33-33-34. Else any grain.")
    ] = None,
    method: Annotated[str, typer.Option(help="Any method of the study but the LLM ones.")] = "grain",
    drop: DropOption = "",
    person: Annotated[
        str | None, typer.Option(help="The column that names people. A person's rows stay in one fold.")
    ] = None,
    seed: SeedOption = 0,
    device: DeviceOption = Device.AUTO,
    threads: ThreadsOption = None,
    *,
    reading: Reading,
) -> None:
    """Fit a model on any mix of exact, generalized and missing cells."""
    with progress_bar("Train") as on_step:
        fitted = privgrain.train(
            file,
            target,
            out=out,
            report=report,
            task=task,
            order=order,
            weight=weight,
            method=method,
            expect=expect,
            drop=drop,
            person=person,
            hierarchies=hierarchies,
            seed=seed,
            device=device,
            threads=threads,
            on_step=on_step,
            **reading,
        )
    model = fitted.model
    say(f"Wrote {out}: {model.method} on {fitted.rows} rows and {len(model.features)} columns.")
    if report:
        say(f"Wrote {report}: calibration, and each column's effect.")
    if model.task is Task.ORDERED:
        say(f"Order: {' < '.join(map(_quoted, model.labels))}. The median label is predicted.")
    elif len(model.labels) == 2 and (label := fitted.rarest_label) is not None:
        say(f'Threshold: "{label}" is predicted when its probability is over {model.threshold(label):.3f}.')
    elif (weights := model.learner.class_weights) is not None:
        factors = ", ".join(
            f'"{label}" {factor:.2f}' for label, factor in zip(model.labels, weights, strict=True)
        )
        if len(weights) > FACTORS_SHOWN:
            factors = f"from {weights.min():.2f} to {weights.max():.2f}"
        say(f"Threshold: the label with the highest probability times its factor is predicted ({factors}).")
    rows = f"rows blurred to {expect}" if expect else "rows like the file's"
    _show(fitted.validation, model.task, f'{rows}, weighted by "{weight}"' if weight else rows)


def _show(validation: "Validation", task: Task, rows: str) -> None:
    say(f"\nCross-validated on {rows} ({validation.rows} rows in {validation.folds} folds):")
    # An error is in the target's unit, however small that is.
    small = validation.scores.get("mae", (1,))[0] < 0.1
    scores = [[name, *pair] for name, pair in validation.scores.items()]
    print_table(["score", "mean", "spread over folds"], scores, None if small else 3)
    if not validation.beats_guessing:
        say("That is not clearly better than guessing.")
    title = SCORE_TITLES[task.importance_score]
    say(f"\nColumns that matter, by the {title} lost when their cells are shuffled:")
    print_table(["column", f"{title} lost"], list(validation.importance.items())[:COLUMNS_SHOWN])


def _quoted(label: str) -> str:
    return f'"{label}"'
