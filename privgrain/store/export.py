"""The results as plain files, with no person's row."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from privgrain.errors import InputError
from privgrain.files import FilePath, replacing
from privgrain.io.formulas import guarded
from privgrain.store.datasets import DatasetNames, dataset_names
from privgrain.store.home import Home
from privgrain.store.mirror import update_mirror
from privgrain.store.names import require_stored
from privgrain.store.rows import MetaFeaturesRow

FORMAT_VERSION = 7
MANIFEST = "privgrain-export.json"

# pymfe's features include each table's extremes, from which one person's value can be worked out.
# So can a rare category's own coefficient, which is an estimate's truth.
_WITHOUT_FEATURES = "SELECT COLUMNS(lambda name: name NOT IN ('meta_features', 'term', 'truth'))"


def export_results(
    out: FilePath, datasets: DatasetNames = (), *, csv: bool = False, home: FilePath | None = None
) -> dict[str, int]:
    """Write a file for each SQL table of results, with no person's row. Returns each one's number of rows.

    Parameters
    ----------
    out : path
        A new folder, or an earlier export to replace.
    datasets : str or list of str
        Only their results. By default all.
    csv : bool
        Write CSV files, in place of Parquet.
    home : path, optional
        By default ``PRIVGRAIN_HOME``, else ``~/.privgrain``.

    Examples
    --------
    >>> privgrain.export_results("export", home="a-new-home")["metrics"]
    0
    """
    opened, folder, names = Home.open(home), Path(out), dataset_names(datasets)
    for name in names:
        require_stored(opened, name)
    if folder.exists() and not (folder / MANIFEST).exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is neither empty nor an earlier export. Give --out a new folder.")
    tables = _result_tables(opened, names)
    folder.mkdir(parents=True, exist_ok=True)
    counts = {name: len(table) for name, table in tables.items()}
    with replacing(folder / MANIFEST) as scratch:
        about = {"format_version": FORMAT_VERSION, "privgrain": version("privgrain"), "rows": counts}
        scratch.write_text(json.dumps(about, indent=2))
    for name, table in tables.items():
        (folder / f"{name}.{'parquet' if csv else 'csv'}").unlink(missing_ok=True)
        with replacing(folder / f"{name}.{'csv' if csv else 'parquet'}") as scratch:
            if csv:
                pyarrow.csv.write_csv(
                    pa.table(list(map(_for_csv, table.columns)), table.column_names), scratch
                )
            else:
                pq.write_table(table, scratch)
    return counts


def _result_tables(home: Home, datasets: Sequence[str]) -> dict[str, pa.Table]:
    """The tables, built from the records. A user may have copied people's rows into results.duckdb."""
    with duckdb.connect() as connection:
        update_mirror(connection, home)
        names = connection.sql("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main' ORDER BY 1")
        chosen, parameters = (
            ("WHERE dataset IN (SELECT unnest(?))", [list(datasets)]) if datasets else ("", [])
        )
        return {
            name: connection.sql(
                f"{_WITHOUT_FEATURES} FROM {name} {chosen}", params=parameters
            ).to_arrow_table()
            for (name,) in names.fetchall()
            if name != MetaFeaturesRow.table
        }


def _for_csv(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if pa.types.is_nested(column.type):
        return pa.array(map(json.dumps, column.to_pylist(maps_as_pydicts="strict")), pa.string())
    return guarded(column.combine_chunks()) if pa.types.is_string(column.type) else column
