"""What all databases share: choosing one of their tables, and reading its rows in a stable order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from privgrain.errors import InputError, listing
from privgrain.io.sources.arrow import cells_of, columns_of
from privgrain.io.sources.layout import ReadRequest
from privgrain.io.sources.raw import RawColumn, RawTable, TypedNumbers

OTHER_TABLES = "other tables of its database"
BATCH_ROWS = 8192


@dataclass(frozen=True)
class Relation:
    """A table or a view, as the database's own catalogue names it. No other name is ever put into SQL."""

    schema: str
    name: str
    is_view: bool
    in_default_schema: bool = True

    def __str__(self) -> str:
        return self.name if self.in_default_schema else f"{self.schema}.{self.name}"

    @property
    def sql(self) -> str:
        return f"{identifier(self.schema)}.{identifier(self.name)}"


@dataclass(frozen=True, eq=False)
class Rows:
    table: pa.Table
    ordered: bool
    """The database gives them in the same order every time."""
    untyped: Sequence[str] = ()
    """The columns whose types their cells decided."""


class Database(Protocol):
    """An open connection that cannot write."""

    is_file: ClassVar[bool]

    def relations(self) -> list[Relation]: ...

    def rows(self, relation: Relation, request: ReadRequest) -> Rows: ...


def read_database(database: Database, name: str | None, request: ReadRequest) -> RawTable:
    relations = database.relations()
    relation = _chosen(relations, name, request.source)
    # In a URL, what stands before an @ could be a password.
    shown = str(relation) if database.is_file else str(relation).replace("@", "%40")
    request = replace(request, source=f"{request.source}#{shown}")
    rows = database.rows(relation, request)
    table, columns, notes = rows.table, columns_of(rows.table), []
    # Under a fitted schema they are rows to predict, and the answers must line up with the user's own query.
    if not rows.ordered and not request.keep_empty_rows:
        table = table.take(_sorting(columns))
        columns = columns_of(table)
    elif not rows.ordered:
        notes.append(f"{request.source} has no primary key, so its rows are in the order that SELECT * gave.")
    columns = [
        replace(column, source_type=replace(column.source_type, inferred=column.name in rows.untyped))
        for column in columns
    ]
    unread = (OTHER_TABLES,) if database.is_file and len(relations) > 1 else ()
    return RawTable(columns, tuple(notes), unread=unread, cells=cells_of(table, request), name=request.source)


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def within_limits(batches: Iterable[pa.RecordBatch], schema: pa.Schema, request: ReadRequest) -> pa.Table:
    kept, rows, size = [], 0, 0
    for batch in batches:
        rows, size = rows + len(batch), size + batch.nbytes
        request.require_shape(rows, batch.num_columns)
        request.options.require_within("max_bytes", size, request.source, "bytes")
        kept.append(batch)
    return pa.Table.from_batches(kept, schema)


def durations(seconds: pa.ChunkedArray) -> pa.ChunkedArray:
    microseconds = pc.round(pc.multiply(seconds.cast(pa.float64()), 1e6))
    return microseconds.cast(pa.int64()).cast(pa.duration("us"))


def require_typeless_allowed(column: str, request: ReadRequest) -> None:
    """A column is read as text if a cell fits no type of ours. One person must not decide that in private."""
    if request.private:
        raise InputError(
            f'{request.source}, column "{column}": it has cells such as infinity, which its type does not '
            "hold here, and under --epsilon one cell must not decide how the others are read. Make them NULL "
            "in a view, and read that."
        )


def _chosen(relations: Sequence[Relation], name: str | None, source: str) -> Relation:
    if not relations:
        raise InputError(f"{source} has no table that you may read. Check the database and your rights.")
    found = list(relations) if name is None else _matches(relations, name)
    if len(found) == 1:
        return found[0]
    fault = "has several tables" if found else "has no such table"
    raise InputError(
        f"{source} {fault}. Choose one of {listing(sorted(map(str, found or relations)), 40)} with "
        "--table NAME, or with #NAME after the source."
    )


def _matches(relations: Sequence[Relation], name: str) -> list[Relation]:
    """A name in full goes before one without its schema, and its exact letter case before any other."""
    for fold in (str, str.casefold):
        for spellings in (lambda r: (str(r), f"{r.schema}.{r.name}", r.sql), lambda r: (r.name,)):
            if found := [r for r in relations if fold(name) in map(fold, spellings(r))]:
                return found
    return []


def _sorting(columns: Sequence[RawColumn | TypedNumbers]) -> pa.Array:
    """By every cell, and here, so that neither the server's collation nor a type without an order matters."""
    keys = {
        str(position): column.labels.take(column.codes) if isinstance(column, RawColumn) else column.numbers
        for position, column in enumerate(columns)
    }
    return pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys])
