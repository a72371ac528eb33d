import pytest

from privgrain import export_results, query, read_table, write_report
from privgrain.anonymize.distribution import Distribution, Pattern
from privgrain.runtime.compute import Compute
from privgrain.store.datasets import register
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import EstimateRow
from privgrain.study.blurring import record_plan
from privgrain.study.estimates import EstimateCase, estimands, record_estimates
from tests.people import people


@pytest.fixture
def dataset(hierarchies):
    table = read_table(people(600), target="outcome", hierarchies=hierarchies)
    return register(Home.open(), table, "people", "outcome").dataset


def test_the_default_formula_takes_the_columns_that_matter(dataset):
    assert estimands(Home.open(), dataset, [])[0].formula.text.startswith("outcome ~ age + ")


def test_a_half_written_measurement_is_done_again(dataset):
    home, case = Home.open(), EstimateCase(Distribution.parse("0-66-34"), Pattern.RANDOM, 0, 2)
    rows = record_estimates(home, dataset, case, ["age ~ 1"])
    assert {row.estimator: row.answered for row in rows} == {
        "imputation": 2,
        "midpoints": 2,
        "exact_only": 0,
        "unblurred": 2,
    }
    assert rows[0].truth == pytest.approx(people(600)["age"].mean())
    Records(home).discard(EstimateRow, vars(rows[0]))
    assert record_estimates(home, dataset, case, ["age ~ 1"]) == rows


def test_a_column_that_is_all_stars_leaves_no_answer_and_no_failure(dataset):
    case = EstimateCase(Distribution.parse("0-0-100"), Pattern.RANDOM, 0, 2)
    rows = record_estimates(Home.open(), dataset, case, ["outcome ~ sex"])
    assert {row.estimator for row in rows if row.answered} == {"unblurred"}


def test_a_plan_says_what_each_level_costs_an_estimate(dataset):
    rows = record_plan(Home.open(), dataset, ["age", "sex"], 0, Compute(), analyses=["outcome ~ age"])
    widening = {(row.column_name, row.level): row.estimate_widening for row in rows}
    assert widening["sex", 1] == 1 < widening["age", 1] < widening["age", 2]
    assert widening["age", 3] is None


@pytest.mark.full
def test_the_study_runs_the_asset_for_sql_and_the_report(cli, dataset, tmp_path):
    command = "study", "people", "--analysis", "outcome ~ age", "--distribution", "40-40-20", "--repeats", 8
    assert "midpoints" in cli(*command).stdout
    found = query("SELECT estimator, coverage FROM estimates WHERE term = 'age'").set_index("estimator")
    assert len(found) == 4 and found["coverage"]["imputation"] >= 0.75
    assert "40-40-20" in write_report().path.read_text()
    assert export_results(tmp_path / "export", csv=True)["estimates"] == 8
    assert not {"term", "truth"} & set(
        (tmp_path / "export/estimates.csv").read_text().split("\n")[0].replace('"', "").split(",")
    )
