"""`privgrain anonymize`."""

from pathlib import Path
from typing import Annotated

import typer

from dagster_project.cli.options import (
    DropOption,
    FileArgument,
    HierarchiesOption,
    PatternOption,
    SeedOption,
    TargetOption,
)
from dagster_project.cli.output import note, say
from dagster_project.cli.reading import Reader, with_reader
from privgrain.anonymize.distribution import Distribution, Pattern
from privgrain.files import check_output


@with_reader
def anonymize(
    file: FileArgument,
    target: TargetOption,
    distribution: Annotated[str, typer.Option(help="Percent original, generalized, missing: 33-33-34.")],
    out: Annotated[Path, typer.Option(help="The table to write.")],
    hierarchies: HierarchiesOption = None,
    pattern: PatternOption = Pattern.RANDOM,
    drop: DropOption = "",
    seed: SeedOption = 0,
    *,
    reader: Reader,
) -> None:
    """Simulate people's privacy choices, cell by cell. This is no privacy guarantee."""
    from privgrain.anonymize.choices import anonymize_table
    from privgrain.table.writing import write_table

    shares = Distribution.parse(distribution)
    check_output(out, file, hierarchies, reader.schema)
    table = reader.read(file, target, hierarchies=hierarchies)
    result = anonymize_table(table.drop(table.resolve_list(drop)), target, shares, seed, pattern)
    note(*result.notes)
    write_table(result, out)
    counts = result.drop([target]).grain_counts()
    cells = ", ".join(f"{count / sum(counts.values()):.0%} {grain}" for grain, count in counts.items())
    say(f"Wrote {out}: {len(result)} rows. Cells beside the target: {cells}.")
