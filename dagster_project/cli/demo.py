"""`privgrain demo`."""

from dagster_project.cli.options import DeviceOption, HomeOption, SeedOption, ThreadsOption
from dagster_project.cli.output import note, say
from dagster_project.cli.protect import show_protection
from dagster_project.cli.study import run_and_show
from privgrain.anonymize.distribution import Pattern
from privgrain.runtime.compute import Device

DISTRIBUTIONS = ["33-33-34", "33-0-67"]
BUDGET = 45


def demo(
    seed: SeedOption = 0,
    device: DeviceOption = Device.AUTO,
    threads: ThreadsOption = None,
    home: HomeOption = None,
) -> None:
    """Run privgrain on a real health survey, offline."""
    from dagster_project.launch import describe_datasets
    from privgrain.learn.methods import choose_methods
    from privgrain.release.options import ReleaseOptions
    from privgrain.release.registered import default_release_path, protect_dataset
    from privgrain.runtime.compute import Compute
    from privgrain.store.datasets import register
    from privgrain.store.home import Home
    from privgrain.study import demo_table
    from privgrain.study.case import choose_cases
    from privgrain.study.report.page import write_report

    compute, opened = Compute.choose(device, threads), Home.open(home)
    dataset = register(opened, demo_table.load(), demo_table.NAME, demo_table.TARGET).dataset
    describe_datasets(opened, [dataset.name])
    note(f"{dataset.rows} people of the RAND Health Insurance Experiment: who saw a doctor within a year?")
    note("A distribution is the percentage of cells that are original, generalized and missing.")
    cases = choose_cases(["1-0-0"], ["AnBo"], [seed], Pattern.RANDOM)
    cases += choose_cases(DISTRIBUTIONS, [], [seed], Pattern.RANDOM)
    run_and_show(opened, [dataset], cases, choose_methods([]), compute)
    note(f"\nNow a release of the same table, searched for and audited in about {BUDGET} seconds.")
    options = ReleaseOptions(default_release_path(opened, dataset), budget=BUDGET, compute=compute)
    outcome = protect_dataset(opened, dataset, None, options, reaudit=False, progress=note)
    note(*outcome.notes, *outcome.advice)
    say()
    show_protection(outcome)
    say(f"\nThe study's report: {write_report(opened, dataset.name).path}")
    say(f"Results are in {opened.database}. Try:")
    say('  privgrain sql "SELECT method, avg(auc) FROM metrics GROUP BY ALL ORDER BY 2 DESC"')
    say("  privgrain ui")
