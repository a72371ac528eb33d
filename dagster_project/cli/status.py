"""`privgrain list` and `privgrain status`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from dagster_project.cli.options import HomeOption, JsonOption
from dagster_project.cli.output import SOME_STEPS_FAILED, note, print_table, say

MOST_SHOWN = 10


def list_datasets(as_json: JsonOption = False, home: HomeOption = None) -> None:
    """List the registered datasets."""
    from privgrain.store.home import Home
    from privgrain.store.names import stored_names
    from privgrain.store.records import Records
    from privgrain.store.rows import DatasetRow

    opened = Home.open(home)
    datasets = Records(opened).all(DatasetRow)
    columns = ["name", "rows", "features", "target", "classes", "source", "data_version"]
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
    from privgrain.store.damage import damaged_files
    from privgrain.store.datasets import find_datasets
    from privgrain.store.home import Home
    from privgrain.upkeep.status import STATES, dataset_status, optional_parts, release_warnings

    opened = Home.open(home)
    damaged = damaged_files(opened)
    # Nothing can be counted while a record is unreadable.
    readable = not any(path.is_relative_to(opened.records) for path in damaged)
    found = [dataset_status(opened, d) for d in find_datasets(opened, names or [])] if readable else []
    parts, warnings = optional_parts(), release_warnings(opened) if readable else []
    if as_json:
        lists = {
            "datasets": list(map(asdict, found)),
            "parts": list(map(asdict, parts)),
            "warnings": warnings,
        }
        print(json.dumps({"home": str(opened.path), **lists, "damaged": list(map(str, damaged))}, indent=2))
    else:
        say(f"Home: {opened.path}\n")
        if found:
            rows = [
                [one.dataset, "study", *one.study.values(), one.other_results, one.releases] for one in found
            ]
            rows += [
                [one.dataset, "variants", *one.variants.values(), None, None]
                for one in found
                if any(one.variants.values())
            ]
            print_table(
                ["dataset", "work", *STATES, "other results", "releases"], sorted(rows, key=lambda r: r[:2])
            )
            say()
        _say_some([f"Failed: {one.dataset}, {failure}" for one in found for failure in one.failures])
        _say_some([f"Warning: {warning}" for warning in warnings])
        _say_some([f"Damaged: {path}" for path in damaged])
        print_table(
            ["optional part", "installed", "needs"],
            (
                [part.name, "yes" if part.installed else "no", "" if part.installed else part.how]
                for part in parts
            ),
        )
    if damaged:
        note("Some files are damaged. Run `privgrain repair`.")
        raise typer.Exit(SOME_STEPS_FAILED)


def _say_some(lines: list[str]) -> None:
    if lines:
        more = [f"… and {len(lines) - MOST_SHOWN} more, which --json lists."] * (len(lines) > MOST_SHOWN)
        say("\n".join([*lines[:MOST_SHOWN], *more, ""]))
