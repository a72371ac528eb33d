"""The `privgrain` command. Commands import their libraries when they run, so that help is instant."""

import os
import sys

import typer

from dagster_project.cli.output import fail
from privgrain.errors import InputError

app = typer.Typer(
    help="Machine learning on privacy-protected tables.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A traceback with local variables would print people's rows.
    pretty_exceptions_enable=False,
)


@app.callback()
def _commands() -> None:
    pass


def main() -> None:
    try:
        app()
    except InputError as error:
        fail(str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        fail(f"{place}{error.strerror or error}. Check the path, its permissions and the free space.")
