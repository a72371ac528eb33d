"""Finding the damaged files of a home."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from privgrain.files import SET_ASIDE
from privgrain.store.home import Home

_ENDS = {".parquet": b"PAR1", ".json": b"}"}


def damaged_files(home: Home, dataset: str = "*", *, thorough: bool = False) -> list[Path]:
    """A quick look finds the files that were cut short or overwritten. A thorough one reads every byte."""
    found = []
    for path in _stored_files(home, dataset):
        with suppress(FileNotFoundError):
            if not _has_its_ends(path) or (thorough and not _can_be_read(path)):
                found.append(path)
    return sorted(found)


def quarantine(path: Path) -> None:
    """Rename a damaged file. It is kept, since some files cannot be made again and may yet be rescued."""
    path.replace(path.with_name(path.name + SET_ASIDE))


def _stored_files(home: Home, dataset: str) -> Iterator[Path]:
    patterns = (
        (home.datasets, f"{dataset}/[!.]*/**/*"),
        (home.records, f"*/{dataset}/*"),
        (home.records, "*.json"),
    )
    for folder, pattern in patterns:
        yield from (path for path in folder.glob(pattern) if path.suffix in _ENDS)


def _has_its_ends(path: Path) -> bool:
    end = _ENDS[path.suffix]
    with path.open("rb") as file:
        start = file.read(4)
        file.seek(max(0, os.fstat(file.fileno()).st_size - 8))
        return start.startswith((b"PAR1", b"{")) and file.read().rstrip().endswith(end)


def _can_be_read(path: Path) -> bool:
    try:
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        else:
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                file.read(use_threads=False)
    except (FileNotFoundError, PermissionError):
        raise
    except (pa.ArrowException, OSError, ValueError):
        return False
    return True
