"""polars DataFrames and Arrow tables."""

import datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from privgrain.errors import InputError
from privgrain.io.options import ReadOptions
from privgrain.io.reading import read_table
from privgrain.io.schema import Schema
from privgrain.table.sets import Interval, Members, Missing
from tests.io.helpers import content, meanings

ABSENT = Missing("")
NOON = datetime.datetime(1970, 1, 2, 12, tzinfo=datetime.UTC)
COLUMNS = {
    "text": (pl.Series(["7", "[30-39]", None]), [7, Interval("[30-39]", 30, 39), ABSENT]),
    "categorical": (pl.Series(["11", None, "25"], dtype=pl.Categorical), ["11", ABSENT, "25"]),
    "enum": (pl.Series(["b", None, "a"], dtype=pl.Enum(["a", "b", "c"])), ["b", ABSENT, "a"]),
    "date": (pl.Series([datetime.date(1970, 1, 31), None]), [30, ABSENT]),
    "moment": (pl.Series([NOON, None]).dt.convert_time_zone("Asia/Tokyo"), [1 + 21 / 24, ABSENT]),
    "decimal": (pl.Series([Decimal("1.25"), None, Decimal("-3.50")]), [1.25, ABSENT, -3.5]),
    "float32": (pl.Series([0.1, None, float("nan")], dtype=pl.Float32), [0.1, ABSENT, ABSENT]),
    "boolean": (pl.Series([True, None, False]), ["True", ABSENT, "False"]),
    "nulls": (pl.Series([None, None]), [ABSENT, ABSENT]),
    "list": (pl.Series([["a", "b"], None]), [Members("{a, b}", ("a", "b")), ABSENT]),
    "binary": (pl.Series([b"x", None]), ["x", ABSENT]),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_polars_column_reads_as_in_arrow_and_parquet(tmp_path, name):
    series, expected = COLUMNS[name]
    frame = pl.DataFrame({"c": series})
    table = read_table(frame)
    assert (table.source, table.unread) == ("the DataFrame", ())
    assert meanings(table["c"]) == expected
    frame.write_parquet(tmp_path / "t.parquet")
    assert (
        content(table) == content(read_table(frame.to_arrow())) == content(read_table(tmp_path / "t.parquet"))
    )


def test_big_integers_keep_every_digit():
    frame = pl.DataFrame({"id": pl.Series([2**64 - 1, None, 2**53 + 1], dtype=pl.UInt64)})
    assert read_table(frame)["id"].labels().to_pylist() == [str(2**64 - 1), "", str(2**53 + 1)]


def test_batches_with_different_dictionaries():
    batches = [
        pa.record_batch({"c": pa.array(cells).dictionary_encode()}) for cells in (["a", "b"], ["c", "a"])
    ]
    stream = pa.RecordBatchReader.from_batches(batches[0].schema, batches)
    assert meanings(read_table(stream)["c"]) == ["a", "b", "c", "a"]


def test_an_index_from_pandas_is_no_column_but_is_pointed_out():
    table = read_table(pa.table(pd.DataFrame({"c": ["a", "b"]}, index=["x", "y"])))
    assert (table.names, table.unread) == (("c",), ("an index",))


def test_no_rows_are_enough_under_a_fitted_schema():
    frame = pl.DataFrame({"a": [1.5, 2.5], "b": ["x", "y"]})
    assert len(read_table(frame.clear(), schema=Schema.of(read_table(frame)))) == 0
    with pytest.raises(InputError, match="no rows"):
        read_table(frame.clear())


@pytest.mark.parametrize("limit", ["max_rows", "max_columns"])
def test_limits(limit):
    with pytest.raises(InputError, match="--" + limit.replace("_", "-")):
        read_table(pa.table({"a": [1, 2], "b": [3, 4]}), options=ReadOptions(**{limit: 1}))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pl.LazyFrame({"a": [1]}), r"not a LazyFrame\. Call its collect"),
        (pl.Series([1]), "Series is no table"),
        (pd.Series([1]), "not a Series"),
        (pl.DataFrame({"a": pl.Series([1], dtype=pl.Int128)}), "a type that Arrow lacks"),
        (pl.DataFrame({"a": pl.Series([{1, 2}], dtype=pl.Object)}), "a type that Arrow lacks"),
        ({"a": [1]}, "not a dict"),
    ],
)
def test_what_is_no_table(source, message):
    with pytest.raises(InputError, match=message):
        read_table(source)
