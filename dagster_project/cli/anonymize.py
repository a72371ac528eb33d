"""`privgrain anonymize`."""

from pathlib import Path
from typing import Annotated

import typer

import privgrain
from dagster_project.cli.options import DropOption, FileArgument, HierarchiesOption, PatternOption, SeedOption
from dagster_project.cli.output import say
from dagster_project.cli.reading import Reading, with_reader
from privgrain.anonymize.distribution import Pattern
from privgrain.errors import InputError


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
    reading: Reading,
) -> None:
    """Simulate people's privacy choices, which is no privacy guarantee; or recode a file by a --recipe."""
    if recipe is not None:
        if target is not None or distribution is not None:
            raise InputError("A --recipe has its own target and cuts. Leave out --target and --distribution.")
        recoded = privgrain.apply_recipe(file, recipe, out=out, drop=drop, hierarchies=hierarchies, **reading)
        say(f"Wrote {out}: {len(recoded):,} rows.")
        return
    if target is None or distribution is None:
        raise InputError("Give --target and --distribution, or else a --recipe.")
    blurred = privgrain.anonymize_table(
        file,
        target,
        distribution,
        out=out,
        pattern=pattern,
        drop=drop,
        hierarchies=hierarchies,
        seed=seed,
        **reading,
    )
    counts = blurred.attrs["cells"]
    cells = ", ".join(f"{count / sum(counts.values()):.0%} {grain}" for grain, count in counts.items())
    say(f"Wrote {out}: {len(blurred)} rows. Cells beside the target: {cells}.")
