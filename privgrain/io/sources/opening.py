"""A source's bytes, unpacked, and the reader that its content calls for. Rarer readers load on demand."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from privgrain.errors import InputError
from privgrain.io.options import ReadOptions
from privgrain.io.sources.decoding import as_utf8, is_binary
from privgrain.io.sources.delimited import read_delimited
from privgrain.io.sources.layout import ReadRequest
from privgrain.io.sources.raw import RawTable
from privgrain.locations import Location

_PACKINGS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_CHUNK_BYTES = 1 << 24
_ARFF = re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\b", re.IGNORECASE)
_MARKUP = re.compile(rb'\s*(<(!doctype|html|\?xml|table)|(\[\s*)?\{\s*"[^"]*"\s*:|%PDF-)', re.IGNORECASE)
_DATABASE = re.compile(rb"(?s)(?P<sqlite>SQLite format 3\0)|.{8}DUCK...\0")
_STATISTICAL = re.compile(
    rb"(?s)(?P<sav>\$FL[23])|(?P<dta><stata_dta>|[\x68-\x73][\x01\x02]\x01\0)"
    rb"|(?P<sas7bdat>\0{12}\xc2\xea\x81\x60\xb3\x14\x11\xcf)|(?P<xpt>HEADER RECORD\*{7}LIB)"
)
_FORMATS = (
    "CSV and other delimited text, Excel, OpenDocument, Parquet, ARFF, SPSS (.sav, .zsav), Stata (.dta), "
    "SAS (.sas7bdat, .xpt), DuckDB and SQLite"
)


def read_source(location: Location, request: ReadRequest) -> RawTable:
    if (path := location.file) is None:
        from privgrain.io.sources.postgresql import read_postgresql

        return read_postgresql(location.url or "", location.table, request)
    if not (database := _DATABASE.match(_start_of(path))):
        if location.table != request.options.table:
            raise InputError(f"{path} is no database, so it has no tables to choose from with #NAME.")
        return read_file(path, request)
    if database["sqlite"]:
        from privgrain.io.sources.sqlite_file import read_sqlite

        return read_sqlite(path, location.table, request)
    from privgrain.io.sources.duckdb_file import read_duckdb

    return read_duckdb(path, location.table, request)


def _start_of(path: Path) -> bytes:
    """Nothing is taken from a pipe, and what stands in the way is left for `read_bytes` to report."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(16)
    return b""


def read_file(path: Path, request: ReadRequest) -> RawTable:
    """The content decides the format, since files are often misnamed."""
    data = read_bytes(path, request.options)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from privgrain.io.sources.excel import read_workbook

        return read_workbook(data, request)
    if data.startswith(b"PAR1") and b"\0" in data:
        from privgrain.io.sources.parquet import read_parquet

        return read_parquet(data, request)
    if found := _STATISTICAL.match(data):
        from privgrain.io.sources.statistical import read_statistical

        return read_statistical(data, str(found.lastgroup), request)
    if _DATABASE.match(data):
        raise InputError(f"{path} is a database, which cannot be read compressed or from a pipe. Unpack it.")
    if not request.options.encoding and not _MARKUP.match(data) and is_binary(data):
        raise InputError(f"{path} is not text, and its format is not known. These are read: {_FORMATS}.")
    data, notes = as_utf8(data, request.source, request.options.encoding)
    if notes and request.private:
        raise InputError(
            f"{path} is not UTF-8, and under --epsilon its encoding is not guessed. Give --encoding, such as "
            "cp1252, or save it as UTF-8."
        )
    if _MARKUP.match(data):
        raise InputError(f"{path} holds JSON, HTML, XML or PDF. Save the table as CSV, Excel or Parquet.")
    if _ARFF.match(data):
        from privgrain.io.sources.arff import read_arff

        table = read_arff(data, request)
    else:
        table = read_delimited(data, request)
    return replace(table, notes=notes + table.notes, swayed=table.swayed or bool(notes))


def read_bytes(path: Path, options: ReadOptions) -> bytes:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the table's file.")
    try:
        if path.is_file():
            options.require_within("max_bytes", path.stat().st_size, str(path), "bytes")
        with path.open("rb") as file:
            start = file.peek(8)
            for magic, unpack in _PACKINGS.items():
                if re.match(magic, start):
                    return _unpacked(unpack(file), path, options)
            return file.read() if path.is_file() else _within_limit(file, path, options)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path and its permissions.") from None


def _unpacked(stream: Any, path: Path, options: ReadOptions) -> bytes:
    try:
        with stream:
            return _within_limit(stream, path, options)
    except (OSError, EOFError, zlib.error, lzma.LZMAError):
        raise InputError(f"{path} is compressed, but damaged or cut short. Get a new copy.") from None


def _within_limit(stream: Any, path: Path, options: ReadOptions) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(_CHUNK_BYTES):
        size += len(chunk)
        options.require_within("max_bytes", size, str(path), "bytes after decompression")
        chunks.append(chunk)
    return b"".join(chunks)
