"""`privgrain study`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from dagster_project.cli.options import DeviceOption, HomeOption, PatternOption, SeedOption, ThreadsOption
from dagster_project.cli.output import SOME_STEPS_FAILED, fail, note, print_table, progress_bar, say
from privgrain.anonymize.distribution import Pattern
from privgrain.runtime.compute import Device

if TYPE_CHECKING:
    from privgrain.learn.methods import MethodChoice
    from privgrain.runtime.compute import Compute
    from privgrain.runtime.home import Home
    from privgrain.runtime.rows import DatasetRow
    from privgrain.study.case import Case
    from privgrain.study.plan import Work


def study(
    names: Annotated[list[str], typer.Argument(help="Registered datasets.", metavar="NAME...")],
    distribution: Annotated[list[str] | None, typer.Option(help="Such as 33-33-34. Else all six.")] = None,
    scenario: Annotated[list[str] | None, typer.Option(help="AnTr, AnTe or AnBo. Else all three.")] = None,
    method: Annotated[
        list[str] | None, typer.Option(help="Such as grain, or specialization:variants=3. Else all.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="How many seeds, counting from --seed.")] = 1,
    seed: SeedOption = 0,
    pattern: PatternOption = Pattern.RANDOM,
    device: DeviceOption = Device.AUTO,
    threads: ThreadsOption = None,
    home: HomeOption = None,
) -> None:
    """Anonymize, prepare, fit and score datasets. What is already done is kept."""
    from privgrain.learn.methods import choose_methods
    from privgrain.runtime.compute import Compute
    from privgrain.runtime.home import Home
    from privgrain.study.case import choose_cases
    from privgrain.study.datasets import find_dataset

    cases = choose_cases(distribution or [], scenario or [], range(seed, seed + seeds), pattern)
    methods, compute, opened = choose_methods(method or []), Compute.choose(device, threads), Home.open(home)
    run_and_show(
        opened, [find_dataset(opened, name) for name in dict.fromkeys(names)], cases, methods, compute
    )


def run_and_show(
    home: "Home",
    datasets: Sequence["DatasetRow"],
    cases: Sequence["Case"],
    methods: Sequence["MethodChoice"],
    compute: "Compute",
) -> None:
    from privgrain.runtime.database import BUSY, Database
    from privgrain.study.plan import remaining_work
    from privgrain.study.summary import mean_f1

    plan = remaining_work(home, datasets, cases, methods)
    failures = _run(home, plan, compute) if plan else []
    if not plan:
        note("Everything asked for is already done.")
    if not Database(home).publish():
        note(BUSY)
    for dataset in datasets:
        scores = mean_f1(home, dataset, cases, methods)
        say(f"\n{dataset.name}: macro F1, mean over the scenarios and seeds")
        print_table(["method", *scores.distributions, "mean"], scores.rows)
    if failures:
        note(*failures)
        fail(
            f"{len(failures)} steps failed; all other results are kept. Run again to retry.",
            SOME_STEPS_FAILED,
        )


def _run(home: "Home", plan: Sequence["Work"], compute: "Compute") -> list[str]:
    from dagster_project.launch import run_study

    failures = []
    with progress_bar() as progress:
        for finished in progress.track(run_study(home, plan, compute), len(plan), description="Study"):
            place = f"{finished.work.dataset} {finished.work.case.key}, seed {finished.work.case.seed}"
            failures += [f"{place}, {step}: {reason}" for step, reason in finished.failures.items()]
    return failures
