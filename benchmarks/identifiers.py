"""What is taken for a record number or a repeated person, and when does the guard on personal values speak?

    python -m benchmarks.identifiers DATA [--guard]

DATA has `corpus/` and `people/`, each with an `index.csv`, and may have `steward/` and `study/`. Detection
takes under a minute. `--guard` checks honest releases and planted leaks of every indexed table.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.markdown import markdown
from privgrain.audit.align.aligned_column import align
from privgrain.audit.align.people import People, repeating_identifiers
from privgrain.audit.checks.personal_values import PersonalValues
from privgrain.audit.identifiers.identities import Identities
from privgrain.io.reading import read_table
from privgrain.seeds import generator
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.synthesize.publication import publishable
from privgrain.table.column import Column
from privgrain.table.persons import one_row_each
from privgrain.table.style import Kind
from privgrain.table.table import Table

SAMPLES = (300, 900)
MEMBERS = (300, 1_500)
HONEST = ("cart", "arf", "gaussian_copula")


def detection(data: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(
        p for f in ("corpus", "people", "steward", "study/*") for p in data.glob(f"{f}/*.csv*")
    ):
        if path.name == "index.csv":
            continue
        whole = read_table(path)
        shuffled = generator(0, "sample").permutation(len(whole))
        for size in ("all", *(size for size in SAMPLES if size < len(whole))):
            table = whole if isinstance(size, str) else whole.take(np.sort(shuffled[:size]))
            start = time.process_time()
            found = Identities.of(table)
            yield {
                "table": str(path.relative_to(data)),
                "rows": size,
                "sure": ", ".join(found.record_numbers),
                "in doubt": ", ".join(name for name in found.columns if name not in found.record_numbers),
                "seconds": time.process_time() - start,
            }


def speed(rows: int, columns: int = 70) -> float:
    """Whole numbers with many small groups, so that every column is examined."""
    random = generator(0, "speed")
    cells = (random.integers(rows // 5, size=rows) for _ in range(columns))
    table = Table(tuple(Column.exact(f"x{n}", Kind.NUMBER, c) for n, c in enumerate(cells)))
    start = time.process_time()
    Identities.of(table)
    return time.process_time() - start


def guard(path: Path, target: str) -> Iterator[dict[str, Any]]:
    table, random = read_table(path, target=target), generator(0, "guard")
    for person in repeating_identifiers(table)[:1]:
        table = one_row_each(table, person)[0]
    table = table.with_columns(column for column in table if column.kind.learnable)
    for size in sorted({min(size, len(table) // 2) for size in MEMBERS}):
        rows = random.permutation(len(table))
        real, fresh = table.take(rows[:size]), table.take(rows[size : 2 * size])
        numbers = Column.exact("planted", Kind.NUMBER, random.lognormal(14, 1, size).round())
        numbered = real.with_columns([*real, numbers])
        cases = {
            name: (real, publishable(SynthesisRequest(real, target), Config.parse(name)).table)
            for name in HONEST
        }
        cases["fresh rows"] = real, fresh
        cases["planted: a number beside the true target"] = numbered, numbered.select(["planted", target])
        blurred = publishable(
            SynthesisRequest(numbered, target, real.drop([target]).names[:3]),
            Config.parse("mondrian:suppress=1"),
        )
        cases["planted: a number under mondrian"] = numbered, blurred.table
        for name, (original, release) in cases.items():
            people = People.of(original, None, None, 0)
            alignments = [align(column, people.table[column.name]) for column in release]
            start = time.process_time()
            found = PersonalValues(people).exposures(alignments)
            found = [e for e in found if e.column == "planted" or not name.startswith("planted")]
            yield {
                "table": path.name,
                "members": size,
                "release": name,
                "fails": bool(found),
                "columns": ", ".join(e.column for e in found),
                "seconds": time.process_time() - start,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--guard", action="store_true")
    options = parser.parse_args()
    if not options.guard:
        found = pd.DataFrame(detection(options.data))
        print(markdown(found.groupby("rows", sort=False)["seconds"].agg(["count", "max"])))
        print(markdown(found[(found["sure"] != "") | (found["in doubt"] != "")].set_index("table")))
        print({f"{rows:,} x 70": round(speed(rows), 2) for rows in (10_000, 500_000)})
        return
    found = pd.DataFrame(
        line
        for folder in (options.data / "corpus", options.data / "people")
        for entry in pd.read_csv(folder / "index.csv").itertuples()
        for line in guard(folder / str(entry.file), str(entry.target))
    )
    figures = {"count": ("fails", "size"), "fail": ("fails", "sum")}
    print(markdown(found.groupby("release").agg(**figures, seconds=("seconds", "max"))))
    print(
        markdown(
            found[found["release"].str.startswith("planted") != (found["columns"] != "")].set_index("table")
        )
    )


if __name__ == "__main__":
    main()
