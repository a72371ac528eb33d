import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.people import people, write_hierarchies

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

PRIVGRAIN = Path(sys.executable).with_name("privgrain")


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test may touch the user's own home."""
    monkeypatch.setenv("PRIVGRAIN_HOME", str(tmp_path / "default-home"))


@pytest.fixture(scope="session")
def cli():
    """Run the installed command, and check its exit code and that it shows no traceback."""

    def run(*arguments, code=0, **options):
        done = subprocess.run([PRIVGRAIN, *map(str, arguments)], capture_output=True, text=True, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def hierarchies(tmp_path_factory):
    return write_hierarchies(tmp_path_factory.mktemp("hierarchies"))


@pytest.fixture
def people_csv(tmp_path):
    people().to_csv(tmp_path / "people.csv", index=False)
    return tmp_path / "people.csv"
