"""`privgrain split`."""

from pathlib import Path
from typing import Annotated

import typer

from dagster_project.cli.options import FileArgument, HierarchiesOption, SeedOption
from dagster_project.cli.output import note, say
from dagster_project.cli.reading import Reader, with_reader
from privgrain.audit.defaults import CONTROL_SHARE, FEWEST_CONTROLS
from privgrain.errors import InputError, listing
from privgrain.files import check_output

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
    reader: Reader,
) -> None:
    """Set a control aside for `audit`, before making a release from the other rows."""
    from privgrain.audit.align.people import repeating_identifiers
    from privgrain.audit.identifiers.identities import DECLARE, Identities
    from privgrain.evaluate.splits import split as split_table
    from privgrain.io.writing import write_table, writer_for

    stem = Path(file.name.removesuffix(".gz")).stem
    outputs = [
        given or _unused(file.parent / f"{stem}.{part}.csv", part)
        for given, part in ((original, "original"), (control, "control"))
    ]
    if outputs[0].resolve() == outputs[1].resolve():
        raise InputError(f"--original and --control are both {outputs[0]}. Give two different files.")
    for path in outputs:
        check_output(path, file, hierarchies, reader.schema)
        writer_for(path)
    table = reader.read(file, hierarchies=hierarchies)
    parts = split_table(table, control_share, person=person, seed=seed)
    for part, path in zip(parts, outputs, strict=True):
        write_table(part, path)

    say(f"Wrote {outputs[0]}: {len(parts[0]):,} rows. Make the release from these alone.")
    say(f"Wrote {outputs[1]}: {len(parts[1]):,} rows. Keep them for `privgrain audit --control`.")
    if person is None and (repeating := repeating_identifiers(table)):
        note(f"The identifier {listing(repeating)} repeats. If it names people, split again with --person.")
    found = Identities.of(table, person=person)
    note(*(f'"{name}" is a record number. Leave it out of the release.' for name in found.record_numbers))
    note(*(f"{doubt} The audit will ask too." for doubt in found.doubts(DECLARE)))
    if (controls := len(parts[1] if person is None else parts[1][person].values)) < FEWEST_CONTROLS:
        note(
            f"A control of {controls:,} people can show a leak, but is seldom enough for a pass, which takes "
            f"about {FEWEST_CONTROLS}. Raise --control-share if the table allows."
        )


def _unused(path: Path, option: str) -> Path:
    """A control that a release has already been made without must not be replaced by accident."""
    if path.exists():
        raise InputError(f"{path} exists. To replace it, name it with --{option}.")
    return path
