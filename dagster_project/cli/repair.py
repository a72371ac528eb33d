"""`privgrain repair`."""

import privgrain
from dagster_project.cli.options import DeviceOption, HomeOption, ThreadsOption
from dagster_project.cli.output import SOME_STEPS_FAILED, fail, note, say
from privgrain.runtime.compute import Device


def repair(
    device: DeviceOption = Device.AUTO, threads: ThreadsOption = None, home: HomeOption = None
) -> None:
    """Read every file of the home, name the damaged ones, and make them again."""
    done = privgrain.repair_home(device=device, threads=threads, home=home)
    for path in done.damaged:
        say(f"Damaged: {path}")
    say(f"Results made again: {done.remade}." if done.damaged or done.remade else "No file is damaged.")
    if done.left:
        note(*done.left)
        fail("Not everything was repaired.", SOME_STEPS_FAILED)
