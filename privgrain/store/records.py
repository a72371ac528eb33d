"""The record of results: one small Parquet file each, written by rename. Runs share no file."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import MISSING, asdict, dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

import pyarrow as pa
import pyarrow.parquet as pq

from privgrain.errors import DamagedFile
from privgrain.files import replacing
from privgrain.store.home import Home
from privgrain.store.rows import Row

FORMAT_VERSION = 7

SHIPPED_META_DATASET = Path(__file__).with_name("meta_dataset.parquet")

R = TypeVar("R", bound=Row)

_ARROW_TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    list[str]: pa.list_(pa.string()),
    dict[str, float]: pa.map_(pa.string(), pa.float64()),
}


def arrow_schema(row_type: type[Row]) -> pa.Schema:
    hints = get_type_hints(row_type)
    columns = [
        (f.name, _ARROW_TYPES.get(hints[f.name]) or _ARROW_TYPES[get_args(hints[f.name])[0]])
        for f in fields(row_type)
    ]
    # The time is UTC with no zone attached, since DuckDB's Python client needs pytz to return one.
    columns.append(("recorded_at", pa.timestamp("us")))
    return pa.schema(columns, metadata={"privgrain_format": str(FORMAT_VERSION)})


@dataclass(frozen=True)
class Records:
    home: Home

    def write(self, row: Row) -> None:
        cells = asdict(row) | {"recorded_at": datetime.now(UTC).replace(tzinfo=None)}
        path = self.path(type(row), cells)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            pq.write_table(
                pa.Table.from_pylist([cells], arrow_schema(type(row))), scratch, write_page_checksum=True
            )

    def find(self, row_type: type[R], identity: Mapping[str, Any]) -> R | None:
        try:
            return _read(row_type, self.path(row_type, identity))
        except FileNotFoundError:
            return None

    def all(self, row_type: type[R], dataset: str = "*") -> list[R]:
        return [_read(row_type, path) for path in self.files(row_type, dataset)]

    def latest_last(self, row_type: type[R], dataset: str = "*") -> list[R]:
        paths = sorted(self.files(row_type, dataset), key=lambda path: read_record(path)["recorded_at"])
        return [_read(row_type, path) for path in paths]

    def discard(self, row_type: type[Row], identity: Mapping[str, Any]) -> None:
        self.path(row_type, identity).unlink(missing_ok=True)

    def files(self, row_type: type[Row], dataset: str = "*") -> list[Path]:
        return sorted((self.home.records / row_type.table).glob(f"{dataset}/*.parquet"))

    def path(self, row_type: type[Row], cells: Mapping[str, Any]) -> Path:
        identity = json.dumps([cells[name] for name in row_type.identity])
        name = hashlib.sha256(identity.encode()).hexdigest()[:24]
        return self.home.records / row_type.table / cells["dataset"] / f"{name}.parquet"


def read_record(path: Path) -> dict[str, Any]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return file.read(use_threads=False).to_pylist(maps_as_pydicts="strict")[0]
    except (FileNotFoundError, PermissionError):
        raise
    except (pa.ArrowException, OSError, LookupError, ValueError):
        raise DamagedFile.at(path) from None


def completed(row_type: type[Row], cells: Mapping[str, Any]) -> dict[str, Any]:
    """A record's fields. One that was added since it was written has its default, or else None."""
    return {f.name: cells.get(f.name, None if f.default is MISSING else f.default) for f in fields(row_type)}


def _read(row_type: type[R], path: Path) -> R:
    return row_type(**completed(row_type, read_record(path)))
