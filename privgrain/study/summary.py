"""A part of the grid at a glance."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from privgrain.learn.methods import MethodChoice
from privgrain.learn.task import Task
from privgrain.store.home import Home
from privgrain.store.rows import DatasetRow, MetricsRow
from privgrain.study.case import Case
from privgrain.study.case_store import CaseStore


@dataclass(frozen=True)
class StudySummary:
    distributions: list[str]
    rows: list[list[str | float | None]]
    """A method, its mean for each distribution, and its mean over all cases. The best comes first."""
    task: Task = Task.CLASSES
    """The means are of its main score: macro F1, RPS skill or R²."""


def metrics_of(
    home: Home,
    dataset: DatasetRow,
    cases: Sequence[Case],
    methods: Sequence[MethodChoice],
    llm_model: str | None = None,
) -> dict[tuple[Case, MethodChoice], MetricsRow]:
    """The stored scores of these cases and methods. Those not yet done are absent."""
    return {
        (case, method): row
        for case in cases
        for method in methods
        if (row := CaseStore(home, dataset, case).scores(method, llm_model))
    }


def mean_scores(
    metrics: dict[tuple[Case, MethodChoice], MetricsRow],
    cases: Sequence[Case],
    methods: Sequence[MethodChoice],
    task: Task,
) -> StudySummary:
    """Each method's mean score by distribution. A mean that lacks a case is None, as it is not comparable."""
    distributions = list(dict.fromkeys(str(case.distribution) for case in cases))
    groups = [[case for case in cases if str(case.distribution) == name] for name in distributions]
    means = {}
    for method in methods:
        scores = {
            case: score
            for (case, used), row in metrics.items()
            if used == method and (score := row.main_score) is not None
        }
        means[str(method)] = [
            fmean(scores[case] for case in group) if scores.keys() >= set(group) else None
            for group in (*groups, cases)
        ]
    ranked = sorted(means, key=lambda method: (means[method][-1] is None, -(means[method][-1] or 0)))
    return StudySummary(distributions, [[method, *means[method]] for method in ranked], task)
