"""Failing a step without writing anybody's value into Dagster's event log."""

import traceback
from collections.abc import Callable
from typing import TypeVar

import dagster as dg

from privgrain.errors import InputError

T = TypeVar("T")


def guarded(work: Callable[[], T], on_failure: Callable[[str], None] | None = None) -> T:
    """Other libraries quote values in their errors, so of those only the type and the place are kept."""
    try:
        return work()
    except (InputError, OSError) as error:
        reason, frames = str(error), ""
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        reason = f"{type(error).__name__} in {place.name}, {place.filename}:{place.lineno}"
        frames = "".join(traceback.format_tb(error.__traceback__))
    if on_failure:
        on_failure(reason)
    # Raised out here, where Python chains no cause to it.
    raise dg.Failure(reason, metadata={"traceback": dg.MetadataValue.text(frames)} if frames else None)
