"""Parquet files from any program."""

import json
import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from privgrain.errors import InputError
from privgrain.io.sources.frames import read_series
from privgrain.io.sources.layout import ReadRequest
from privgrain.io.sources.raw import RawColumn, RawTable, TypedNumbers, clean

_BATCH_ROWS = 8192
_INDEX = "__index_level_"
# Metadata in which programs describe the columns' types, and themselves.
_OF_TYPES = re.compile(rb"pandas|ARROW:.*|PARQUET:field_id|org\.apache\.spark\..*|writer\.model\.name")


def read_parquet(data: bytes, request: ReadRequest) -> RawTable:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        table = _within_limits(file, request)
        intervals = _interval_columns(table.schema)
        columns = [
            _column(clean(name), cells, intervals.get(name))
            for name, cells in zip(table.column_names, table.columns, strict=True)
            if not name.startswith(_INDEX)
        ]
        return RawTable(columns, unread=tuple(dict.fromkeys(_unread(table, file.metadata.metadata or {}))))
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError):
        raise InputError(f"{request.source} is a damaged Parquet file. Export it again.") from None


def _unread(table: pa.Table, metadata: Mapping[bytes, bytes]) -> Iterator[str]:
    keys = [*metadata, *(table.schema.metadata or ())]
    for field, cells in zip(table.schema, table.columns, strict=True):
        keys += field.metadata or ()
        # Numbers in any other order may say which row of the original each one was.
        if field.name.startswith(_INDEX) and not np.array_equal(cells.to_numpy(), np.arange(len(cells))):
            yield "an index"
        if pa.types.is_dictionary(field.type) and len(cells):
            merged = cells.combine_chunks()
            if len(merged.dictionary) > pc.count_distinct(merged.indices).as_py():
                yield "categories that no row holds"
    if not all(map(_OF_TYPES.fullmatch, keys)) or (table.schema.pandas_metadata or {}).get("attributes"):
        yield "metadata"


def _within_limits(file: pq.ParquetFile, request: ReadRequest) -> pa.Table:
    """A small file can unpack to a huge table, so the size is checked as it grows."""
    request.require_shape(file.metadata.num_rows, file.metadata.num_columns)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    stored = sum(group.total_byte_size for group in groups)
    request.options.require_within("max_bytes", stored, request.source, "bytes after decompression")
    batches, size = [], 0
    for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
        size += batch.nbytes
        request.options.require_within("max_bytes", size, request.source, "bytes after decompression")
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)


def _interval_columns(schema: pa.Schema) -> dict[str, str]:
    """The closed side of each column of pandas intervals, whether or not pandas has registered that type."""
    sides = {}
    for field in schema:
        metadata = field.metadata or {}
        if metadata.get(b"ARROW:extension:name") == b"pandas.interval":
            sides[field.name] = json.loads(metadata[b"ARROW:extension:metadata"]).get("closed", "right")
        elif getattr(field.type, "extension_name", None) == "pandas.interval":
            sides[field.name] = field.type.closed
    return sides


def _column(name: str, cells: pa.ChunkedArray, closed: str | None) -> RawColumn | TypedNumbers:
    if closed:
        spans = [span and pd.Interval(span["left"], span["right"], closed) for span in cells.to_pylist()]
        return read_series(name, pd.Series(spans, dtype=object))
    if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
        cells.validate(full=True)
        return RawColumn.of(name, cells.cast(pa.string()))
    return read_series(name, cells.to_pandas(types_mapper=_nullable))


def _nullable(arrow_type: pa.DataType) -> pd.ArrowDtype | None:
    return pd.ArrowDtype(arrow_type) if pa.types.is_integer(arrow_type) else None
