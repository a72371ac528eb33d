"""`privgrain estimate`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

import privgrain
from dagster_project.cli.options import (
    DrawsOption,
    DropOption,
    FileArgument,
    HierarchiesOption,
    JsonOption,
    SeedOption,
    WeightOption,
)
from dagster_project.cli.output import note, print_table, progress_bar, say
from dagster_project.cli.reading import Reading, with_reader
from privgrain.notes import notes_shown_by

if TYPE_CHECKING:
    from privgrain.infer.estimating import Estimates

_TITLES = {
    "linear": "Linear regression",
    "logistic": "Logistic regression: log-odds of {}",
    "cox": "Cox regression: log-hazard of {}",
    "mean": "Means",
    "share": "Shares",
}


@with_reader
def estimate(
    file: FileArgument,
    formula: Annotated[
        str, typer.Argument(help="As in R: 'y ~ age + C(site)', or 'y ~ 1' for a mean.", metavar="FORMULA")
    ],
    by: Annotated[
        str | None, typer.Option(help="With 'y ~ 1': a mean or share for each of its groups.")
    ] = None,
    weight: WeightOption = None,
    person: Annotated[
        str | None, typer.Option(help="The column that names people. Standard errors then count people.")
    ] = None,
    draws: DrawsOption = 20,
    hierarchies: HierarchiesOption = None,
    drop: DropOption = "",
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    *,
    reading: Reading,
) -> None:
    """Estimate coefficients, means or shares, with intervals, from any mix of cells."""
    notes: list[str] = []
    try:
        # The notes are about the figures, so they follow them.
        with notes_shown_by(notes.append), progress_bar("Estimate") as on_step:
            found = privgrain.estimate(
                file,
                formula,
                by=by,
                weight=weight,
                person=person,
                draws=draws,
                drop=drop,
                hierarchies=hierarchies,
                seed=seed,
                on_step=on_step,
                **reading,
            )
        if as_json:
            print(json.dumps(found.to_dict(), indent=2))
        else:
            _show(found)
    finally:
        note(*notes)


def _show(found: "Estimates") -> None:
    how = f"{found.draws} imputations" if found.draws > 1 else "all cells exact"
    say(f"{_TITLES[found.model].format(found.event)}. {found.rows:,} rows, {how}, 95% intervals.\n")
    terms = [asdict(term) for term in found.terms]
    print_table(
        [key.replace("_", " ") for key in terms[0]],
        [
            [
                f"{value:.0%}" if key == "information_lost" else "open" if value is None else value
                for key, value in term.items()
            ]
            for term in terms
        ],
        decimals=None,
    )
