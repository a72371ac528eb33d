"""A file's bytes, unpacked, and the reader that its content calls for."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from privgrain.errors import InputError
from privgrain.io.options import ReadOptions
from privgrain.io.sources.decoding import as_utf8
from privgrain.io.sources.delimited import read_delimited
from privgrain.io.sources.layout import ReadRequest
from privgrain.io.sources.raw import RawTable

_PACKINGS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_CHUNK_BYTES = 1 << 24
_ARFF = re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\b", re.IGNORECASE)
_MARKUP = re.compile(rb'\s*(<(!doctype|html|\?xml|table)|(\[\s*)?\{\s*"[^"]*"\s*:|%PDF-)', re.IGNORECASE)


def read_file(path: Path, request: ReadRequest) -> RawTable:
    """The content decides the format, since files are often misnamed. Rarer readers load on demand."""
    data = read_bytes(path, request.options)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from privgrain.io.sources.excel import read_workbook

        return read_workbook(data, request)
    if data.startswith(b"PAR1") and b"\0" in data:
        from privgrain.io.sources.parquet import read_parquet

        return read_parquet(data, request)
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
