"""`privgrain demo`."""

import privgrain
from dagster_project.cli.options import DeviceOption, HomeOption, SeedOption, ThreadsOption
from dagster_project.cli.output import note, progress_bar, say
from dagster_project.cli.protect import show_protection
from dagster_project.cli.study import show_study
from privgrain.runtime.compute import Device
from privgrain.store.home import Home

DISTRIBUTIONS = ["1-0-0", "33-33-34", "33-0-67"]
BUDGET = 45


def demo(
    seed: SeedOption = 0,
    device: DeviceOption = Device.AUTO,
    threads: ThreadsOption = None,
    home: HomeOption = None,
) -> None:
    """Run privgrain on a real health survey, offline."""
    from privgrain.study import demo_table

    dataset = privgrain.add_dataset(demo_table.load(), demo_table.TARGET, name=demo_table.NAME, home=home)
    note(f"{dataset.rows} people of the RAND Health Insurance Experiment: who saw a doctor within a year?")
    note("A distribution is the percentage of cells that are original, generalized and missing.")
    with progress_bar("Study") as on_step:
        results = privgrain.run_study(
            dataset,
            distributions=DISTRIBUTIONS,
            seed=seed,
            device=device,
            threads=threads,
            home=home,
            on_step=on_step,
        )
    show_study(results)

    note(f"\nNow a release of the same table, searched for and audited in about {BUDGET} seconds.")
    outcome = privgrain.protect(
        dataset, budget=BUDGET, device=device, threads=threads, home=home, progress=note
    )
    note(*outcome.advice)
    say()
    show_protection(outcome)
    say(f"\nThe study's report: {privgrain.write_report(dataset.name, home=home).path}")
    say(f"Results are in {Home.open(home).database}. Try:")
    say('  privgrain sql "SELECT method, avg(auc) FROM metrics GROUP BY ALL ORDER BY 2 DESC"')
    say("  privgrain ui")
