"""Formats of dates, two-digit years, time zones and fractions of a second."""

import numpy as np
import pandas as pd
import pytest

from privgrain.audit.align.aligned_column import conform
from privgrain.io.digest import fingerprint
from privgrain.io.reading import read_table
from privgrain.io.schema import ColumnSchema, Schema
from privgrain.io.writing import as_frame, write_table
from privgrain.table.style import Kind, Style
from tests.io.helpers import column_of, content, meanings, saved, table_of

OFFICE = pd.to_datetime([f"2023-{month:02}-15 09:30" for month in range(1, 13)])


def short(*years):
    return [f"04-Dec-{year % 100:02}" for year in years]


def years_of(column):
    return pd.DatetimeIndex(column.numbers().astype("datetime64[D]")).year.tolist()


@pytest.mark.parametrize(
    ("name", "years"),
    [
        ("c", [1940, 1961, 1984, 2005]),
        ("c", [1931, 1945, 1968]),
        ("c", [2015, 2024, 2035]),
        ("born", [1921, 1935, 1945]),
        ("born", [2015, 2024]),
        ("date_of_birth", list(range(1924, 2020))),
        ("maturity", [2030, 2055, 2075]),
    ],
)
def test_two_digit_years_lie_together_and_are_written_as_they_came(tmp_path, name, years):
    table = table_of(*short(*years), name=name)
    first = table[name].style.first_year
    assert years_of(table[name]) == years
    assert f"read as {first} to {first + 99}" in table.notes[0]
    write_table(table, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == [name, *short(*years)]


@pytest.mark.parametrize(
    "labels",
    [
        ["1/3/2001", "12/25/2001"],
        ["01/03/2001", "12/25/2001"],
        ["3.01.2001 9:05", "25.12.2001 14:00"],
        ["1/3/01 9:05 AM", "12/25/01 11:00 PM"],
        ["Jan 3, 2001", "Dec 25, 2001"],
        ["03JAN2001", "25DEC2001"],
    ],
)
def test_dates_keep_their_padding_and_their_capitals(labels):
    table = table_of(*labels)
    assert table["c"].kind is Kind.DATE and table["c"].labels().to_pylist() == labels
    assert column_of(labels[0], schema=Schema.of(table)).labels().to_pylist() == labels[:1]


def test_other_rows_take_the_centuries_of_the_fitted_table():
    schema = Schema.of(table_of(*short(1921, 1945), name="born"))
    assert years_of(column_of(*short(1919, 1925), name="born", schema=schema)) == [1919, 1925]


def test_years_that_alone_would_change_century_are_written_in_full(tmp_path):
    write_table(table_of(*short(1935, 1960, 1990)).take(np.array([0])), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "c\n04-Dec-1935\n"


def test_a_model_from_before_keeps_its_century_and_its_utc():
    old = Schema((ColumnSchema("c", Kind.DATE, Style(0, "%d-%b-%Y")),))
    births, zoned = short(1961, 1984), OFFICE.tz_localize("Asia/Tokyo")
    assert years_of(column_of(*births, schema=old)) == [2061, 1984]
    assert column_of(*zoned, schema=old).labels()[0].as_py() == "15-Jan-2023 00:30:00"
    for cells in (births, zoned):
        assert fingerprint(table_of(*cells)) == fingerprint(table_of(*cells, schema=old))


def test_under_privacy_no_cell_moves_another(tmp_path):
    for cells, more in [
        (short(2035, 2045), short(1960)),
        (["2023-01-15 09:30+01:00"], ["2023-01-15 09:30+05:00"] * 2),
    ]:
        alone, beside = (meanings(column_of(*x, private=True)) for x in (cells, cells + more))
        assert beside[: len(alone)] == alone
    assert years_of(column_of(*short(1935, 2005), name="born", private=True)) == [1935, 2005]
    schema = saved(tmp_path, '[columns.c]\nkind = "date"\nbounds = [1905-01-01, 1999-12-31]', "schema.toml")
    assert years_of(column_of(*short(1910, 1999), schema=schema, private=True)) == [1910, 1999]


@pytest.mark.parametrize(
    "labels",
    [
        [moment.isoformat() for moment in OFFICE.tz_localize("+05:30")],
        [moment.isoformat() for moment in OFFICE.tz_localize("Europe/Berlin")],
        [str(moment) for moment in OFFICE.tz_localize("Australia/Sydney")],
        list(OFFICE.tz_localize("America/Los_Angeles").strftime("%Y-%m-%d %H:%M:%S %z")),
        list(OFFICE.strftime("%Y-%m-%d %H:%M:%S-03")),
        list(OFFICE.strftime("%Y-%m-%dT%H:%M+00:00")),
        list(OFFICE.strftime("%Y-%m-%dT%H:%M:%S.000Z")),
    ],
)
def test_offsets_are_written_back_and_office_hours_stay(labels):
    table = table_of(*labels)
    assert table["c"].labels().to_pylist() == labels
    assert np.allclose(table["c"].numbers() % 1, 9.5 / 24)
    assert not table.notes


def test_offsets_that_fit_no_zone_keep_their_instants():
    table = table_of("2023-01-15 09:30+01:00", "2023-01-16 09:30+01:00", "2023-01-15 12:00-05:00")
    assert table["c"].labels()[2].as_py() == "2023-01-15 18:00+01:00"
    assert "fit no one time zone" in table.notes[0]


def test_the_same_instants_in_another_zone_are_the_same_cells():
    berlin = OFFICE.tz_localize("Europe/Berlin")
    table = table_of(*berlin)
    for other in (berlin.tz_convert("Asia/Tokyo"), berlin.tz_convert("UTC").strftime("%Y-%m-%dT%H:%MZ")):
        assert content(table_of(*other, schema=Schema.of(table))) == content(table)
        assert meanings(conform(column_of(*other), table["c"])) == meanings(table["c"])
    bare = table_of(*OFFICE, schema=Schema.of(table))
    assert content(bare) == content(table) and "taken to be in Europe/Berlin" in bare.notes[0]


def test_a_time_that_the_clocks_skip_and_the_end_of_the_calendar_are_written(tmp_path):
    table = table_of(*OFFICE.tz_localize("Europe/Berlin")[:2])
    days = column_of("2023-03-26 02:30", "9999-12-31 00:00").values
    table = table.with_columns([table["c"].with_values(days[:1], np.array([0, -1]))])
    assert as_frame(table)["c"][0] == pd.Timestamp("2023-03-26 03:30", tz="Europe/Berlin")
    write_table(table.with_columns([table["c"].with_values(days, np.arange(2))]), tmp_path / "out.csv")
    assert read_table(tmp_path / "out.csv").to_frame()["c"][1] == "9999-12-31 00:00:00+01:00"


@pytest.mark.parametrize("cell", ["2023-01-15T09:30:00.250", pd.Timestamp("2023-01-15 09:30:00.25")])
def test_dropping_a_fraction_of_a_second_is_said(cell):
    assert "fractions of a second are dropped" in table_of(cell).notes[0]
