"""`privgrain anonymize`."""

from pathlib import Path
from typing import Annotated

import typer

from dagster_project.cli.audit import NOT_SHOWN_SAFE
from dagster_project.cli.options import DropOption, FileArgument, HierarchiesOption, PatternOption, SeedOption
from dagster_project.cli.output import fail, note, say
from dagster_project.cli.reading import Reader, with_reader
from privgrain.anonymize.distribution import Distribution, Pattern
from privgrain.errors import InputError
from privgrain.files import check_output


@with_reader
def anonymize(
    file: FileArgument,
    out: Annotated[Path, typer.Option(help="The table to write.")],
    target: Annotated[str | None, typer.Option(help="The column to predict.")] = None,
    distribution: Annotated[
        str | None, typer.Option(help="Percent original, generalized, missing: 33-33-34.")
    ] = None,
    recipe: Annotated[
        Path | None, typer.Option(help="Recode as a mondrian release was, and check k and l again.")
    ] = None,
    hierarchies: HierarchiesOption = None,
    pattern: PatternOption = Pattern.RANDOM,
    drop: DropOption = "",
    seed: SeedOption = 0,
    *,
    reader: Reader,
) -> None:
    """Simulate people's privacy choices, which is no privacy guarantee; or recode a file by a --recipe."""
    from privgrain.anonymize.choices import anonymize_table
    from privgrain.io.writing import write_table

    check_output(out, file, hierarchies, reader.schema, recipe)
    if recipe is not None:
        if target is not None or distribution is not None:
            raise InputError("A --recipe has its own target and cuts. Leave out --target and --distribution.")
        _recode(file, recipe, out, hierarchies, drop, reader)
        return
    if target is None or distribution is None:
        raise InputError("Give --target and --distribution, or else a --recipe.")
    shares = Distribution.parse(distribution)
    table = reader.read(file, target, hierarchies=hierarchies)
    result = anonymize_table(table.drop(table.resolve_list(drop)), target, shares, seed, pattern)
    note(*result.notes)
    write_table(result, out)
    counts = result.drop([target]).grain_counts()
    cells = ", ".join(f"{count / sum(counts.values()):.0%} {grain}" for grain, count in counts.items())
    say(f"Wrote {out}: {len(result)} rows. Cells beside the target: {cells}.")


def _recode(file: Path, path: Path, out: Path, hierarchies: Path | None, drop: str, reader: Reader) -> None:
    import numpy as np

    from privgrain.io.writing import write_table
    from privgrain.synthesize.mondrian.recipe import load_recipe
    from privgrain.synthesize.mondrian.recoding import recode

    recipe = load_recipe(path)
    table = reader.read(file, like=recipe.schema, hierarchies=hierarchies)
    # A known seed would give away the order of the rows.
    recoded = recode(table.drop(table.resolve_list(drop)), recipe, np.random.default_rng())
    if not recoded.within_limit:
        fail(
            f"{file}: k = {recipe.demand.k} and l = {recipe.demand.diversity} would suppress "
            f"{recoded.suppressed:,} of {len(table):,} rows, and the recipe allows "
            f"{recipe.most_suppressed:.1%}. Nothing was written. Gather more rows, or make a new recipe with "
            "`privgrain protect`.",
            NOT_SHOWN_SAFE,
        )
    note(*recoded.notes, "k and l were checked. The file was not audited; `privgrain audit` does that.")
    write_table(recoded.table, out)
    say(f"Wrote {out}: {len(recoded.table):,} rows.")
