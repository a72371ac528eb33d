"""What the study costs, and the risk of its tables."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import pandas as pd
import xgboost

from benchmarks.clock import seconds_of
from benchmarks.learning.data import sources
from benchmarks.markdown import markdown
from privgrain.anonymize.distribution import STUDY_DISTRIBUTIONS, Pattern, Scenario
from privgrain.audit.checks.anonymity import classical_anonymity
from privgrain.evaluate.splits import stratified_split
from privgrain.io.reading import read_table
from privgrain.learn.methods import MethodChoice
from privgrain.learn.model import Model, fit_model
from privgrain.learn.plain_trees import PlainEncoding
from privgrain.runtime.compute import Compute
from privgrain.seeds import generator
from privgrain.study.case import Case, choose_cases
from privgrain.study.privacy import figures_before
from privgrain.study.steps import method_context, prepare_sides


def fitting(data: Path) -> str:
    """Processor seconds on one thread, each beside a default XGBoost fit timed just before it."""
    truth = stratified_split(sources(data, "study")["income"].load(), 0)
    encoding = PlainEncoding.fit(truth.train.features)
    plain = xgboost.XGBClassifier(n_jobs=1, enable_categorical=True, feature_types=encoding.types)
    fit_plain = partial(plain.fit, encoding.encode(truth.train.features), truth.train.target.codes)
    grain, specialization = MethodChoice("grain"), MethodChoice("specialization")
    rows = {}
    for case in choose_cases([], [], [0], Pattern.RANDOM)[2:]:
        sides = case.anonymize(truth)
        baseline = median(seconds_of(fit_plain) for _ in range(3))
        fit = seconds_of(partial(Model.fit, sides.train, grain, method_context(case, grain, Compute())))
        context = method_context(case, specialization, Compute())
        prepare = seconds_of(partial(prepare_sides, sides, specialization, context))
        rows[case.key] = {
            "XGBoost, s": baseline,
            "grain, s": fit,
            "grain ÷ XGBoost": fit / baseline,
            "specialization, ms a row": 1000 * prepare / (len(truth.train.rows) + len(truth.test.rows)),
        }
    return markdown(pd.DataFrame(rows).T.agg(["min", "median", "max"]), decimals=4)


def classes(_: Path) -> str:
    """Processor seconds of one `grain` fit on 3,000 made-up rows, with ever more classes."""
    random = generator(0, "classes")
    numbers, letters = random.normal(50, 10, (2, 3000)).round(1), random.choice(list("abcde"), (2, 3000))
    frame = pd.DataFrame(dict(zip("wxyz", [*numbers, *letters], strict=True)))
    signal = pd.Series(numbers.sum(axis=0) + 10 * (letters[0] == "a") + random.normal(0, 5, 3000))
    seconds = {}
    for count in (3, 15, 30, 60):
        labels = pd.qcut(signal, count, labels=False).map("c{}".format)
        table = read_table(frame.assign(label=labels), target="label")
        seconds[count] = seconds_of(partial(fit_model, table, "label"))
    found = pd.DataFrame({"seconds": seconds}).rename_axis("classes")
    return markdown(found.assign(ratio=found["seconds"] / seconds[3]), decimals=1)


def privacy(data: Path) -> str:
    before, after = [], []
    for name, source in sources(data, "study").items():
        truth = stratified_split(source.load(), 0)
        for distribution in STUDY_DISTRIBUTIONS:
            case = Case(distribution, Scenario.TRAIN)
            sides = case.anonymize(truth)
            before.append({"distribution": str(distribution), "table": name})
            before[-1] |= figures_before(sides.train.features, truth.train)
            for method in map(
                MethodChoice, ["none", "simple_imputation", "forced_generalization", "specialization"]
            ):
                prepared = prepare_sides(sides, method, method_context(case, method, Compute())).train.table
                figures = classical_anonymity(prepared)
                if distribution.original and distribution.missing:
                    after.append((method.name, figures.marketer_risk, float(figures.k_anonymity)))
    means = pd.DataFrame(before).groupby("distribution", sort=False).mean(numeric_only=True)
    shown = means[["marketer_risk_before", *means.filter(like="set_")]]
    prepared_means = pd.DataFrame(after, columns=["method", "marketer_risk", "k"]).groupby("method").mean()
    return f"{markdown(shown)}\n\n{markdown(prepared_means)}"


SUITES: dict[str, Callable[[Path], str]] = {"fitting": fitting, "classes": classes, "privacy": privacy}
