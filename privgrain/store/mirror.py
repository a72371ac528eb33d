"""The SQL that mirrors a home's records and tables in a DuckDB database."""

import glob

import duckdb
import pyarrow as pa

from privgrain.audit.defaults import AUDIT_VERSION, FIRST_AUDIT
from privgrain.store.home import Home
from privgrain.store.records import SHIPPED_META_DATASET, Records, arrow_schema, completed, read_record
from privgrain.store.rows import ROW_TYPES, DatasetRow, Row, StudyRow, VariantRow
from privgrain.store.tables import CELLS

FORMAT_VERSION = 7

# Columns since the first release, oldest first. They come last, so that others keep their places.
ADDED_COLUMNS: tuple[str, ...] = (
    *("audit_version", "outdated", "first_audit_version", "design", "fingerprint", "bare_fingerprint"),
    *("linkability_source", "paper_linkability", "paper_linkability_source", "paper_linkability_note"),
    *("trial_chance", "usefulness", "usefulness_reasons", "overlap", "named_overlaps", "predictability"),
    *("person", "sequence", "weight", "people"),
    *("task", "rps_skill", "mae_steps", "kappa", "r2", "rmse", "mae"),
    *("analyses", "estimate_shift", "estimate_widening", "sha256", "qualified"),
)

# The views of each dataset's rows, and their files within the folder of its current version.
PEOPLE_VIEWS = {
    "source": "source.parquet",
    "anonymized": "study/*/*/anonymized.parquet",
    "prepared": "study/*/*/prepared/*.parquet",
    "variants": "variants/*/*/*.parquet",
}

_VARIANT = ", ".join([*VariantRow.identity, "synthesizer", "code_version"])
_AS_THE_PAPER = "profile = 'paper' AND paper_linkability_source IS NOT NULL"
VARIANTS = f"""
    SELECT * EXCLUDE (recorded_at, paper_linkability, paper_linkability_source)
             REPLACE (if({_AS_THE_PAPER}, paper_linkability, variant_risk.linkability) AS linkability),
           auc / auc_original AS relative_auc,
           CASE WHEN {_AS_THE_PAPER} THEN paper_linkability_source
                WHEN verdict IS NOT NULL THEN 'privgrain' END AS linkability_source
    FROM variant_syntheses
    SEMI JOIN datasets USING (dataset, data_version)
    LEFT JOIN (SELECT * EXCLUDE (recorded_at) FROM variant_utility) USING ({_VARIANT})
    LEFT JOIN (SELECT * EXCLUDE (recorded_at) FROM variant_risk) variant_risk USING ({_VARIANT})
    ORDER BY dataset, seed, qi_set, config
"""

META_DATASET = f"""
    SELECT * REPLACE (coalesce(audit_version, {FIRST_AUDIT}) AS audit_version) FROM (
        SELECT * EXCLUDE (outdated), false AS shipped FROM own_meta_dataset
        UNION ALL BY NAME SELECT *, true AS shipped FROM read_parquet({{shipped}}, hive_partitioning = false)
    )
"""

_MIRRORED_COLUMNS = """
    SELECT table_name, list(column_name ORDER BY column_index) FROM duckdb_columns()
    WHERE schema_name = 'privgrain' GROUP BY ALL
"""


def update_mirror(connection: duckdb.DuckDBPyConnection, home: Home) -> None:
    connection.begin()
    connection.execute("CREATE SCHEMA IF NOT EXISTS privgrain; CREATE SCHEMA IF NOT EXISTS people")
    connection.execute(f"CREATE OR REPLACE TABLE privgrain.format AS SELECT {FORMAT_VERSION} AS version")
    columns = dict(connection.execute(_MIRRORED_COLUMNS).fetchall())
    for row_type in ROW_TYPES:
        _load_changed_records(connection, home, row_type, columns.get(row_type.table))
        _rebuild_public_tables(connection, row_type)
    _create(connection, "variants", VARIANTS)
    _create(
        connection,
        "meta_dataset",
        META_DATASET.format(shipped=literal(glob.escape(str(SHIPPED_META_DATASET)))),
    )
    _point_people_views(connection, home)
    connection.commit()


def _load_changed_records(
    connection: duckdb.DuckDBPyConnection, home: Home, row_type: type[Row], columns: list[str] | None
) -> None:
    """`privgrain.<table>`, which has these columns so far, mirrors the record files that changed."""
    mirror, schema = (
        f"privgrain.{row_type.table}",
        arrow_schema(row_type).append(pa.field("record", pa.string())),
    )
    stamps = {}
    for path in Records(home).files(row_type):
        try:
            status = path.stat()
        except FileNotFoundError:
            continue
        stamps[f"{path.stem}:{status.st_mtime_ns}:{status.st_size}"] = path

    if columns != schema.names:
        _with_rows(connection, f"CREATE OR REPLACE TABLE {mirror} AS", schema.empty_table())
    loaded = {stamp for (stamp,) in connection.execute(f"SELECT record FROM {mirror}").fetchall()}
    if gone := loaded - stamps.keys():
        connection.execute(f"DELETE FROM {mirror} WHERE record IN (SELECT unnest(?))", [list(gone)])
    fresh = []
    for stamp in sorted(stamps.keys() - loaded):
        try:
            cells = read_record(stamps[stamp])
        except FileNotFoundError:
            continue
        fresh.append(cells | completed(row_type, cells) | {"record": stamp})
    if fresh:
        _with_rows(connection, f"INSERT INTO {mirror}", pa.Table.from_pylist(fresh, schema))


def _with_rows(connection: duckdb.DuckDBPyConnection, statement: str, rows: pa.Table) -> None:
    connection.register("incoming", rows)
    connection.execute(f"{statement} FROM incoming")
    connection.unregister("incoming")


def _rebuild_public_tables(connection: duckdb.DuckDBPyConnection, row_type: type[Row]) -> None:
    name = row_type.table
    if not issubclass(row_type, StudyRow):
        _create(connection, name, f"SELECT * EXCLUDE (record) FROM privgrain.{name}")
        return
    history = f"""
        SELECT result.* EXCLUDE (record), result.data_version IS DISTINCT FROM current.data_version AS stale
        FROM privgrain.{name} result LEFT JOIN privgrain.datasets current USING (dataset)
        ORDER BY {", ".join(f"result.{field}" for field in row_type.identity)}
    """
    current = f"""
        SELECT * EXCLUDE (stale, settings, pattern, sample) FROM {name}_history
        WHERE NOT stale AND settings = '' AND pattern = 'random' AND sample IS NULL
    """
    _create(connection, f"{name}_history", history)
    _create(connection, name, current)


def _create(connection: duckdb.DuckDBPyConnection, name: str, query: str) -> None:
    if "audit_version" in (found := connection.sql(query).columns) and "outdated" not in found:
        query = f"SELECT *, audit_version < {AUDIT_VERSION} AS outdated FROM ({query})"
        found = [*found, "outdated"]
    columns = [c for c in found if c not in ADDED_COLUMNS] + [c for c in ADDED_COLUMNS if c in found]
    connection.execute(
        f"CREATE OR REPLACE TABLE {name} AS SELECT {', '.join(map(_identifier, columns))} FROM ({query})"
    )


def _point_people_views(connection: duckdb.DuckDBPyConnection, home: Home) -> None:
    """Point the views at their Parquet files, by absolute paths so that they answer from any folder."""
    connection.execute("CREATE TABLE IF NOT EXISTS privgrain.views (name VARCHAR, files VARCHAR)")
    existing = dict(connection.execute("FROM privgrain.views").fetchall())
    wanted = {}
    for dataset in Records(home).all(DatasetRow):
        folder = home.version_folder(dataset.name, dataset.data_version)
        for view, pattern in PEOPLE_VIEWS.items():
            if next(folder.glob(pattern), None):
                wanted[f"{dataset.name}_{view}"] = f"{glob.escape(str(folder))}/{pattern}"
    for name in existing.keys() - wanted.keys():
        connection.execute(f"DROP VIEW IF EXISTS people.{_identifier(name)}")
    for name, files in wanted.items() - existing.items():
        connection.execute(
            f"CREATE OR REPLACE VIEW people.{_identifier(name)} AS SELECT * EXCLUDE ({CELLS}) "
            f"FROM read_parquet({literal(files)}, hive_partitioning = false)"
        )
    if wanted != existing:
        connection.execute("DELETE FROM privgrain.views")
        connection.execute(
            "INSERT INTO privgrain.views SELECT unnest(?), unnest(?)", [[*wanted], [*wanted.values()]]
        )


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
