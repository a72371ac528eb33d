"""`results.duckdb`: a copy of the records for SQL, brought up to date whenever nobody else holds it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
from filelock import FileLock, Timeout

from privgrain.errors import InputError
from privgrain.files import FilePath, replacing
from privgrain.notes import warn
from privgrain.store.home import Home
from privgrain.store.mirror import update_mirror

SECONDS_TO_WAIT_FOR_A_RUN = 20

BUSY = "results.duckdb is open in another program. Results are safe; the next command adds them to it."

_WITHOUT_OWN_TABLES = (
    "results.duckdb is open in another program. This answer has all results, but not your own tables."
)
# Nothing is ever downloaded, whatever a query names.
_OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False}


@dataclass(frozen=True)
class QueryResult:
    table: pa.Table
    from_file: bool
    """False when the file was busy, and the query saw all results but not the user's own tables."""

    @property
    def columns(self) -> list[str]:
        return self.table.column_names

    @property
    def rows(self) -> list[tuple[Any, ...]]:
        return list(zip(*(column.to_pylist() for column in self.table.columns), strict=True))


@dataclass(frozen=True)
class Database:
    home: Home

    def publish(self) -> bool:
        """Bring the file up to date in one transaction. False if someone else holds it."""
        try:
            with self._turn():
                return self._publish()
        except Timeout:
            return False

    def query(self, sql: str) -> QueryResult:
        """Answer from the latest results, whether or not the file is free. Nothing can be changed."""
        with self._latest() as (connection, from_file):
            try:
                if not from_file:
                    connection.execute("BEGIN TRANSACTION READ ONLY")
                relation = connection.sql(sql)
                if relation is None:
                    raise InputError("The query gives no rows to show. Try: SHOW TABLES")
                answer: pa.Table = relation.to_arrow_table()
            except duckdb.Error as error:
                advice = f"\nTo change the database, open it yourself: duckdb {self.home.database}"
                raise InputError(f"{error}{advice if 'read-only' in str(error) else ''}") from None
        if not from_file:
            warn([_WITHOUT_OWN_TABLES])
        return QueryResult(answer, from_file)

    def _turn(self) -> FileLock:
        """Our own processes take turns, so that only a user's program is ever found in the way."""
        return FileLock(self.home.records / ".database.lock", timeout=SECONDS_TO_WAIT_FOR_A_RUN)

    def _publish(self) -> bool:
        if not self.home.database.exists():
            with replacing(self.home.database) as scratch:
                duckdb.connect(scratch).close()
        connection = self._connect(read_only=False)
        if connection is None:
            return False
        with connection:
            update_mirror(connection, self.home)
        return True

    def _connect(self, read_only: bool) -> duckdb.DuckDBPyConnection | None:
        try:
            return duckdb.connect(self.home.database, read_only=read_only, config=_OFFLINE)
        except duckdb.ConnectionException:
            return None  # This very process holds it, as a notebook does.
        except duckdb.Error as error:
            if "lock" in str(error).lower() or "another process" in str(error):
                return None
            raise InputError(
                f"{self.home.database} cannot be opened ({error}). Move it aside, and the next command "
                "rebuilds every result from the records."
            ) from None

    @contextmanager
    def _latest(self) -> Iterator[tuple[duckdb.DuckDBPyConnection, bool]]:
        connection = self._connect(read_only=True) if self.publish() else None
        with connection or duckdb.connect(config=_OFFLINE) as opened:
            if connection is None:
                update_mirror(opened, self.home)
            yield opened, connection is not None


def query(sql: str, *, home: FilePath | None = None) -> pd.DataFrame:
    """Query the latest results with DuckDB's SQL. Nothing can be changed.

    Parameters
    ----------
    sql : str
        Such as ``"SELECT * FROM metrics"`` or ``"SHOW TABLES"``.
    home : path, optional
        By default ``PRIVGRAIN_HOME``, else ``~/.privgrain``.

    Examples
    --------
    >>> list(privgrain.query("SELECT dataset, method, auc FROM metrics"))
    ['dataset', 'method', 'auc']
    """
    return Database(Home.open(home)).query(sql).table.to_pandas()
