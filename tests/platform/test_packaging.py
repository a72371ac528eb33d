"""privgrain as a user installs it, outside the checkout and with no pinned versions."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from privgrain import query
from tests.people import people
from tests.processes import graphql, ui, wait_until
from tests.public.plug_ins import write_package

pytestmark = pytest.mark.full

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
# Each installer and each source once. All four take twice as long.
WAYS = [("uv", "wheel"), ("pip", "git")] + [("pip", "wheel"), ("uv", "git")] * bool(
    os.environ.get("ALL_INSTALLS")
)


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


@pytest.mark.parametrize(("installer", "source"), WAYS)
def test_demo_and_ui_work_from_a_folder_with_its_own_assets(
    installer, source, sources, tmp_path, monkeypatch
):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    environment, folder, home = tmp_path / "environment", tmp_path / "work", tmp_path / "home"
    if installer == "pip":
        run(sys.executable, "-m", "venv", environment)
        run(environment / "bin/pip", "install", "--no-compile", sources[source])
    else:
        run(UV, "venv", "--python", sys.executable, environment)
        run(UV, "pip", "install", "--python", environment, sources[source])
    (folder / "resources").mkdir(parents=True)
    for name in ("assets.py", "resources/__init__.py"):
        (folder / name).write_text("raise SystemExit('the wrong module')")

    privgrain = environment / "bin/privgrain"
    shown = run(privgrain, "demo", "--home", home, cwd=folder)
    assert "Use <code>" in Path(shown.partition("The study's report: ")[2].splitlines()[0]).read_text()
    if source == "wheel":
        use_plug_ins(environment, tmp_path, home)
    with ui(home, folder, privgrain) as address:
        assets = wait_until(lambda: graphql(address, "{ assetNodes { assetKey { path } } }")["assetNodes"])
        assert {"assetKey": {"path": ["metrics"]}} in assets
        assert ({"assetKey": {"path": ["model_forest"]}} in assets) == (source == "wheel")
        # A sensor launches this run, in a child process of the daemon.
        chosen = 'filter: {pipelineName: "learn_from_dataset"}'
        finished = "{ runsOrError(" + chosen + ") { ... on Runs { results { status } } } }"
        (ended,) = wait_until(
            lambda: [
                r
                for r in graphql(address, finished)["runsOrError"]["results"]
                if r["status"] in ("SUCCESS", "FAILURE")
            ]
        )
        assert ended["status"] == "SUCCESS"
    shutil.rmtree(environment)
