"""What becomes of the first release's verdicts and releases."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

from dagster_project.definitions import definitions
from privgrain import read_table
from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.audit.result import Status
from privgrain.recommend.meta_dataset import load_meta_dataset
from privgrain.release.evidence import Evidence
from privgrain.release.ledger import Ledger
from privgrain.release.reaudit import outdated_releases, reaudit_releases
from privgrain.store.database import Database
from privgrain.store.datasets import find_dataset, register
from privgrain.store.records import Records
from privgrain.store.rows import AuditRow
from privgrain.study.report.protection import frontiers
from privgrain.study.variants.meta_rows import gather
from privgrain.study.variants.store import VariantStore
from privgrain.synthesize.config import Config
from tests.contract.interface import run

pytestmark = pytest.mark.parametrize("release", ["0.1.0"])


@pytest.mark.full
def test_old_verdicts_show_as_outdated(home, stored):
    for table in ("audits", "releases", "reaudits", "variant_risk", "variants", "meta_dataset"):
        own = "WHERE NOT shipped" * (table == "meta_dataset")
        found = Database(home).query(f"SELECT DISTINCT audit_version, outdated FROM {table} {own}")
        assert found.rows == [(1, True)], table
    assert Database(home).query("SELECT DISTINCT qualified FROM audits").rows == [(None,)]
    status = json.loads(run("status people --json", stored))
    assert status["datasets"][0]["variants"] == {"done": 0, "stale": 1, "failed": 0, "missing": 0}
    assert sum("is outdated" in warning for warning in status["warnings"]) == 3
    run("report clinic --out report.html", stored)
    page = Path("report.html").read_text()
    assert "outdated (pass by an older audit)" in page
    assert "<td>pass" not in page


def test_no_check_is_green_on_an_outdated_pass(home):
    instance = dg.DagsterInstance.ephemeral()
    instance.add_dynamic_partitions("dataset", ["clinic"])
    materialize = partial(
        definitions.resolve_implicit_global_asset_job_def().execute_in_process,
        {"resources": {"store": {"config": {"home": str(home.path)}}}},
        instance,
        raise_on_error=False,
    )
    for folder in list(home.datasets.glob("*/*/evidence")):
        folder.rename(folder.with_name("gone"))
    shown = materialize("clinic", asset_selection=[dg.AssetKey("audit")])
    assert shown.asset_materializations_for_node("audit")[0].metadata["verdict"].value.startswith("outdated")
    assert [check.passed for check in shown.get_asset_check_evaluations()] == [False]
    (check,) = materialize(asset_selection=[dg.AssetKey("reaudits")]).get_asset_check_evaluations()
    assert not check.passed
    assert "2 rest on an outdated pass" in check.description


def test_an_old_risk_is_measured_again(home, monkeypatch):
    # As if the synthesizer were unchanged, so that the audit's version alone decides.
    monkeypatch.setattr(Config, "version", "1")
    dataset = find_dataset(home, "people")

    def versions():
        gather(home, dataset)
        return load_meta_dataset(home).query("dataset == 'people'")["audit_version"].tolist()

    assert (versions(), frontiers(home, dataset)) == ([1], [])
    (risk,) = VariantStore(home, dataset, 0, "any").measure_risk([Config.parse("cart")])
    assert [risk.audit_version] == versions() == [AUDIT_VERSION]
    assert Database(home).query("SELECT outdated FROM variants").rows == [(False,)]
    assert len(frontiers(home, dataset)) == 1


def test_an_old_pass_must_be_confirmed_and_its_bound_is_not_compared(home, monkeypatch):
    real = Evidence.load(next(home.datasets.glob("clinic/*/evidence/*"))).audit(0)
    for row in Records(home).all(AuditRow):
        Records(home).write(replace(row, risk_high=0.01))

    def warns(seed, verdict, risk):
        attacks = tuple(replace(a, risk=risk, high=risk + 0.05, reasons=()) for a in real.attacks)
        result = replace(real, verdict=verdict, reasons=(), attacks=attacks)
        monkeypatch.setattr(Evidence, "audit", lambda self, seed: result)
        return next(row.warning for row in reaudit_releases(home, seed) if row.dataset == "clinic")

    assert warns(1, Status.INCONCLUSIVE, 0.0)
    assert not warns(2, Status.PASS, 0.05)
    assert not warns(3, Status.INCONCLUSIVE, 0.06)
    assert warns(4, Status.PASS, 0.12)
    assert [row.dataset for row in outdated_releases(home)] == ["@the_DataFrame"]


@pytest.mark.parametrize("name", ["survey", "frame", "clinic"], ids=["by file", "by frame", "by dataset"])
def test_an_old_release_is_known_however_its_table_comes_again(home, name):
    def warns(ledger):
        return any("this table: 1." in warning for warning in ledger.earlier_releases())

    frame = pd.read_csv(f"{name}.csv")
    frame.to_parquet("renamed.parquet")
    for source in ("renamed.parquet", frame):
        assert warns(Ledger.of_file(home, read_table(source)))
    added = register(home, read_table(frame, target="sex"), "again", "sex", drop=["hours"]).dataset
    assert warns(Ledger(home, "again", added.data_version))
    if name != "frame":
        assert warns(Ledger.of_file(home, read_table(frame.iloc[::-1, ::-1])))
    frame.assign(age=frame["age"][::-1].to_numpy()).to_csv(f"{name}.csv", index=False)
    for source in (f"{name}.csv", pd.read_csv(f"{name}.csv")):
        assert not Ledger.of_file(home, read_table(source)).earlier_releases()
