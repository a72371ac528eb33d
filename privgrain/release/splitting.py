"""`split`: set a control aside, before a release is made by any tool."""

from pathlib import Path

import pandas as pd

from privgrain.audit.align.people import repeating_identifiers
from privgrain.audit.defaults import CONTROL_SHARE, FEWEST_CONTROLS
from privgrain.audit.identifiers.identities import DECLARE, Identities
from privgrain.errors import InputError, listing
from privgrain.evaluate.splits import control_rows
from privgrain.files import FilePath, check_output
from privgrain.io.casting import as_series
from privgrain.io.copying import SourceRows
from privgrain.io.options import ReadOptions
from privgrain.io.reading import HierarchySource, SchemaSource, TableSource, read_table, read_verbatim
from privgrain.io.writing import STATISTICAL, as_frame, output_suffix, write_table, writer_for
from privgrain.notes import warn
from privgrain.table.table import Table


def split_table(
    source: TableSource,
    *,
    control_share: float = CONTROL_SHARE,
    person: str | None = None,
    original: FilePath | None = None,
    control: FilePath | None = None,
    hierarchies: HierarchySource | None = None,
    schema: SchemaSource | None = None,
    read_options: ReadOptions | None = None,
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split a table into the rows to make a release from, and a control for `audit`.

    Parameters
    ----------
    source : path, DataFrame or Table
        The sensitive table. A pandas frame's rows come back as they are, with their index.
    control_share : float
        The share of people to set aside.
    person : str, optional
        The column that names the person. All of a person's rows go to one side.
    original, control : path, optional
        Files to write the two parts to. Each cell is written as the source holds it.
    hierarchies, schema, read_options
        How to read `source`. See `read_table`.
    seed : int
        The same seed gives the same split.

    Examples
    --------
    >>> original, control = privgrain.split_table(privgrain.example_table().head(2000))
    >>> len(original), len(control)
    (1600, 400)
    """
    outputs = {side: Path(path) for side, path in enumerate((original, control)) if path is not None}
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise InputError(f"--original and --control are both {original}. Give two different files.")
    for path in outputs.values():
        check_output(path, source, hierarchies, schema)
        writer_for(path)
    if isinstance(source, Table):
        table, raw = read_table(source, hierarchies=hierarchies, schema=schema, options=read_options), None
    else:
        table, raw = read_verbatim(source, hierarchies, schema, read_options)
    # A source's codes mean nothing without their codebook, so such rows are written as they were read.
    given = None if raw is None or any(c.codebook for c in table) else SourceRows.of(raw, table.names)
    in_control = control_rows(table, control_share, person, seed)
    sides = ~in_control, in_control
    parts = table.take(sides[0]), table.take(sides[1])
    for side, path in outputs.items():
        if given and output_suffix(path) not in STATISTICAL:
            given.write(sides[side], path)
        else:
            write_table(parts[side], path)
    if person is None and (repeating := repeating_identifiers(table)):
        warn([f"The identifier {listing(repeating)} repeats. If it names people, split again with --person."])
    found = Identities.of(table, person=person)
    warn(f'"{name}" is a record number. Leave it out of the release.' for name in found.record_numbers)
    warn(f"{doubt} The audit will ask too." for doubt in found.doubts(DECLARE))
    if (controls := len(parts[1] if person is None else parts[1][person].values)) < FEWEST_CONTROLS:
        too_few = (
            f"A control of {controls:,} people can show a leak, but is seldom enough for a pass, which takes "
            f"about {FEWEST_CONTROLS}. Raise --control-share if the table allows."
        )
        warn([too_few])
    if isinstance(source, pd.DataFrame):
        return source[~in_control], source[in_control]
    frames = as_frame(parts[0]), as_frame(parts[1])
    for name, cells in given.beyond_reading(table).items() if given else ():
        for frame, rows in zip(frames, sides, strict=True):
            frame[name] = as_series(cells.filter(rows), table[name].style.source_type.backend)
    return frames
