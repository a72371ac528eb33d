"""The `privgrain` command. Commands import their libraries when they run, so that help is instant."""

import atexit
import gc
import io
import os
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from dagster_project.cli.add import add
from dagster_project.cli.anonymize import anonymize
from dagster_project.cli.audit import audit
from dagster_project.cli.demo import demo
from dagster_project.cli.estimate import estimate
from dagster_project.cli.example import example
from dagster_project.cli.export import export
from dagster_project.cli.impute import impute
from dagster_project.cli.inspect import inspect
from dagster_project.cli.install import install
from dagster_project.cli.llm import llm
from dagster_project.cli.output import NOT_SHOWN_SAFE, SOME_STEPS_FAILED, fail, note
from dagster_project.cli.plan import plan
from dagster_project.cli.predict import predict
from dagster_project.cli.protect import protect
from dagster_project.cli.recommend import recommend
from dagster_project.cli.remove import remove
from dagster_project.cli.repair import repair
from dagster_project.cli.report import report
from dagster_project.cli.split import split
from dagster_project.cli.sql import sql
from dagster_project.cli.status import list_datasets, status
from dagster_project.cli.study import study
from dagster_project.cli.train import train
from dagster_project.cli.ui import ui
from dagster_project.cli.variants import variants
from privgrain.errors import DamagedFile, InputError, RiskLimitNotMet, WorkFailed, without_passwords
from privgrain.notes import notes_shown_by
from privgrain.runtime.disk import is_disk_full


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            # A usage error quotes its argument, which may be a database's URL.
            if isinstance(message := vars(error).get("message"), str):
                vars(error)["message"] = without_passwords(message)
            raise


app = typer.Typer(
    cls=_Commands,
    help="Machine learning on privacy-protected tables.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A traceback with local variables would print people's rows.
    pretty_exceptions_enable=False,
)


@app.callback()
def _print_notes(context: typer.Context) -> None:
    context.with_resource(notes_shown_by(note))


for command in (
    *(demo, example, inspect, anonymize, train, predict, estimate, impute, recommend, protect, split, audit),
    *(add, study, variants, plan, report, sql, ui, status, repair, export, remove, install, llm),
):
    app.command()(command)
app.command("list")(list_datasets)


def main() -> None:
    # Threads that spin while they wait make a busy machine many times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Python would spend a second collecting the libraries' objects as it ends.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except DamagedFile as error:
        fail(str(error), SOME_STEPS_FAILED)
    except InputError as error:
        fail(str(error))
    except RiskLimitNotMet as error:
        fail(str(error), NOT_SHOWN_SAFE)
    except WorkFailed as error:
        fail(str(error), SOME_STEPS_FAILED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        fail(f"{place}{error.strerror or error}. Check the path, its permissions and the free space.")
    except Exception as error:
        if not is_disk_full(error):
            raise
        fail("The disk takes no more. Check the free space, and run again: what was done is kept.")
