"""What is written has the types of a typed source."""

import datetime as dt
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from privgrain.io.reading import read_table
from privgrain.io.schema import Schema
from privgrain.io.writing import as_frame, write_table
from privgrain.table.sets import WITHHELD
from tests.io.helpers import content

MOMENTS = [dt.datetime(2023, 1, 15, 9, 30, 5), dt.datetime(2023, 7, 15), None]
TYPED = pa.table(
    {
        "bool": [True, False, None],
        "date": [dt.date(1961, 12, 4), dt.date(9999, 12, 31), None],
        "ms": pa.array(MOMENTS, pa.timestamp("ms")),
        "zoned": pa.array(MOMENTS, pa.timestamp("ns", "America/New_York")),
        "offset": pa.array(MOMENTS, pa.timestamp("us", "+05:30")),
        "int8": pa.array([-100, 17, None], pa.int8()),
        "flag": pa.array([0, 1, None], pa.uint16()),
        "huge": pa.array([2**64 - 1, 5, None], pa.uint64()),
        "birthdate": pa.array([19611204, 20010131, None], pa.int32()),
        "float32": pa.array([0.1, 2.5, None], pa.float32()),
        "whole": [30.0, 400.0, None],
        "decimal": pa.array([Decimal("1.50"), Decimal("-20.00"), None], pa.decimal128(7, 2)),
        "digits": ["30", "200", None],
        "large": pa.array(["a", "b", None], pa.large_string()),
        "category": pa.array(["a", "b", None])
        .dictionary_encode()
        .cast(pa.dictionary(pa.int8(), pa.string())),
        "time": pa.array([dt.time(15, 23), dt.time(0, 0, 1, 250_000), None], pa.time32("ms")),
        "duration": pa.array(
            [dt.timedelta(days=2, seconds=5), dt.timedelta(seconds=-0.5), None], pa.duration("ns")
        ),
        "filled": ["x", "y", "z"],
    }
)


@pytest.mark.parametrize("name", TYPED.column_names)
@pytest.mark.parametrize("as_target", [False, True])
def test_parquet_has_the_type_and_the_values(tmp_path, name, as_target):
    write_table(
        read_table(TYPED.select([name]), target=name if as_target else None), tmp_path / "out.parquet"
    )
    assert pq.read_table(tmp_path / "out.parquet") == TYPED.select([name])


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_every_format_reads_back_under_the_fitted_schema(tmp_path, suffix):
    table = read_table(TYPED)
    write_table(table, tmp_path / f"out.{suffix}")
    assert content(read_table(tmp_path / f"out.{suffix}", schema=Schema.of(table))) == content(table)


def test_a_frame_comes_back_as_it_was():
    frame = TYPED.slice(0, 2).to_pandas()
    frame["gaps"], frame["maybe"] = pd.array([7, None], "Int32"), pd.array([True, None], "boolean")
    pd.testing.assert_frame_equal(as_frame(read_table(frame)), frame)


@pytest.mark.parametrize("through_parquet", [False, True])
def test_pandas_own_types_come_back(tmp_path, through_parquet):
    frame = pd.DataFrame(
        {
            "scale": pd.Categorical(["high", "low", "mid"], ["low", "mid", "high"], ordered=True),
            "count": pd.array([7, 30, 200], "Int16"),
            "share": pd.array([0.5, None, 2.0], "Float64"),
            "flag": pd.array([True, False, True], "boolean"),
            "code": pd.array(["30", None, "10"], "string"),
            "arrow": pd.array([5, None, 900], "int64[pyarrow]"),
            "plain": [1.5, 2.5, 3.5],
        }
    )
    frame.to_parquet(tmp_path / "in.parquet")
    table = read_table(tmp_path / "in.parquet" if through_parquet else frame)
    write_table(table, tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(as_frame(table), frame)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), frame)


def test_a_scale_names_no_category_that_was_left_out():
    table = read_table(pd.DataFrame({"c": pd.Categorical(["b", "rare", "a"], ["b", "rare", "a"], True)}))
    assert list(as_frame(table.take(np.array([2, 0])))["c"].cat.categories) == ["b", "a"]
    assert "rare" not in repr(Schema.of(table).columns)


def test_a_workbook_keeps_the_types_of_its_cells(tmp_path):
    rows = [
        ("member", "joined", "seen", "arrival", "wait", "code", "age"),
        (True, dt.datetime(2020, 6, 22), MOMENTS[0], dt.time(15, 23), dt.timedelta(hours=30), "30", 52),
        (False, dt.datetime(2021, 1, 2), MOMENTS[1], dt.time(9, 5, 1), dt.timedelta(minutes=5), "20", 74),
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    write_table(read_table(tmp_path / "in.xlsx"), tmp_path / "out.xlsx")
    written = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert written == rows and written[1][0] is True


def test_cells_that_do_not_fit_fall_back(tmp_path):
    table, first = read_table(TYPED), np.array([0, -1, -1])
    changed = [
        table["date"].with_sets([WITHHELD], first),
        table["bool"].with_values(["(other)"], first),
        table["int8"].with_values([300], first),
        table["decimal"].with_values([0.125], first),
        table["float32"].with_values([1e300], first),
        table["time"].with_values([90_000], first),
    ]
    write_table(table.with_columns(changed), tmp_path / "out.parquet")
    row = pq.read_table(tmp_path / "out.parquet").to_pylist()[0]
    assert list(row.values()) == ["*", "(other)", 300, 0.125, 1e300, "25:00:00"]


def test_a_dictionary_lists_no_category_that_was_left_out(tmp_path):
    write_table(read_table(TYPED.select(["category"])).take(np.array([1])), tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["category"].chunk(0).dictionary.to_pylist() == ["b"]


@pytest.mark.parametrize("far", [[], ["9999-12-31 00:00:00", "2400-01-01 08:00:00", "1066-10-14 09:00:00"]])
def test_int96_timestamps_of_any_year(tmp_path, far):
    texts = ["2021-03-04 05:06:07", "1950-06-01 12:30:00", None, *far]
    cells = pa.array(texts).cast(pa.timestamp("us"))
    pq.write_table(pa.table({"until": cells}), tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    table = read_table(tmp_path / "t.parquet")
    assert table["until"].labels().to_pylist() == [text or "" for text in texts]
    write_table(table, tmp_path / "copy.parquet")
    assert pq.read_table(tmp_path / "copy.parquet")["until"].to_pylist() == cells.to_pylist()
