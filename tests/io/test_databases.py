"""Tables of DuckDB and SQLite files, and what is made of a URL before any server is asked."""

import datetime
import gzip
import json
import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from typer.testing import CliRunner

import privgrain
from dagster_project.cli import app
from privgrain.errors import InputError
from privgrain.io.digest import digest
from privgrain.io.options import ReadOptions
from privgrain.io.reading import read_table
from privgrain.io.writing import as_frame
from privgrain.locations import Location
from privgrain.notes import PrivgrainWarning
from privgrain.store.home import Home
from privgrain.store.inbox import add_from_inbox, inbox_files_of
from tests.io.helpers import content, meanings, saved
from tests.people import people

ODD_NAME = 'a"; DROP TABLE people; -- #%s'


def database(path, script="", **frames):
    if path.suffix == ".duckdb":
        with duckdb.connect(path) as connection:
            for name, frame in frames.items():
                connection.from_df(frame).create(name)
            connection.execute(script or "SELECT 1")
    else:
        with closing(sqlite3.connect(path)) as connection:
            for name, frame in frames.items():
                frame.to_sql(name, connection, index=False)
            connection.executescript(script)
    return path


@pytest.fixture(params=["duckdb", "sqlite"])
def file(request, tmp_path):
    return tmp_path / f"clinic #1.{request.param}"


def test_the_only_table_reads_as_its_csv_does_and_the_file_stays_as_it_was(file, people_csv):
    before = database(file, people=people()).read_bytes()
    table = read_table(file)
    assert content(table) == content(read_table(people_csv))
    assert table.source == f"{file}#people" and not table.unread
    assert file.read_bytes() == before
    assert {path.name for path in file.parent.iterdir()} == {file.name, "people.csv"}


def test_a_table_is_chosen_by_its_name_which_is_never_sql(file):
    quoted = ODD_NAME.replace('"', '""')
    database(file, f'CREATE TABLE "{quoted}" AS SELECT age AS "x""y" FROM people LIMIT 7', people=people())
    for name, rows in ((ODD_NAME, 7), ("PEOPLE", 400), ("main.people", 400)):
        assert len(read_table(file, options=ReadOptions(table=name))) == rows
        assert len(read_table(f"{file}#{name}", options=ReadOptions(table="another"))) == rows
    with pytest.raises(InputError, match=r'several tables. Choose one of .*"people" with --table'):
        read_table(file)
    with pytest.raises(InputError, match=r'no such table. Choose one of .*"people"'):
        read_table(file, options=ReadOptions(table="people WHERE age > 70"))


def test_a_name_in_two_schemas_needs_its_schema(tmp_path):
    script = "CREATE SCHEMA clinic; CREATE SCHEMA b; CREATE TABLE clinic.clinic.t AS SELECT 5 x;"
    file = database(tmp_path / "clinic.duckdb", script + "CREATE TABLE b.t AS SELECT 6 x")
    assert meanings(read_table(f"{file}#clinic.t")["x"]) == [5]
    with pytest.raises(InputError, match=r'"b.t", "clinic.t"'):
        read_table(f"{file}#t")


def test_a_view_has_one_order_unless_its_rows_are_to_be_predicted(file):
    views = "CREATE VIEW up AS SELECT * FROM people ORDER BY hours;"
    database(file, views + "CREATE VIEW down AS SELECT * FROM people ORDER BY hours DESC", people=people())
    up = read_table(f"{file}#up")
    assert digest(up) == digest(read_table(f"{file}#down"))
    with pytest.warns(PrivgrainWarning, match="the order that SELECT"):
        hours = read_table(f"{file}#down", schema=privgrain.Schema.of(up))["hours"].numbers()
    assert hours.tolist() == sorted(people()["hours"], reverse=True)


def test_duckdb_types_are_kept(tmp_path):
    script = """
        CREATE TYPE mood AS ENUM ('low', 'high');
        CREATE TABLE t (ok BOOL, born DATE, seen TIMESTAMP, sent TIMESTAMPTZ, woke TIME, stay INTERVAL,
                        dose DECIMAL(6, 3), size FLOAT, n SMALLINT, zip VARCHAR, mood mood, until DATE);
        INSERT INTO t VALUES (true, '1950-01-31', '2024-03-01 10:00:05', '2024-03-01 10:00+02', '07:30',
                              INTERVAL 36 HOUR, 1.234, 0.1, 300, '02139', 'low', '2030-01-01'),
                             (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'infinity');
    """
    file = database(tmp_path / "t.duckdb", script)
    frame = as_frame(read_table(file))
    assert frame.iloc[0].tolist() == [
        *(True, datetime.date(1950, 1, 31), pd.Timestamp("2024-03-01 10:00:05")),
        *(pd.Timestamp("2024-03-01 08:00Z"), datetime.time(7, 30), pd.Timedelta(hours=36), Decimal("1.234")),
        *(np.float32(0.1), 300, "02139", "low", "2030-01-01"),
    ]
    assert frame.iloc[1, :-1].isna().all() and frame["until"][1] == "infinity"
    with pytest.raises(InputError, match=r'"until".*under --epsilon'):
        read_table(file, private=True)


def test_sqlite_cells_take_their_declared_type_where_all_fit_it(tmp_path):
    script = """
        CREATE TABLE t (ok BOOLEAN, born DATE, seen DATETIME, age INTEGER, card INTEGER);
        INSERT INTO t VALUES (1, '1950-01-31', '2024-03-01 10:00:05', 34, 9007199254740993),
                             (0, NULL, NULL, '[30-39]', NULL);
    """
    table = read_table(database(tmp_path / "t.sqlite", script))
    first = [True, datetime.date(1950, 1, 31), pd.Timestamp("2024-03-01 10:00:05"), "34", 9007199254740993]
    assert as_frame(table).astype(object).iloc[0].tolist() == first
    assert table["age"].grain_counts() == {"original": 1, "generalized": 1, "missing": 0}
    assert all(column.style.source_type.inferred for column in table)


def test_a_view_reaches_no_other_file_and_its_failure_shows_no_cell(tmp_path, people_csv):
    script = f"CREATE VIEW outside AS FROM '{people_csv}'; CREATE VIEW bad AS SELECT country::INT FROM people"
    file = database(tmp_path / "t.duckdb", script, people=people())
    for view in ("outside", "bad"):
        with pytest.raises(InputError, match="could not be read") as refusal:
            read_table(f"{file}#{view}")
        assert people()["country"][0] not in str(refusal.value)


def test_what_cannot_be_read_says_why(file, people_csv):
    whole = database(file, "CREATE TABLE empty (a INT)", people=people()).read_bytes()
    for source, options, reason in (
        (f"{file}#empty", {}, "#empty has column names but no rows"),
        (f"{file}#people", {"max_rows": 399}, "--max-rows"),
        (f"{file}#people", {"max_bytes": 999}, "--max-bytes"),
        (f"{people_csv}#people", {}, "is no database"),
        (saved(file.parent, gzip.compress(whole), "packed"), {}, "Unpack it"),
        (saved(file.parent, whole[:16] + b"x" * 9000, "damaged"), {}, "[Ee]xport the table"),
    ):
        with pytest.raises(InputError, match=reason):
            read_table(source, options=ReadOptions(**options))


def test_a_duckdb_file_that_is_open_for_writing_is_said_to_be(tmp_path, cli):
    file = database(tmp_path / "t.duckdb", people=people())
    with duckdb.connect(file):
        assert "open in another program" in cli("inspect", file, code=2).stderr
        with pytest.raises(InputError, match="open in another program or connection"):
            read_table(file)


def test_no_output_replaces_the_database(file):
    source = database(file, people=people()).rename(file.with_name("misnamed.csv"))
    before = source.read_bytes()
    for given in (source, f"{source}#people"):
        with pytest.raises(InputError, match="is an input"):
            privgrain.protect(given, source, config="cart")
        with pytest.raises(InputError, match="is an input"):
            privgrain.train(given, "outcome", out=source)
    with pytest.raises(InputError, match="not written"):
        privgrain.anonymize_table(source, "outcome", "1-0-0", out=file)
    assert source.read_bytes() == before


def test_an_audit_takes_three_tables_of_one_database(tmp_path):
    frames = {"original": people(900), "control": people(900, 1), "other": people(900, 2)}
    file = database(tmp_path / "t.duckdb", **frames)

    def audit(release, control):
        arguments = [release, "--original", file, "--table", "original", "--control", control, "--json"]
        return CliRunner().invoke(app, ["audit", *map(str, arguments)])

    done = audit(f"{file}#other", f"{file}#control")
    assert json.loads(done.stdout)["verdict"] == "pass" and "Publish its rows" in done.stderr
    assert "#original is given twice" in str(audit(f"{file}#other", file).exception)
    both = database(tmp_path / "public.sqlite", **frames)
    assert "other tables of its database" in audit(f"{both}#other", f"{file}#control").stdout


def test_split_and_the_inbox_name_things_after_the_table(file):
    database(file, people=people(), other=people(30))
    assert CliRunner().invoke(app, ["split", str(file), "--table", "people"]).exit_code == 0
    parts = [pd.read_csv(file.with_name(f"people.{part}.csv")) for part in ("original", "control")]
    assert sorted(pd.concat(parts)["hours"]) == sorted(people()["hours"])

    home = Home.open()
    dropped = file.rename(home.inbox / "clinic.db")
    (home.inbox / "clinic.toml").write_text('target = "outcome"\ntable = "people"')
    added = add_from_inbox(home, "clinic.db").dataset
    assert (added.name, added.rows, added.source) == ("people", 400, "clinic.db#people")
    assert dropped in inbox_files_of(home, "people")


def test_a_url_is_named_without_its_login():
    for login, query in (("ann:p@ss#1@", ""), ("", "?password=a@b&user=ann"), ("ann:x@", "?sslmode=require")):
        place = Location.of(f"postgresql+psycopg2://{login}127.0.0.1:5/clinic{query}#visits")
        assert (place.name, place.table) == ("postgresql://127.0.0.1:5/clinic", "visits")
        assert place.url == f"postgresql://{login.replace('p@', 'p%40')}127.0.0.1:5/clinic{query}"


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter/two@127.0.0.1:1/db",
        "postgresql://ann:1?hunter@127.0.0.1:1/db",
        "postgresql://ann:hunter%zz@127.0.0.1:1/db",
        "postgresql://127.0.0.1:1/db?password=a#hunter",
        "postgresql://127.0.0.1:1/db?password=a&hunter=2",
        "postgresql:/ann:hunter@127.0.0.1:1/db",
        "mysql://ann:hunter@127.0.0.1:1/db",
        "host=127.0.0.1 port=1 password=hunter",
    ],
)
def test_a_url_that_cannot_be_parsed_is_not_shown(url):
    with pytest.raises(InputError, match="PGPASSWORD") as refusal:
        read_table(url)
    assert "hunter" not in str(refusal.value) and refusal.value.__context__ is None


def test_a_url_in_the_wrong_place_is_shown_without_its_password(people_csv):
    url = "postgresql://ann:hunter@127.0.0.1:1/db?password=hunter"
    for arguments in (["x", url], [people_csv, "--out", url], [people_csv, "--schema", url]):
        done = CliRunner().invoke(app, ["inspect", *map(str, arguments)])
        shown = done.output + str(done.exception)
        assert "ann:***@" in shown and "hunter" not in shown


def test_an_unknown_binary_format_is_not_blamed_on_its_encoding(tmp_path):
    feather = pa.BufferOutputStream()
    people().to_feather(feather)
    for data in (
        feather.getvalue().to_pybytes(),
        np.random.default_rng(0).bytes(3000),
        np.arange(999).tobytes(),
    ):
        with pytest.raises(InputError, match=r"format is not known. These are read: CSV.*SQLite") as refusal:
            read_table(saved(tmp_path, data))
        assert "encoding" not in str(refusal.value).removeprefix(str(tmp_path))
    wide = saved(tmp_path, ("город,возраст\n" + "Тверь,31\nОмск,42\n" * 9).encode("utf-16"))
    assert read_table(wide).names == ("город", "возраст")
