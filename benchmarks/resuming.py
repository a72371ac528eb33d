"""Measurements that are appended to a CSV file as they come, so that a stopped run goes on where it was."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd


def measured(
    path: Path, cases: Iterable[dict[str, Any]], measure: Callable[..., dict[str, Any]]
) -> pd.DataFrame:
    """Call `measure(**case)` for each case that the file lacks, and return all its rows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for case in cases:
        if not (path.exists() and pd.read_csv(path)[list(case)].eq(pd.Series(case)).all(axis=1).any()):
            print(*case.values(), file=sys.stderr, flush=True)
            row = pd.DataFrame([case | measure(**case)]).round(4)
            row.to_csv(path, mode="a", header=not path.exists(), index=False)
    return pd.read_csv(path)
