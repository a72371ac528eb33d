import gc
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.people import people, write_hierarchies

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

PRIVGRAIN = Path(sys.executable).with_name("privgrain")


def pytest_collection_finish():
    """What is imported by now stays, so the garbage collector need not walk it again and again."""
    gc.freeze()


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test may touch the user's own home."""
    monkeypatch.setenv("PRIVGRAIN_HOME", str(tmp_path / "default-home"))


@pytest.fixture(scope="session")
def cli(tmp_path_factory):
    """Run a command in a process of its own, and check its exit code and that it shows no traceback."""
    outputs = [tmp_path_factory.mktemp("output") / name for name in ("stdout", "stderr")]
    start, path = [sys.executable, "-P", Path(__file__).with_name("forking.py")], os.getenv("PYTHONPATH")

    def forked(command, cwd):
        request = {"command": command, "folder": cwd or Path.cwd(), "outputs": outputs}
        print(
            json.dumps(request | {"environment": dict(os.environ)}, default=str),
            file=server.stdin,
            flush=True,
        )
        code = int(server.stdout.readline())
        return subprocess.CompletedProcess(command, code, *(output.read_text() for output in outputs))

    def run(*arguments, code=0, cwd=None, **options):
        command = [str(word) for word in (PRIVGRAIN, *arguments)]
        # These take effect as Python starts.
        if options or os.getenv("PYTHONPATH") != path:
            done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, **options)
        else:
            done = forked(command, cwd)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stderr
        return done

    with subprocess.Popen(start, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield run


@pytest.fixture(scope="session")
def hierarchies(tmp_path_factory):
    return write_hierarchies(tmp_path_factory.mktemp("hierarchies"))


@pytest.fixture
def people_csv(tmp_path):
    people().to_csv(tmp_path / "people.csv", index=False)
    return tmp_path / "people.csv"
