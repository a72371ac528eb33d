"""Bias and coverage of `estimate`, on blurred resamples of six tables of people.

Run `python -m benchmarks.estimates DATA`. It goes on where it was stopped.
"""

import argparse
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.clock import seconds_of
from benchmarks.markdown import markdown
from benchmarks.resuming import measured
from benchmarks.samples import index
from privgrain.anonymize.choices import anonymize
from privgrain.anonymize.distribution import Distribution, Pattern
from privgrain.evaluate.analyses.design import INTERCEPT
from privgrain.infer.estimating import estimate
from privgrain.infer.imputing import impute
from privgrain.infer.measuring import accuracies, population, summary, trial
from privgrain.io.reading import read_table
from privgrain.learn.model import fit_model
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


def blurred_by(how: str, named: list[str], target: str, table: Table, random: np.random.Generator) -> Table:
    if how == "mondrian":
        # k = 10, over the formula's columns and as many others as make five.
        qi = [name for name in dict.fromkeys([*named, *table.names]) if name != target][:5]
        recipe = fit_recipe(table, target, tuple(qi), {"k": 10, "l": 1, "suppress": 0.05}, 0)
        return recode(table, recipe, random).table
    shares = Distribution.parse("33-33-34" if how == "unusual" else how)
    pattern = Pattern.UNUSUAL if how == "unusual" else Pattern.RANDOM
    features = with_derived_hierarchies(table.drop([target]))
    blurred = anonymize(features, shares, int(random.integers(2**31)), pattern=pattern)
    # At 0-66-34 a column with no groups would be all stars, and no method could answer. It stays exact.
    return table.replaced(*(c for c in blurred if c.grain_counts()["missing"] < len(c)))


def measure(data: Path, table: str, formula: str, blurred: str, repeats: int) -> list[dict[str, Any]]:
    entry = index(data).loc[table]
    whole = read_table(entry["file"])
    whole = whole.with_columns(column for column in whole if column.kind.learnable)
    if blurred == "unusual":
        # Bounds on a mean need a declared range.
        ranges = {c.name: Domain(c.kind, (c.values[0], c.values[-1])) for c in whole if c.kind.ordered}
        whole = replace(whole, facts=Constraints(domains=ranges))
    estimand = population(whole, formula)
    blur = partial(blurred_by, blurred, estimand.formula.columns, entry["target"])
    trials = [trial(estimand, blur, ROWS, DRAWS, generator(seed, table)) for seed in range(repeats)]
    rows = pd.DataFrame(map(asdict, accuracies(estimand, trials))).drop(columns="repeats")
    # In standard errors of the unblurred resamples, so that four decimals are enough.
    unit = rows["term"].map(rows[rows["estimator"] == "unblurred"].set_index("term")["se"])
    rows[["bias", "se", "rmse"]] = rows[["bias", "se", "rmse"]].astype(float).div(unit, axis=0)
    rows["bounds_held"] = np.nan
    if blurred == "unusual":
        ends = [asdict(found["imputation"][0]) for found in trials]
        rows["bounds_held"] = np.mean([end["least"] <= rows["truth"][0] <= end["most"] for end in ends])
    return rows.to_dict("records")


def show(rows: pd.DataFrame) -> None:
    print(markdown(summary(rows, ["blurred"], ["table", "formula"]), 2))
    terms = rows[rows["term"] != INTERCEPT]
    rmse = terms.pivot(index=["blurred", "table", "term"], columns="estimator", values="rmse")
    # A rival that never answers is beaten.
    wins = ~rmse[["midpoints", "exact_only"]].le(rmse["imputation"], axis=0)
    print("\nTerms on which imputation has the lower RMSE:\n")
    print(markdown(wins.assign(of=True).groupby("blurred", sort=False).sum()))
    ours = terms[terms["estimator"] == "imputation"]
    print("\nIts coverage by table:\n")
    print(markdown(ours.pivot_table("coverage", "table", "blurred", sort=False), 2))
    print(f"\nUnder the unusual pattern, the bounds held the truth in {ours['bounds_held'].mean():.0%}.")


def speed(data: Path) -> None:
    """Processor seconds for 20 draws of 10,000 rows and 15 columns, beside one `grain` fit on them."""
    whole = read_table(index(data).loc["loans", "file"], target="homeownership")
    named = ["homeownership", "annual_income", "debt_to_income", "emp_length", "interest_rate"]
    whole = whole.select([*dict.fromkeys([*named, *(c.name for c in whole if c.kind.learnable)])][:15])
    blurred = blurred_by("33-33-34", [], named[0], whole, generator(0, "speed"))
    works = {
        "impute": partial(impute, blurred),
        "estimate": partial(estimate, blurred, f"{named[-1]} ~ {' + '.join(named[:-1])}"),
        "one grain fit": partial(fit_model, blurred, named[0]),
    }
    seconds = pd.Series({name: seconds_of(work) for name, work in works.items()})
    print(f"\n{len(blurred):,} rows, {len(blurred.columns)} columns\n")
    print(markdown(pd.DataFrame({"seconds": seconds, "ratio": seconds / seconds.iloc[-1]}), 1))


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
    show(measured(arguments.out, cases, partial(measure, arguments.data)))
    speed(arguments.data)


if __name__ == "__main__":
    main()
