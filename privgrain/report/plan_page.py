"""The page of `privgrain plan`."""

from collections.abc import Sequence
from pathlib import Path

from privgrain.report.charts import COLOURS, image_source, new_figure, plain_axes
from privgrain.report.page import render, write_page
from privgrain.store.home import Home
from privgrain.store.rows import DatasetRow, PlanRow

MOST_CHARTED = 40
LONGEST_NAME = 28


def plan_page_path(home: Home, dataset: DatasetRow) -> Path:
    return home.version_folder(dataset.name, dataset.data_version) / "plan.html"


def write_plan_page(path: Path, dataset: DatasetRow, rows: Sequence[PlanRow]) -> None:
    chart = plan_chart(rows[:MOST_CHARTED])
    write_page(
        path,
        render(
            "plan.html",
            dataset=dataset,
            rows=rows,
            chart=chart,
            most_charted=MOST_CHARTED,
            widening=widening_in_words,
        ),
    )


def plan_chart(rows: Sequence[PlanRow]) -> str:
    figure = new_figure(9, 1.1 + 0.23 * len(rows))
    gains, costs = figure.subplots(1, 2, sharey=True)
    places = range(len(rows))
    gains.barh(places, [row.risk_gain for row in rows], color=COLOURS[0])
    costs.barh(
        places,
        [row.f1_cost for row in rows],
        xerr=[row.f1_margin for row in rows],
        color=COLOURS[1],
        error_kw={"linewidth": 0.8},
    )
    gains.set_yticks(places, [f"{row.column_name[:LONGEST_NAME]}: {answers_in_words(row)}" for row in rows])
    gains.set(title="Gain: fall in risk", ylim=(len(rows) - 0.4, -0.6), xlim=(0, None))
    costs.set(title="Cost: fall in macro F1, with 95% margin")
    costs.axvline(0, color="#555555", linewidth=0.8)
    for axes in (gains, costs):
        plain_axes(axes, grid="both")
    return image_source(figure)


def answers_in_words(row: PlanRow) -> str:
    return f"{row.answers} group{'s' * (row.answers > 1)}" if row.answers else "not asked"


def widening_in_words(row: PlanRow) -> str:
    return "no estimate" if row.estimate_widening is None else f"× {row.estimate_widening:.2f}"
