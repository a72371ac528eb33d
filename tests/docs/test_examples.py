"""Every example in the README and the guides, run in a clean folder as it is written."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from privgrain.store.database import Database
from privgrain.store.home import Home
from tests.docs.examples import ROOT, blocks
from tests.processes import ui

pytestmark = pytest.mark.full

# A release's randomness is secret, so it is seeded here. A search depends on the clock, and may find nothing.
SHELL = """set -e
privgrain() {
    if [ "$1" != protect ]; then command privgrain "$@"
    else command privgrain "$@" --seed 0 || { [ $? = 1 ] && [[ "$*" != *--config* ]]; }; fi
}
"""
PYTHON = """import functools, privgrain
privgrain.protect = functools.partial(privgrain.protect, seed=0)
"""


def run(command, folder, **settings):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"PATH": path} | settings,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, (command[-1], done.stderr)
    return done.stdout


def follow(page, folder):
    shown = ""
    for language, text in blocks(page, "sh", "python"):
        if language == "python":
            shown += run([sys.executable, "-c", PYTHON + text], folder)
            continue
        for line in text.splitlines():
            if line.startswith("make "):
                # These tests are its work, and the demo has a test of its own.
                run(["make", "--dry-run", line.split()[1]], ROOT)
            elif line.startswith("privgrain ui"):
                with ui(Home.open().path, folder):
                    pass
            elif line.strip() and not line.startswith("#"):
                shown += run(["bash", "-c", SHELL + line], folder)
    return shown


@pytest.mark.parametrize(
    ("page", "made", "said"),
    [
        ("README.md", "predictions.csv", "grain"),
        ("docs/data-scientist.md", "predictions.csv", "Cross-validated"),
        ("docs/estimates.md", "complete.csv", "information lost"),
        ("docs/targets.md", "model.html", "rps_skill"),
        ("docs/python.md", "default-home/results.duckdb", "report.html"),
        ("docs/data-steward.md", "blurred.recipe.json", "Do not publish."),
    ],
)
def test_a_page_can_be_followed(page, made, said, tmp_path):
    assert said in follow(page, tmp_path)
    assert (tmp_path / made).exists()


def test_the_researchers_guide_and_then_the_ten_queries(cli, tmp_path):
    follow("docs/researcher.md", tmp_path)
    assert "AUC against risk" in (tmp_path / "health.html").read_text()
    cli("protect", tmp_path / "health.csv", "--config", "cart", "--force", "--out", tmp_path / "release.csv")
    cli("variants", "health", "--config", "mondrian:k=9000", "--qi", "any", code=3)
    queries = [text for _, text in blocks("docs/sql.md", "sql")]
    assert len(queries) == 10
    for query in queries:
        assert Database(Home.open()).query(query).rows, query
