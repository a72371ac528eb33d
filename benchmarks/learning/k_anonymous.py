"""`grain` beside `midpoint_boosting` on k-anonymous files, which `mondrian` makes from `people/`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.learning.data import Source, sources
from benchmarks.learning.scores import RIVAL
from benchmarks.learning.tables import mean_with_margin
from benchmarks.markdown import markdown
from benchmarks.resuming import measured
from privgrain.evaluate.splits import Sides, stratified_split
from privgrain.io import plain
from privgrain.learn.model import fit_model
from privgrain.learn.scores import score
from privgrain.learn.target import Labelled
from privgrain.seeds import generator
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.synthesize.mondrian.partition import Demand
from privgrain.synthesize.mondrian.recipe import Recipe
from privgrain.synthesize.mondrian.recoding import recode
from privgrain.synthesize.publication import publishable
from privgrain.table.table import Table

K = 10
METHODS = ("grain", RIVAL, "grain:copies=off", f"{RIVAL}:copies=off")
UNBLURRED = "grain, on the real rows"


def k_anonymous(data: Path, results: Path) -> str:
    tables = sources(data, "people")
    cases = ({"table": name, "method": method} for name in tables for method in (*METHODS, UNBLURRED))
    rows = measured(results / "learning_k_anonymous.csv", cases, partial(_scores, tables))
    scores = rows.set_index(["method", "table"])
    means = scores.groupby("method", sort=False).mean()
    leads = (scores.loc["grain"] - scores.loc[RIVAL]).agg(mean_with_margin).to_frame("lead").T
    return f"{rows['table'].nunique()} tables\n\n{markdown(pd.concat([means, leads]))}"


def _scores(tables: dict[str, Source], table: str, method: str) -> dict[str, Any]:
    sides = stratified_split(tables[table].load(), 0)
    release, recoded = _release(sides)
    train, method = (sides.train.whole, "grain") if method == UNBLURRED else (release, method)
    model = fit_model(train, sides.train.target.name, method)
    figures: dict[str, Any] = {}
    for name, test in {"exact": sides.test, "recoded": recoded}.items():
        truth, chances = test.codes_among(model.labels), model.probabilities(test.features)
        found = score(truth, chances, model.decide(chances))
        log_loss = -np.log(chances[truth >= 0, truth[truth >= 0]]).mean()
        figures |= {f"{name}_f1": found.f1_macro, f"{name}_auc": found.auc, f"{name}_log_loss": log_loss}
    return figures


def _release(sides: Sides) -> tuple[Table, Labelled]:
    """A release of the training rows, and the test rows written as its regions."""
    target = sides.train.target.name
    made = publishable(SynthesisRequest(sides.train.whole, target, seed=0), Config.parse(f"mondrian:k={K}"))
    assert made.recipe
    # A test row takes its region however few others share it, and has no part in the cuts.
    recipe = replace(plain.loads(made.recipe, Recipe), demand=Demand(1, 1))
    return made.table, Labelled.of(recode(sides.test.whole, recipe, generator(0, "recode")).table, target)
