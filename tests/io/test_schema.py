import datetime
import decimal
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from privgrain.errors import InputError
from privgrain.io import plain
from privgrain.io.reading import read_table
from privgrain.io.schema import Schema
from privgrain.io.schema_file import load_schema, save_schema
from privgrain.table.sets import UNKNOWN, Interval, Missing, Unexplained
from tests.io.helpers import allowed, column_of, content, meanings, saved, table_of

TEXT = """\
age;country;zip;amount;seen;smoker;e.mail
30-40;NA;02139;1,234;01/02/2024;1;a@example.org
40-50;DE;021**;0,5;25/02/2024;0;b@example.org
young;{DE, FR};10115;*;2024-03;*;c@example.org
33;*;*;2.000;*;1;*
47;FR;10115;7;03/03/2024;0;d@example.org
"""


@pytest.fixture
def table(tmp_path):
    return read_table(saved(tmp_path, TEXT))


def test_a_schema_survives_json(table):
    assert plain.loads(plain.dumps(Schema.of(table)), Schema) == Schema.of(table)


def test_each_row_reads_alone_as_among_the_others(tmp_path, table):
    header, *lines = TEXT.splitlines()
    for row, line in enumerate(lines):
        alone = read_table(saved(tmp_path, f"{header}\n{line}\n"), schema=Schema.of(table))
        assert content(alone) == content(table.take(np.array([row])))


def test_columns_may_be_extra_absent_reordered_and_in_another_case(table):
    frame = pd.DataFrame(
        {"odd": ["01/02/2024"], "ZIP": [2139], "Age": ["50-60"], "smoker": [1.0], "country": "PE"}
    )
    read = read_table(frame, schema=Schema.of(table))
    assert read.names == ("odd", "zip", "age", "smoker", "country")
    assert [meanings(read[name]) for name in ("zip", "smoker", "country")] == [["02139"], ["1"], ["PE"]]
    assert allowed(read["age"].sets[0], 50, 60) == [50]
    assert read["odd"].kind == "text"
    assert "--day-first" in read.notes[0]


def test_a_table_of_exact_values_can_read_their_generalizations():
    schema = Schema.of(table_of(31, 47, name="age"))
    cells = meanings(column_of("18,20", "[30, 40[", "old", "33.5", name="age", schema=schema))
    assert cells == [
        Interval("18,20", 18, 20),
        Interval.between("[30, 40[", 30, 40, high_open=True),
        Unexplained("old"),
        33.5,
    ]
    codes = column_of("[1-2]", "low", "7", schema=Schema.of(table_of(*[1, 2, 3] * 9)))
    assert meanings(codes) == [Interval("[1-2]", 1, 2), Unexplained("low"), "7"]


def test_finer_numbers_than_the_schema_knows_are_not_cut():
    assert column_of(3.75, schema=Schema.of(table_of(31, 47))).labels().to_pylist() == ["3.75"]


def test_an_empty_row_among_others_is_a_row_to_a_model(tmp_path):
    schema = Schema.of(read_table(saved(tmp_path, "a,b\n1.5,x\n")))
    assert len(read_table(saved(tmp_path, "a,b\n1.5,x\n,\n\n2.5,y\n"), schema=schema)) == 3


def test_booleans_match_in_any_case():
    assert meanings(column_of("TRUE", "false", schema=Schema.of(table_of(True, False)))) == ["True", "False"]


@pytest.mark.parametrize(
    ("series", "kind", "labels"),
    [
        (pd.Series([31, None, 47], dtype="Int64"), "number", ["31", "", "47"]),
        (pd.Series([31, None, 47], dtype="int64[pyarrow]"), "number", ["31", "", "47"]),
        (pd.Series([0.1, np.nan, -0.0], dtype="float32"), "number", ["0.1", "", "0"]),
        (pd.Series([1.5, np.inf]), "number", ["1.5", "inf"]),
        (
            pd.Series([31, "[40-49]", 2.5, None, decimal.Decimal("7")]),
            "number",
            ["31", "[40-49]", "2.5", "", "7"],
        ),
        (pd.Series(pd.cut([35, 45, 99], [30, 40, 50])), "number", ["(30, 40]", "(40, 50]", ""]),
        (pd.Series([pd.Interval(1.5, 2.0, "left"), 3]), "number", ["[1.5, 2.0)", "3"]),
        (pd.Series([300, 200], dtype="category"), "category", ["300", "200"]),
        (pd.Series([True, None], dtype="boolean"), "category", ["True", ""]),
        (pd.Series([" a", None, "a "], dtype="string"), "category", ["a", "", "a"]),
        (pd.Series([{"b", "a"}, "a", ["c", "d"]]), "category", ["{a, b}", "a", "{c, d}"]),
        (pd.Series(pd.to_datetime(["2024-01-31", None])), "date", ["2024-01-31", ""]),
        (pd.Series(pd.to_datetime(["2024-01-31 12:30+01:00"])), "date", ["2024-01-31 12:30:00+01:00"]),
        (pd.Series([datetime.date(2024, 1, 31)]), "date", ["2024-01-31"]),
        (pd.Series(pd.to_timedelta([90, 30], "s")), "number", ["0:01:30", "0:00:30"]),
    ],
)
def test_dtypes(series, kind, labels):
    frame = pd.DataFrame({7: series})
    table = read_table(frame)
    assert (table["7"].kind, table["7"].labels().to_pylist()) == (kind, labels)
    assert content(read_table(frame, schema=Schema.of(table))) == content(table)
    assert len(read_table(frame[:0], schema=Schema.of(table))) == 0


def test_long_columns_of_measurements_read_like_short_ones(tmp_path):
    numbers = np.random.default_rng(0).normal(0, 1e4, 25_000).round(3)
    cells = [*map(str, numbers), "*", "", "*", " 5.5", "[1, 2)", "[1, 2)"]
    column = read_table(saved(tmp_path, "a,b\n" + "".join(f'"{cell}",x\n' for cell in cells)))["a"]
    assert np.array_equal(column.numbers()[:25_000], numbers)
    assert np.array_equal(column.values, np.unique([*numbers, 5.5]))
    assert column.grain_counts() == {"original": 25_001, "generalized": 2, "missing": 3}


def test_the_written_file_reads_the_table_as_before(tmp_path, table):
    save_schema(Schema.of(table), tmp_path / "s.toml")
    assert content(read_table(tmp_path / "table.csv", schema=tmp_path / "s.toml")) == content(table)
    assert "example.org" not in (tmp_path / "s.toml").read_text()


@pytest.mark.parametrize(
    ("settings", "cells", "expected"),
    [
        ('kind = "category"', ["30-39", "40-49"], ["30-39", "40-49"]),
        ('kind = "category"', ["a@example.org"], ["a@example.org"]),
        ('kind = "number"', ["007", "012"], [7, 12]),
        ('kind = "number"\nmissing = [-99]', [-99.0, 3.5, np.nan], [Missing("-99"), 3.5, UNKNOWN]),
        ('kind = "category"\nmissing = ["NA"]', ["NA", "DE"], [Missing("NA"), "DE"]),
        ('kind = "category"\nvalues = ["a|b", "N/A"]', ["a|b", "N/A"], ["a|b", "N/A"]),
        ('kind = "number"\ndecimal = ","', ["1,234"], [1.234]),
        (
            'kind = "number"\nupper_bound = "included"',
            ["1-2", "2-3"],
            [Interval("1-2", 1, 2), Interval("2-3", 2, 3)],
        ),
        ('kind = "date"\nday_first = true', ["02/01/1970"], [1]),
    ],
)
def test_corrections(tmp_path, settings, cells, expected):
    schema = saved(tmp_path, f"[columns.C]\n{settings}\n", "s.toml")
    assert meanings(column_of(*cells, schema=schema)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n", "not a schema file"),
        ("format_version = 3\n", "format 3"),
        ("columns = 3\n", r"\[columns.age\]"),
        ('[columns.a]\nkind = "numbr"\n', 'column "a": set kind to one of "number"'),
        ('[columns.a]\nkind = "text"\nmising = []\n', '"mising" is no setting'),
        ('[columns.a]\nkind = "text"\nmissing = "x"\n', "as a list"),
    ],
)
def test_bad_schema_files(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_schema(saved(tmp_path, text, "s.toml"))


def test_a_pickle_of_a_later_format_is_refused():
    schema = Schema.of(read_table(pd.DataFrame({"share": ["29%", "0.59", "7%"]})))
    assert pickle.loads(pickle.dumps(schema)) == schema
    with pytest.raises(InputError, match="newer privgrain"):
        pickle.loads(pickle.dumps(replace(schema, format_version=schema.format_version + 1)))
