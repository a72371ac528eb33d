import json
import tarfile
from pathlib import Path

import pytest

from privgrain.store.home import Home

RELEASES = Path(__file__).with_name("releases")


@pytest.fixture(params=["0.1.0"])
def release(request):
    return request.param


@pytest.fixture
def pinned(release):
    """That release's interface."""
    return json.loads((RELEASES / f"{release}.json").read_text())


@pytest.fixture
def stored(release, tmp_path, monkeypatch):
    """What it stored, in another place than where it was made. It is the working folder."""
    with tarfile.open(RELEASES / f"{release}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DAGSTER_HOME", "")
    return tmp_path


@pytest.fixture
def home(stored):
    return Home.open(stored / "home")
