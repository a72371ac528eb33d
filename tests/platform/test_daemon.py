"""`privgrain ui` with its real daemon, from a folder that has its own `assets.py`."""

from collections import Counter

import dagster as dg
import pytest

from dagster_project.instance import open_instance
from privgrain.store.database import Database
from privgrain.store.home import Home
from tests.people import people
from tests.processes import ui, wait_until

pytestmark = pytest.mark.full


def test_tables_travel_from_the_inbox_to_retrained_models(cli, tmp_path, monkeypatch, people_csv):
    monkeypatch.setenv("DAGSTER_HOME", "")
    (tmp_path / "assets.py").write_text("raise SystemExit('the wrong module')")
    home = Home.open(tmp_path / "home")
    cli("add", people_csv, "--target", "outcome", "--home", home.path)
    for name in ("good", "bare"):
        people(500, seed=len(name)).to_csv(home.inbox / f"{name}.csv", index=False)
    (home.inbox / "good.toml").write_text('target = "outcome"')

    with open_instance(home) as instance:

        def runs(*statuses):
            return Counter(
                run.job_name for run in instance.get_runs(dg.RunsFilter(statuses=statuses or None))
            )

        def idle_ticks():
            states = instance.all_instigator_state()
            return min(len(instance.get_ticks(s.instigator_origin_id, s.selector_id)) for s in states)

        # On a busy machine a shorter budget can end before the first trial does.
        with ui(home.path, tmp_path, PRIVGRAIN_TRIAL_SECONDS="40"):
            wait_until(
                lambda: (
                    runs(dg.DagsterRunStatus.SUCCESS)["retrain"]
                    and (home.inbox / "bare.csv.error.txt").exists()
                )
            )
        first, ticks = runs(), idle_ticks()
        with ui(home.path, tmp_path):
            wait_until(lambda: idle_ticks() >= ticks + 2)
        assert runs() == first

    assert (first["add_from_inbox"], first["learn_from_dataset"], first["retrain"]) == (2, 2, 1)
    assert "bare.toml" in (home.inbox / "bare.csv.error.txt").read_text()
    for table in ("recommendations", "own_meta_dataset"):
        assert Database(home).query(f"SELECT DISTINCT dataset FROM {table} ORDER BY 1").rows == [
            ("good",),
            ("people",),
        ]
    assert Database(home).query("FROM releases").rows == []
