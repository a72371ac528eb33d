import json
from pathlib import Path

import pytest

from dagster_project.launch import describe_datasets, launch_variants, run_job
from privgrain import home_status
from privgrain.io.reading import read_table
from privgrain.runtime.compute import Compute
from privgrain.store.database import Database
from privgrain.store.datasets import find_dataset, register
from privgrain.store.home import Home
from privgrain.study.report.protection import frontiers, outdated_marks
from privgrain.synthesize import config
from tests.people import people

pytestmark = pytest.mark.full


def home_with(tmp_path, monkeypatch, rows):
    monkeypatch.setenv("DAGSTER_HOME", "")
    home = Home.open(tmp_path / "home")
    register(home, read_table(people(rows), target="outcome"), "people", "outcome")
    describe_datasets(home, ["people"])
    return home


def rows(home, query):
    return Database(home).query(query).rows


def test_variants_reach_sql_and_are_never_made_twice(cli, tmp_path, monkeypatch):
    home = home_with(tmp_path, monkeypatch, 500)
    configs = ["--config", "privatesmote:epsilon=10", "--config", "gaussian_copula:labels=own"]
    command = [
        "variants",
        "people",
        *configs,
        "--qi",
        "any",
        "--qi",
        "age,sex",
        "--threads",
        1,
        "--home",
        home.path,
    ]
    cli(*command)
    found = json.loads(cli("sql", "FROM variants WHERE qi_set = 'any'", "--json", "--home", home.path).stdout)
    copula, smote = found
    assert smote["membership"] > copula["membership"]
    assert all(row["relative_auc"] > 0.9 and row["profile"] == "quick" for row in found)
    assert rows(
        home, "SELECT kept_rows > 0 FROM variants WHERE qi_set = 'age,sex' AND synthesizer = 'privatesmote'"
    ) == [(True,)]
    assert rows(home, "SELECT features['nr_inst'], cardinality(features) > 80 FROM meta_features") == [
        (500, True)
    ]
    assert rows(home, "SELECT count(*) FROM meta_dataset WHERE NOT shipped") == [(4,)]
    assert rows(home, "SELECT count(*) FROM sign_tests") == [(2,)]

    def stamps():
        return {path: path.stat().st_mtime_ns for path in home.records.glob("variant_*/*/*")}

    before = stamps()
    plan = {"plan": {"configs": configs[1::2], "qi_sets": ["any", "age,sex"]}}
    assert list(launch_variants(home, [("people", "privatesmote")], plan, Compute())) == [[]]
    assert stamps() == before


def test_a_change_of_the_shared_steps_makes_stale_the_variants_that_take_them(tmp_path, monkeypatch):
    home = home_with(tmp_path, monkeypatch, 300)
    plan = {"configs": ["cart:labels=own", "mondrian"], "qi_sets": ["any"]}
    for name in ("cart", "mondrian"):
        assert run_job(home, "variants", f"people|{name}", {"plan": plan}) == {}
    dataset = find_dataset(home, "people")
    (before,) = frontiers(home, dataset)
    assert (frontiers(home, dataset), outdated_marks(home, dataset)) == ([before], 0)
    monkeypatch.setattr(config, "PUBLICATION_VERSION", config.PUBLICATION_VERSION + 1)
    (found,) = home_status(home=home.path).datasets
    assert (found.variants["done"], found.variants["stale"]) == (1, 1)
    (after,) = frontiers(home, dataset)
    assert after.chart != before.chart
    assert outdated_marks(home, dataset) == 1


def test_a_failed_variant_is_recorded_and_the_others_go_on(tmp_path, monkeypatch):
    home = home_with(tmp_path, monkeypatch, 300)
    # With seven countries and two sexes, only a handful of rows is risky.
    plan = {"configs": ["cart:replace=risky", "cart:labels=own"], "qi_sets": ["country,sex,outcome"]}
    assert run_job(home, "variants", "people|cart", {"plan": plan}) == {}
    (made, _), (_, failure) = rows(home, "SELECT rows, failure FROM variants ORDER BY rows")
    assert made == 240
    assert "rows are to be replaced" in failure


def test_neural_assets_say_how_to_install(tmp_path, monkeypatch):
    home = home_with(tmp_path, monkeypatch, 100)
    failures = run_job(
        home, "variants", "people|tvae", {"synthesizers": {"neural": str(tmp_path / "absent")}}
    )
    assert "privgrain install neural" in failures["protected_variants"]


@pytest.mark.parametrize(
    ("config", "passes"), [("gaussian_copula:labels=own", True), ("privatesmote:epsilon=1000", False)]
)
def test_the_release_asset_writes_only_what_passes(tmp_path, monkeypatch, config, passes):
    home = home_with(tmp_path, monkeypatch, 5000)
    failures = run_job(home, "make_release", "people", ops={"release": {"config": config, "seed": 0}})
    assert list(failures) == ([] if passes else ["release"])
    assert rows(home, "SELECT verdict, qualified FROM audits") == [("pass" if passes else "fail", passes)]
    assert [Path(file).exists() for (file,) in rows(home, "SELECT file FROM releases")] == [True] * passes
    assert len(list(home.datasets.rglob("*.csv"))) == passes
    assert rows(home, "SELECT count(*) FROM recommendations") == [(20,)]


def test_audit_assets_judge_the_studys_tables_and_other_tools_files(tmp_path, monkeypatch, people_csv):
    home = home_with(tmp_path, monkeypatch, 1000)
    assert run_job(home, "study", "people|1-0-0_AnBo", assets=["anonymized_table"]) == {}
    assert run_job(home, "audit_study", "people|1-0-0_AnBo") == {}
    files = {"release": str(people_csv), "original": str(people_csv)}
    assert list(run_job(home, "audit_files", ops={"file_audit": files})) == ["file_audit"]
    assert rows(home, "SELECT dataset, verdict, verbatim_share FROM audits ORDER BY 1") == [
        ("@people", "fail", 1),
        ("people", "fail", 1),
    ]
