"""`privgrain ui`."""

import os
import signal
import socket
import sys
from importlib import import_module
from typing import Annotated

import typer

from dagster_project.cli.options import HomeOption
from dagster_project.cli.output import say
from privgrain.errors import InputError

LOOPBACK = "127.0.0.1"


def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on this machine.")] = 3000,
    home: HomeOption = None,
) -> None:
    """Serve the Dagster UI and its daemon, to this machine only. Ctrl-C stops them."""
    from dagster_project.instance import close_abandoned_runs, open_instance, write_workspace
    from privgrain.store.home import Home

    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        raise InputError(
            f"Port {port} cannot be used; it may be taken. Choose another with --port."
        ) from None
    opened = Home.open(home)
    # A bad setting is then named here, and not deep in the UI.
    import_module("dagster_project.definitions")
    with open_instance(opened) as instance:
        close_abandoned_runs(instance)
    workspace = write_workspace(opened)
    say(f"The UI starts at http://{LOOPBACK}:{port} in a few seconds, for the home {opened.path}.")
    sys.stdout.flush()

    # Dagster's child processes import from the current folder, where the user may have an `assets.py`.
    os.chdir(opened.dagster)
    os.environ["PYTHONSAFEPATH"] = "1"
    python = [sys.executable, "-W", "ignore:Function `dev_command` is superseded", "-m", "dagster"]
    options = [
        "--workspace",
        str(workspace),
        "--host",
        LOOPBACK,
        "--port",
        str(port),
        "--log-level",
        "warning",
    ]
    # Dagster treats SIGTERM as it does SIGINT, which a shell's background job starts out ignoring.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execv(sys.executable, [*python, "dev", *options])
