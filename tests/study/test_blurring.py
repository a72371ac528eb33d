import json

import pytest

from privgrain import read_table
from privgrain.runtime.compute import Compute
from privgrain.store.database import Database
from privgrain.store.datasets import register
from privgrain.store.home import Home
from privgrain.study.blurring import record_plan, recorded_plan
from tests.people import people


@pytest.fixture
def dataset(hierarchies):
    table = read_table(people(900), target="outcome", hierarchies=hierarchies)
    return register(Home.open(), table, "people", "outcome").dataset


def test_a_plan_weighs_each_level_and_replaces_the_one_before(dataset):
    home = Home.open()
    record_plan(home, dataset, ["hours"], 0, Compute())
    record_plan(home, dataset, ["age", "sex"], 0, Compute())
    plan = {(row.column_name, row.level): row for row in recorded_plan(home, dataset)}
    assert {key: row.answers for key, row in plan.items()} == {
        ("age", 1): 6,
        ("age", 2): 2,
        ("age", 3): 0,
        ("sex", 1): 0,
    }
    # With whole columns blurred, the risk is the number of distinct rows over the number of people.
    assert plan["age", 1].risk == pytest.approx(12 / 900) and plan["age", 3].risk == pytest.approx(2 / 900)
    assert plan["sex", 1].risk_gain == pytest.approx(60 / 900, abs=0.002)
    assert plan["age", 3].f1_cost > plan["age", 3].f1_margin > abs(plan["sex", 1].f1_cost)
    assert plan["age", 1].f1_cost < plan["age", 3].f1_cost / 3


@pytest.mark.full
def test_the_command_runs_the_asset_and_gives_a_chart_and_sql(cli, dataset, tmp_path):
    shown = json.loads(
        cli("plan", "people", "--json", "--threads", 1, "--out", tmp_path / "plan.html").stdout
    )
    assert {row["column_name"] for row in shown["plan"]} == {"age", "country", "hours", "sex"}
    assert "data:image/svg+xml" in (tmp_path / "plan.html").read_text()
    assert Database(Home.open()).query("SELECT count(*) FROM plans").rows == [(len(shown["plan"]),)]
