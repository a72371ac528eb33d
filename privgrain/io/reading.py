"""The one way from a file or a DataFrame to a table."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from privgrain.errors import InputError, listing
from privgrain.io.constraints_file import under_names
from privgrain.io.hierarchies.files import HierarchyRows
from privgrain.io.hierarchies.folder import match_files
from privgrain.io.hierarchies.given import given_hierarchy
from privgrain.io.interpreting import ColumnReader, read_columns
from privgrain.io.labelling import labelled, lists_codes, with_gaps
from privgrain.io.options import ReadOptions
from privgrain.io.respelling import notes_on
from privgrain.io.schema import Schema
from privgrain.io.schema_file import load_schema
from privgrain.io.sources.arrow import is_frame, read_any_frame
from privgrain.io.sources.layout import ReadRequest, distinct_names
from privgrain.io.sources.opening import read_source
from privgrain.io.sources.raw import RawColumn, RawTable, TypedNumbers, clean
from privgrain.locations import Location
from privgrain.notes import warn
from privgrain.table.constraints import Constraints
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.style import Kind
from privgrain.table.table import Table, column_name, resolve_name
from privgrain.table.wording import counted


class ArrowStream(Protocol):
    """Anything that exports Arrow data, as polars and pyarrow tables do."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame | ArrowStream | Table
"""A path or a PostgreSQL URL, a pandas or polars DataFrame, an Arrow table, or a `Table` that is read."""
HierarchySource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
"""A folder of files in ARX's format, or by column: a file's path, a dict, a DataFrame or a `Hierarchy`."""
SchemaSource: TypeAlias = str | os.PathLike[str] | Schema
"""A schema file from `privgrain inspect`, or `Schema.of(table)` to read rows as that table's were read."""


def read_table(
    source: TableSource,
    *,
    target: str | None = None,
    hierarchies: HierarchySource | None = None,
    schema: SchemaSource | None = None,
    options: ReadOptions | None = None,
    private: bool = False,
    outcome: str | None = None,
) -> Table:
    """Read a file, a table of a database or a frame, as a table whose cells are sets.

    Whatever had to be assumed is given as a `PrivgrainWarning`, and kept in the result's `notes`.
    Whatever cannot be settled raises `InputError`.

    Parameters
    ----------
    source : path, URL, DataFrame, Arrow table or Table
        A database's path or URL may end in ``#`` and a table's name. A `Table` is returned as it is.
    target : str, optional
        A column whose labels are kept as they are written, even if they look like numbers.
    hierarchies : folder or mapping, optional
        What group labels such as ``Europe`` stand for: a folder of files in ARX's format, or by column a
        file's path, a dict or a DataFrame.
    schema : path or Schema, optional
        A file from ``privgrain inspect``, or ``Schema.of(table)`` to read rows as that table's were read.
    options : ReadOptions, optional
        The sheet or table, separator, encoding and limits, where the file does not settle them.
    private : bool
        No cell changes how another is read, as a differentially private release needs.
    outcome : str, optional
        A target that may hold numbers. It is read as labels if numbers would merge ``1.1`` and ``1.10``.

    Examples
    --------
    >>> table = privgrain.read_table(pd.DataFrame({"age": ["34", "[30-39]", "*"]}))
    >>> table.grain_counts()
    {'original': 1, 'generalized': 1, 'missing': 1}
    """
    if isinstance(source, Table):
        if any(given is not None for given in (hierarchies, schema)) or options not in (None, ReadOptions()):
            warn(
                [f"{source.source} is read already, so its hierarchies, schema and options stay as they are."]
            )
        return source
    table = parse_table(source, target, hierarchies, schema, options, private, outcome)
    warn(table.notes)
    return table


def read_like(
    source: TableSource,
    like: Schema,
    hierarchies: HierarchySource | None,
    schema: SchemaSource | None,
    options: ReadOptions | None,
) -> Table:
    """Read the columns of `like` as they were read before, and any others by the user's `schema`."""
    if isinstance(source, Table):
        return source
    if schema is not None:
        like = like.completed_by(schema if isinstance(schema, Schema) else load_schema(Path(schema)))
    return read_table(source, hierarchies=hierarchies, schema=like, options=options)


def parse_table(
    source: Any,
    target: str | None = None,
    hierarchies: HierarchySource | None = None,
    schema: SchemaSource | None = None,
    options: ReadOptions | None = None,
    private: bool = False,
    outcome: str | None = None,
) -> Table:
    """`read_table` without its warnings, for a table of our own making."""
    return _parse(source, target, hierarchies, schema, options, private, outcome)[0]


def read_verbatim(
    source: Any, hierarchies: HierarchySource | None, schema: SchemaSource | None, options: ReadOptions | None
) -> tuple[Table, RawTable]:
    """`read_table` of a file or a frame, and its cells as it holds them."""
    table, raw = _parse(source, None, hierarchies, schema, options, verbatim=True)
    warn(table.notes)
    return table, raw


def open_table(
    source: Any,
    target: str,
    hierarchies: HierarchySource | None,
    schema: SchemaSource | None,
    options: ReadOptions | None,
) -> Callable[[bool], Table]:
    """Read a source once, for two tables: with the target's labels as written, or with it like any column."""
    options = options or ReadOptions()
    opened = _open(source, target, schema, options)
    return cache(lambda as_labels: _interpret(*opened, target if as_labels else None, hierarchies, options))


def _parse(
    source: Any,
    target: str | None,
    hierarchies: HierarchySource | None,
    schema: SchemaSource | None,
    options: ReadOptions | None,
    private: bool = False,
    outcome: str | None = None,
    verbatim: bool = False,
) -> tuple[Table, RawTable]:
    options = options or ReadOptions()
    opened = _open(source, target, schema, options, private, verbatim)
    return _interpret(*opened, target, hierarchies, options, private, outcome), opened[0]


def _open(
    source: Any,
    target: str | None,
    schema: SchemaSource | None,
    options: ReadOptions,
    private: bool = False,
    verbatim: bool = False,
) -> tuple[RawTable, str, Schema]:
    if not isinstance(schema, Schema):
        schema = Schema(()) if schema is None else load_schema(Path(schema))
    target = None if target is None else clean(column_name(target))
    location = None if is_frame(source) else _location(source, options)
    name = location.name if location else "the DataFrame"
    expected = schema.names if target is None else (*schema.names, target)
    request = ReadRequest(name, options, expected, schema.is_fitted, private, verbatim)
    raw = read_source(location, request) if location else read_any_frame(source, request)
    name = raw.name or name
    _require_cells(raw, replace(request, source=name), rows_needed=bool(location) or not schema.is_fitted)
    return raw, name, schema


def _interpret(
    raw: RawTable,
    name: str,
    schema: Schema,
    target: str | None,
    hierarchies: HierarchySource | None,
    options: ReadOptions,
    private: bool = False,
    outcome: str | None = None,
) -> Table:
    names, renaming = distinct_names([column.name for column in raw.columns], name)
    names = _as_known(names, schema.names)
    columns = {name: replace(column, name=name) for name, column in zip(names, raw.columns, strict=True)}
    target = None if target is None else resolve_name(clean(column_name(target)), names, name)
    outcome = None if outcome is None else resolve_name(clean(column_name(outcome)), names, name)
    known = {column.name: column for column in schema.columns}
    facts = under_names(schema.facts or Constraints(), names, name)
    coded = columns

    def decoded(key: str, codes: bool) -> RawColumn | TypedNumbers:
        return labelled(coded[key], known.get(key), facts.domains.get(key), codes, key == target)

    columns = {key: decoded(key, options.codes) for key in coded}
    groupings, grouping_notes = _groupings(hierarchies, columns, name, options, private)
    columns |= {key: decoded(key, True) for key, rows in groupings.items() if lists_codes(rows, columns[key])}
    notes = [*raw.notes, *renaming, *grouping_notes]

    readers = [
        ColumnReader(
            column,
            name,
            options,
            known.get(key),
            groupings.get(key),
            key == target,
            facts.domains.get(key),
            private,
            key == outcome,
        )
        for key, column in columns.items()
    ]
    readings = read_columns(readers, raw.separator, schema.is_fitted)
    notes += [note for reading in readings for note in reading.notes]
    if not schema.is_fitted:
        notes += notes_on(name, ((reading.column.name, reading.changes) for reading in readings))
        notes += _unused_notes([reader for reader in readers if not reader.known], name)
        if absent := [key for key in schema.names if key not in columns]:
            notes.append(f"{name} lacks {listing(absent)}, which the schema names.")
    found = {reading.column.name: reading.hierarchy for reading in readings if reading.hierarchy}
    alone = {reading.column.name: reading.inferred for reading in readings if reading.inferred is not None}
    read = tuple(with_gaps(reading.column, raw.gaps.get(i)) for i, reading in enumerate(readings))
    return Table(read, found, name, tuple(notes), facts, raw.unread, {} if raw.swayed else alone)


def require_listed(table: Table) -> None:
    """Refuse exact values that their column's hierarchy file does not list."""
    for name, hierarchy in table.hierarchies.items():
        column = table[name]
        lacking = np.flatnonzero(hierarchy.lacks(column.values))
        if len(lacking):
            rows = np.flatnonzero(np.isin(column.codes, lacking))
            count = counted(len(lacking), "value is", "values are")
            raise InputError(
                f'{table.source}, column "{name}": {count} not in its hierarchy file '
                f"({counted(len(rows), 'row')}, first in data row {rows[0] + 1}). Add them to that file, or "
                "leave out --hierarchies to have them derived."
            )


def _location(source: object, options: ReadOptions) -> Location:
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A table is read from a path, a pandas or polars DataFrame or an Arrow table, not a "
            f"{type(source).__name__}.{' Call its collect() first.' * hasattr(type(source), 'collect')}"
        )
    return Location.of(source, options.table)


def _groupings(
    hierarchies: HierarchySource | None,
    columns: Mapping[str, RawColumn | TypedNumbers],
    source: str,
    options: ReadOptions,
    private: bool,
) -> tuple[Mapping[str, HierarchyRows | Hierarchy], list[str]]:
    found: Mapping[str, HierarchyRows | Hierarchy] = {}
    notes: list[str] = []
    if isinstance(hierarchies, Mapping):
        keys = _as_known([clean(str(key)) for key in hierarchies], list(columns))
        given = dict(zip(keys, hierarchies.values(), strict=True))
        found = {
            key: given_hierarchy(given[key], columns[key], options, private)
            for key in given
            if key in columns
        }
        # A model passes all of its hierarchies, whichever columns the new rows have.
        if absent := [key for key in given if key not in columns and not isinstance(given[key], Hierarchy)]:
            notes.append(f"{source} has no column {listing(absent)}, for which a hierarchy is given.")
    elif isinstance(hierarchies, str | os.PathLike):
        found, notes = match_files(Path(hierarchies), columns, source, options)
    elif hierarchies is not None:
        raise InputError(
            f"hierarchies takes a folder or a dict by column name, not a {type(hierarchies).__name__}."
        )
    return found, notes + [
        note for rows in found.values() if isinstance(rows, HierarchyRows) for note in rows.notes
    ]


def _require_cells(raw: RawTable, request: ReadRequest, rows_needed: bool) -> None:
    if not raw.columns:
        raise InputError(f"{request.source} has no columns. Give a table with at least one.")
    if rows_needed and not len(raw.columns[0]):
        raise InputError(f"{request.source} has column names but no rows. Give a table with at least one.")
    request.require_shape(len(raw.columns[0]), len(raw.columns))
    longest = max(len(column.name) for column in raw.columns)
    request.options.require_within("max_cell_length", longest, request.source, "characters in a cell")


def _as_known(names: Sequence[str], known: Sequence[str]) -> list[str]:
    """Each name in the letter case that it is known by."""
    free = {name.strip().casefold(): name for name in set(known).difference(names)}
    taken = set(known)
    return [name if name in taken else free.pop(name.casefold(), name) for name in names]


def _unused_notes(readers: Sequence[ColumnReader], source: str) -> list[str]:
    notes = []
    for kind, what in ((Kind.IDENTIFIER, "identifiers"), (Kind.TEXT, "free text")):
        if names := [reader.raw.name for reader in readers if reader.kind is kind]:
            notes.append(
                f"{source}: {listing(names, 40)} taken for {what}, whose values are never learned from or "
                "released. To use such a column, change its kind in a --schema file."
            )
    return notes
