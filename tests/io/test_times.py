"""Times of day and durations."""

import datetime
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from privgrain.errors import InputError
from privgrain.io.digest import fingerprint
from privgrain.io.reading import read_table
from privgrain.io.schema import ColumnSchema, Schema
from privgrain.io.schema_file import save_schema
from privgrain.io.writing import write_table
from privgrain.store.tables import load_table, save_table
from privgrain.table.sets import Interval, Missing
from privgrain.table.style import Kind, SourceType, Style
from privgrain.table.times import is_time_of_day
from tests.io.helpers import column_of, content, meanings, saved, table_of

MOMENTS = [(h, m, (7 * h + m) % 60) for h in (0, 1, 9, 12, 15, 23) for m in (0, 1, 5, 38)]


def plural(count, unit):
    return f"{count} {unit}{'s' * (count != 1)}"


TO_THE_MINUTE = {
    "09:05": lambda h, m: f"{h:02}:{m:02}",
    "9:05": lambda h, m: f"{h}:{m:02}",
    "3:05 PM": lambda h, m: f"{h % 12 or 12}:{m:02} {'AP'[h >= 12]}M",
    "03:05pm": lambda h, m: f"{h % 12 or 12:02}:{m:02}{'ap'[h >= 12]}m",
    "0h 38m": lambda h, m: f"{h}h {m}m",
    "2h05m": lambda h, m: f"{h}h{m:02}m",
    "38m": lambda h, m: " ".join([f"{h}h"] * (h > 0) + [f"{m}m"] * (m > 0)) or "0m",
    "1 hour, 5 minutes": lambda h, m: f"{plural(h, 'hour')}, {plural(m, 'minute')}",
    "PT2H": lambda h, m: "PT" + (f"{h}H" * (h > 0) + f"{m}M" * (m > 0) or "0M"),
}
TO_THE_SECOND = {
    "1:30:00": lambda h, m, s: (f"{3 * h}:{m:02}:{s:02}", 3 * h * 3600 + m * 60 + s),
    "-1:30:00": lambda h, m, s: (f"-{h + 1}:{m:02}:{s:02}", -((h + 1) * 3600 + m * 60 + s)),
    "3:05:09 PM": lambda h, m, s: (f"{h % 12 or 12}:{m:02}:{s:02} {'AP'[h >= 12]}M", h * 3600 + m * 60 + s),
    "1:23.50": lambda h, m, s: (f"{h}:{m:02}.{s:02}", round(h * 60 + m + s / 100, 2)),
    "38:12 and 1:02:33": lambda h, m, s: (f"{h}:" * (h > 0) + f"{m:02}:{s:02}", h * 3600 + m * 60 + s),
    "pandas": lambda h, m, s: (str(pd.Timedelta(hours=3 * h, seconds=m)), 3 * h * 3600 + m),
    "Python": lambda h, m, s: (str(datetime.timedelta(hours=3 * h, seconds=m)), 3 * h * 3600 + m),
    "P1DT2H": lambda h, m, s: (f"P{h + 1}D" + f"T{m}S" * (m > 0), (h + 1) * 86_400 + m),
}
CASES = {name: [(f(h, m), h * 3600 + m * 60) for h, m, _ in MOMENTS] for name, f in TO_THE_MINUTE.items()}
CASES |= {name: [spell(*moment) for moment in MOMENTS] for name, spell in TO_THE_SECOND.items()}
CLOCK = [label for label, _ in CASES["09:05"]]


@pytest.mark.parametrize("name", CASES)
def test_times_are_seconds_and_are_spelled_as_they_came(name):
    labels, seconds = zip(*CASES[name], strict=True)
    column = column_of(*labels, "")
    assert column.kind is Kind.NUMBER
    assert meanings(column) == [*seconds, Missing("")]
    assert column.labels().to_pylist() == [*labels, ""]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("name", ["3:05 PM", "38m", "-1:30:00", "38:12 and 1:02:33"])
def test_a_few_written_times_read_back_under_the_fitted_schema(tmp_path, name, suffix):
    table = table_of(*(label for label, _ in CASES[name]))
    few = table.take(np.array([1, 2]))
    write_table(few, tmp_path / f"out.{suffix}")
    assert content(read_table(tmp_path / f"out.{suffix}", schema=Schema.of(table))) == content(few)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("c", [f"{a}:{b}" for a in range(5) for b in range(5)]),
        ("c", [f"{a}:{b}" for a in range(20, 25) for b in range(20, 25)]),
        ("c", [f"1:{n}" for n in range(10, 200, 10)]),
        ("score", CLOCK),
        ("slot", ["08:00", "12:00", "16:00"]),
        ("slot", [f"{h:02}:00-{h + 1:02}:00" for h in range(20)]),
        ("seat", [f"{row}{seat}" for row in range(1, 12) for seat in "DH"]),
        ("c", [f"{n}{unit}" for n in range(1, 12) for unit in "dm"]),
        ("c", [*CLOCK, "morning", "evening"]),
    ],
)
def test_what_only_looks_like_times_stays_a_category(name, labels):
    assert column_of(*labels * 3, name=name).kind is Kind.CATEGORY


def test_a_time_of_day_is_told_from_a_duration():
    formats = {name: column_of(*dict(cases)).style.time_format for name, cases in CASES.items()}
    of_day = {name for name, time_format in formats.items() if is_time_of_day(time_format)}
    assert of_day == {"09:05", "9:05", "3:05 PM", "03:05pm", "3:05:09 PM"}


def test_numbers_with_one_unit_stay_in_it():
    assert meanings(column_of(*(f"{n} min" for n in range(20)))) == list(range(20))


def test_values_are_rounded_to_the_smallest_field():
    assert column_of(*CLOCK).style.round(np.array([89.0, 91.0])).tolist() == [60, 120]


def test_finer_cells_than_the_schema_knows_keep_their_seconds():
    column = column_of("09:05:30", "3:05 PM", schema=Schema.of(table_of(*CLOCK)))
    assert column.labels().to_pylist() == ["9:05:30", "15:05:00"]


def test_ranges_of_seconds_are_written_as_times(tmp_path):
    table = table_of(*CLOCK).take(np.arange(3))
    sets = [
        Interval.between("[32400, 36000)", 32400, 36000, high_open=True),
        Interval.between(">=50000", 50000, np.inf),
        Interval.between("<3600", -np.inf, 3600, high_open=True),
    ]
    write_table(table.with_columns([table["c"].with_sets(sets, np.arange(3))]), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == 'c\n"[09:00, 10:00)"\n>=13:53:20\n<01:00\n'
    read = read_table(tmp_path / "out.csv", schema=Schema.of(table))
    assert [cell.hull for cell in meanings(read["c"])] == [cell.hull for cell in sets]


def test_a_schema_that_has_them_as_categories_or_as_seconds_still_does():
    categories = Schema((ColumnSchema("c", Kind.CATEGORY, Style()),))
    assert meanings(column_of(*CLOCK, schema=categories)) == CLOCK
    assert meanings(column_of(datetime.time(9, 5), schema=categories)) == ["09:05:00"]
    seconds = Schema((ColumnSchema("c", Kind.NUMBER, Style(0)),))
    assert column_of(pd.Timedelta(90, "s"), schema=seconds).labels().to_pylist() == ["90"]
    assert fingerprint(table_of(*CLOCK)) == fingerprint(table_of(*CLOCK, schema=categories))


def test_a_declared_number_needs_no_more_than_two_times(tmp_path):
    schema = saved(tmp_path, '[columns.c]\nkind = "number"\n', "schema.toml")
    assert meanings(column_of("08:00", "12:30", schema=schema)) == [28_800, 45_000]
    schema.write_text('[columns.c]\nkind = "number"\ntime_format = "%M:%S"\n')
    assert meanings(column_of("08:00", "12:30", schema=schema)) == [480, 750]
    for unreadable in ("hh:mm", "%H%M"):
        schema.write_text(f'[columns.c]\nkind = "number"\ntime_format = "{unreadable}"\n')
        with pytest.raises(InputError, match="set time_format"):
            column_of("08:00", schema=schema)


def test_under_privacy_the_format_is_declared_or_reported(tmp_path):
    assert table_of(*CLOCK, private=True).read_alone == {"c": "number, times written as %H:%M"}
    schema = saved(tmp_path, '[columns.c]\nkind = "number"\n', "schema.toml")
    with pytest.raises(InputError, match="Set time_format"):
        table_of(*CLOCK, schema=schema, private=True)
    save_schema(Schema.of(table_of(*CLOCK)), schema)
    without, beside = (
        table_of(*CLOCK, *more, schema=schema, private=True) for more in ([], ["59:12", "1:02:33"])
    )
    assert without.read_alone == beside.read_alone == {"c": ""}
    assert meanings(beside["c"])[:-2] == meanings(without["c"])
    assert beside["c"].style.time_format == "%H:%M"


def test_the_home_keeps_the_style(tmp_path):
    table = table_of(*CLOCK)
    source_type = SourceType("string", "pyarrow", ("low", "high"), inferred=True)
    style = replace(table["c"].style, zone="+01:00", first_year=1920, source_type=source_type)
    save_table(table.with_columns([replace(table["c"], style=style)]), tmp_path / "t.parquet")
    assert load_table(tmp_path / "t.parquet")[0]["c"].style == style
