"""Writing files so that a reader sees the old one or the new one, never a part."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from privgrain.errors import InputError
from privgrain.locations import Location

FilePath: TypeAlias = str | os.PathLike[str]

# What `repair` adds to the name of a damaged file.
SET_ASIDE = ".damaged"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and rename it into place if the block succeeds."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        flush(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def flush(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def check_output(path: Path, *inputs: object) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is a path among `inputs`."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file name for the output.")
    if not path.absolute().parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist. Create it, or write elsewhere.")
    if not os.access(path.absolute().parent, os.W_OK):
        raise InputError(f"{path}: you cannot write in the folder {path.parent}. Write elsewhere.")
    if not path.exists():
        return
    for source in (Location.of(given).file for given in inputs if isinstance(given, str | os.PathLike)):
        if source and source.exists() and (path.samefile(source) or path.absolute().parent.samefile(source)):
            raise InputError(f"{path} is an input of this command. Choose another name for the output.")
