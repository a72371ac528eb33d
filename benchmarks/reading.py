"""Reading time against `pandas.read_csv`, and memory, as tables grow. Both readers use one thread.

Run `python -m benchmarks.reading`.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from privgrain.io.reading import read_table

Maker = Callable[[np.random.Generator, int], pd.DataFrame]


def census(random: np.random.Generator, rows: int) -> pd.DataFrame:
    """Ten columns of categories and whole numbers."""
    categories = {
        f"group{size}": random.choice([f"Label-{number}" for number in range(size)], rows)
        for size in (2, 5, 7, 14, 16, 41)
    }
    numbers = {"age": (17, 90), "hours": (1, 99), "gain": (0, 5000), "weight": (10_000, 40_000)}
    return pd.DataFrame(categories | {name: random.integers(*span, rows) for name, span in numbers.items()})


def anonymized(random: np.random.Generator, rows: int) -> pd.DataFrame:
    """The same, with a third of the numbers in intervals and a third of all cells withheld."""
    frame = census(random, rows)
    for name in frame:
        cells, draw = frame[name].astype(str), random.integers(3, size=rows)
        if frame[name].dtype.kind == "i":
            step = 10 if frame[name].max() < 100 else 1000
            low = frame[name] // step * step
            cells = cells.mask(draw == 1, "[" + low.astype(str) + ", " + (low + step).astype(str) + "[")
        frame[name] = cells.mask(draw == 2, "*")
    return frame


def measurements(random: np.random.Generator, rows: int) -> pd.DataFrame:
    """Ten columns of decimals that hardly ever repeat, so that each column takes long to sort."""
    return pd.DataFrame({f"m{number}": random.normal(0, 100, rows).round(6) for number in range(10)})


def records(random: np.random.Generator, rows: int) -> pd.DataFrame:
    """The census columns beside a row id, an e-mail address, a date and an amount."""
    ids = pd.Series(np.arange(rows))
    return census(random, rows).assign(
        id=ids,
        email="person" + ids.astype(str) + "@example.org",
        joined=np.datetime64("1990-01-01") + random.integers(12_000, size=rows),
        amount=random.gamma(2, 500, rows).round(2),
    )


def european(random: np.random.Generator, rows: int) -> pd.DataFrame:
    """Ten columns of amounts, written with semicolons and decimal commas. pandas is told so."""
    return measurements(random, rows).round(2)


def mondrian(random: np.random.Generator, rows: int) -> pd.DataFrame:
    """The census columns beside one of 10,000 different ranges, each of which is parsed in Python."""
    low = pd.Series(random.integers(1000, size=rows))
    high = low + random.integers(1, 11, size=rows)
    return census(random, rows).assign(income=low.astype(str) + "~" + high.astype(str))


def best_seconds(read: Callable[[Path], object], path: Path, repeats: int) -> float:
    """Processor time, so that other work on the machine counts for little."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        read(path)
        times.append(time.process_time() - start)
    return min(times)


def added_megabytes(path: Path) -> float:
    """The growth of a fresh process's peak memory."""
    per_megabyte = 1e6 if sys.platform == "darwin" else 1e3
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    read_table(path)
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / per_megabyte


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    makers: tuple[Maker, ...] = (census, anonymized, mondrian, records, european, measurements)
    print("| Table | Rows | File, MB | pandas, s | privgrain, s | Ratio | Added memory, MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    # Forked from a small server, a child does not inherit this process's peak.
    with (
        multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool,
        tempfile.TemporaryDirectory() as folder,
    ):
        path = Path(folder) / "table.csv"
        for make in makers:
            for rows in arguments.rows:
                dialect = {"sep": ";", "decimal": ","} if make is european else {}
                make(np.random.default_rng(0), rows).to_csv(path, index=False, **dialect)
                theirs, ours = (
                    best_seconds(read, path, arguments.repeats)
                    for read in (partial(pd.read_csv, **dialect), read_table)
                )
                print(
                    f"| {make.__name__} | {rows:,} | {path.stat().st_size / 1e6:.0f} | {theirs:.2f} "
                    f"| {ours:.2f} | {ours / theirs:.1f} | {pool.apply(added_megabytes, (path,)):.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
