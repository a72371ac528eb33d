"""The study's charts. A method has one colour and one mark in all of them."""

from typing import Any

import numpy as np
import pandas as pd

from privgrain.learn.methods import METHODS
from privgrain.learn.task import Task, capitalized
from privgrain.report.charts import COLOURS, MARKERS, image_source, new_figure, plain_axes
from privgrain.study.report.comparisons import COUNTERPARTS
from privgrain.study.report.results import CLEAN, SCENARIOS, in_order

SCENARIO_TITLES = {
    "AnTr": "AnTr: training rows blurred",
    "AnTe": "AnTe: test rows blurred",
    "AnBo": "AnBo: both blurred",
}


def score_lines(scores: pd.DataFrame, baseline: float | None, task: Task) -> str:
    figure, scenarios = new_figure(11, 3.5), _present(SCENARIOS, scores["scenario"])
    distributions = in_order(scores["distribution"])
    means = scores.pivot_table("score", ["scenario", "distribution"], "method")
    for axes, scenario in zip(
        figure.subplots(1, len(scenarios), sharey=True, squeeze=False)[0], scenarios, strict=True
    ):
        panel = means.loc[scenario].reindex(distributions)
        if CLEAN in distributions:
            # With nothing blurred, the scenarios are one.
            panel.loc[CLEAN] = means.xs(CLEAN, level="distribution").mean()
        for method in _present(list(METHODS), scores["method"]):
            axes.plot(
                range(len(panel)), panel[method], label=method, linewidth=1.3, markersize=5, **_look(method)
            )
        if baseline is not None:
            axes.axhline(baseline, color="#555555", linestyle="--", linewidth=1, label="the original table")
        axes.set_xticks(range(len(panel)), distributions, rotation=30, ha="right", rotation_mode="anchor")
        axes.set_title(SCENARIO_TITLES[scenario], fontsize=11)
        plain_axes(axes, grid="y")
    figure.axes[0].set_ylabel(capitalized(task.main_title))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return image_source(figure)


def loss_maps(tables: dict[str, pd.DataFrame]) -> str:
    figure = new_figure(5.5 * len(tables), 1 + 0.36 * max(map(len, tables.values())))
    worst = max(0.01, *(table.max(axis=None) for table in tables.values()))
    for axes, (title, table) in zip(
        figure.subplots(1, len(tables), squeeze=False)[0], tables.items(), strict=True
    ):
        axes.pcolormesh(table, cmap="Blues", vmin=0, vmax=worst, edgecolors="white")
        for (row, column), loss in np.ndenumerate(table.to_numpy()):
            ink = "white" if loss > 0.6 * worst else "black"
            axes.text(column + 0.5, row + 0.5, f"{loss:.3f}", ha="center", va="center", color=ink)
        axes.set_xticks(np.arange(table.shape[1]) + 0.5, table.columns)
        axes.set_yticks(np.arange(len(table)) + 0.5, table.index)
        axes.set_title(title, fontsize=11)
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return image_source(figure)


def benefit_bars(benefits: pd.DataFrame, task: Task) -> str:
    datasets, scenarios = sorted(set(benefits["dataset"])), _present(SCENARIOS, benefits["scenario"])
    figure = new_figure(11, 1.5 + 0.5 * len(datasets))
    panels = figure.subplots(1, len(scenarios), sharex=True, sharey=True, squeeze=False)[0]
    for axes, scenario in zip(panels, scenarios, strict=True):
        for number, (mixed, deleted) in enumerate(COUNTERPARTS.items()):
            rows = benefits[(benefits["scenario"] == scenario) & (benefits["distribution"] == mixed)]
            if rows.empty:
                continue
            places = [datasets.index(name) + 0.4 * number - 0.2 for name in rows["dataset"]]
            bars = axes.barh(
                places, 100 * rows["benefit"], 0.38, color=COLOURS[number], label=f"{mixed} against {deleted}"
            )
            axes.bar_label(bars, fmt="%+.1f", padding=2, fontsize=9)
        axes.axvline(0, color="#555555", linewidth=0.8)
        axes.set_title(SCENARIO_TITLES[scenario], fontsize=11)
        axes.set_xlabel(f"Change in the best {task.main_title}, {'%' if task is Task.CLASSES else 'points'}")
        axes.use_sticky_edges = False
        axes.margins(x=0.2)
        plain_axes(axes, grid="x")
    axes.set_yticks(range(len(datasets)), datasets)
    axes.set_ylim(len(datasets) - 0.5, -0.5)
    keys = {bars.get_label(): bars for panel in panels for bars in panel.containers}
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=2, frameon=False)
    return image_source(figure)


def ranking_intervals(ranking: pd.DataFrame, task: Task) -> str:
    figure = new_figure(8, 0.9 + 0.3 * len(ranking))
    axes = figure.subplots()
    for place, (method, row) in enumerate(ranking.iterrows()):
        axes.errorbar(-row["gap"], place, xerr=np.nan_to_num(row["margin"]), capsize=3, **_look(method))
    axes.axvline(0, color="#555555", linewidth=0.8)
    axes.set_yticks(range(len(ranking)), ranking.index)
    title = f"{capitalized(task.main_title)} against the best method, with 95% interval"
    axes.set(xlabel=title, ylim=(len(ranking) - 0.5, -0.5))
    plain_axes(axes, grid="x")
    return image_source(figure)


def _look(method: str) -> dict[str, Any]:
    number = list(METHODS).index(method)
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}


def _present(names: list[str], column: pd.Series) -> list[str]:
    return [name for name in names if (column == name).any()]
