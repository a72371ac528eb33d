"""`privgrain add`."""

from typing import Annotated

import typer

from dagster_project.cli.options import DropOption, FileArgument, HierarchiesOption, HomeOption, TargetOption
from dagster_project.cli.output import note, say
from dagster_project.cli.protect import OnePersonOption
from dagster_project.cli.reading import Reader, with_reader


@with_reader
def add(
    file: FileArgument,
    target: TargetOption,
    name: Annotated[str | None, typer.Option(help="The dataset's name. Else the file's.")] = None,
    positive: Annotated[
        str | None, typer.Option(help="The label of interest. Else the rarer of two.")
    ] = None,
    hierarchies: HierarchiesOption = None,
    drop: DropOption = "",
    person: OnePersonOption = None,
    home: HomeOption = None,
    *,
    reader: Reader,
) -> None:
    """Register a table as a dataset."""
    from privgrain.store.datasets import check_name, default_name, register
    from privgrain.store.home import Home

    name = default_name(file) if name is None else name
    check_name(name)
    table = reader.read(file, target, hierarchies=hierarchies)
    opened = Home.open(home)
    registration = register(opened, table, name, target, positive, table.resolve_list(drop), person)
    note(*registration.notes)
    if registration.replaced:
        note(f"This replaces other data named {name}. Its results are stale, and stay in metrics_history.")

    from dagster_project.launch import describe_datasets

    describe_datasets(opened, [name])
    dataset = registration.dataset
    say(f"Added {name}: {dataset.rows} rows, {dataset.features} features, {dataset.classes} classes.")
    note(f"Next: privgrain study {name}")
