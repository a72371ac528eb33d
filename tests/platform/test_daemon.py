"""`privgrain ui` with its real daemon, from a folder that has its own `assets.py`."""

import shutil
from collections import Counter

import dagster as dg
import psutil
import pytest

from dagster_project.instance import SETTINGS, open_instance
from privgrain.store.database import Database
from privgrain.store.home import Home
from tests.people import people
from tests.processes import free_port, ui_process, wait_until

pytestmark = pytest.mark.full

SENSOR = "dagster/sensor_name"


def test_tables_travel_to_retrained_models_across_a_crash(cli, tmp_path, monkeypatch, people_csv):
    monkeypatch.setenv("DAGSTER_HOME", "")
    (tmp_path / "assets.py").write_text("raise SystemExit('the wrong module')")
    home = Home.open(tmp_path / "home")
    (home.dagster / "dagster.yaml").write_text(SETTINGS.format(cores=2))
    people(500, seed=4).to_csv(tmp_path / "good.csv", index=False)
    for table in (people_csv, tmp_path / "good.csv"):
        cli("add", table, "--target", "outcome", "--home", home.path)

    with open_instance(home) as instance:

        def runs(*statuses):
            found = instance.get_runs(dg.RunsFilter(statuses=statuses or None))
            return Counter(run.tags.get(SENSOR) for run in found)

        def measuring():
            started = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED], tags={SENSOR: "follow_datasets"})
            return instance.get_runs(started)

        port = free_port()
        with ui_process(home.path, tmp_path, port=port) as (server, _):
            wait_until(lambda: len(measuring()) == 2)
            family = psutil.Process(server.pid).children(recursive=True)
            killed = {run.run_id for run in measuring()}
            server.kill()
            wait_until(lambda: not any(p.is_running() and p.status() != "zombie" for p in family))
        assert len(killed) == 2
        # The same table again, which is not measured again.
        for name in ("good", "bare"):
            shutil.copyfile(tmp_path / "good.csv", home.inbox / f"{name}.csv")
        (home.inbox / "good.toml").write_text('target = "outcome"')
        with (
            (tmp_path / "terminal").open("w") as terminal,
            ui_process(home.path, tmp_path, port=port, output=terminal) as (server, _),
        ):
            assert "has a UI already" in cli("ui", "--port", free_port(), "--home", home.path, code=2).stderr
            wait_until(lambda: runs(dg.DagsterRunStatus.SUCCESS)["retrain_when_quiet"])
            wait_until(lambda: runs(dg.DagsterRunStatus.SUCCESS)["watch_inbox"])
            wait_until((home.inbox / "bare.csv.error.txt").exists)
        again = [run for run in instance.get_runs() if run.parent_run_id]
        assert {run.parent_run_id for run in again} == killed and all(run.is_success for run in again)
        assert (runs()["watch_inbox"], runs()["follow_datasets"], runs()["retrain_when_quiet"]) == (2, 4, 1)
        joined = instance.get_latest_materialization_event(dg.AssetKey("meta_dataset"))
        assert joined.asset_materialization.metadata["joined"].value == "good, people"

    assert (server.returncode, len((tmp_path / "terminal").read_text().splitlines())) == (0, 2)
    assert "bare.toml" in (home.inbox / "bare.csv.error.txt").read_text()
    for table in ("recommendations", "own_meta_dataset"):
        assert Database(home).query(f"SELECT DISTINCT dataset FROM {table} ORDER BY 1").rows == [
            ("good",),
            ("people",),
        ]
    assert Database(home).query("FROM releases").rows == []
