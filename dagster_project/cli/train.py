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
    SeedOption,
    TargetOption,
    ThreadsOption,
)
from dagster_project.cli.output import print_table, progress_bar, say
from dagster_project.cli.reading import Reading, with_reader
from privgrain.runtime.compute import Device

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
    person: Annotated[
        str | None, typer.Option(help="The column that names people. A person's rows stay in one fold.")
    ] = None,
    seed: SeedOption = 0,
    device: DeviceOption = Device.AUTO,
    threads: ThreadsOption = None,
    *,
    reading: Reading,
) -> None:
    """Fit a classifier on any mix of exact, generalized and missing cells."""
    with progress_bar("Train") as on_step:
        fitted = privgrain.train(
            file,
            target,
            out=out,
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
    if len(model.labels) == 2:
        label = fitted.rarest_label
        say(f'Threshold: "{label}" is predicted when its probability is over {model.threshold(label):.3f}.')
    elif (weights := model.learner.class_weights) is not None:
        factors = ", ".join(
            f'"{label}" {weight:.2f}' for label, weight in zip(model.labels, weights, strict=True)
        )
        say(f"Threshold: the label with the highest probability times its factor is predicted ({factors}).")
    _show(fitted.validation, f"rows blurred to {expect}" if expect else "rows like the file's")


def _show(validation: "Validation", rows: str) -> None:
    say(f"\nCross-validated on {rows} ({validation.rows} rows in {validation.folds} folds):")
    print_table(
        ["score", "mean", "spread over folds"], [[name, *pair] for name, pair in validation.scores.items()]
    )
    say("\nColumns that matter, by the AUC lost when their cells are shuffled:")
    print_table(["column", "AUC lost"], list(validation.importance.items())[:COLUMNS_SHOWN])
