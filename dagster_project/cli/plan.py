"""`privgrain plan`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import privgrain
from dagster_project.cli.options import (
    AnalysisOption,
    DeviceOption,
    HomeOption,
    JsonOption,
    SeedOption,
    ThreadsOption,
)
from dagster_project.cli.output import note, print_table, say
from dagster_project.cli.protect import QiOption
from privgrain.runtime.compute import Device


def plan(
    name: Annotated[str, typer.Argument(help="A registered dataset.", metavar="NAME")],
    qi: QiOption = None,
    analysis: AnalysisOption = None,
    out: Annotated[Path | None, typer.Option(help="The page with the chart. Else it is in the home.")] = None,
    seed: SeedOption = 0,
    device: DeviceOption = Device.AUTO,
    threads: ThreadsOption = None,
    as_json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """For each column and level, show what blurring it costs in F1 and gains in risk."""
    from privgrain.report.plan_page import answers_in_words, widening_in_words

    note("Fitting a model for each column and level.")
    found = privgrain.plan_blurring(
        name, qi=qi, analyses=analysis or (), out=out, seed=seed, device=device, threads=threads, home=home
    )
    rows, page = found.steps, found.report
    if as_json:
        print(json.dumps({"plan": list(map(asdict, rows)), "report": str(page)}, indent=2))
        return
    first = rows[0]
    say(
        f"As it is: macro F1 {first.f1_macro + first.f1_cost:.3f}, risk {first.risk + first.risk_gain:.3f}.\n"
    )
    print_table(
        ("column", "level", "asked as", "risk", "risk gain", "F1", "F1 cost", "±"),
        (
            (
                r.column_name,
                r.level,
                answers_in_words(r),
                r.risk,
                r.risk_gain,
                r.f1_macro,
                r.f1_cost,
                r.f1_margin,
            )
            for r in rows
        ),
    )
    if analysis:
        say("\nWhat it costs the estimates, at worst. The shift is in standard errors without blurring.\n")
        print_table(
            ("column", "level", "asked as", "shift", "interval"),
            (
                (r.column_name, r.level, answers_in_words(r), r.estimate_shift, widening_in_words(r))
                for r in rows
            ),
            decimals=1,
        )
    say(f"\nChart: {page}")
