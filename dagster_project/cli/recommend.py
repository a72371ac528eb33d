"""`privgrain recommend`."""

import json
from typing import Annotated

import typer

import privgrain
from dagster_project.cli.options import (
    DropOption,
    FileArgument,
    HomeOption,
    JsonOption,
    SeedOption,
    TargetOption,
)
from dagster_project.cli.output import print_table, say
from dagster_project.cli.protect import AllowOption, OnePersonOption, QiOption
from dagster_project.cli.reading import Reading, with_reader


@with_reader
def recommend(
    file: FileArgument,
    target: TargetOption,
    qi: QiOption = None,
    top: Annotated[int, typer.Option(min=1, help="How many to show.")] = 20,
    model: Annotated[str, typer.Option(help="twins, or paper for AUTOPRIV's linear models.")] = "twins",
    person: OnePersonOption = None,
    drop: DropOption = "",
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    home: HomeOption = None,
    allow: AllowOption = None,
    *,
    reading: Reading,
) -> None:
    """Rank ways to protect a table, from what they did for other tables. Nothing is synthesized."""
    found = privgrain.recommend(
        file,
        target,
        qi=qi,
        top=top,
        model=model,
        person=person,
        drop=drop,
        allow=allow,
        seed=seed,
        home=home,
        **reading,
    )
    if as_json:
        print(json.dumps(found.to_dict(), indent=2, allow_nan=False))
        return
    say(f"The unprotected table's AUC is about {found.auc_original:.3f}. Predictions, with 90% intervals:\n")
    print_table(
        ["rank", "config", "AUC", "interval", "risk", "interval", "chance to pass", "seconds"],
        (
            [
                *(r.rank, r.config + " (not installed)" * (not r.installed)),
                *(
                    r.predicted_auc,
                    _span(r.auc_low, r.auc_high),
                    r.predicted_risk,
                    _span(r.risk_low, r.risk_high),
                ),
                *(r.pass_chance, r.predicted_seconds),
            ]
            for r in found.recommendations
        ),
    )


def _span(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else f"{low:.2f} to {high:.2f}"
