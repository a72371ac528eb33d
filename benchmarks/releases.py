"""Measure differential privacy, learning from k-anonymous rows, and the shadow-model attack.

    python -m benchmarks.releases DATA [--part dp|mondrian|shadow]

DATA holds `study/income/`, `corpus/` and `people/`. Each result is added to
benchmarks/results/releases_PART.csv as it comes, so a stopped run goes on where it was. Delete a file to
measure that part again.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import shadow
from benchmarks.learning.data import sources
from benchmarks.learning.scores import BASELINES
from benchmarks.markdown import markdown
from benchmarks.resuming import measured
from privgrain.anonymize.distribution import UNTOUCHED
from privgrain.audit.auditor import Auditor
from privgrain.audit.settings import Settings
from privgrain.evaluate.holdout import HoldoutEvaluator
from privgrain.evaluate.splits import Sides, stratified_split
from privgrain.learn.model import fit_model
from privgrain.learn.scores import score
from privgrain.release.design import unrepeatable
from privgrain.release.protecting import protect
from privgrain.seeds import generator
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.synthesize.publication import publishable
from privgrain.table.column import Codes
from privgrain.table.table import Table

RESULTS = Path(__file__).with_name("results")
EPSILONS, RUNS = (1.0, 0.3, 3.0), 3
# A copy and other people's rows calibrate the attack: it must catch the first and miss the second.
SHADOW_CONTROLS = ("copy", "fresh")
MOST_CHOSEN = (
    "smooth:alpha=0.01,leaf=20,labels=model,moments=0.05,share=0.5",
    "smooth:alpha=0.01,leaf=20,labels=model,moments=0.02",
)
SHADOW_CONFIGS = (
    *("privatesmote", "cart:labels=own", "gaussian_copula:labels=own", "mondrian"),
    *("arf:labels=own", "cart:labels=own,share=0.5", *MOST_CHOSEN),
)
SHADOW_TABLES = {
    **dict.fromkeys([("corpus", "credit_data"), ("corpus", "compas")], SHADOW_CONFIGS),
    **dict.fromkeys([("people", name) for name in ("crashes", "benefits", "youth_risk")], MOST_CHOSEN),
}
POPULATION, SAMPLE, RELEASES = 3000, 800, 400

Figures = dict[str, Any]
Cases = Iterator[tuple[str, Callable[[], Figures]]]


def dp_cases(data: Path) -> Cases:
    sides = stratified_split(sources(data, "study")["income"].load(), 0)
    evaluator = HoldoutEvaluator(
        SynthesisRequest(sides.train.whole, sides.train.target.name), sides.test.whole, Settings()
    )
    for epsilon in EPSILONS:
        for run in range(RUNS):
            yield f"income, epsilon {epsilon:g}, run {run}", partial(_dp, evaluator, epsilon)


def _dp(evaluator: HoldoutEvaluator, epsilon: float) -> Figures:
    made, seconds = evaluator.make(Config.parse(f"dp_marginals:epsilon={epsilon}"))
    ours, theirs = evaluator.performance(made), evaluator.baseline
    assert ours and ours.score and theirs and theirs.score
    return {
        "auc": ours.score,
        "auc_original": theirs.score,
        "kept": ours.score / theirs.score,
        "seconds": seconds,
    }


def mondrian_cases(data: Path) -> Cases:
    sides = stratified_split(sources(data, "study")["income"].load(), 0)
    release = publishable(
        SynthesisRequest(sides.train.whole, sides.train.target.name), Config.parse("mondrian:k=10")
    )
    for method in ("grain", *BASELINES):
        yield method, partial(_learned, release.table, sides, method)


def _learned(release: Table, sides: Sides, method: str) -> Figures:
    started = time.process_time()
    model = fit_model(release, sides.train.target.name, method, expect=UNTOUCHED)
    chances = model.probabilities(sides.test.features)
    scores = score(sides.test.codes_among(model.labels), chances, model.decide(chances))
    return asdict(scores) | {"seconds": time.process_time() - started}


def shadow_cases(data: Path) -> Cases:
    for (part, name), configs in SHADOW_TABLES.items():
        labelled = sources(data, part)[name].load()
        table = labelled.take(generator(0, "population").permutation(len(labelled.rows))[:POPULATION]).whole
        targets = shadow.most_unusual(table)
        for config in (*SHADOW_CONTROLS, *configs):
            yield f"{name}, {config}", partial(_attacked, table, labelled.target.name, targets, config)


def _attacked(table: Table, target: str, targets: Codes, config: str) -> Figures:
    others = generator(0, "audit").permutation(np.setdiff1d(np.arange(len(table)), targets))

    def make(rows: Codes, seed: int) -> Table:
        if config == "copy":
            return table.take(rows)
        if config == "fresh":
            return table.take(generator(seed, "fresh").permutation(others[2 * SAMPLE :])[:SAMPLE])
        return publishable(SynthesisRequest(table.take(rows), target, seed=seed), Config.parse(config)).table

    members, control = np.append(targets, others[len(targets) : SAMPLE]), others[SAMPLE : 2 * SAMPLE]
    audit = Auditor(table.take(members), table.take(control), Settings(target=target)).audit(make(members, 0))
    if config not in SHADOW_CONTROLS and not unrepeatable(Config.parse(config)):
        # The shadows get none of the protection that this gives to the people whom it finds exposed.
        with tempfile.TemporaryDirectory() as folder:
            options: Figures = {"target": target, "config": config, "seed": 0, "home": folder}
            audit = protect(table.take(members), Path(folder, "release.csv"), **options).audit or audit
    aucs = shadow.attack(table, targets, make, SAMPLE, RELEASES)
    return {
        "verdict": audit.verdict.value,
        "audit_risk": audit.risk,
        "mean_auc": np.mean(aucs),
        "worst_auc": max(aucs),
    }


PARTS = {"dp": dp_cases, "mondrian": mondrian_cases, "shadow": shadow_cases}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", action="append", choices=list(PARTS), help="Else all.")
    parser.add_argument("--results", type=Path, default=RESULTS)
    arguments = parser.parse_args()
    for part in arguments.part or PARTS:
        cases = dict(PARTS[part](arguments.data))
        with threadpool_limits(1):
            rows = measured(
                arguments.results / f"releases_{part}.csv",
                ({"case": case} for case in cases),
                partial(_run, cases),
            )
        print(markdown(rows.set_index("case")), end="\n\n")


def _run(cases: dict[str, Callable[[], Figures]], case: str) -> Figures:
    return cases[case]()


if __name__ == "__main__":
    main()
