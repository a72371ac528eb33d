"""What goes wrong on real machines, done to real processes."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import dagster as dg
import duckdb
import pandas as pd
import pytest

from dagster_project.instance import open_instance
from privgrain.store.damage import damaged_files
from privgrain.store.database import Database
from privgrain.store.home import Home
from tests.conftest import PRIVGRAIN
from tests.people import people
from tests.platform.conftest import SCORES, SMALL_STUDY
from tests.processes import free_port, graphql, running, stop_sensors, ui, wait_until

pytestmark = pytest.mark.full

BACKFILL = (
    "mutation($p: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $p) { __typename } }"
)


def scores(home):
    return Database(home).query(SCORES).rows


def listing(folder):
    found = set()
    for parent, folders, files in os.walk(folder):
        found |= {(parent, name) for name in (*folders, *files)}
    return found


def killed(arguments, watched, changes):
    """kill -9 once the folder has changed so often, since most moments by the clock fall in imports."""
    with running([PRIVGRAIN, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        seen = listing(watched)
        while changes > 0 and process.poll() is None:
            changes -= (now := listing(watched)) != seen
            seen = now
            time.sleep(0.001)
        process.kill()
        return process.wait() == -signal.SIGKILL


def test_add_and_study_survive_kill_9(cli, undisturbed, people_csv, tmp_path):
    path, moments = tmp_path / "home", random.Random(0)
    add, study = (
        ["add", people_csv, "--target", "outcome", "--home", path],
        ["study", "people", *SMALL_STUDY, "--home", path],
    )
    assert sum(killed(add, path, moments.randint(1, 3 + attempt)) for attempt in range(5)) >= 3
    cli(*add)
    assert sum(killed(study, path, moments.randint(3, 25)) for _ in range(5)) >= 3
    cli(*study)
    home = Home.open(path)
    assert scores(home) == scores(undisturbed)
    assert not damaged_files(home, thorough=True)
    with open_instance(home) as instance:
        assert all(run.is_finished for run in instance.get_runs())


def test_a_killed_protect_leaves_a_whole_audited_release_or_none(cli, tmp_path):
    people(3000).to_csv(tmp_path / "ward.csv", index=False)
    work, moments = tmp_path / "work", random.Random(0)
    work.mkdir()
    home, out = Home.open(work / "home"), work / "out.csv"
    protect = ["protect", tmp_path / "ward.csv", "--out", out, "--config", "gaussian_copula", "--seed", 0]
    protect += ["--home", home.path]

    def is_released():
        if out.exists():
            assert len(pd.read_csv(out)) == 3000
            assert (work / "out.report.html").read_text().rstrip().endswith("</html>")
            query = "SELECT DISTINCT audits.verdict FROM releases JOIN audits ON subject = release"
            assert Database(home).query(query).rows == [("pass",)]
        return out.exists()

    kills = 0
    for changes in sorted(moments.sample(range(1, 12), 6)):
        kills += killed(protect, work, changes)
        is_released()
    assert kills >= 3
    cli(*protect)
    assert is_released()


def test_two_studies_and_a_backfill_at_once(undisturbed, cli, people_csv, tmp_path):
    home = Home.open(tmp_path / "home")
    study = [PRIVGRAIN, "study", "people", *SMALL_STUDY, "--home", home.path]
    assets = ["anonymized_table", "prepared_none", "model_none", "metrics"]
    backfill = {
        "assetSelection": [{"path": [name]} for name in assets],
        "partitionNames": ["people|33-33-34_AnBo", "people|33-0-67_AnBo"],
    }
    with ui(home.path) as address, open_instance(home) as instance:
        stop_sensors(address, "follow_datasets")
        cli("add", people_csv, "--target", "outcome", "--home", home.path)
        assert (
            graphql(address, BACKFILL, p=backfill)["launchPartitionBackfill"]["__typename"]
            == "LaunchBackfillSuccess"
        )
        wait_until(
            lambda: instance.get_runs(
                dg.RunsFilter(tags={"dagster/backfill": instance.get_backfills()[0].backfill_id})
            )
        )
        with running(study) as first, running(study) as second:
            assert (first.wait(), second.wait()) == (0, 0)
        wait_until(lambda: instance.get_backfills()[0].status.name.startswith("COMPLETED"))
        assert {run.status for run in instance.get_runs()} == {dg.DagsterRunStatus.SUCCESS}
    assert scores(home) == scores(undisturbed)


def test_a_user_writing_to_the_database_fails_no_run(cli, studied):
    with duckdb.connect(studied.database) as held:
        held.execute("CREATE TABLE notes AS SELECT 1 AS kept")
        held.execute("BEGIN; INSERT INTO notes VALUES (2)")
        assert "open in another program" in cli("study", "people", *SMALL_STUDY, "--seed", 1).stderr
        assert len(json.loads(cli("sql", SCORES, "--json").stdout)) == 12
        held.execute("COMMIT")
    cli("sql", "SELECT 1")
    with duckdb.connect(studied.database) as own:
        assert (len(own.table("metrics")), len(own.table("notes"))) == (12, 2)


@pytest.mark.parametrize("most_bytes", [0, 6_000, 40_000])
def test_a_full_disk_is_named_and_loses_nothing(cli, studied, undisturbed, most_bytes):
    """A limit on the size of files fails writes as a full disk does, and needs no right to mount one."""

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    again = ["study", "people", *SMALL_STUDY, "--seed", 1, "--threads", 1]
    assert "free space" in cli(*again, code=2, preexec_fn=fill).stderr
    assert [row for row in scores(studied) if row[4] == 0] == scores(undisturbed)
    assert not damaged_files(studied, thorough=True)
    cli(*again)
    assert len(scores(studied)) == 12


def test_a_moved_home_goes_on(cli, studied, undisturbed, tmp_path):
    Database(studied).publish()
    moved = shutil.move(studied.path, tmp_path / "another place")
    cli("study", "people", *SMALL_STUDY, "--seeds", 2, "--threads", 1, "--home", moved)
    assert not studied.path.exists()
    with duckdb.connect(moved / "results.duckdb") as plain:
        assert [row for row in plain.sql(SCORES).fetchall() if row[4] == 0] == scores(undisturbed)
        assert len(plain.sql("FROM people.people_anonymized")) == 6 * 400


def test_a_newer_home_is_refused_untouched(cli, studied, people_csv, tmp_path):
    def contents():
        return {
            path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns)
            for path in studied.path.rglob("*")
        }

    (studied.path / "privgrain-home.json").write_text('{"format_version": 2}')
    shutil.rmtree(studied.inbox)
    before = contents()
    for command in (
        *(
            ["list"],
            ["status"],
            ["repair"],
            ["report"],
            ["sql", "SELECT 1"],
            ["study", "people"],
            ["remove", "people"],
        ),
        *(["export", "--out", tmp_path / "out"], ["ui", "--port", free_port()]),
        ["add", people_csv, "--target", "outcome"],
        ["protect", people_csv, "--out", tmp_path / "out.csv"],
    ):
        assert "Upgrade privgrain" in cli(*command, code=2, timeout=120).stderr
    assert contents() == before
