"""`privgrain remove`."""

import sys
from typing import Annotated

import typer

from dagster_project.cli.options import HomeOption
from dagster_project.cli.output import note, say


def remove(
    name: Annotated[str, typer.Argument(help="A dataset, or @NAME for a file that `protect` was given.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. Only a terminal is asked.")] = False,
    home: HomeOption = None,
) -> None:
    """Erase a dataset's rows, models, cached prompts, results and runs from the home."""
    from dagster_project.forgetting import forgetting
    from privgrain.store.database import BUSY, Database
    from privgrain.store.home import Home
    from privgrain.store.inbox import unnamed_tables
    from privgrain.store.names import stored_names
    from privgrain.upkeep.removal import Removal

    opened = Home.open(home)
    removal = Removal.of(opened, name)
    if releases := removal.releases:
        note(
            f"Releases recorded of {name}: {releases}. Those inside the home are erased with it, and a later "
            "release of the same table gets no warning. Files elsewhere stay."
        )
    if sys.stdin.isatty() and not yes and not typer.confirm(f"Erase {name} from {opened.path}?", err=True):
        note("Nothing was erased.")
        return
    with forgetting(opened, name):
        removal.erase()
    say(f"Removed {name}.")
    if not Database(opened).publish():
        note(f"{BUSY} It holds no rows of {name}, only its figures until then.")
    note(*(f"{file} is left, since its options cannot be read." for file in unnamed_tables(opened)))
    if f"@{name}" in stored_names(opened):
        note(f"@{name}, from a file that `protect` was given, is still there. Remove it by that name.")
