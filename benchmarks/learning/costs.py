"""What the study costs, and the risk of its tables."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import pandas as pd
import psutil
import xgboost

from benchmarks.learning.data import sources
from benchmarks.markdown import markdown
from privgrain.anonymize.distribution import STUDY_DISTRIBUTIONS, Pattern, Scenario
from privgrain.audit.anonymity import classical_anonymity
from privgrain.learn.methods import MethodChoice
from privgrain.learn.model import Model
from privgrain.learn.plain_trees import PlainEncoding
from privgrain.runtime.compute import Compute
from privgrain.study.case import Case, choose_cases, split
from privgrain.study.privacy import figures_before
from privgrain.study.steps import method_context, prepare_sides

PRIVGRAIN = Path(sys.executable).with_name("privgrain")


def fitting(data: Path) -> str:
    """Processor seconds on one thread, each beside a default XGBoost fit timed just before it."""
    truth = split(sources(data, "study")["income"].load(), 0)
    encoding = PlainEncoding.fit(truth.train.features)
    plain = xgboost.XGBClassifier(n_jobs=1, enable_categorical=True, feature_types=encoding.types)
    fit_plain = partial(plain.fit, encoding.encode(truth.train.features), truth.train.target.codes)
    grain, specialization = MethodChoice("grain"), MethodChoice("specialization")
    rows = {}
    for case in choose_cases([], [], [0], Pattern.RANDOM)[2:]:
        sides = case.anonymize(truth)
        baseline = median(_seconds(fit_plain) for _ in range(3))
        fit = _seconds(partial(Model.fit, sides.train, grain, method_context(case, grain, Compute())))
        context = method_context(case, specialization, Compute())
        prepare = _seconds(partial(prepare_sides, sides, specialization, context))
        rows[case.key] = {
            "XGBoost, s": baseline,
            "grain, s": fit,
            "grain ÷ XGBoost": fit / baseline,
            "specialization, ms a row": 1000 * prepare / (len(truth.train.rows) + len(truth.test.rows)),
        }
    return markdown(pd.DataFrame(rows).T.agg(["min", "median", "max"]), decimals=4)


def grid(data: Path) -> str:
    """Income's whole grid through the commands and Dagster, in a new home."""
    income = sources(data, "study")["income"]
    with tempfile.TemporaryDirectory() as home:
        add = ["add", str(income.file), "--name", "income", "--target", income.target]
        _watch([*add, "--hierarchies", str(income.hierarchies), "--home", home])
        rows = {title: _watch(["study", "income", "--home", home]) for title in ("study", "study again")}
    return markdown(pd.DataFrame(rows, index=["seconds", "peak GB, all processes"]).T, decimals=2)


def privacy(data: Path) -> str:
    before, after = [], []
    for name, source in sources(data, "study").items():
        truth = split(source.load(), 0)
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


def _seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def _watch(arguments: list[str]) -> tuple[float, float]:
    started, peak = time.perf_counter(), 0
    command = psutil.Popen([PRIVGRAIN, *arguments], stdout=subprocess.DEVNULL)
    while command.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [command, *command.children(recursive=True)]))
        time.sleep(0.1)
    if command.returncode:
        raise SystemExit(f"privgrain {arguments[0]} failed.")
    return time.perf_counter() - started, peak / 1e9


SUITES: dict[str, Callable[[Path], str]] = {"fitting": fitting, "grid": grid, "privacy": privacy}
