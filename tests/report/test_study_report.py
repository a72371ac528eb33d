import base64
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from dagster_project.launch import run_job
from privgrain import read_table
from privgrain.learn.methods import MethodChoice
from privgrain.store.datasets import register
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import MetricsRow
from privgrain.study.case_store import code_version
from privgrain.study.report import comparisons
from privgrain.study.report.ranking import answers, ranking
from privgrain.study.report.results import Results, comparable
from tests.people import people

F1 = {
    "1-0-0": {"none": 0.80, "grain": 0.82},
    "33-33-34": {"none": 0.60, "grain": 0.77, "mice": 0.99},
    "33-0-67": {"none": 0.55, "grain": 0.70},
    "0-66-34": {"none": 0.50, "grain": 0.63},
}


@pytest.fixture
def home(monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", "")
    return Home.open()


@pytest.fixture
def dataset(home):
    frame = people().rename(columns={"outcome": "<script>y</script>"})
    dataset = register(home, read_table(frame), "people", "<script>y</script>").dataset
    place = {"dataset": "people", "data_version": dataset.data_version, "scenario": "AnBo", "seed": 0}
    place |= {"pattern": "random", "settings": "", "code_version": "1.1"}
    rest = dict.fromkeys(["precision_macro", "recall_macro", "auc", "f1_positive", "threshold"], 0.5)
    rest |= {"prepare_seconds": 1.0, "fit_seconds": 2.0, "train_rows": 320, "test_rows": 80}
    for distribution, scores in F1.items():
        for method, f1 in scores.items():
            own = {"method": method, "code_version": code_version(MethodChoice(method))}
            Records(home).write(MetricsRow(**place | own, **rest, distribution=distribution, f1_macro=f1))
    for stale in ({"code_version": "0"}, {"data_version": "old"}, {"settings": "variants=3"}):
        row = place | rest | stale | {"distribution": "33-0-67", "method": "specialization", "f1_macro": 1.0}
        Records(home).write(MetricsRow(**row | {"seed": len(str(stale))}))
    return dataset


def test_the_figures_can_be_worked_out_by_hand(home, dataset):
    results = Results.of(home, [dataset])
    assert "specialization" not in set(results.scores["method"])
    # mice has the best score of all, in one case of three.
    (answer,) = answers(results)
    assert (answer.method, answer.runner_up, answer.cases, answer.left_out) == ("grain", "none", 3, ["mice"])
    assert not answer.is_clear
    assert (answer.f1, answer.clean_f1, answer.lead, answer.seconds) == pytest.approx((0.70, 0.82, 0.15, 3))
    assert ranking(comparable(results.blurred))["margin"]["none"] == pytest.approx(
        4.303 * 0.02 / np.sqrt(3), rel=1e-3
    )
    assert comparisons.losses(results, True)["AnBo"].to_dict() == pytest.approx({"grain": 0.17, "none": 0.30})
    assert comparisons.benefits(results)["benefit"].tolist() == pytest.approx([0.77 / 0.70 - 1])


def test_more_seeds_for_a_worse_method_do_not_push_out_a_better_one(home, dataset):
    for row in Records(home).all(MetricsRow):
        for seed in range(1, 5) if row.method == "none" else ():
            Records(home).write(replace(row, seed=seed))
    assert answers(Results.of(home, [dataset]))[0].method == "grain"


def test_the_page_opens_with_the_answer_and_loads_nothing(cli, home, dataset, tmp_path):
    assert "people: use grain" in cli("report", "people", "--out", tmp_path / "r.html").stdout
    page = (tmp_path / "r.html").read_text()
    assert re.search("<h2>(.*?)</h2>", page)[1] == "Use <code>grain</code> on people"
    assert "<script" not in page and "AUTOPRIV" in page
    charts = re.findall('(?:src|href)="([^"]*)"', page)
    assert len(charts) == 4 and all(chart.startswith("data:image/svg") for chart in charts)
    assert all(b"<svg" in base64.b64decode(chart.partition(",")[2]) for chart in charts)
    assert "no dataset" in cli("report", "nobody", code=2).stderr


def test_the_asset_writes_it_and_an_empty_home_says_what_to_do(home):
    assert not run_job(home, "write_report")
    assert "privgrain add" in Path(home.path, "report.html").read_text()
