"""`privgrain variants`."""

from typing import Annotated

import typer

import privgrain
from dagster_project.cli.options import DeviceOption, HomeOption, SeedOption, ThreadsOption
from dagster_project.cli.output import SOME_STEPS_FAILED, fail, print_table, progress_bar
from privgrain.runtime.compute import Device


def variants(
    names: Annotated[list[str], typer.Argument(help="Registered datasets.", metavar="NAME...")],
    synthesizer: Annotated[
        list[str] | None, typer.Option(help="Its whole grid. Else all that are installed.")
    ] = None,
    config: Annotated[
        list[str] | None, typer.Option(help="One configuration, such as tvae:epochs=200.")
    ] = None,
    qi: Annotated[
        list[str] | None,
        typer.Option(help="Columns A,B; or any; or random-1 to random-3. Else the last four."),
    ] = None,
    profile: Annotated[str, typer.Option(help="quick, or paper for four learners and Anonymeter.")] = "quick",
    search: Annotated[str, typer.Option(help="halving, grid, random, bayesian or hyperband.")] = "halving",
    retry: Annotated[bool, typer.Option("--retry", help="Try failed variants again.")] = False,
    timeout: Annotated[float, typer.Option(min=1, help="Seconds after which a variant is stopped.")] = 3600,
    seed: SeedOption = 0,
    device: DeviceOption = Device.AUTO,
    threads: ThreadsOption = None,
    home: HomeOption = None,
) -> None:
    """Make protected variants of datasets, and measure each one. What is already done is kept."""
    with progress_bar("Variants") as on_step:
        summary = privgrain.measure_variants(
            names,
            synthesizers=synthesizer or (),
            configs=config or (),
            qi=qi or (),
            profile=profile,
            search=search,
            retry=retry,
            timeout=timeout,
            seed=seed,
            device=device,
            threads=threads,
            home=home,
            on_step=on_step,
        )
    print_table(summary.header, summary.rows)
    if summary.failures:
        fail("Some variants failed; all others are kept. --retry tries them again.", SOME_STEPS_FAILED)
