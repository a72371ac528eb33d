"""Columns whose cells look like something that they are not."""

import datetime

import numpy as np
import pytest

from privgrain.io.reading import read_table
from privgrain.io.schema import Schema
from privgrain.io.writing import write_table
from privgrain.table.sets import WITHHELD, Interval, Missing
from tests.io.helpers import column_of, meanings, table_of

RANDOM = np.random.default_rng(0)
MOMENTS = [datetime.datetime(2022, 1, 1, 8) + datetime.timedelta(seconds=70_001 * n) for n in range(60)]
POINTS = RANDOM.normal((48.2, 16.4), 0.05, (40, 2))


def days(moment):
    return (moment - datetime.datetime(1970, 1, 1)).total_seconds() / 86_400


@pytest.mark.parametrize(
    "form", ["%d %b %Y", "%b %d, %Y", "%d-%b-%y", "%A, %B %d, %Y", "%a %d %b %Y", "%d %b %Y %I:%M %p"]
)
@pytest.mark.parametrize("name", ["seen", "mail_sent"])
def test_january_is_nobodys_name(form, name):
    column = column_of(*(moment.strftime(form) for moment in MOMENTS), name=name)
    assert column.kind == "date"
    assert np.floor(column.numbers()).tolist() == [int(days(moment)) for moment in MOMENTS]


@pytest.mark.parametrize(
    ("name", "labels", "kind"),
    [
        ("c", ["St George", "Queen Elizabeth", "Prince Charles", "John Radcliffe Hospital"], "category"),
        ("school_name", ["John Adams", "Thomas Edison", "Helen Keller"], "category"),
        ("c", ["1 Jan", "Jan-Mar 2020", "max 5", "max 10"], "category"),
        ("ward_sister", ["Mary Poe", "Anna Berg", "Helen Roe"], "identifier"),
        ("c", ["Mary King", "Anna Prince", "Jan Lake"], "identifier"),
    ],
)
def test_places_that_bear_a_name(name, labels, kind):
    assert column_of(*labels * 20, name=name).kind == kind


def test_names_that_never_repeat_are_people_under_any_heading():
    assert column_of("Mary Poe", "Anna Berg", "King John", name="site").kind == "identifier"


@pytest.mark.parametrize("form", ["%Y%m%d%H%M%S", "%Y%m%dT%H%M%S", "%Y%m%d_%H%M%S", "%Y%m%d%H%M%S.0"])
def test_timestamps_with_no_separators(form):
    cells = [moment.strftime(form) for moment in MOMENTS]
    column = column_of(*cells)
    assert (column.kind, meanings(column)) == ("date", list(map(days, MOMENTS)))
    assert column.labels().to_pylist() == cells


def test_timestamps_beside_periods_and_ranges():
    cells = [moment.strftime("%Y%m%d%H%M%S") for moment in MOMENTS[:9]]
    column = column_of(*cells, "2022-03", "2022", f"[{cells[0]}, {cells[1]}]", "*")
    assert (column.kind, *column.grain_counts().values()) == ("date", 9, 3, 1)
    assert column.sets[2].hull == (days(MOMENTS[0]), days(MOMENTS[1]))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("order_id", [moment.strftime("%Y%m%d%H%M%S") for moment in MOMENTS]),
        ("c", [f"20220101{n:06}" for n in range(50)]),
        ("c", [f"{moment:%Y%m%d}{RANDOM.integers(10_000):04}" for moment in MOMENTS]),
    ],
)
def test_numbers_that_only_start_with_a_date_stay_identifiers(name, cells):
    assert column_of(*cells, name=name).kind == "identifier"


@pytest.mark.parametrize("target", [None, "c"])
def test_stars_are_ratings(target):
    table = table_of("*", "***", "**", "", "*", target=target)
    assert meanings(table["c"]) == ["*", "***", "**", Missing(""), "*"]
    assert "read as ratings" in table.notes[0]
    assert meanings(column_of("*", schema=Schema.of(table))) == ["*"]


@pytest.mark.parametrize(
    "cells",
    [["*", "*****"], ["*", "**", "***", "12"], ["***", "*****", "********"], ["*", "**", "***", "a**"]],
)
def test_stars_that_hide_values_are_missing(cells):
    assert all(isinstance(cell, Missing) for cell in meanings(column_of(*cells))[:2])


def test_a_withheld_rating_does_not_become_one_star(tmp_path):
    table = table_of("*", "**", "***", "**")
    hidden = table.with_columns([table["c"].with_sets([WITHHELD], np.array([-1, -1, -1, 0]))])
    write_table(hidden, tmp_path / "t.csv")
    for schema in (None, Schema.of(table)):
        *shown, last = meanings(read_table(tmp_path / "t.csv", schema=schema)["c"])
        assert shown == ["*", "**", "***"] and last.withheld


def test_a_rating_that_is_withheld_in_every_row_stays_withheld(tmp_path):
    table = table_of("*", "**", "***")
    write_table(table.with_columns([table["c"].with_sets([WITHHELD], np.zeros(3, int))]), tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv", schema=Schema.of(table))["c"].grain_counts()["missing"] == 3


def test_percentages_beside_shares_are_on_one_scale(tmp_path):
    table = table_of("29%", "0.59", "7%", "0.4", "10-20%")
    assert meanings(table["c"]) == [0.29, 0.59, 0.07, 0.4, Interval("10-20%", 0.1, 0.2)]
    assert "29% was read as 0.29" in table.notes[0]
    assert meanings(column_of("35%", schema=Schema.of(table))) == [0.35]
    write_table(table, tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv")["c"].sets[0].hull == (0.1, 0.2)


def test_percentages_beside_others_that_lack_their_sign():
    table = table_of("29%", "31", "0.5", "12%", "40")
    assert meanings(table["c"]) == [29, 31, 0.5, 12, 40]
    assert "0.5 was read as 0.5%" in table.notes[0]


def test_a_private_reading_lets_no_cell_choose_anothers_scale():
    table = table_of("29%", "0.59", "0.4", private=True)
    assert meanings(table["c"]) == [29, 0.59, 0.4]
    assert "0.5 was read as 0.5%" in table.notes[0]


def test_percentages_under_a_schema_of_bare_numbers_give_a_note():
    assert "one scale" in table_of("29%", schema=Schema.of(table_of("0.3", "0.5"))).notes[0]


@pytest.mark.parametrize(
    "form",
    [
        "{0:.5f}, {1:.5f}",
        "{1:.5f}, {0:.5f}",
        "({1:.4f}, {0:.4f})",
        "{1:.5f},{0:.5f}",
        "-{0:.3f};{1:.3f}",
        "[{0:.5f}, {1:.5f}]",
        '{{"lng": {1:.4f}, "lat": {0:.4f}}}',
        "POINT ({1:.2f} {0:.2f})",
        "{0:.2f}° N, {1:.2f}° E",
    ],
)
def test_points_on_the_map_identify_people(form):
    assert column_of(*[form.format(*point) for point in POINTS] * 3).kind == "identifier"


def test_a_few_points_with_decimal_commas():
    assert column_of("16,3725; 48,2083", "16,3019; 48,1871", "16,4407; 48,2519").kind == "identifier"


def test_a_name_settles_points_that_could_be_intervals():
    cells = [f"[{east:.2f}, {north:.2f}]" for north, east in POINTS]
    assert [column_of(*cells, name=name).kind for name in ("gps", "latitude")] == ["identifier", "number"]


@pytest.mark.parametrize(
    "form", ["({:.4f}, {:.4f}]", "[{:.4f}, {:.4f}]", "{:.4f},{:.4f}", "({:.4f}, {:.4f})"]
)
def test_fine_intervals_are_no_points(form):
    edges = np.sort(RANDOM.uniform(0, 80, 12))
    column = column_of(*[form.format(*edges[n : n + 2]) for n in range(11)] * 5)
    assert (column.kind, column.grain_counts()["generalized"]) == ("number", 55)


@pytest.mark.parametrize("name", ["icd9", "diagnosis_code", "code_main"])
def test_codes_with_a_point_stay_apart(name):
    cells = ["714.3", "714.30", "008.45", "486"]
    assert meanings(column_of(*cells, "{714.3, 486}", name=name))[:4] == cells


def test_a_measurement_under_a_name_with_code_is_a_number():
    assert column_of("0.5", "0.75", "0.8", name="code_coverage").kind == "number"
