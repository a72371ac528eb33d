"""Measure how much detail `mondrian` keeps, and `dp_marginals` beside AIM under one judge.

    python -m benchmarks.peers DATA [--part mondrian|dp] [--aim PYTHON]

DATA holds `study/income/`, `corpus/` and `people/`. PYTHON is that of an environment with dpmm 0.1.9.
Each result is added to benchmarks/results/peers_PART.csv as it comes, so a stopped run goes on where it was.
Results carry the synthesizer's version: with an older privgrain on the path, that one is measured beside it.
"""

import argparse
import json
import os
import subprocess
import tempfile
from dataclasses import replace
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.learning.data import Source, sources
from benchmarks.markdown import markdown
from benchmarks.resuming import measured
from privgrain.audit.settings import Settings
from privgrain.evaluate.holdout import HoldoutEvaluator
from privgrain.evaluate.splits import stratified_sample, stratified_split
from privgrain.io.reading import read_table
from privgrain.io.schema import Schema
from privgrain.synthesize.config import SYNTHESIZERS, Config
from privgrain.synthesize.interface import SynthesisRequest, Synthetic
from privgrain.table.column import Column, Grain
from privgrain.table.constraints import Constraints, Domain
from privgrain.table.table import Table

RESULTS = Path(__file__).with_name("results")
ROWS, QUANTILES = 10_000, 8
QI = {
    "income": (
        *("age", "workclass", "education", "marital-status"),
        *("occupation", "race", "sex", "native-country"),
    ),
    "bank_marketing": ("age", "job", "marital", "education", "housing", "loan"),
    "credit_data": ("Age", "Home", "Marital", "Job", "Seniority"),
    "benefits": ("age", "state", "sex", "nwhite", "married", "school12", "dkids"),
    "uk_smoking": ("gender", "age", "marital_status", "highest_qualification", "nationality", "ethnicity"),
    "acs": ("age", "race", "gender", "citizen", "lang", "married", "edu", "employment"),
    "fertility": ("age", "kids", "education", "siblings", "ethnicity", "immigrant"),
}
DP_TABLES = (
    *("income", "bank_marketing", "compas", "acs"),
    # These had no part in choosing the settings, nor had the last four of `QI`.
    *("benefits", "developers", "chile_vote", "world_values", "fertility"),
)
# Iterations and runs, on Income. dpmm's default of 1,000 takes ten minutes.
AIM_RUNS = ((100, 3), (1000, 1))

Figures = dict[str, Any]


@cache
def evaluator_of(data: Path, name: str) -> HoldoutEvaluator:
    """Four fifths of at most `ROWS` rows make the release, and the rest test it."""
    known = sources(data, "study") | sources(data, "corpus")
    source = known.get(name) or Source(name, data / "people" / f"{name}.csv", None)
    sides = stratified_split(stratified_sample(source.load(), ROWS, 0), 0)
    # The split derives hierarchies for a table that has none, which `protect` does not.
    train, test = (
        side.whole if source.hierarchies else replace(side.whole, hierarchies={})
        for side in (sides.train, sides.test)
    )
    return HoldoutEvaluator(SynthesisRequest(train, source.target), test, Settings(target=source.target))


def mondrian_figures(data: Path, table: str, columns: str, k: int, version: int) -> Figures:
    """The table is cut down to `QI` and the target, or has all its columns as quasi-identifiers."""
    evaluator = evaluator_of(data, table)
    request, features = evaluator.request, [n for n in evaluator.test.names if n != evaluator.request.target]
    qi = QI[table] if columns == "qi" else tuple(features)
    dropped = [name for name in features if name not in qi]
    request, test = replace(request, table=request.table.drop(dropped)), evaluator.test.drop(dropped)
    evaluator = replace(evaluator, request=request, test=test).with_qi(qi)
    made, seconds = evaluator.make(Config.parse(f"mondrian:k={k}"))
    real, audit = evaluator.request.table, evaluator.auditor.audit(made.table)
    return {
        "covered": np.mean([covered(made.table[name], real[name]) for name in qi]),
        "starred": np.mean([made.table[name].grains() == Grain.MISSING for name in qi]),
        "suppressed": 1 - len(made.table) / len(real),
        "auc": _auc(evaluator, made.table),
        "auc_original": _auc(evaluator, real),
        "verdict": audit.verdict.value,
        "risk": audit.risk,
        "risk_high": audit.high,
        "seconds": seconds,
    }


def covered(released: Column, real: Column) -> float:
    """The mean share of the column's other values that a cell allows: 0 if exact, and 1 for `*`."""
    allowed = np.append(np.ones(len(released.values)), released.membership(real.values).sum(axis=1))
    return float(np.mean(allowed[released.codes] - 1) / max(1, len(real.values) - 1))


def dp_figures(data: Path, aim: Path | None, table: str, method: str, version: int, run: int) -> Figures:
    evaluator = evaluator_of(data, table)
    real, started = evaluator.request.table, sum(os.times()[:4])
    if method == "real rows":
        release = real
    elif aim and method.startswith("aim"):
        release = _by_aim(real, aim, method.split()[-1])
    else:
        given = replace(real, facts=Constraints(domains=declared(real))) if method == "schema" else real
        private = replace(evaluator, request=replace(evaluator.request, table=given))
        release = private.make(Config.parse("dp_marginals:epsilon=1"))[0].table
    seconds = sum(os.times()[:4]) - started
    features = real.drop([str(evaluator.request.target)])
    others = [column for column in features if not column.kind.ordered and len(column.values) > 1]
    return {
        "auc": _auc(evaluator, release),
        "others_auc": np.mean([_commonest_auc(evaluator, release, column) for column in others]),
        "three_way_error": marginal_error(release, real, 3),
        "seconds": seconds,
    }


def declared(real: Table) -> dict[str, Domain]:
    """These tables are public, so their categories and ranges can stand in for a schema."""
    return {
        c.name: Domain(c.kind, (float(c.values[0]), float(c.values[-1])), c.style.decimals)
        if c.kind.ordered
        else Domain(c.kind, categories=tuple(c.values))
        for c in real
    }


def marginal_error(release: Table, real: Table, way: int) -> float:
    """The mean total variation distance over all sets of so many columns, with numbers cut at quantiles."""
    cells = []
    for column in real:
        both = pd.concat([pd.Series(_cells(table[column.name], column)) for table in (real, release)])
        cells.append(pd.factorize(both)[0])
    weights = np.repeat([1 / len(real), -1 / len(release)], [len(real), len(release)])
    keys = (np.ravel_multi_index(some, [c.max() + 1 for c in some]) for some in combinations(cells, way))
    return float(np.mean([np.abs(np.bincount(key, weights)).sum() / 2 for key in keys]))


def _cells(column: Column, real: Column) -> np.ndarray:
    if not real.kind.ordered:
        return column.labels().to_numpy(zero_copy_only=False)
    edges = np.nanquantile(real.numbers(), np.linspace(0, 1, QUANTILES + 1)[1:-1])
    return np.where(column.is_exact, np.searchsorted(edges, column.numbers()), -1)


def _auc(evaluator: HoldoutEvaluator, release: Table) -> float:
    found = evaluator.performance(Synthetic(release))
    assert found and found.score is not None
    return found.score


def _commonest_auc(evaluator: HoldoutEvaluator, release: Table, real: Column) -> float:
    """How well the other columns tell who has this column's commonest value."""
    commonest = real.values[np.argmax(real.entry_counts()[: len(real.values)])]

    def asked(table: Table) -> Table:
        has = np.where(_cells(table[real.name], real) == commonest, "yes", "no")
        return table.with_columns(
            Column.exact(c.name, c.kind, has) if c.name == real.name else c for c in table
        )

    request = replace(evaluator.request, target=real.name)
    return _auc(replace(evaluator, request=request, test=asked(evaluator.test)), asked(release))


def _by_aim(real: Table, python: Path, iterations: str) -> Table:
    domain = {
        name: {"lower": d.bounds[0], "upper": d.bounds[1]} if d.bounds else {"categories": d.categories}
        for name, d in declared(real).items()
    }
    with tempfile.TemporaryDirectory() as folder:
        source, domain_file, out = (Path(folder, name) for name in ("real.csv", "domain.json", "out.csv"))
        real.to_frame().to_csv(source, index=False)
        domain_file.write_text(json.dumps(domain))
        script = Path(__file__).with_name("aim.py")
        subprocess.run([python, "-I", script, source, domain_file, out, iterations], check=True)
        return read_table(out, schema=Schema.of(real))


def mondrian_cases() -> list[Figures]:
    version = int(SYNTHESIZERS["mondrian"].version)
    plans = [*((t, "qi", 5) for t in QI), ("income", "qi", 10), *((t, "all", 10) for t in QI)]
    return [{"table": table, "columns": columns, "k": k, "version": version} for table, columns, k in plans]


def dp_cases(with_aim: bool) -> list[Figures]:
    """What is not ours has version 0."""
    version = int(SYNTHESIZERS["dp_marginals"].version)
    plans = [(table, "real rows", 0, 1) for table in DP_TABLES]
    plans += [(table, "schema", version, 10 if table == "income" else 3) for table in DP_TABLES]
    plans += [(table, "no schema", version, 3) for table in ("income", "developers")]
    plans += [("income", f"aim {iterations}", 0, runs) for iterations, runs in AIM_RUNS if with_aim]
    return [
        {"table": table, "method": method, "version": version, "run": run}
        for table, method, version, runs in plans
        for run in range(runs)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", action="append", choices=["mondrian", "dp"], help="Else both.")
    parser.add_argument("--aim", type=Path, metavar="PYTHON", help="Measure AIM too, on Income.")
    parser.add_argument("--results", type=Path, default=RESULTS)
    arguments = parser.parse_args()
    data, aim, parts = arguments.data, arguments.aim, arguments.part or ("mondrian", "dp")
    with threadpool_limits(1):
        if "mondrian" in parts:
            path = arguments.results / "peers_mondrian.csv"
            rows = measured(path, mondrian_cases(), partial(mondrian_figures, data))
            print(markdown(rows.set_index(["columns", "k", "table", "version"]).sort_index()), end="\n\n")
        if "dp" in parts:
            path = arguments.results / "peers_dp.csv"
            rows = measured(path, dp_cases(aim is not None), partial(dp_figures, data, aim))
            print(markdown(rows.drop(columns="run").groupby(["table", "method", "version"]).mean()))


if __name__ == "__main__":
    main()
