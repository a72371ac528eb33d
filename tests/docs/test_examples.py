"""Every example in the README and the guides, run in a clean folder as it is written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from privgrain.store.database import Database
from privgrain.store.home import Home
from tests.docs.examples import ROOT, blocks
from tests.people import people
from tests.processes import ui

pytestmark = pytest.mark.full

# A release's randomness is secret, so it is seeded here. A search depends on the clock, and may find nothing.
SHELL = """set -e
privgrain() {
    if [ "$1" != protect ]; then command privgrain "$@"
    else command privgrain "$@" --seed 0 || { [ $? = 1 ] && [[ "$*" != *--config* ]]; }; fi
}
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
            shown += run([sys.executable, "-c", text], folder)
            continue
        for line in text.splitlines():
            if line.startswith("make "):
                # These tests are its work, and the demo has tests of its own.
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


def test_a_method_a_synthesizer_and_an_attack_each_take_one_file_and_one_line(tmp_path):
    copy, page = tmp_path / "copy", (ROOT / "docs/contributing.md").read_text()
    shutil.copytree(ROOT / "privgrain", copy / "privgrain")
    for name, text in re.findall(r"`(\S+\.py)`:\n\n```python\n(.*?)```", page, re.S):
        (copy / name).write_text(text)
    for registry, name, line in re.findall(r"In `(\w+)`, in `(\S+)`:\n\n```\n(.*\n)```", page):
        source = (copy / name).read_text()
        (copy / name).write_text(re.sub(rf"(?m)^({registry}: .*\n)", rf"\1    {line}", source))

    people(1500).to_csv(tmp_path / "people.csv", index=False)
    script = """set -e
        privgrain add people.csv --target outcome
        privgrain study people --method withholding --distribution 33-33-34 --scenario AnBo
        privgrain variants people --synthesizer independent --qi any
        privgrain protect people.csv --config independent --force --out release.csv"""
    run(["bash", "-c", script], tmp_path, PYTHONPATH=str(copy))
    query = "SELECT method, synthesizer, attacks['close_row'] >= 0 FROM metrics, variants, audits"
    assert Database(Home.open()).query(query).rows == [("withholding", "independent", True)]
    assert "A close row" in (tmp_path / "release.report.html").read_text()
