"""A table of a SQLite file. SQLite does not hold a column to its declared type, so the cells have a say."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from privgrain.errors import InputError
from privgrain.io.sources.databases import BATCH_ROWS, Relation, Rows, read_database
from privgrain.io.sources.layout import ReadRequest
from privgrain.io.sources.objects import cell_text
from privgrain.io.sources.raw import RawTable

_BYTES_OF_A_NUMBER = 8


def read_sqlite(path: Path, name: str | None, request: ReadRequest) -> RawTable:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            connection.execute("PRAGMA trusted_schema = OFF")
            return read_database(_SQLite(connection), name, request)
    except sqlite3.Error as error:
        # SQLite's own message may quote a cell.
        cause = getattr(error, "sqlite_errorname", "text that is not UTF-8")
        raise InputError(
            f"{request.source} could not be read ({cause}). If another program is writing to it, try again. "
            "Else export the table as CSV."
        ) from None


@dataclass(frozen=True)
class _SQLite:
    connection: sqlite3.Connection
    is_file: ClassVar[bool] = True

    def relations(self) -> list[Relation]:
        listed = self.connection.execute(
            "SELECT name, type = 'view' FROM sqlite_master "
            "WHERE type IN ('table', 'view') AND substr(name, 1, 7) != 'sqlite_'"
        )
        return [Relation("main", name, bool(is_view)) for name, is_view in listed]

    def rows(self, relation: Relation, request: ReadRequest) -> Rows:
        declared = dict(
            self.connection.execute("SELECT name, type FROM pragma_table_info(?)", [relation.name])
        )
        # Without an index, a table's rows come in the order of their key.
        cursor = self.connection.execute(f"SELECT * FROM {relation.sql} NOT INDEXED")
        names, size = [column[0] for column in cursor.description], 0
        rows: list[tuple[Any, ...]] = []
        while batch := cursor.fetchmany(BATCH_ROWS):
            rows += batch
            size += sum(len(x) if type(x) in (str, bytes) else _BYTES_OF_A_NUMBER for r in batch for x in r)
            request.require_shape(len(rows), len(names))
            request.options.require_within("max_bytes", size, request.source, "bytes")
        columns = [_typed([row[i] for row in rows], declared.get(name, "")) for i, name in enumerate(names)]
        return Rows(pa.table(columns, names), ordered=not relation.is_view, untyped=names)


def _typed(cells: Sequence[Any], declared: str) -> pa.Array:
    """In the declared type if all cells fit it; else in the type that they share; else as text."""
    found, declared = set(map(type, cells)) - {type(None)}, declared.upper()
    if found <= {int} and declared.startswith("BOOL") and set(cells) <= {0, 1, None}:
        return pa.array(cells, pa.int64()).cast(pa.bool_())
    with suppress(pa.ArrowInvalid):
        if found and found <= {int, float}:
            return pa.array(cells, pa.int64() if found == {int} else pa.float64())
        if found == {str} and re.match("DATE|TIMESTAMP", declared):
            return pa.array(cells).cast(pa.date32() if declared == "DATE" else pa.timestamp("us"))
    return pa.array(
        cells if found == {str} else [None if x is None else cell_text(x) for x in cells], pa.string()
    )
