"""Tables in the home: Parquet that anyone can query, and that reads back as exactly the same sets.

Each column is stored as the text of its cells. The struct column `_cells` and the file's metadata say
which entry each cell is, so nothing is parsed again.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from cattrs import BaseValidationError

from privgrain.errors import DamagedFile, InputError
from privgrain.files import replacing
from privgrain.io import plain
from privgrain.table.column import Column
from privgrain.table.sets import CellSet
from privgrain.table.style import Kind, Style
from privgrain.table.table import Table

FORMAT_VERSION = 3
CELLS = "_cells"
_METADATA_KEY = b"privgrain"


@dataclass(frozen=True)
class _StoredColumn:
    name: str
    stored_as: str
    kind: Kind
    style: Style
    sets: tuple[CellSet, ...]


@dataclass(frozen=True)
class _Layout:
    format_version: int
    source: str
    columns: tuple[_StoredColumn, ...]


def save_table(table: Table, path: Path, beside: Mapping[str, Any] | None = None) -> None:
    """`beside` holds further columns, each an array or one value. Hierarchies are not stored."""
    arrays = {
        name: pa.array(cells) if isinstance(cells, np.ndarray) else pa.repeat(cells, len(table))
        for name, cells in (beside or {}).items()
    }
    taken = {name.casefold() for name in [*arrays, CELLS]}
    stored, exact = [], {}
    for position, column in enumerate(table):
        name = column.name
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        stored.append(_StoredColumn(column.name, name, column.kind, column.style, column.sets))
        arrays[name] = column.labels()
        exact[f"set{position}"] = pa.array(np.maximum(column.codes - len(column.values), -1), pa.int32())
        if column.kind.ordered:
            exact[f"number{position}"] = pa.array(column.numbers(), mask=~column.is_exact)
    arrays[CELLS] = pa.StructArray.from_arrays(list(exact.values()), list(exact))
    layout = plain.dumps(_Layout(FORMAT_VERSION, table.source, tuple(stored)))
    with replacing(path) as scratch:
        pq.write_table(
            pa.table(arrays, metadata={_METADATA_KEY: layout}),
            scratch,
            compression="zstd",
            write_page_checksum=True,
        )


def load_table(path: Path) -> tuple[Table, dict[str, np.ndarray]]:
    """The table, and the columns stored beside it."""
    layout, arrays = _read(path)
    exact = arrays[CELLS].combine_chunks()
    columns = []
    for position, stored in enumerate(layout.columns):
        sets = exact.field(f"set{position}").to_numpy()
        if stored.kind.ordered:
            encoded = exact.field(f"number{position}").fill_null(0).dictionary_encode()
        else:
            encoded = arrays[stored.stored_as].combine_chunks()
        codes = np.where(sets < 0, encoded.indices.to_numpy(), len(encoded.dictionary) + sets)
        values = encoded.dictionary.to_numpy(zero_copy_only=False)
        columns.append(Column.build(stored.name, stored.kind, values, stored.sets, codes, stored.style))
    ours = {CELLS, *(stored.stored_as for stored in layout.columns)}
    beside = {
        name: _to_numpy(arrays[name].combine_chunks()) for name in arrays.column_names if name not in ours
    }
    return Table(tuple(columns), source=layout.source), beside


def _to_numpy(cells: pa.Array) -> np.ndarray:
    if pa.types.is_dictionary(cells.type):
        return cells.dictionary.to_numpy(zero_copy_only=False)[cells.indices.to_numpy()]
    return cells.to_numpy(zero_copy_only=False)


def _read(path: Path) -> tuple[_Layout, pa.Table]:
    try:
        schema = pq.read_schema(path)
        layout = plain.loads(schema.metadata[_METADATA_KEY], _Layout)
        texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        with pq.ParquetFile(path, read_dictionary=texts, page_checksum_verification=True) as file:
            arrays = file.read(use_threads=False)
    except (FileNotFoundError, PermissionError):
        raise
    except (pa.ArrowException, OSError, LookupError, TypeError, ValueError, BaseValidationError):
        raise DamagedFile.at(path) from None
    if layout.format_version > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer privgrain. Upgrade to read it.")
    return layout, arrays
