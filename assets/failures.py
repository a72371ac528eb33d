"""Failing a step without writing anybody's value into Dagster's event log."""

import traceback
from collections.abc import Callable
from typing import TypeVar

import dagster as dg

from privgrain.errors import InputError, WorkFailed, without_values
from privgrain.notes import notes_shown_by

T = TypeVar("T")


def guarded(work: Callable[[], T], on_failure: Callable[[str], None] | None = None) -> T:
    try:
        with notes_shown_by(dg.get_dagster_logger().warning):
            return work()
    except (InputError, WorkFailed, OSError) as error:
        reason, frames = str(error), ""
    except Exception as error:
        reason = without_values(error)
        frames = "".join(traceback.format_tb(error.__traceback__))
    if on_failure:
        on_failure(reason)
    # Raised out here, where Python chains no cause to it.
    raise dg.Failure(reason, metadata={"traceback": dg.MetadataValue.text(frames)} if frames else None)
