"""`privgrain plan`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from dagster_project.cli.options import DeviceOption, HomeOption, JsonOption, SeedOption, ThreadsOption
from dagster_project.cli.output import SOME_STEPS_FAILED, fail, note, print_table, say
from dagster_project.cli.protect import QiOption
from privgrain.errors import InputError
from privgrain.files import check_output
from privgrain.runtime.compute import Compute, Device


def plan(
    name: Annotated[str, typer.Argument(help="A registered dataset.", metavar="NAME")],
    qi: QiOption = None,
    out: Annotated[Path | None, typer.Option(help="The page with the chart. Else it is in the home.")] = None,
    seed: SeedOption = 0,
    device: DeviceOption = Device.AUTO,
    threads: ThreadsOption = None,
    as_json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """For each column and level, show what blurring it costs in F1 and gains in risk."""
    from dagster_project.launch import describe_datasets, run_job
    from privgrain.report.plan_page import answers_in_words, plan_page_path, write_plan_page
    from privgrain.store.datasets import find_dataset, load_dataset
    from privgrain.store.home import Home
    from privgrain.study.blurring import recorded_plan

    opened, compute = Home.open(home), Compute.choose(device, threads)
    dataset = find_dataset(opened, name)
    known = None if qi is None else load_dataset(opened, dataset).whole.resolve_list(qi)
    if known is not None and (not known or dataset.target in known):
        raise InputError(f'{name}: give --qi one or more columns beside the target, "{dataset.target}".')
    if out:
        check_output(out)
    note("Fitting a model for each column and level.")
    describe_datasets(opened, [name], only_new=True)
    options = {"blurring_plan": {"qi": known, "seed": seed}}
    if failures := run_job(opened, "plan_blurring", name, {"compute": vars(compute)}, ops=options):
        fail(" ".join(failures.values()), SOME_STEPS_FAILED)
    rows, page = recorded_plan(opened, dataset), out or plan_page_path(opened, dataset)
    if out:
        write_plan_page(out, dataset, rows)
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
    say(f"\nChart: {page}")
