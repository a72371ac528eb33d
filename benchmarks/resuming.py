"""Measurements that are appended to a CSV file as they come, so that a stopped run goes on where it was."""

import hashlib
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

Row = dict[str, Any]


def measured(path: Path, cases: Iterable[Row], measure: Callable[..., Row | list[Row]]) -> pd.DataFrame:
    """Call `measure(**case)` for each case that the file lacks, and return all its rows.

    Several runs can share the work, since each skips the cases that another has in hand.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    for case in cases:
        name = hashlib.sha256(repr((path.absolute(), case)).encode()).hexdigest()[:16]
        with (
            suppress(Timeout),
            FileLock(Path(tempfile.gettempdir(), f"privgrain-{name}.lock"), blocking=False),
        ):
            if not (path.exists() and pd.read_csv(path)[list(case)].eq(pd.Series(case)).all(axis=1).any()):
                print(*case.values(), file=sys.stderr, flush=True)
                found = measure(**case)
                rows = pd.DataFrame([case | row for row in (found if isinstance(found, list) else [found])])
                rows.round(4).to_csv(path, mode="a", header=not path.exists(), index=False)
    return pd.read_csv(path)
