import os
import time

import psutil
import pytest

from privgrain.errors import WorkFailed
from privgrain.runtime.sandbox import Limits, Sandbox


def test_each_kind_of_failure_is_stopped_and_named_and_work_goes_on():
    def fill_memory():
        held = b"x" * 600_000_000
        time.sleep(60)
        return len(held)

    with Sandbox() as sandbox:
        for limits, work, reason in [
            (Limits(), os.abort, "died"),
            (Limits(seconds=1), lambda: time.sleep(60), "stopped after 1 seconds"),
            (Limits(gigabytes=0.4), fill_memory, "over 0.4 GB"),
            (Limits(), lambda: float("a person's value"), r"^ValueError in \S+, \S+$"),
        ]:
            with pytest.raises(WorkFailed, match=reason):
                sandbox.call(limits, work)
            worker = sandbox.call(Limits(), os.getpid)
            assert worker != os.getpid()
    assert not psutil.pid_exists(worker)
