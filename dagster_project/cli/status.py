"""`privgrain list` and `privgrain status`."""

import json
from typing import Annotated

import typer

import privgrain
from dagster_project.cli.options import HomeOption, JsonOption
from dagster_project.cli.output import SOME_STEPS_FAILED, note, print_table, say

MOST_SHOWN = 10


def list_datasets(as_json: JsonOption = False, home: HomeOption = None) -> None:
    """List the registered datasets."""
    from privgrain.store.home import Home
    from privgrain.store.names import stored_names

    opened = Home.open(home)
    datasets = privgrain.list_datasets(home=opened)
    columns = ["name", "rows", "features", "target", "classes", "source", "data_version", "task"]
    if as_json:
        print(json.dumps([{name: getattr(dataset, name) for name in columns} for dataset in datasets]))
    elif datasets:
        print_table(columns, ([getattr(dataset, name) for name in columns] for dataset in datasets))
    else:
        note(f"The home {opened.path} has no dataset yet. Run `privgrain add`, or `privgrain demo`.")
    if files := [name for name in stored_names(opened) if name.startswith("@")]:
        note(f"It also has figures of files that were not registered: {', '.join(files)}.")


def status(
    names: Annotated[list[str] | None, typer.Argument(help="Else all datasets.", metavar="[NAME]...")] = None,
    as_json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Show what is done, stale, failed or damaged, and which optional parts are installed."""
    from privgrain.upkeep.status import STATES

    found = privgrain.home_status(names or (), home=home)
    if as_json:
        print(json.dumps(found.to_dict(), indent=2))
    else:
        say(f"Home: {found.home}\n")
        rows = [[d.dataset, "study", *d.study.values(), d.other_results, d.releases] for d in found.datasets]
        rows += [
            [d.dataset, "variants", *d.variants.values(), None, None]
            for d in found.datasets
            if any(d.variants.values())
        ]
        if rows:
            print_table(
                ["dataset", "work", *STATES, "other results", "releases"], sorted(rows, key=lambda r: r[:2])
            )
            say()
        _say_some([f"Failed: {d.dataset}, {failure}" for d in found.datasets for failure in d.failures])
        _say_some([f"Warning: {warning}" for warning in found.warnings])
        _say_some([f"Damaged: {path}" for path in found.damaged])
        print_table(
            ["optional part", "installed", "needs"],
            ([p.name, "yes" if p.installed else "no", "" if p.installed else p.how] for p in found.parts),
        )
    if found.damaged:
        note("Some files are damaged. Run `privgrain repair`.")
        raise typer.Exit(SOME_STEPS_FAILED)


def _say_some(lines: list[str]) -> None:
    if lines:
        more = [f"… and {len(lines) - MOST_SHOWN} more, which --json lists."] * (len(lines) > MOST_SHOWN)
        say("\n".join([*lines[:MOST_SHOWN], *more, ""]))
