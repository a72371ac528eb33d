"""Bias and coverage of `estimate`, on blurred resamples of six tables of people.

Run `python -m benchmarks.estimates DATA`. It goes on where it was stopped.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.markdown import markdown
from benchmarks.resuming import measured
from benchmarks.samples import index
from privgrain.anonymize.choices import anonymize
from privgrain.anonymize.distribution import Distribution, Pattern
from privgrain.evaluate.analyses.formula import Formula
from privgrain.infer.estimand import Estimand
from privgrain.infer.measuring import accuracies, trial
from privgrain.io.reading import read_table
from privgrain.seeds import generator
from privgrain.synthesize.mondrian.recoding import recode
from privgrain.synthesize.mondrian.synthesizer import fit_recipe
from privgrain.table.constraints import Constraints, Domain
from privgrain.table.derive import with_derived_hierarchies
from privgrain.table.table import Table

RESULTS = Path(__file__).parent / "results" / "estimates.csv"
ROWS, DRAWS = 2000, 20
# Fixed before any was run, on tables that had no part in making the method. Only a table's own target
# stays exact, so four of the six outcomes are blurred.
FORMULAS = {
    "pensions": ("e401k ~ log(inc) + age + marr + male", "nettfa ~ 1"),
    "fertility": ("kids ~ education + age + siblings + ethnicity", "I(education >= 16) ~ 1"),
    "catholic_school": ("math12 ~ motheduc + lfaminc + female + cathhs", "read12 ~ 1"),
    "vietnam": ("lnhhexp ~ educ + age + sex + insurance", "I(pharvis > 0) ~ 1"),
    "german_health": ("outwork ~ age + female + educ + hhninc", "docvis ~ 1"),
    "schooling": ("log(wage76) ~ ed76 + exp76 + black + smsa76", "I(ed76 >= 16) ~ 1"),
}
REPEATS = {"33-33-34": 50, "66-17-17": 50, "0-66-34": 20, "mondrian": 20, "unusual": 20}


def population(file: Path, target: str, formula: str) -> Estimand:
    """The rows that are complete in the formula's columns. Each number's range is declared."""
    table = read_table(file)
    parsed = Formula.parse(formula, table)
    table = table.take(np.all([table[name].is_exact for name in parsed.columns], axis=0))
    table = table.with_columns(column for column in table if column.kind.learnable)
    domains = {c.name: Domain(c.kind, (c.values[0], c.values[-1])) for c in table if c.kind.ordered}
    return Estimand(parsed, None, replace(table, facts=Constraints(domains=domains)))


def blurring(how: str, estimand: Estimand, target: str, seed: int) -> Callable[[Table], Table]:
    def by_choices(table: Table) -> Table:
        shares = Distribution.parse("33-33-34" if how == "unusual" else how)
        pattern = Pattern.UNUSUAL if how == "unusual" else Pattern.RANDOM
        blurred = anonymize(with_derived_hierarchies(table.drop([target])), shares, seed, pattern=pattern)
        # Only the bounds need the ranges, and a user may not know them.
        return replace(table.replaced(*blurred), facts=table.facts if how == "unusual" else Constraints())

    def by_mondrian(table: Table) -> Table:
        """k = 10, over the formula's columns and as many others as make five."""
        named = [name for name in dict.fromkeys([*estimand.formula.columns, *table.names]) if name != target]
        recipe = fit_recipe(table, target, tuple(named[:5]), {"k": 10, "l": 1, "suppress": 0.05}, 0)
        return replace(recode(table, recipe, generator(seed, "mondrian")).table, facts=Constraints())

    return by_mondrian if how == "mondrian" else by_choices


def measure(data: Path, table: str, formula: str, blurred: str, repeats: int) -> list[dict[str, Any]]:
    entry = index(data).loc[table]
    estimand, started = population(entry["file"], entry["target"], formula), time.process_time()
    trials = [
        trial(
            estimand, blurring(blurred, estimand, entry["target"], seed), ROWS, DRAWS, generator(seed, table)
        )
        for seed in range(repeats)
    ]
    rows = pd.DataFrame(map(asdict, accuracies(estimand, trials))).drop(columns="repeats")
    # In standard errors of the same resamples unblurred, so that terms can be compared.
    unit = rows["term"].map(rows[rows["estimator"] == "unblurred"].set_index("term")["se"])
    rows[["bias", "se", "rmse"]] = rows[["bias", "se", "rmse"]].div(unit, axis=0)
    held = np.nan
    if estimand.means is not None:
        truth = rows["truth"][0]
        ends = (asdict(found["imputation"][0]) for found in trials)
        held = np.mean(
            [None not in (e["least"], e["most"]) and e["least"] <= truth <= e["most"] for e in ends]
        )
    seconds = (time.process_time() - started) / repeats
    return rows.assign(bounds_held=held if blurred == "unusual" else np.nan, seconds=seconds).to_dict(
        "records"
    )


def summary(rows: pd.DataFrame) -> pd.DataFrame:
    """Over all terms but intercepts. Bias is in the estimator's own standard errors."""
    rows = rows[rows["term"] != "(Intercept)"]
    keys = ["table", "formula", "blurred", "term"]
    ours = rows[rows["estimator"] == "imputation"].set_index(keys)["rmse"].rename("ours")
    rows = rows.join(ours, on=keys)
    rows = rows.assign(size=(rows["bias"] / rows["se"]).abs(), beaten=~(rows["rmse"] <= rows["ours"]))
    return rows.groupby(["blurred", "estimator"], sort=False).agg(
        terms=("rmse", "count"),
        coverage=("coverage", "mean"),
        bias=("size", "median"),
        rmse=("rmse", "median"),
        beaten=("beaten", "sum"),
        bounds_held=("bounds_held", "mean"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=RESULTS)
    arguments = parser.parse_args()
    cases = (
        {"table": table, "formula": formula, "blurred": blurred, "repeats": repeats}
        for blurred, repeats in REPEATS.items()
        for table, formulas in FORMULAS.items()
        for formula in formulas[blurred == "unusual" :]
    )
    print(markdown(summary(measured(arguments.out, cases, partial(measure, arguments.data))), 2))


if __name__ == "__main__":
    main()
