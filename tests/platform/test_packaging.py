"""privgrain as a user installs it, outside the checkout and with no pinned versions."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from privgrain import query
from privgrain.store.database import Database
from privgrain.store.home import Home
from privgrain.store.mirror import update_mirror
from privgrain.store.rewrite import write_ahead_log
from tests.people import people
from tests.processes import graphql, ui, wait_until
from tests.public.plug_ins import write_package
from tests.store.own_objects import OWN_ANSWER, OWN_OBJECTS, OWN_QUERY
from tests.store.test_database import add

pytestmark = pytest.mark.full

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
NEWEST = "3.13"
# The demo's test has uv install the wheel, so each installer and each source is tried once.
WAYS = [("pip", "git")] + [("pip", "wheel"), ("uv", "git")] * bool(os.environ.get("ALL_INSTALLS"))


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A git repository of the working tree, and the wheel that its source archive builds."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("privgrain", "dagster_project", "assets", "resources"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *step)
    run(UV, "build", "--python", sys.executable, folder)
    return {"wheel": next(folder.glob("dist/*.whl")), "git": f"git+{folder.as_uri()}"}


def use_plug_ins(environment, folder, home):
    """The package of docs/plugins.md, installed beside the wheel, in the commands, SQL and the reports."""
    run(UV, "pip", "install", "--python", environment, write_package(folder / "my-parts"))
    people(1500).to_csv(folder / "people.csv", index=False)
    for command in (
        "add people.csv --target outcome",
        "study people --method forest --method logistic --method withholding --distribution 33-33-34",
        "variants people --synthesizer independent --qi any",
        "protect people.csv --config independent --force --out release.csv",
        "report people --out report.html",
    ):
        run(environment / "bin/privgrain", *command.split(), "--home", home, cwd=folder)
    found = query(
        """SELECT DISTINCT method, synthesizer, attacks['close_row'] >= 0, a.design
        FROM metrics m, variants, audits a WHERE m.dataset = 'people' AND a.dataset = '@people' ORDER BY 1""",
        home=home,
    )
    assert found.values.tolist() == [
        [method, "independent", True, "repeated"] for method in ("forest", "logistic", "withholding")
    ]
    assert "A close row" in (folder / "release.report.html").read_text()
    assert "logistic" in (folder / "report.html").read_text()


def newest_python():
    for finder in ([UV, "python", "find", NEWEST], ["pyenv", "whence", "--path", f"python{NEWEST}"]):
        if shutil.which(finder[0]):
            found = subprocess.run(finder, capture_output=True, text=True)
            if not found.returncode:
                return found.stdout.splitlines()[-1]
    pytest.fail(f"Python {NEWEST} was not found. Put it on PATH, or run `uv python install {NEWEST}`.")


@pytest.fixture
def environment(tmp_path, monkeypatch):
    # So that each module is compiled once, when it is first used, and is the installed one.
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    yield tmp_path / "environment"
    shutil.rmtree(tmp_path / "environment", ignore_errors=True)


@pytest.fixture
def folder(tmp_path):
    """A user's folder, with modules named as ours are."""
    (tmp_path / "work/resources").mkdir(parents=True)
    for name in ("assets.py", "resources/__init__.py"):
        (tmp_path / "work" / name).write_text("raise SystemExit('the wrong module')")
    return tmp_path / "work"


@pytest.fixture(scope="module")
def older_clients(tmp_path_factory):
    """Asks DuckDB 1.4 and 1.5, and gives the answer that they agree on."""
    folders = {version: tmp_path_factory.mktemp("duckdb") for version in ("1.4", "1.5")}
    for version, target in folders.items():
        run(UV, "pip", "install", "--python", sys.executable, "--target", target, f"duckdb=={version}.*")
    script = """
import duckdb, sys
assert duckdb.__version__.startswith(sys.argv[1])
connection = duckdb.connect(sys.argv[2], read_only=True).execute("SET enable_progress_bar = false")
print(sorted(connection.execute(sys.argv[3]).fetchall()))
"""

    def ask(database, sql):
        (answer,) = {
            run(sys.executable, "-S", "-c", script, version, database, sql, cwd=target)
            for version, target in folders.items()
        }
        return ast.literal_eval(answer)

    return ask


def test_older_duckdb_opens_an_earlier_home_once_converted_even_after_a_kill(older_clients, tmp_path):
    home = Home.open(tmp_path / "home")
    add(home, "first")
    with duckdb.connect(home.database) as connection:
        update_mirror(connection, home)
        connection.execute(OWN_OBJECTS)
    with pytest.raises(AssertionError, match="version"):
        older_clients(home.database, OWN_QUERY)
    assert Database(home).publish()
    assert older_clients(home.database, OWN_QUERY) == OWN_ANSWER

    add(home, "second")
    killed = """
import duckdb, os, sys
from privgrain.store.home import Home
from privgrain.store.mirror import update_mirror
home = Home.open(sys.argv[1])
update_mirror(held := duckdb.connect(home.database), home)
os._exit(0)
"""
    run(sys.executable, "-c", killed, home.path)
    assert write_ahead_log(home.database).exists()
    assert older_clients(home.database, "SELECT count(*) FROM datasets, people.second_source") == [(800,)]


@pytest.mark.parametrize(("installer", "source"), WAYS)
def test_a_later_install_works_and_keeps_xgboosts_cuda_build(installer, source, sources, environment, folder):
    python = environment / "bin/python"
    # uv brings the dependencies in seconds, where pip takes minutes. `make install` has pip bring them.
    run(UV, "venv", "--python", sys.executable, environment)
    run(UV, "pip", "install", "--python", python, sources["wheel"])
    run(UV, "pip", "uninstall", "--python", python, "privgrain")
    install = {
        "pip": [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"],
        "uv": [UV, "pip", "install", "--python", python],
    }[installer]
    run(*install, sources[source])
    builds = run(python, "-c", "import xgboost; print(xgboost.build_info()['USE_CUDA'])")
    assert builds.strip() == str(sys.platform == "linux")

    people().to_csv(folder / "people.csv", index=False)
    run(environment / "bin/privgrain", "add", "people.csv", "--target", "outcome", cwd=folder)
    assert query("SELECT name, rows FROM datasets").values.tolist() == [["people", 400]]


def test_demo_and_ui_work_on_the_newest_python_and_pandas(
    sources, environment, folder, older_clients, tmp_path
):
    home, privgrain = tmp_path / "home", environment / "bin/privgrain"
    run(UV, "venv", "--python", newest_python(), environment)
    run(UV, "pip", "install", "--python", environment, f"{sources['wheel']}[anonymeter]")
    assert run(environment / "bin/python", "-c", "import pandas; print(pandas.__version__)").startswith("3.")

    shown = run(privgrain, "demo", "--home", home, cwd=folder)
    assert "Use <code>" in Path(shown.partition("The study's report: ")[2].splitlines()[0]).read_text()
    assert "grain" in shown and Path(shown.partition("Report: ")[2].splitlines()[0]).exists()
    assert query("SELECT rows, features FROM datasets", home=home).values.tolist() == [[5912, 13]]
    use_plug_ins(environment, tmp_path, home)
    with pytest.raises(AssertionError, match="Anonymeter does not run on"):
        run(privgrain, "audit", "release.csv", "--original", "people.csv", "--second-opinion", cwd=tmp_path)

    names = query("SELECT schema || '.' || name AS name FROM (SHOW ALL TABLES)", home=home)["name"]
    assert {"main.metrics", "people.people_prepared", "people.people_variants"} <= set(names)
    everything = " UNION ALL ".join(f"SELECT '{name}', count(t::TEXT) FROM {name} t" for name in names)
    counts = query(everything, home=home).itertuples(index=False, name=None)
    assert older_clients(home / "results.duckdb", everything) == sorted(counts)

    with ui(home, folder, privgrain) as address:
        assets = wait_until(lambda: graphql(address, "{ assetNodes { assetKey { path } } }")["assetNodes"])
        assert {"assetKey": {"path": ["metrics"]}} in assets
        assert {"assetKey": {"path": ["model_forest"]}} in assets
        # A sensor launches this run, in a child process of the daemon.
        chosen = 'filter: {tags: [{key: "dagster/sensor_name", value: "follow_datasets"}]}'
        finished = "{ runsOrError(" + chosen + ") { ... on Runs { results { status } } } }"
        (ended,) = wait_until(
            lambda: [
                r
                for r in graphql(address, finished)["runsOrError"]["results"]
                if r["status"] in ("SUCCESS", "FAILURE")
            ]
        )
        assert ended["status"] == "SUCCESS"
