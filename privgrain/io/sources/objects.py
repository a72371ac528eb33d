"""Python objects in a cell, as the text that a file would hold."""

import datetime
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from privgrain.table.labels import members_label


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() and abs(float(value)) < 2**63 else str(value)
    if isinstance(value, np.datetime64):
        return cell_text(pd.Timestamp(value))
    if isinstance(value, datetime.datetime):
        moment = value.astimezone(datetime.UTC).replace(tzinfo=None) if value.tzinfo else value
        return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        return cell_text(value.total_seconds())
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, set | frozenset | list | tuple | np.ndarray):
        members = sorted({cell_text(member) for member in np.atleast_1d(np.array(list(value), dtype=object))})
        return members_label(members) if members else ""
    return str(value)


def has_fractions(cells: Iterable[Any]) -> bool:
    """Whether `cell_text` drops a fraction of a second from any of them."""
    return any(isinstance(cell, datetime.datetime) and cell.microsecond > 0 for cell in cells)
