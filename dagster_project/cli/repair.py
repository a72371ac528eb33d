"""`privgrain repair`."""

from dagster_project.cli.options import DeviceOption, HomeOption, ThreadsOption
from dagster_project.cli.output import SOME_STEPS_FAILED, fail, note, say
from privgrain.files import SET_ASIDE
from privgrain.runtime.compute import Compute, Device


def repair(
    device: DeviceOption = Device.AUTO, threads: ThreadsOption = None, home: HomeOption = None
) -> None:
    """Read every file of the home, name the damaged ones, and make them again."""
    from dagster_project.launch import run_study, run_variant
    from privgrain.store.damage import damaged_files, quarantine
    from privgrain.store.database import BUSY, Database
    from privgrain.store.home import Home
    from privgrain.upkeep.repairs import plan_repairs

    opened, compute = Home.open(home), Compute.choose(device, threads)
    damaged = damaged_files(opened, thorough=True)
    for path in damaged:
        say(f"Damaged: {path}")
        quarantine(path)
    repairs = plan_repairs(opened)
    failures = [
        reason for run in run_study(opened, repairs.study, compute) for reason in run.failures.values()
    ]
    failures += [reason for variant in repairs.variants for reason in run_variant(*variant, compute)]
    if not Database(opened).publish():
        note(BUSY)
    for path in damaged:
        kept = path.with_name(path.name + SET_ASIDE)
        if path.exists():
            kept.unlink()
        else:
            failures.append(f"Not made again, and set aside: {kept}")
    results = sum(len(work.methods) for work in repairs.study) + len(repairs.variants)
    say(f"Results made again: {results}." if damaged or results else "No file is damaged.")
    if failures or repairs.advice:
        note(*failures, *dict.fromkeys(repairs.advice))
        fail("Not everything was repaired.", SOME_STEPS_FAILED)
