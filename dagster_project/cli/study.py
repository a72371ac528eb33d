"""`privgrain study`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from dagster_project.cli.options import DeviceOption, HomeOption, PatternOption, SeedOption, ThreadsOption
from dagster_project.cli.output import SOME_STEPS_FAILED, fail, note, print_table, progress_bar, say
from privgrain.anonymize.distribution import Pattern
from privgrain.errors import DamagedFile
from privgrain.runtime.compute import Device

if TYPE_CHECKING:
    from privgrain.learn.methods import MethodChoice
    from privgrain.runtime.compute import Compute
    from privgrain.store.home import Home
    from privgrain.store.rows import DatasetRow
    from privgrain.study.case import Case
    from privgrain.study.plan import Work


def study(
    names: Annotated[list[str], typer.Argument(help="Registered datasets.", metavar="NAME...")],
    distribution: Annotated[list[str] | None, typer.Option(help="Such as 33-33-34. Else all six.")] = None,
    scenario: Annotated[list[str] | None, typer.Option(help="AnTr, AnTe or AnBo. Else all three.")] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(help="Such as grain, or specialization:variants=3. Else all but the LLM methods."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="How many seeds, counting from --seed.")] = 1,
    seed: SeedOption = 0,
    pattern: PatternOption = Pattern.RANDOM,
    sample: Annotated[
        int | None,
        typer.Option(min=20, max=2**31 - 1, help="Use only so many rows. Results go to metrics_history."),
    ] = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only print what the LLM methods would cost.")
    ] = False,
    device: DeviceOption = Device.AUTO,
    threads: ThreadsOption = None,
    home: HomeOption = None,
) -> None:
    """Anonymize, prepare, fit and score datasets. What is already done is kept."""
    from privgrain.learn.methods import choose_methods
    from privgrain.llm.settings import LlmSettings
    from privgrain.runtime.compute import Compute
    from privgrain.store.datasets import find_datasets
    from privgrain.store.home import Home
    from privgrain.study.case import choose_cases
    from privgrain.study.llm_notes import describe_cost

    cases = choose_cases(distribution or [], scenario or [], range(seed, seed + seeds), pattern, sample)
    methods = choose_methods(method or [], sampled=sample is not None)
    compute, opened = Compute.choose(device, threads), Home.open(home)
    datasets = find_datasets(opened, names)
    if not any(choice.method.llm_stage for choice in methods):
        if estimate:
            fail("--estimate is for the LLM methods. Add --method llm_imputation or --method llm_prediction.")
        run_and_show(opened, datasets, cases, methods, compute)
        return
    settings = LlmSettings.resolve()
    (say if estimate else note)(describe_cost(opened, datasets, cases, methods, settings))
    if not estimate:
        run_and_show(opened, datasets, cases, methods, compute, settings.model)


def run_and_show(
    home: "Home",
    datasets: Sequence["DatasetRow"],
    cases: Sequence["Case"],
    methods: Sequence["MethodChoice"],
    compute: "Compute",
    llm_model: str | None = None,
) -> None:
    from privgrain.store.damage import damaged_files
    from privgrain.store.database import BUSY, Database
    from privgrain.study.llm_notes import caveats
    from privgrain.study.plan import remaining_work
    from privgrain.study.summary import mean_f1

    plan = remaining_work(home, datasets, cases, methods, llm_model)
    failures = _run(home, plan, compute) if plan else []
    if not plan:
        note("Everything asked for is already done.")
    if not Database(home).publish():
        note(BUSY)
    for dataset in datasets:
        scores = mean_f1(home, dataset, cases, methods, llm_model)
        sample = f", a sample of {cases[0].sample} rows" if cases[0].sample else ""
        say(f"\n{dataset.name}{sample}: macro F1, mean over the scenarios and seeds")
        print_table(["method", *scores.distributions, "mean"], scores.rows)
        note(*caveats(home, dataset, cases, methods, llm_model))
        note(*(f"{DamagedFile.at(path)}" for path in damaged_files(home, dataset.name)))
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
