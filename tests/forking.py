"""A process that has imported the large libraries, and forks a command for each line that it reads.

Each command still has a process of its own, and imports privgrain by itself. It starts seconds sooner.
"""

import gc
import json
import os
import sys
from importlib import import_module

LIBRARIES = (
    *("pandas", "pyarrow.parquet", "scipy.stats", "sklearn.ensemble", "sklearn.linear_model", "xgboost"),
    *("matplotlib.figure", "dagster", "sqlalchemy", "alembic.command", "typer", "rich.table"),
)


def serve():
    """Returns only in a child, which is then set up as its request says."""
    for library in LIBRARIES:
        import_module(library)
    gc.freeze()
    for line in sys.stdin:
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
            continue
        request = json.loads(line)
        os.chdir(request["folder"])
        os.environ.clear()
        os.environ.update(request["environment"])
        for number, path in enumerate([os.devnull, *request["outputs"]]):
            os.dup2(os.open(path, os.O_RDWR | os.O_CREAT | os.O_TRUNC), number)
        sys.argv = request["command"]
        return
    sys.exit()


if __name__ == "__main__":
    serve()
    from dagster_project.cli import main

    main()
