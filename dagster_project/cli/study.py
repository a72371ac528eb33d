"""`privgrain study`."""

from typing import Annotated

import typer

import privgrain
from dagster_project.cli.options import DeviceOption, HomeOption, PatternOption, SeedOption, ThreadsOption
from dagster_project.cli.output import SOME_STEPS_FAILED, fail, note, print_table, progress_bar, say
from privgrain.anonymize.distribution import Pattern
from privgrain.runtime.compute import Device


def study(
    names: Annotated[list[str], typer.Argument(help="Registered datasets.", metavar="NAME...")],
    distribution: Annotated[
        list[str] | None, typer.Option(help="Such as 50-25-25. Else the paper's six.")
    ] = None,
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
    analysis: Annotated[
        list[str] | None,
        typer.Option(help='Measure the bias and coverage of a formula, such as "y ~ age", and no learning.'),
    ] = None,
    repeats: Annotated[int | None, typer.Option(help="With --analysis: how many resamples. Else 20.")] = None,
    device: DeviceOption = Device.AUTO,
    threads: ThreadsOption = None,
    home: HomeOption = None,
) -> None:
    """Anonymize, prepare, fit and score datasets. What is already done is kept."""
    if analysis or repeats is not None:
        if scenario or method or sample or estimate or seeds > 1:
            fail(
                "--analysis and --repeats measure estimates, so --scenario, --method, --seeds, --sample and "
                "--estimate do not apply. Run the learning study by itself."
            )
        with progress_bar("Estimates") as on_step:
            measured = privgrain.study_estimates(
                names,
                analysis or (),
                distributions=distribution or (),
                repeats=repeats,
                seed=seed,
                pattern=pattern,
                threads=threads,
                home=home,
                on_step=on_step,
            )
        _show_estimates(measured)
        return
    with progress_bar("Study") as on_step:
        results = privgrain.run_study(
            names,
            distributions=distribution or (),
            scenarios=scenario or (),
            methods=method or (),
            seeds=seeds,
            seed=seed,
            pattern=pattern,
            sample=sample,
            estimate=estimate,
            device=device,
            threads=threads,
            home=home,
            on_step=on_step,
        )
    if estimate:
        say(results.cost or "")
    else:
        show_study(results, sample)


def show_study(results: "privgrain.StudyResults", sample: int | None = None) -> None:
    of_sample = f", a sample of {sample} rows" if sample else ""
    for name, scores in results.mean_scores.items():
        say(f"\n{name}{of_sample}: {scores.task.main_title}, mean over the scenarios and seeds")
        print_table(["method", *scores.distributions, "mean"], scores.rows)
    _end_with(results.failures)
    if not results.runs:
        note("Everything asked for is already done.")


def _show_estimates(results: "privgrain.EstimateResults") -> None:
    figures = ["distribution", "estimator", "answered", "coverage", "bias", "rmse"]
    if len(results.summary):
        for (name, formula), part in results.summary.groupby(["dataset", "formula"], sort=False):
            say(f"\n{name}: {formula}")
            print_table(figures, part[figures].astype(object).where(part.notna(), None).to_numpy().tolist())
        say("\nCoverage is of 95% intervals. Bias and RMSE are medians over the terms, in standard errors.")
        say("No method has an answer where a column is all stars, as one of two values is at 0-66-34.")
    _end_with(results.failures)


def _end_with(failures: list[str]) -> None:
    if failures:
        fail(
            f"{len(failures)} steps failed; all other results are kept. Run again to retry.",
            SOME_STEPS_FAILED,
        )
