"""All results on one page. It holds figures and names, and no person's value."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from privgrain.files import FilePath, check_output
from privgrain.learn.task import SCORE_TITLES, Task, capitalized
from privgrain.report.page import render, write_page
from privgrain.store.audits import first_audit
from privgrain.store.datasets import find_datasets
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import DatasetRow, EstimateRow, ReauditRow, ReleaseRow
from privgrain.study.estimates import current_estimates, summarized
from privgrain.study.report import comparisons, figures, protection
from privgrain.study.report.ranking import BestMethod, answers, ranking
from privgrain.study.report.results import CASE, NO_ORIGINALS, SCENARIOS, Results, comparable

MOST_CHARTED = 12


@dataclass(frozen=True)
class Report:
    """What `write_report` returns: where the page is, and the best method for each dataset."""

    path: Path
    answers: list[BestMethod]

    def __repr__(self) -> str:
        return f"<Report at {self.path}>"


def default_report_path(home: Home, dataset: DatasetRow | None = None) -> Path:
    return (home.version_folder(dataset.name, dataset.data_version) if dataset else home.path) / "report.html"


def write_report(
    name: str | None = None, *, out: FilePath | None = None, home: FilePath | None = None
) -> Report:
    """Write the results as one HTML page, which opens offline.

    Parameters
    ----------
    name : str, optional
        A dataset. By default all.
    out : path, optional
        The file to write. By default one in the home.
    home : path, optional
        By default ``PRIVGRAIN_HOME``, else ``~/.privgrain``.

    Examples
    --------
    >>> privgrain.write_report(out="report.html")
    <Report at report.html>
    """
    if out is not None:
        check_output(out := Path(out))
    home = Home.open(home)
    datasets = find_datasets(home, [] if name is None else [name])
    results = Results.of(home, datasets)
    report = Report(out or default_report_path(home, datasets[0] if name else None), answers(results))
    answered = {answer.dataset for answer in report.answers}
    page = render(
        "report.html",
        datasets={dataset.name: dataset for dataset in datasets},
        answers=report.answers,
        unanswered=[dataset.name for dataset in datasets if dataset.name not in answered],
        most_charted=MOST_CHARTED,
        scenarios=SCENARIOS,
        learning=[_learning(part, task) for task, part in results.by_task().items()],
        estimates=_estimates([row for dataset in datasets for row in current_estimates(home, dataset)]),
        by_distribution=_rows(comparisons.privacy_by_distribution(results)),
        by_method=_rows(comparisons.privacy_by_method(results)),
        frontiers=[
            found for dataset in datasets[:MOST_CHARTED] for found in protection.frontiers(home, dataset)
        ],
        outdated={d.name: count for d in datasets if (count := protection.outdated_marks(home, d))},
        releases=[(row, first_audit(home, row)) for row in Records(home).all(ReleaseRow, name or "*")],
        reaudits={row.release: row for row in Records(home).latest_last(ReauditRow, name or "*")},
        validation=protection.validation(home),
    )
    write_page(report.path, page)
    return report


def _learning(results: Results, task: Task) -> dict[str, Any]:
    blurred, baselines = results.blurred, results.baselines
    charted = list(results.scores.groupby("dataset"))[:MOST_CHARTED]
    losses = {
        "With some cells original": comparisons.losses(results, False),
        "0-66-34: no cell original": comparisons.losses(results, True),
    }
    losses = {title: table for title, table in losses.items() if not table.empty}
    benefits = comparisons.benefits(results)
    rankings: list[dict[str, Any]] = []
    parts = {"All distributions": blurred}
    if 0 < (blurred["distribution"] == NO_ORIGINALS).sum() < len(blurred):
        parts = {"Without 0-66-34": blurred[blurred["distribution"] != NO_ORIGINALS], "With 0-66-34": blurred}
    for title, part in parts.items():
        if not (scores := comparable(part)).empty:
            table = ranking(scores)
            rankings.append(
                {
                    "title": title if len(parts) > 1 else "",
                    "chart": None if rankings else figures.ranking_intervals(table, task),
                    "rows": _rows(table),
                    "cases": scores.groupby(CASE).ngroups,
                    "left_out": sorted(set(part["method"]) - set(table.index)),
                }
            )
    # RMSE and MAE are in each target's own unit, so several tables have no mean of them.
    others = () if task is Task.NUMBER and len(charted) > 1 else task.scores[1:3]
    return {
        "task": task,
        "short": task.main_title.removeprefix("macro "),
        "others": {name: capitalized(SCORE_TITLES[name].removeprefix("macro ")) for name in others},
        "datasets": results.scores["dataset"].nunique(),
        "lines": {name: figures.score_lines(scores, baselines.get(name), task) for name, scores in charted},
        "losses": losses and figures.loss_maps(losses),
        "benefits": None if benefits.empty else figures.benefit_bars(benefits, task),
        "rankings": rankings,
    }


def _estimates(rows: list[EstimateRow]) -> dict[Any, list[dict[str, Any]]]:
    parts = summarized(rows).groupby(["dataset", "formula", "pattern"]) if rows else ()
    return {key: _rows(part) for key, part in parts}


def _rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    flat = frame.reset_index().astype(object)
    return flat.where(flat.notna(), None).to_dict("records")
