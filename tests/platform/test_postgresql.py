"""Tables of a real PostgreSQL server as sources, and its password."""

import datetime
import json
import traceback
from contextlib import closing
from decimal import Decimal
from urllib.error import HTTPError
from urllib.parse import quote

import duckdb
import numpy as np
import pandas as pd
import psycopg2
import pytest

import privgrain
from privgrain.errors import InputError
from privgrain.io.digest import digest
from privgrain.io.options import ReadOptions
from privgrain.io.reading import read_table
from privgrain.io.writing import as_frame
from privgrain.locations import Location
from privgrain.store.home import Home
from tests.io.helpers import content
from tests.people import people
from tests.processes import graphql, postgresql_server, ui, wait_until

pytestmark = pytest.mark.full

SECRET = "xyzzyplugh"
PASSWORD = f"{SECRET}@/{SECRET}"
PEOPLE = "(age int, country text, hours float8, sex char(3), outcome varchar(9))"


@pytest.fixture(scope="module")
def server():
    """Its address without a login."""
    with postgresql_server(PASSWORD) as port:
        yield f"127.0.0.1:{port}/postgres"


@pytest.fixture(scope="module")
def url(server):
    return f"postgresql://privgrain:{quote(PASSWORD, '')}@{server}"


@pytest.fixture(scope="module")
def sql(url):
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute("CREATE SCHEMA clinic")
        for seed, name in enumerate(("people", "clinic.control")):
            cursor.execute(f"CREATE TABLE {name} {PEOPLE}")
            rows = people(900, seed).astype(object).to_numpy().tolist()
            cursor.executemany(f"INSERT INTO {name} VALUES (%s, %s, %s, %s, %s)", rows)
        yield cursor.execute


def test_types_are_kept(url, sql):
    sql("""
        SET DateStyle = German; ALTER DATABASE postgres SET DateStyle = German;
        CREATE TYPE mood AS ENUM ('low', 'high');
        CREATE TABLE "a""; %s.@b" (ok bool, born date, seen timestamp, sent timestamptz, woke time,
            stay interval, dose numeric(6, 3), rate numeric, size real, n smallint, zip text, mood mood,
            "it's" text, until date);
        INSERT INTO "a""; %s.@b" VALUES (true, '1950-01-31', '2024-03-01 10:00:05', '2024-03-01 10:00+02',
            '07:30', '36 hours', 1.234, 2.125, 0.1, 300, '02139', 'low', E'é, "x"\\ny', '2030-01-01');
        INSERT INTO "a""; %s.@b" (until) VALUES ('infinity');
    """)
    table = read_table(url, options=ReadOptions(table='a"; %s.@b'))
    assert Location.of(table.source).table == 'a"; %s.@b'
    frame = as_frame(table)
    assert frame.iloc[1].tolist() == [
        *(True, datetime.date(1950, 1, 31), pd.Timestamp("2024-03-01 10:00:05")),
        *(pd.Timestamp("2024-03-01 08:00Z"), datetime.time(7, 30), pd.Timedelta(hours=36), Decimal("1.234")),
        *(2.125, np.float32(0.1), 300, "02139", "low", 'é, "x"\ny', "2030-01-01"),
    ]
    assert frame.iloc[0, :-1].isna().all()


def test_rows_keep_their_order_when_the_server_moves_them(url, sql):
    sql("CREATE TABLE moved AS TABLE people; CREATE TABLE keyed AS TABLE people")
    sql("ALTER TABLE keyed ADD id serial PRIMARY KEY")
    before = digest(read_table(f"{url}#moved"))
    sql("UPDATE moved SET age = age WHERE age < 50; UPDATE keyed SET age = age WHERE age < 50")
    assert digest(read_table(f"{url}#moved")) == before
    assert content(read_table(f"{url}#keyed").drop(["id"])) == content(read_table(people(900)))


def test_nothing_is_written_and_limits_hold(url, sql):
    sql("CREATE SEQUENCE counter; CREATE VIEW writing AS SELECT nextval('counter')")
    with pytest.raises(InputError, match="ReadOnlySqlTransaction"):
        read_table(f"{url}#writing")
    with pytest.raises(InputError, match="--max-rows"):
        read_table(f"{url}#people", options=ReadOptions(max_rows=899))
    with pytest.raises(InputError, match=r'several tables.*"clinic.control".*"people"'):
        read_table(url)


def test_a_wrong_password_is_not_shown(server):
    with pytest.raises(InputError, match="password authentication failed") as refusal:
        read_table(f"postgresql://privgrain:{SECRET}@{server}")
    assert SECRET not in "".join(traceback.format_exception(refusal.value))


def holders(folder, text):
    """The files that hold the text. Parquet and DuckDB compress, so they are read."""
    found = []
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        held = path.read_bytes()
        if path.suffix == ".parquet":
            held += pd.read_parquet(path).to_csv().encode()
        elif path.suffix == ".duckdb":
            with duckdb.connect(path, read_only=True) as connection:
                for name in connection.sql("SELECT schema_name, table_name FROM duckdb_tables()").fetchall():
                    held += str(connection.table(".".join(name)).fetchall()).encode()
        found += [path.name] * (text.encode() in held)
    return found


def test_every_command_reads_it_and_none_keeps_its_password(cli, server, url, sql, tmp_path):
    by_parameter = f"postgresql://{server}?user=privgrain&password={quote(PASSWORD, '')}"
    table, target = ("--table", "people"), ("--target", "outcome")
    protect = "--out", "release.csv", "--config", "gaussian_copula", "--holdout", "--reaudit", "--force"
    audit = "--original", url, "--control", f"{url}#clinic.control", "--report", "audit.html", "--json"
    runs = [
        cli(*arguments, *table, cwd=tmp_path)
        for arguments in (
            ("inspect", url, "--write-schema", "schema.toml"),
            ("split", by_parameter),
            ("anonymize", url, *target, "--distribution", "33-33-34", "--out", "blurred.csv"),
            ("train", by_parameter, *target, "--method", "none", "--out", "model"),
            ("predict", "model", url, "--out", "predictions.csv"),
            ("recommend", url, *target),
            ("protect", by_parameter, *target, *protect),
            ("add", url, *target),
        )
    ]
    runs.append(cli("audit", "people.original.csv", *audit, *table, cwd=tmp_path, code=1))
    assert json.loads(runs[-1].stdout)["verdict"] == "fail"
    expected = privgrain.predict(tmp_path / "model", people(900))["probability_yes"]
    assert pd.read_csv(tmp_path / "predictions.csv")["probability_yes"].tolist() == expected.tolist()
    assert [(dataset.name, dataset.rows) for dataset in privgrain.list_datasets()] == [("people", 900)]

    assert not any(SECRET in run.stdout + run.stderr for run in runs)
    assert "results.duckdb" in holders(tmp_path, "postgres#people")
    assert holders(tmp_path, SECRET) == []


def test_the_ui_takes_the_password_from_its_environment_and_stores_none(server, url, sql):
    launch = """mutation($job: JobOrPipelineSelector!, $config: RunConfigData) {
        launchRun(executionParams: {selector: $job, runConfigData: $config}) {
            __typename ... on PythonError { message errorChain { error { message } } }
        }
    }"""
    home, place = Home.open(), {"repositoryLocationName": "privgrain", "repositoryName": "__repository__"}
    with ui(home.path, PGPASSWORD=PASSWORD) as address:

        def launched(job, op, **form):
            config = {"ops": {op: {"config": form}}}
            try:
                return str(graphql(address, launch, job=place | {"jobName": job}, config=config))
            except HTTPError as refusal:
                return refusal.read().decode()

        form = {"table": "people", "target": "outcome"}
        for answer in (
            launched("add_dataset", "register_dataset", file=url, **form),
            launched("audit_files", "file_audit", release="x.csv", original=f"{url}#people"),
        ):
            assert "Leave the password out" in answer and SECRET not in answer
        bare = f"postgresql://privgrain@{server}"
        assert "LaunchRunSuccess" in launched("add_dataset", "register_dataset", file=bare, **form)
        wait_until(privgrain.list_datasets, 90)
    assert holders(home.path, bare)
    assert holders(home.path, SECRET) == []
