"""Does the audit fail releases that leak and pass those that do not, and how long does it take?

    python -m benchmarks.audit DATA [--results FOLDER] [--table NAME]...

DATA has `corpus/index.csv` and the tables that it lists. Each table's figures are saved as they are
measured, so a stopped run goes on where it was. The whole takes about 20 minutes of one core.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import leaks
from privgrain.audit.align.people import repeating_identifiers
from privgrain.audit.auditor import Auditor
from privgrain.audit.checks.control_checks import ControlError
from privgrain.audit.settings import Settings
from privgrain.evaluate.fidelity import fidelity
from privgrain.files import replacing
from privgrain.io.reading import read_table
from privgrain.report.audit_page import write_audit_page
from privgrain.seeds import generator
from privgrain.table.table import Table

FORMAT_VERSION = 2
FEWEST_ROWS = 2000
SEEDS = 5
SHARES = (0, 0.1, 0.25, 0.5, 1)
LEAKS = {
    "copy": leaks.copy,
    "noisy": leaks.noisy,
    "rounded": leaks.rounded,
    "rescaled": leaks.rescaled,
    "tenth": leaks.leaked(0.1),
    "unusual": leaks.unusual,
}
ROWS, COLUMNS = 10_000, 15


def calibrate(path: Path) -> dict[str, Any]:
    table = read_table(path)
    person = next(iter(repeating_identifiers(table)), None)
    fresh_verdicts = [_fresh_verdict(table, person, seed) for seed in range(SEEDS)]
    original, control, fresh = leaks.three_ways(table, 0, person)
    auditor, random = (
        Auditor(original, control, Settings(person=person, target=table.names[-1])),
        generator(0, "leaks"),
    )
    return {
        "rows": len(table),
        "distinct": float(1 - table.to_frame().duplicated().mean()),
        "fresh": fresh_verdicts,
        "verdicts": {n: auditor.audit(leak(original, fresh, random)).verdict for n, leak in LEAKS.items()},
        "risks": [auditor.audit(leaks.leaked(share)(original, fresh, random)).risk for share in SHARES],
    }


def speed() -> dict[str, Any]:
    """Continuous columns, all different from row to row, are the slowest case."""
    random = generator(0, "speed")
    mixing = random.normal(size=(COLUMNS, COLUMNS))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}.csv") for name in ("release", "original", "control")]
        for path, rows in zip(paths, (ROWS, ROWS, ROWS // 4), strict=True):
            numbers = (random.normal(size=(rows, COLUMNS)) @ mixing).round(4)
            pd.DataFrame(numbers).add_prefix("x").to_csv(path, index=False)
        start = time.process_time()
        release, original, control = map(read_table, paths)
        auditor = Auditor(original, control)
        found = auditor.audit(release)
        write_audit_page(Path(folder, "audit.html"), found, fidelity(release, original, control))
        seconds = {"read, audit and report": time.process_time() - start}
    quick = Auditor(original, control, Settings(quick=True))
    quick.audit(release)
    for name, again in (("a further release", auditor), ("a further release, quick", quick)):
        start = time.process_time()
        again.audit(release)
        seconds[name] = time.process_time() - start
    return {"seconds": seconds}


def _fresh_verdict(table: Table, person: str | None, seed: int) -> str:
    original, control, fresh = leaks.three_ways(table, seed, person)
    try:
        return (
            Auditor(original, control, Settings(person=person, seed=seed, target=table.names[-1]))
            .audit(fresh)
            .verdict
        )
    except ControlError:
        return "refused"


def _saved(path: Path, measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    if path.exists() and (found := json.loads(path.read_text()))["format_version"] == FORMAT_VERSION:
        return found
    found = {"format_version": FORMAT_VERSION} | measure()
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(found))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--results", type=Path, default=Path("build/benchmarks/audit"))
    parser.add_argument("--table", action="append", help="Only this table.")
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    index = pd.read_csv(options.data / "corpus" / "index.csv").query(f"rows >= {FEWEST_ROWS}")
    index = index[index["name"].isin(options.table or index["name"])]
    # The quickest first, so that a run cut short has the most tables.
    index = index.iloc[np.argsort(index["rows"] * index["columns"].astype(float) ** 2, kind="stable")]

    for name, seconds in _saved(options.results / "speed.json", speed)["seconds"].items():
        print(f"{ROWS:,} × {COLUMNS}, {name}: {seconds:.1f} s of one core")
    shares = ", ".join(f"{share:.0%}" for share in SHARES)
    print(f"\n| Table | Rows | Distinct | Fresh rows pass | Leaks not failed | Risk at {shares} leaked |")
    print("|---|--:|--:|--:|---|---|", flush=True)
    for name, file in zip(index["name"], index["file"], strict=True):
        found = _saved(options.results / f"{name}.json", partial(calibrate, options.data / "corpus" / file))
        missed = ", ".join(f"{leak} ({how})" for leak, how in found["verdicts"].items() if how != "fail")
        risks = ", ".join(f"{risk:.2f}" for risk in np.array(found["risks"], dtype=float))
        passes = f"{found['fresh'].count('pass')} of {SEEDS}"
        cells = name, f"{found['rows']:,}", f"{found['distinct']:.0%}", passes, missed or "none", risks
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
