"""Real servers for the tests, on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from tests.conftest import PRIVGRAIN


def wait_until(condition, seconds=400, pause=0.5):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, **options):
    """Afterwards it is interrupted, and whatever it started is killed."""
    # A shell's background job would pass on that it ignores interrupts.
    hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(list(map(str, command)), start_new_session=True, preexec_fn=hear, **options)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(60)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def postgresql_server(password=None):
    """The port of a new server, whose user is `privgrain`.

    Debian keeps the programs off the PATH, and PostgreSQL refuses to run as root.
    """
    path = os.pathsep.join([os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
    initdb = shutil.which("initdb", path=path)
    assert initdb, "This test needs PostgreSQL's server. See docs/contributing.md."
    programs, port = Path(initdb).resolve().parent, free_port()
    with tempfile.TemporaryDirectory() as folder:
        user = {"user": "nobody"} if os.geteuid() == 0 else {}
        if user:
            shutil.chown(folder, "nobody")
        Path(folder, "password").write_text(password or "")
        Path(folder, "password").chmod(0o644)
        login = ["-A", "scram-sha-256", "--pwfile", "password"] if password else ["-A", "trust"]
        initialize = [programs / "initdb", "-U", "privgrain", "-E", "UTF8", *login, "-N", "data"]
        subprocess.run(initialize, cwd=folder, check=True, **user)
        options = ["-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder, "-F"]
        with running([programs / "postgres", *options], cwd=folder, **user):
            ready = [programs / "pg_isready", "-h", "127.0.0.1", "-p", str(port)]
            wait_until(lambda: subprocess.run(ready).returncode == 0)
            yield port


@contextmanager
def ui(home, folder=None, privgrain=PRIVGRAIN, **settings):
    """`privgrain ui`, and its address."""
    with ui_process(home, folder, privgrain, **settings) as (_, address):
        yield address


@contextmanager
def ui_process(home, folder=None, privgrain=PRIVGRAIN, port=None, output=None, **settings):
    port, environment = port or free_port(), os.environ | {"PRIVGRAIN_TRIAL_SECONDS": "1"} | settings
    command = [privgrain, "ui", "--port", port, "--home", home]
    with running(command, cwd=folder, env=environment, stdout=output, stderr=output) as server:
        yield server, answering(server, port)


def answering(server, port):
    """The address of Dagster's web server, once it answers."""
    address = f"http://127.0.0.1:{port}"

    def answers():
        assert server.poll() is None, "the UI ended"
        with suppress(OSError):
            return urllib.request.urlopen(f"{address}/server_info", timeout=5).status == 200

    wait_until(answers)
    return address


def graphql(address, query, **variables):
    body = json.dumps({"query": query, "variables": variables}).encode()
    request = urllib.request.Request(f"{address}/graphql", body, {"Content-Type": "application/json"})
    answer = json.load(urllib.request.urlopen(request, timeout=120))
    assert "errors" not in answer, answer
    return answer["data"]


def stop_sensors(address, *names, location="privgrain"):
    """For tests that are about something else, and would wait for their runs."""
    place = {"repositoryLocationName": location, "repositoryName": "__repository__"}
    find = "query($s: SensorSelector!) { sensorOrError(sensorSelector: $s) { ... on Sensor { id } } }"
    for name in names:
        found = wait_until(
            lambda name=name: graphql(address, find, s=place | {"sensorName": name})["sensorOrError"]
        )
        graphql(address, "mutation($id: String!) { stopSensor(id: $id) { __typename } }", id=found["id"])
