"""`privgrain variants`."""

from typing import Annotated, Any

import typer

from dagster_project.cli.options import DeviceOption, HomeOption, SeedOption, ThreadsOption
from dagster_project.cli.output import SOME_STEPS_FAILED, fail, note, print_table, progress_bar
from privgrain.runtime.compute import Compute, Device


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
    from dagster_project.launch import run_variants
    from privgrain.evaluate.performance import Profile
    from privgrain.runtime.neural import NeuralEnvironment
    from privgrain.store.datasets import find_datasets
    from privgrain.store.home import Home
    from privgrain.study.variants.store import ANY_COLUMN, RANDOM_SETS, VariantStore
    from privgrain.study.variants.summary import summarize_variants
    from privgrain.synthesize.config import choose_configs

    opened, compute, measured = Home.open(home), Compute.choose(device, threads), Profile.of(profile, search)
    configs = choose_configs(synthesizer or [], config or [], NeuralEnvironment.locate())
    datasets, qi_sets = find_datasets(opened, names), qi or [ANY_COLUMN, *RANDOM_SETS]
    stores = [VariantStore(opened, dataset, seed, qi_set) for dataset in datasets for qi_set in qi_sets]
    for store in stores:
        store.record_qi_set()
    plan: dict[str, Any] = {
        "seed": seed,
        "qi_sets": qi_sets,
        "profile": profile,
        "search": search,
        "retry": retry,
    }
    resources: dict[str, Any] = {
        "plan": plan | {"configs": list(map(str, configs))},
        "synthesizers": {"seconds": timeout},
    }
    partitions = [
        (dataset.name, name) for dataset in datasets for name in dict.fromkeys(c.name for c in configs)
    ]
    with progress_bar() as progress:
        runs = progress.track(
            run_variants(opened, partitions, resources, compute), len(partitions), description="Variants"
        )
        failures = [failure for run in runs for failure in run]
    summary = summarize_variants(stores, configs, measured)
    print_table(summary.header, summary.rows)
    note(*summary.failures, *failures)
    if failures or summary.failures:
        fail("Some variants failed; all others are kept. --retry tries them again.", SOME_STEPS_FAILED)
