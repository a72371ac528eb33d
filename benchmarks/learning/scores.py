"""Scores over the grid, from the library calls that the assets make."""

import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.learning.data import sources
from privgrain.anonymize.distribution import STUDY_DISTRIBUTIONS, Pattern
from privgrain.evaluate.splits import stratified_split
from privgrain.learn.methods import MethodChoice
from privgrain.learn.model import Model
from privgrain.learn.scores import score
from privgrain.learn.target import Labelled
from privgrain.runtime.compute import Compute
from privgrain.study.case import Case, choose_cases
from privgrain.study.steps import method_context

MIXED = ("66-17-17", "66-0-34", "33-33-34", "33-0-67")
BASELINES = (
    "none",
    "simple_imputation",
    "mice",
    "constrained_mice",
    "forced_generalization",
    "specialization",
)
RIVAL = "midpoint_boosting"
IDENTITY = ["table", "pattern", "seed", "method", "distribution", "scenario"]


@dataclass(frozen=True)
class Suite:
    part: str
    seeds: int
    methods: tuple[str, ...] = (*BASELINES, "grain")
    distributions: tuple[str, ...] = MIXED
    patterns: tuple[Pattern, ...] = (Pattern.RANDOM,)
    scenarios: tuple[str, ...] = ("AnTr", "AnTe", "AnBo")


SUITES = {
    "study": Suite("study", 5, distributions=tuple(map(str, STUDY_DISTRIBUTIONS))),
    "rival": Suite("study", 5, ("grain", RIVAL)),
    "rival_elsewhere": Suite("people", 1, ("grain", RIVAL), ("33-33-34",), scenarios=("AnBo",)),
    "corpus": Suite("corpus", 1),
    "patterns": Suite("study", 1, patterns=(Pattern.CAUTIOUS, Pattern.UNUSUAL)),
    "parts": Suite(
        "study", 1, ("grain", "grain:sets=off", "grain:copies=off", "grain:threshold=off", "none")
    ),
    "variants": Suite(
        "study",
        1,
        (
            "specialization",
            *(f"specialization:variants={n}" for n in (1, 3, 5)),
            "specialization:centre=median",
        ),
    ),
}


def measure_scores(data: Path, suite: Suite, results: Path) -> pd.DataFrame:
    """The suite's rows, measuring those that `results` lacks at the method's present version."""
    results.parent.mkdir(parents=True, exist_ok=True)
    done = (
        set(present_rows(results)[IDENTITY].itertuples(index=False, name=None)) if results.exists() else set()
    )
    found = sources(data, suite.part)
    for name, source in found.items():
        dataset = None
        for pattern, seed, method in product(suite.patterns, range(suite.seeds), suite.methods):
            cases = choose_cases(suite.distributions, suite.scenarios, [seed], pattern)
            cases = [c for c in cases if (name, pattern, seed, method, *c.key.split("_")) not in done]
            if cases:
                print(f"{name}, {pattern}, seed {seed}: {method}", file=sys.stderr, flush=True)
                dataset = dataset or source.load()
                rows = pd.DataFrame(_score(name, dataset, cases, MethodChoice.parse(method))).round(4)
                rows.to_csv(results, mode="a", header=not results.exists(), index=False)
    return present_rows(results).query(
        "table in @names and pattern in @patterns and seed < @suite.seeds and method in @suite.methods "
        "and distribution in @suite.distributions and scenario in @suite.scenarios",
        local_dict={"names": list(found), "patterns": list(map(str, suite.patterns)), "suite": suite},
    )


def present_rows(results: Path) -> pd.DataFrame:
    rows = pd.read_csv(results, dtype={"version": str})
    versions = {name: MethodChoice.parse(name).method.version for name in rows["method"].unique()}
    return rows[rows["version"] == rows["method"].map(versions)]


def _score(name: str, dataset: Labelled, cases: list[Case], method: MethodChoice) -> Iterator[dict[str, Any]]:
    truth, models = stratified_split(dataset, cases[0].seed), {}
    for case in cases:
        sides = case.anonymize(truth)
        # The paper's methods make no use of what to expect, so their fits are shared among scenarios.
        key = case.distributions["train"], None if method.name in BASELINES else case.distributions["test"]
        if key not in models:
            models[key] = Model.fit(sides.train, method, method_context(case, method, Compute()))
        model = models[key]
        probabilities = model.probabilities(sides.test.features)
        scores = score(sides.test.codes_among(model.labels), probabilities, model.decide(probabilities))
        identity = (name, case.pattern, case.seed, str(method), str(case.distribution), case.scenario)
        yield dict(zip(IDENTITY, identity, strict=True)) | asdict(scores) | {"version": method.method.version}
