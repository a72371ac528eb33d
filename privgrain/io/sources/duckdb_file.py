"""A table of a DuckDB file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import duckdb

from privgrain.errors import InputError
from privgrain.io.sources.databases import (
    BATCH_ROWS,
    Relation,
    Rows,
    durations,
    identifier,
    read_database,
    require_typeless_allowed,
    within_limits,
)
from privgrain.io.sources.layout import ReadRequest
from privgrain.io.sources.raw import RawTable

# A view is somebody's code. It gets no other file, no network and no extension.
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # It would spill rows into a folder beside the file.
    "temp_directory": "",
}
# Arrow gets these in types that the reader would not understand.
_AS_TEXT = r"UUID|TIME WITH TIME ZONE|BIGNUM|BIT|U?HUGEINT|VARIANT|(MAP|UNION)\(.*"


def read_duckdb(path: Path, name: str | None, request: ReadRequest) -> RawTable:
    try:
        connection = duckdb.connect(path.absolute(), read_only=True, config=_SETTINGS)
    except duckdb.Error as error:
        in_use = re.search(r"(?i)\block\b|already (open|attached)|different configuration", str(error))
        raise InputError(
            f"{request.source} is open in another program or connection. Close that, or read a copy."
            if in_use
            else f"{request.source} could not be opened by DuckDB {duckdb.__version__} "
            f"({type(error).__name__}). It may be damaged, encrypted or newer. Export the table as Parquet."
        ) from None
    with connection:
        try:
            connection.execute("SET TimeZone = 'UTC'")
            return read_database(_DuckDB(connection), name, request)
        except (duckdb.Error, OSError) as error:
            # DuckDB's own message may quote a cell.
            raise InputError(
                f"{request.source} could not be read ({type(error).__name__}). If it is a view that fails, "
                "or needs other files or an extension, store its rows as a table."
            ) from None


@dataclass(frozen=True)
class _DuckDB:
    connection: duckdb.DuckDBPyConnection
    is_file: ClassVar[bool] = True

    def relations(self) -> list[Relation]:
        listed = self.connection.execute(
            "SELECT table_schema, table_name, table_type = 'VIEW', table_schema = 'main' "
            "FROM system.information_schema.tables WHERE table_catalog = current_database()"
        )
        return [Relation(*row) for row in listed.fetchall()]

    def rows(self, relation: Relation, request: ReadRequest) -> Rows:
        # A schema may have the file's name, so the name is given in full.
        ((database,),) = self.connection.execute("SELECT current_database()").fetchall()
        table = f"{identifier(database)}.{relation.sql}"
        columns = [row[:2] for row in self.connection.execute(f"DESCRIBE {table}").fetchall()]
        request.require_shape(columns=len(columns))
        cells = ", ".join(
            f"{self._cells(table, name, declared, request)} AS {identifier(name)}"
            for name, declared in columns
        )
        reader = self.connection.sql(f"SELECT {cells} FROM {table}").to_arrow_reader(BATCH_ROWS)
        read = within_limits(reader, reader.schema, request)
        for position, (name, declared) in enumerate(columns):
            if declared == "INTERVAL":
                read = read.set_column(position, name, durations(read[position]))
        # DuckDB keeps a table's rows in the order in which they were put in.
        return Rows(read, ordered=not relation.is_view)

    def _cells(self, table: str, name: str, declared: str, request: ReadRequest) -> str:
        column = identifier(name)
        if declared.startswith(("DATE", "TIMESTAMP")) and not declared.endswith("]"):
            odd = f"SELECT 1 FROM {table} WHERE isinf({column}) OR year({column}) NOT BETWEEN 1 AND 9999"
            if self.connection.execute(f"{odd} LIMIT 1").fetchall():
                require_typeless_allowed(name, request)
                return f"{column}::VARCHAR"
        if declared == "INTERVAL":
            return f"epoch({column})"
        return f"{column}::VARCHAR" if re.fullmatch(_AS_TEXT, declared) else column
