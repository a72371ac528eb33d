"""`privgrain split`."""

from pathlib import Path
from typing import Annotated

import typer

import privgrain
from dagster_project.cli.options import FileArgument, HierarchiesOption, SeedOption
from dagster_project.cli.output import say
from dagster_project.cli.reading import Reading, with_reader
from privgrain.audit.defaults import CONTROL_SHARE
from privgrain.errors import InputError
from privgrain.locations import Location

PersonOption = Annotated[
    str | None, typer.Option("--person", help="The column that names the person, if one has several rows.")
]


@with_reader
def split(
    file: FileArgument,
    original: Annotated[
        Path | None, typer.Option(help="Where the rows to make a release from go. Else NAME.original.csv.")
    ] = None,
    control: Annotated[
        Path | None, typer.Option(help="Where the rows set aside go. Else NAME.control.csv.")
    ] = None,
    control_share: Annotated[float, typer.Option(help="The share of people to set aside.")] = CONTROL_SHARE,
    person: PersonOption = None,
    hierarchies: HierarchiesOption = None,
    seed: SeedOption = 0,
    *,
    reading: Reading,
) -> None:
    """Set a control aside for `audit`, before making a release from the other rows."""
    source = Location.of(file, reading["read_options"].table)
    start = (source.file.parent if source.file else Path()) / source.stem.replace("/", "_")
    # CSV would lose their labels and missing codes.
    suffix = found if (found := Path(source.name).suffix.lower()) in (".sav", ".zsav", ".dta") else ".csv"
    original = original or _unused(Path(f"{start}.original{suffix}"), "original")
    control = control or _unused(Path(f"{start}.control{suffix}"), "control")
    parts = privgrain.split_table(
        file,
        control_share=control_share,
        person=person,
        original=original,
        control=control,
        hierarchies=hierarchies,
        seed=seed,
        **reading,
    )
    say(f"Wrote {original}: {len(parts[0]):,} rows. Make the release from these alone.")
    say(f"Wrote {control}: {len(parts[1]):,} rows. Keep them for `privgrain audit --control`.")


def _unused(path: Path, option: str) -> Path:
    """A control that a release has already been made without must not be replaced by accident."""
    if path.exists():
        raise InputError(f"{path} exists. To replace it, name it with --{option}.")
    return path
