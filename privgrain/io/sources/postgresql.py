"""A table of a PostgreSQL database. Its cells come as text, by COPY, and Arrow gives them their types."""

import io
import os
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import psycopg2
import pyarrow as pa
import pyarrow.compute as pc
from psycopg2.extensions import parse_dsn
from pyarrow import csv

from privgrain.errors import InputError
from privgrain.io.sources.databases import (
    Relation,
    Rows,
    durations,
    identifier,
    read_database,
    require_typeless_allowed,
)
from privgrain.io.sources.layout import ReadRequest
from privgrain.io.sources.raw import RawTable

_CONNECT_SECONDS = 20
_NUMERIC, _INTERVAL = 1700, 1186
# By the type's OID, which is fixed for PostgreSQL's own. Any other type is read as text.
_TYPES = {
    16: pa.bool_(),
    20: pa.int64(),
    21: pa.int16(),
    23: pa.int32(),
    700: pa.float32(),
    701: pa.float64(),
    1082: pa.date32(),
    1083: pa.time64("us"),
    1114: pa.timestamp("us"),
    1184: pa.timestamp("us", "UTC"),
    _INTERVAL: pa.duration("us"),
}
# The last two keep a scan from starting halfway, or from being shared among workers.
_SESSION = """
    SET DateStyle = ISO; SET TimeZone = UTC; SET extra_float_digits = 3;
    SET synchronize_seqscans = off; SET max_parallel_workers_per_gather = 0
"""
_RELATIONS = """
    SELECT nspname, relname, relkind = 'v', coalesce(nspname = current_schema(), false)
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_|^information_schema$'
      AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
"""
_PRIMARY_KEY = """
    SELECT attname FROM pg_catalog.pg_constraint JOIN pg_catalog.pg_attribute
      ON attrelid = conrelid AND attnum = ANY(conkey)
    WHERE conrelid = %s::regclass AND contype = 'p' ORDER BY array_position(conkey, attnum)
"""


def read_postgresql(url: str, name: str | None, request: ReadRequest) -> RawTable:
    patience = {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS)}
    try:
        connection = psycopg2.connect(
            **patience | _parameters(url, request.source) | {"client_encoding": "UTF8"}
        )
    except psycopg2.Error as error:
        # Of a URL that it could parse, libpq names the host, the user and the database, never the password.
        raise InputError(
            f"{request.source}: {str(error).strip().splitlines()[0]}. Check the URL and the server. A "
            "password may also be given in PGPASSWORD or ~/.pgpass."
        ) from None
    with closing(connection):
        try:
            connection.set_session("REPEATABLE READ", readonly=True)
            cursor = connection.cursor()
            cursor.execute(_SESSION)
            return read_database(_PostgreSQL(cursor), name, request)
        except psycopg2.Error as error:
            # The server's own message may quote a cell.
            raise InputError(
                f"{request.source} could not be read ({type(error).__name__}). Check that SELECT * works on "
                "the table in a read-only transaction."
            ) from None


def _parameters(url: str, source: str) -> dict[str, Any]:
    with suppress(psycopg2.Error, ValueError):
        return parse_dsn(url)
    # Raised out here, where Python chains no cause to it: libpq's message quotes the URL.
    raise InputError(
        f"{source} has a parameter that PostgreSQL does not know, or a character that must be escaped. In a "
        "password, write % as %25, = as %3D and a space as %20; or leave it out, and set PGPASSWORD."
    )


class _Received(io.BytesIO):
    """COPY writes a row at a time, so a table beyond the limits is refused before all of it has come."""

    def __init__(self, request: ReadRequest) -> None:
        self.request, self.rows, self.longest = request, 0, 0

    def write(self, row: Any) -> int:
        self.rows, self.longest = self.rows + 1, max(self.longest, len(row))
        self.request.require_shape(self.rows)
        self.request.options.require_within("max_bytes", self.tell() + len(row), self.request.source, "bytes")
        return super().write(row)


@dataclass(frozen=True)
class _PostgreSQL:
    cursor: Any
    is_file: ClassVar[bool] = False

    def relations(self) -> list[Relation]:
        self.cursor.execute(_RELATIONS)
        return [Relation(*row) for row in self.cursor]

    def rows(self, relation: Relation, request: ReadRequest) -> Rows:
        self.cursor.execute(_PRIMARY_KEY, [relation.sql])
        key = ", ".join(f"source.{identifier(name)}" for (name,) in self.cursor)
        self.cursor.execute(f"SELECT * FROM {relation.sql} LIMIT 0")
        columns = list(self.cursor.description or ())
        request.require_shape(columns=len(columns))
        if not columns:
            return Rows(pa.table({}), ordered=True)
        cells = ", ".join(
            ("extract(epoch FROM {})" if c.type_code == _INTERVAL else "{}::text").format(identifier(c.name))
            for c in columns
        )
        query = f"SELECT {cells} FROM {relation.sql} AS source{key and ' ORDER BY '}{key}"
        texts = self._copied(query, [column.name for column in columns], request)
        typed = [_typed(x, column, request) for x, column in zip(texts.columns, columns, strict=True)]
        untyped = [c.name for c in columns if c.type_code == _NUMERIC and _decimal(c) is None]
        return Rows(pa.table(typed, texts.column_names), bool(key), untyped)

    def _copied(self, query: str, names: list[str], request: ReadRequest) -> pa.Table:
        received, schema = _Received(request), pa.schema([(name, pa.string()) for name in names])
        self.cursor.copy_expert(f"COPY ({query}) TO STDOUT (FORMAT csv, FORCE_QUOTE *)", received)
        if not received.rows:
            return schema.empty_table()
        return csv.read_csv(
            pa.BufferReader(received.getvalue()),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=2**20 + 2 * received.longest),
            csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=schema,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )


def _typed(texts: pa.ChunkedArray, column: Any, request: ReadRequest) -> pa.ChunkedArray:
    wanted = _decimal(column) if column.type_code == _NUMERIC else _TYPES.get(column.type_code, pa.string())
    if wanted is None:
        # A numeric of any size. Whole ones may be codes with more digits than a float keeps.
        whole = pc.all(pc.match_substring_regex(texts, "^-?[0-9]+$")).as_py()
        with suppress(pa.ArrowInvalid):
            return texts.cast(pa.int64() if whole else pa.float64())
        return texts
    with suppress(pa.ArrowInvalid):
        if pa.types.is_time(wanted):
            return pc.binary_join_element_wise("1970-01-01", texts, " ").cast(pa.timestamp("us")).cast(wanted)
        return durations(texts) if pa.types.is_duration(wanted) else texts.cast(wanted)
    require_typeless_allowed(column.name, request)
    return texts


def _decimal(column: Any) -> pa.DataType | None:
    fits = column.precision and 0 <= column.scale <= column.precision <= 38
    return pa.decimal128(column.precision, column.scale) if fits else None
