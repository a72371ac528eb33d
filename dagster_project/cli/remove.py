"""`privgrain remove`."""

import sys
from typing import Annotated

import typer

import privgrain
from dagster_project.cli.options import HomeOption
from dagster_project.cli.output import note, say
from privgrain.store.home import Home


def remove(
    name: Annotated[str, typer.Argument(help="A dataset, or @NAME for a file that `protect` was given.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. Only a terminal is asked.")] = False,
    home: HomeOption = None,
) -> None:
    """Erase a dataset's rows, models, cached prompts, results and runs from the home."""
    from privgrain.upkeep.removal import Removal

    opened = Home.open(home)
    if releases := Removal.of(opened, name).releases:
        note(
            f"Releases recorded of {name}: {releases}. Those inside the home are erased with it, and a later "
            "release of the same table gets no warning. Files elsewhere stay."
        )
    if sys.stdin.isatty() and not yes and not typer.confirm(f"Erase {name} from {opened.path}?", err=True):
        note("Nothing was erased.")
        return
    privgrain.remove_dataset(name, home=opened)
    say(f"Removed {name}.")
