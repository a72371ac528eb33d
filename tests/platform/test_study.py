import json
from dataclasses import replace

import dagster as dg
import duckdb
import pytest

from dagster_project.definitions import definitions
from dagster_project.instance import open_instance
from dagster_project.launch import launch_study
from privgrain.anonymize.distribution import Pattern
from privgrain.errors import InputError
from privgrain.io.reading import read_table
from privgrain.learn.methods import choose_methods, default_methods
from privgrain.prepare.simple_imputation import SimpleImputation
from privgrain.prepare.specialization import Specialization
from privgrain.runtime.compute import Compute
from privgrain.store.database import Database
from privgrain.store.datasets import find_dataset, register
from privgrain.store.home import Home
from privgrain.study.case import choose_cases
from privgrain.study.plan import remaining_work
from tests.people import people


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", "")
    home = Home.open(tmp_path / "home")
    register(home, read_table(people(), target="outcome"), "people", "outcome")
    return home


def study(home, *methods, distribution="33-33-34"):
    cases = choose_cases([distribution], ["AnBo"], [0], Pattern.RANDOM)
    plan = remaining_work(home, [find_dataset(home, "people")], cases, choose_methods(methods))
    return list(launch_study(home, plan, Compute())) if plan else []


def rows(home, query):
    return Database(home).query(query).rows


@pytest.mark.full
def test_commands_run_the_study_from_a_folder_with_its_own_assets(cli, tmp_path, people_csv, hierarchies):
    for name in ("assets", "resources"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    home = ["--home", tmp_path / "home"]
    cli("add", people_csv, "--target", "outcome", "--hierarchies", hierarchies, *home, cwd=tmp_path)
    part = [
        "study",
        "people",
        "--distribution",
        "33-33-34",
        "--scenario",
        "AnTr",
        "--scenario",
        "AnBo",
        *home,
    ]
    assert "grain" in cli(*part, "--threads", 2, cwd=tmp_path).stdout
    assert "already done" in cli(*part).stderr

    found = json.loads(cli("sql", "FROM metrics WHERE scenario = 'AnTr'", "--json", *home).stdout)
    assert {row["method"] for row in found} == set(default_methods())
    assert all(0.55 < row["auc"] <= 1 and row["distribution"] == "33-33-34" for row in found)
    with duckdb.connect(tmp_path / "home/results.duckdb") as plain:
        for table in ("metrics", "privacy_metrics", "models"):
            assert len(plain.table(table)) == 2 * len(default_methods())
        assert plain.sql("SELECT count(*), bool_and(passed) FROM checks").fetchall() == [(10, True)]
        assert len(plain.sql("FROM people.people_anonymized")) == 800
        assert plain.sql("SELECT count(DISTINCT _method) FROM people.people_prepared").fetchall() == [
            (len(default_methods()),)
        ]


def test_only_what_is_missing_is_run_and_settings_are_kept_apart(home):
    study(home, "none")
    (finished,) = study(home, "none", "specialization:variants=3")
    assert list(map(str, finished.work.methods)) == ["specialization:variants=3"]
    assert rows(home, "SELECT method FROM metrics") == [("none",)]
    assert rows(home, "SELECT settings FROM metrics_history") == [("",), ("variants=3",)]


@pytest.mark.full
def test_changed_data_makes_results_stale(home):
    study(home, "none")
    assert not register(home, read_table(people(), target="outcome"), "people", "outcome").replaced
    assert register(home, read_table(people(seed=1), target="outcome"), "people", "outcome").replaced
    assert rows(home, "FROM metrics") == []
    study(home, "none")
    assert rows(home, "SELECT stale FROM metrics_history ORDER BY 1") == [(False,), (True,)]


@pytest.mark.full
def test_a_failing_method_loses_nothing_else_and_logs_no_value(home, monkeypatch):
    def broken(self, features):
        raise ValueError(f"cannot convert {features['country'].values[0]}")

    with monkeypatch.context() as patch:
        patch.setattr(SimpleImputation, "apply", broken)
        (finished,) = study(home, "none", "simple_imputation")
    assert list(finished.failures) == ["prepared_simple_imputation"]
    assert rows(home, "SELECT method FROM metrics JOIN privacy_metrics USING (method)") == [("none",)]
    assert rows(home, "SELECT method FROM failures") == [("simple_imputation",)]
    assert not any(b"Chile" in path.read_bytes() for path in home.dagster.rglob("*") if path.is_file())

    study(home, "none", "simple_imputation")
    assert (len(rows(home, "FROM metrics")), rows(home, "FROM failures")) == (2, [])


def test_a_value_outside_its_set_blocks_the_model(home, monkeypatch):
    honest = Specialization.apply

    def shifted(self, features):
        prepared = honest(self, features)
        return replace(prepared, table=prepared.table.take(prepared.origin[::-1]))

    monkeypatch.setattr(Specialization, "apply", shifted)
    (finished,) = study(home, "specialization")
    assert finished.failures
    assert rows(home, "SELECT check_name FROM checks WHERE NOT passed") == [("values_inside_sets",)]
    assert rows(home, "FROM metrics") == []


@pytest.mark.full
def test_set_aware_risk_falls_with_anonymization(home):
    for distribution in ("1-0-0", "33-33-34", "0-66-34"):
        study(home, "none", distribution=distribution)
    risks = dict(rows(home, "SELECT distribution, set_marketer_risk FROM privacy_metrics"))
    assert risks["1-0-0"] > risks["33-33-34"] > risks["0-66-34"]


def test_a_dataset_is_added_by_a_job(home, people_csv):
    config = {
        "ops": {"register_dataset": {"config": {"file": str(people_csv), "target": "outcome", "name": "ui"}}}
    }
    with open_instance(home) as instance:
        assert definitions.resolve_job_def("add_dataset").execute_in_process(config, instance).success
        assert instance.get_materialized_partitions(dg.AssetKey("source_table")) == {"ui"}
        assert not instance.telemetry_enabled
    assert find_dataset(home, "ui").rows == 400


@pytest.mark.parametrize(
    ("frame", "name", "message"),
    [
        (people().assign(outcome="yes"), "bad", "same value"),
        (people(10), "bad", "At least 20"),
        (people().drop(columns="outcome"), "bad", 'no column "outcome"'),
        (people().replace({"Peru": "Mali"}), "bad", "country"),
        (people(), "../bad", "cannot name"),
        (people(), "a|b", "cannot name"),
        (people(), "PEOPLE", "already"),
    ],
)
def test_bad_tables_leave_nothing_registered(home, hierarchies, frame, name, message):
    with pytest.raises(InputError, match=message):
        register(home, read_table(frame, target="outcome", hierarchies=hierarchies), name, "outcome")
    assert [path.name for path in home.datasets.iterdir()] == ["people"]
    assert rows(home, "SELECT name FROM datasets") == [("people",)]


@pytest.mark.parametrize(
    "arguments",
    [
        ["add", "absent.csv", "--target", "y"],
        ["study", "nobody"],
        ["study", "x", "--method", "forest"],
        ["study", "x", "--distribution", "50-25-25"],
    ],
)
def test_bad_usage_exits_2(cli, arguments):
    assert cli(*arguments, code=2).stderr.startswith("Error: ")
