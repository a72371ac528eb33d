"""Every public name is typed and documented, and its example runs."""

import doctest
import inspect
import pydoc
import re
import subprocess
import sys
import typing
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

import privgrain

ROOT = Path(__file__).parents[2]
CALLED = [
    name
    for name in privgrain.__all__
    if inspect.isfunction(getattr(privgrain, name)) or name.startswith("Grain") or name == "ReadOptions"
]
# These launch Dagster runs or synthesizers.
SLOW = ("run_study", "measure_variants", "plan_blurring", "protect", "apply_recipe")


def types_in(declared):
    if inspect.isclass(declared) and declared.__module__.startswith(("privgrain", "dagster_project")):
        yield declared
    for inner in typing.get_args(declared):
        yield from types_in(inner)


@pytest.mark.parametrize("name", CALLED)
def test_each_parameter_is_documented_and_its_type_is_exported(name):
    found = getattr(privgrain, name)
    section = inspect.getdoc(found).partition("Parameters\n")[2].partition("Examples\n")[0]
    documented = {
        word for line in re.findall(r"(?m)^\w[\w, ]*", section) for word in re.findall(r"\w+", line)
    }
    assert documented == set(inspect.signature(found).parameters)
    hints = typing.get_type_hints(found.__init__ if inspect.isclass(found) else found)
    assert hints.keys() >= documented
    assert {kind.__name__ for hint in hints.values() for kind in types_in(hint)} <= set(privgrain.__all__)


@pytest.mark.parametrize("name", [pytest.param(n, marks=[pytest.mark.full] * (n in SLOW)) for n in CALLED])
def test_each_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = inspect.getdoc(getattr(privgrain, name)), {"privgrain": privgrain, "pd": pd}
    ran = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, names, name, None, 0))
    assert ran.attempted and not ran.failed


def test_each_class_says_what_it_is():
    classes = [found for name in privgrain.__all__ if inspect.isclass(found := getattr(privgrain, name))]
    assert not [c for c in classes if not c.__doc__ or c.__doc__.startswith(f"{c.__name__}(")]


@pytest.mark.parametrize("name", ["audit", "recommend"])
def test_a_function_stays_one_when_its_namesake_package_is_imported(name):
    module = "settings" if name == "audit" else "search"
    imported = import_module(f"privgrain.{name}.{module}")
    assert inspect.isfunction(found := getattr(privgrain, name))
    assert getattr(found, module) is imported
    assert "quasi-identifiers" in pydoc.render_doc(found)


def test_the_guide_names_every_function():
    guide = (ROOT / "docs/python.md").read_text()
    assert not [name for name in CALLED if f"`{name}" not in guide]


@pytest.mark.full
def test_mypy_sees_the_signatures(tmp_path):
    script = "import privgrain.audit.settings\nfrom privgrain import audit, protect\n"
    script += "protect('a.csv', targets='y')\nreveal_type(audit('a.csv', 'b.csv').passed)\n"
    (tmp_path / "mine.py").write_text(script)
    shown = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "mine.py"], cwd=ROOT, capture_output=True, text=True
    )
    assert 'argument "targets"' in shown.stdout and re.search(
        r'Revealed type is "(builtins.)?bool"', shown.stdout
    )
    assert "1 error" in shown.stdout
