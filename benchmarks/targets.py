"""Numeric and ordered targets, and survey weights. Run `python -m benchmarks.targets DATA`.

Models are fitted by privgrain and scored here, by pandas and scikit-learn.
"""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from benchmarks.markdown import markdown
from privgrain import GrainClassifier, PrivgrainWarning
from privgrain.anonymize.distribution import Pattern
from privgrain.evaluate.splits import stratified_split
from privgrain.learn.methods import MethodChoice
from privgrain.learn.model import Model
from privgrain.learn.target import Labelled
from privgrain.learn.target_reading import read_for_task
from privgrain.learn.task import Task
from privgrain.runtime.compute import Compute
from privgrain.study.case import Case
from privgrain.study.steps import method_context

# None of them had a part in choosing how ordered targets are learned.
TARGETS = (
    ("developers.csv", "Salary", "number", None),
    ("pensions.csv", "nettfa", "number", None),
    ("births.csv", "weight", "number", None),
    ("wives_work.csv", "fincome", "number", None),
    ("world_values.csv", "poverty", "ordered", "Too Little,About Right,Too Much"),
    ("chile_vote.csv", "income", "ordered", None),
    ("developers.csv", "CareerSatisfaction", "ordered", None),
    ("youth_risk.csv", "physically_active_7d", "ordered", None),
)
CASES = ("1-0-0_AnBo", "33-33-34_AnBo")
METHODS = ("grain", "midpoint_boosting")
SEEDS = 2


def skills(people: Path) -> Iterator[dict[str, Any]]:
    for file, target, task, order in TARGETS:
        table, found = read_for_task(people / file, target, task, order, None, None, None)
        for seed in range(SEEDS):
            truth = stratified_split(Labelled.of(table, target, task=found), seed)
            for case in (Case.from_key(key, seed, Pattern.RANDOM) for key in CASES):
                sides = case.anonymize(truth)
                fits = {name: (name, sides.train) for name in METHODS}
                if found is Task.ORDERED:
                    fits["grain, as classes"] = "grain", replace(sides.train, task=Task.CLASSES)
                for name, (method, train) in fits.items():
                    choice = MethodChoice(method)
                    model = Model.fit(train, choice, method_context(case, choice, Compute(threads=1)))
                    row = {"task": task, "target": f"{file.partition('.')[0]}: {target}", "method": name}
                    yield row | {"distribution": str(case.distribution), "skill": _skill(model, sides.test)}


def _skill(model: Model, test: Labelled) -> float:
    """R². RPS skill is the R² of being at or below each step, weighted by the steps' variances."""
    outputs = model.outputs(test.features)
    if test.task is Task.NUMBER:
        return r2_score(test.target.numbers(), outputs)
    steps = list(test.labels)
    observed = pd.get_dummies(test.target.labels().to_pylist()).reindex(columns=steps, fill_value=False)
    predicted = pd.DataFrame(outputs, columns=model.labels).reindex(columns=steps, fill_value=0)
    cumulative = (frame.astype(float).cumsum(axis=1).iloc[:, :-1] for frame in (observed, predicted))
    return r2_score(*cumulative, multioutput="variance_weighted")


def death_rates(people: Path) -> Iterator[dict[str, Any]]:
    frame = pd.read_csv(people / "crashes.csv")
    X, dead, weights = frame.drop(columns=["dead", "weight"]), frame["dead"] == "dead", frame["weight"]
    yield {
        "of": "the rows",
        "unweighted %": 100 * dead.mean(),
        "weighted %": 100 * np.average(dead, weights=weights),
    }
    for name, given in (("a weighted fit", weights), ("an unweighted fit", pd.Series(1.0, frame.index))):
        own = GrainClassifier(n_jobs=1).fit(X, dead, given).predict_proba(X)[:, 1]
        yield {"of": f"{name}, own rows", "weighted %": 100 * np.average(own, weights=weights)}
        for seed in range(3):
            chances = np.zeros(len(X))
            for train, test in StratifiedKFold(shuffle=True, random_state=seed).split(X, dead):
                model = GrainClassifier(n_jobs=1).fit(X.iloc[train], dead[train], given[train])
                chances[test] = model.predict_proba(X.iloc[test])[:, 1]
            mean, auc = (
                np.average(chances, weights=weights),
                roc_auc_score(dead, chances, sample_weight=weights),
            )
            yield {"of": f"{name}, held out, seed {seed}", "weighted %": 100 * mean, "weighted AUC": auc}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds people/")
    parser.add_argument("--part", choices=("tasks", "weights"), default="tasks")
    options = parser.parse_args()
    warnings.simplefilter("ignore", PrivgrainWarning)
    if options.part == "weights":
        print(markdown(pd.DataFrame(death_rates(options.data / "people")).set_index("of")))
    else:
        found = pd.DataFrame(skills(options.data / "people"))
        print(markdown(found.pivot_table("skill", ["task", "target", "distribution"], "method")))


if __name__ == "__main__":
    main()
