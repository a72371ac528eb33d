"""Measure the learning methods, and print the tables of docs/study.md and docs/grain.md.

    python -m benchmarks.learning DATA [--suite study] [--seeds N] [--results benchmarks/results]

DATA holds `study/<name>/` (`data.csv[.gz]`, `hierarchies/`) and `corpus/<name>.csv[.gz]`. A table's last
column is its target. `people/index.csv` lists further tables, by `name`, `file` and `target`. Scores are
appended to a CSV file as they come. Those already there are kept, unless the method's version has risen.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.learning import costs, tables
from benchmarks.learning.k_anonymous import k_anonymous
from benchmarks.learning.scores import SUITES, measure_scores

NAMES = [*SUITES, "k_anonymous", "versions", *costs.SUITES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--suite", action="append", choices=NAMES, help="Else all.")
    parser.add_argument("--results", type=Path, default=Path("benchmarks/results"))
    parser.add_argument("--seeds", type=int, help="Else the suite's own number.")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for name in arguments.suite or NAMES:
            if name in SUITES:
                suite = replace(SUITES[name], seeds=arguments.seeds or SUITES[name].seeds)
                scores = measure_scores(arguments.data, suite, arguments.results / "learning.csv")
                print(tables.BY_SUITE[name](scores), end="\n\n", flush=True)
            elif name == "k_anonymous":
                print(k_anonymous(arguments.data, arguments.results), end="\n\n", flush=True)
            elif name == "versions":
                print(tables.versions(arguments.results / "learning.csv"), end="\n\n", flush=True)
            else:
                print(costs.SUITES[name](arguments.data), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
