"""Parquet files from any program."""

import re
from collections.abc import Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from privgrain.errors import InputError
from privgrain.io.sources import int96
from privgrain.io.sources.arrow import cells_of, columns_of, is_telling_index
from privgrain.io.sources.layout import ReadRequest
from privgrain.io.sources.raw import RawTable

_BATCH_ROWS = 8192
# Metadata in which programs describe the columns' types, and themselves.
_OF_TYPES = re.compile(rb"pandas|ARROW:.*|PARQUET:field_id|org\.apache\.spark\..*|writer\.model\.name")


def read_parquet(data: bytes, request: ReadRequest) -> RawTable:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        table = _within_limits(file, request)
        if any(column.physical_type == "INT96" for column in file.schema):
            table = _with_far_dates(table, data)
        unread = _unread(table, file.metadata.metadata or {})
        return RawTable(
            columns_of(table), unread=tuple(dict.fromkeys(unread)), cells=cells_of(table, request)
        )
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError):
        raise InputError(f"{request.source} is a damaged Parquet file. Export it again.") from None


def _with_far_dates(table: pa.Table, data: bytes) -> pa.Table:
    """In nanoseconds, which Arrow reads INT96 as, 9999-12-31 overflows into 1816."""
    file = pq.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us")
    for position, field in enumerate(file.schema_arrow):
        if field.type != table.field(position).type:
            cells = int96.mended(table[position], file.read([field.name], use_threads=False)[0])
            table = table.set_column(position, field.with_type(cells.type), cells)
    return table


def _unread(table: pa.Table, metadata: Mapping[bytes, bytes]) -> Iterator[str]:
    keys = [*metadata, *(table.schema.metadata or ())]
    for field, cells in zip(table.schema, table.columns, strict=True):
        keys += field.metadata or ()
        if is_telling_index(field.name, cells):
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
        size += batch.get_total_buffer_size()
        request.options.require_within("max_bytes", size, request.source, "bytes after decompression")
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)
