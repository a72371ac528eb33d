import math

import numpy as np
import pytest

from privgrain.errors import InputError
from privgrain.io.options import ReadOptions
from privgrain.io.reading import read_table
from privgrain.table.sets import Interval, Mask, Members, Missing, Unexplained
from privgrain.table.style import Kind
from tests.io.helpers import allowed, column_of, meanings, saved, table_of

INF = math.inf


def day(text):
    return float(np.datetime64(text, "D").astype(int))


@pytest.mark.parametrize(
    ("label", "opening", "low", "high", "closing"),
    [
        ("[30-39]", "[", 30, 39, "]"),
        ("[30, 40[", "[", 30, 40, ")"),
        ("]30;40]", "(", 30, 40, "]"),
        ("(30, 40]", "(", 30, 40, "]"),
        ("(100,200]", "(", 100, 200, "]"),
        ("(100,200)", "(", 100, 200, ")"),
        ("[0-10)", "[", 0, 10, ")"),
        ("(1e+03,2.5e+03]", "(", 1000, 2500, "]"),
        ("(-Inf,-2.5]", "[", -INF, -2.5, "]"),
        ("(-0.001, 9.5]", "(", -0.001, 9.5, "]"),
        ("[1,000, 2,000)", "[", 1000, 2000, ")"),
        ("30-39", "[", 30, 39, "]"),
        ("30 – 39", "[", 30, 39, "]"),
        ("30 to 39", "[", 30, 39, "]"),
        ("30~39", "[", 30, 39, "]"),
        ("30 to under 40", "[", 30, 40, ")"),
        ("Between 30 and 39", "[", 30, 39, "]"),
        ("18-24 years old", "[", 18, 24, "]"),
        ("30s", "[", 30, 40, ")"),
        ("-10--5", "[", -10, -5, "]"),
        ("−1.5–0.5", "[", -1.5, 0.5, "]"),
        ("1,5-2,5", "[", 1.5, 2.5, "]"),
        ("$10,000-$19,999", "[", 10_000, 19_999, "]"),
        ("10-20k", "[", 10_000, 20_000, "]"),
        ("1995-99", "[", 1995, 1999, "]"),
        ("<18", "[", -INF, 18, ")"),
        ("≤18", "[", -INF, 18, "]"),
        ("under 18", "[", -INF, 18, ")"),
        ("lt $1000", "[", -INF, 1000, ")"),
        ("GE 65", "[", 65, INF, "]"),
        ("1-9km/h", "[", 1, 9, "]"),
        ("10-19 hours per week", "[", 10, 19, "]"),
        ("Less than $10,000", "[", -INF, 10_000, ")"),
        ("17 or younger", "[", -INF, 17, "]"),
        (">=65", "[", 65, INF, "]"),
        ("[>80]", "(", 80, INF, "]"),
        ("65+", "[", 65, INF, "]"),
        ("65+ years", "[", 65, INF, "]"),
        ("65 years and over", "[", 65, INF, "]"),
        ("$150,000 or more", "[", 150_000, INF, "]"),
    ],
)
def test_interval_spellings(label, opening, low, high, closing):
    expected = Interval.between(label, low, high, low_open=opening == "(", high_open=closing == ")")
    assert meanings(column_of(label, "7", "-5")) == [expected, 7, -5]


@pytest.mark.parametrize(
    ("neighbours", "includes_40"),
    [
        (["40-50"], False),
        (["40+"], False),
        (["41-50"], True),
        ([">40"], True),
        (["40-50", "35-45"], True),
        (["40-50", "30-50", "50-70"], False),
    ],
)
def test_neighbours_settle_the_upper_bound(neighbours, includes_40):
    table = table_of("30-40", *neighbours)
    assert allowed(meanings(table["c"])[0], 30, 40) == ([30, 40] if includes_40 else [30])
    assert not table.notes


def test_the_highest_range_keeps_its_upper_bound():
    assert allowed(meanings(column_of("80-90", "90-100"))[1], 100) == [100]


def test_over_65_includes_65_where_no_other_box_does():
    assert allowed(meanings(column_of("Over 65", "55-64"))[0], 65) == [65]
    assert allowed(meanings(column_of("Over 65", "56-65"))[0], 65) == []


def test_serial_dates_are_pointed_out():
    assert "counts of days" in table_of("43134", "44269", name="visit date").notes[0]


def test_an_unsettled_upper_bound_is_stated():
    assert "include both ends" in table_of("30-40", "60-70").notes[0]


def test_a_backwards_interval_rules_out_nothing():
    table = table_of("[87, 38.248[", "*")
    assert table["c"].sets[0] == Unexplained("[87, 38.248[")
    assert "end below their start" in table.notes[0]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "22,25", "7,1"], [1.5, 22.25, 7.1]),
        (["1,75", "1,82", "1,68"], [1.75, 1.82, 1.68]),
        (["1,5", "2,5", "3", "4"], [1.5, 2.5, 3, 4]),
        (["1.234,5", "2.000", "17"], [1234.5, 2000, 17]),
        (["1,234.5", "2,000", "17"], [1234.5, 2000, 17]),
        (["1,200", "950", "13,400"], [1200, 950, 13400]),
        (["1\u00a0234,5", "0,5"], [1234.5, 0.5]),
        (["1'234.5", "3"], [1234.5, 3]),
        (["1.234.567", "2.500"], [1234567, 2500]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1.5", "2,5", "3.25"], [1.5, 2.5, 3.25]),
        (["$1,200", "-$5.50", "($7.25)"], [1200, -5.5, -7.25]),
        (["12.5%", "3 %"], [12.5, 3]),
        (["12 kg", "70.5kg"], [12, 70.5]),
        (["12 km/h", "70km per hour"], [12, 70]),
        (["１２.５", "−3", "4.5-", "1E3"], [12.5, -3, -4.5, 1000]),
    ],
)
def test_number_spellings(cells, numbers):
    assert meanings(column_of(*cells)) == numbers


def test_mondrian_ranges_are_not_decimals():
    table = table_of("18,20", "24,25", "31", "28,30")
    assert meanings(table["c"])[0] == Interval("18,20", 18, 20)
    assert "--decimal ," in table.notes[0]
    assert meanings(column_of("18,20", "31", options=ReadOptions(decimal=","))) == [18.2, 31]
    assert meanings(column_of("1.5,2.25", "3.5"))[0] == Interval("1.5,2.25", 1.5, 2.25)


def test_a_comma_that_could_be_either_needs_the_flag(tmp_path):
    path = saved(tmp_path, "a;b\n1,234;x\n5,678;y\n")
    with pytest.raises(InputError, match=r'column "a".*--decimal'):
        read_table(path)
    assert meanings(read_table(path, options=ReadOptions(decimal=","))["a"]) == [1.234, 5.678]
    assert meanings(read_table(path, options=ReadOptions(decimal="."))["a"]) == [1234, 5678]


def test_other_columns_settle_commas_and_points(tmp_path):
    table = read_table(saved(tmp_path, "a;b;c\n1,234;7,5;1.200\n5,678;0,25;3.400\n"))
    assert meanings(table["a"]) == [1.234, 5.678]
    assert meanings(table["c"]) == [1200, 3400]


@pytest.mark.parametrize("label", ["", "?", "*", "*****", "NULL", "N/A", "⊥", "NA", "NaN", "#DIV/0!"])
@pytest.mark.parametrize("neighbours", [("31.5", "47"), ("red", "blue"), ("2020-01-31", "2021-05-06")])
def test_missing_cells_keep_their_label(label, neighbours):
    assert meanings(column_of(label, *neighbours))[0] == Missing(label)


@pytest.mark.parametrize(
    ("label", "neighbours", "is_value"),
    [
        ("NA", ["DE", "ZA", "FR"], True),
        ("NA", ["EMEA", "APAC"], True),
        ("NA", ["KS", "OH", "NY", "TX"], False),
        ("None", ["Mild", "Severe"], True),
        ("None", ["31.5", "47"], False),
        ("unknown", ["low", "high"], True),
        ("A*", ["A", "B"], True),
        ("<0_DM", ["0-200_DM", ">=200_DM", "none"], True),
        ("<=50K", [">50K"], True),
        ("6 months", ["1-2 years", "3-5 years"], True),
    ],
)
def test_the_column_decides(label, neighbours, is_value):
    assert column_of(label, *neighbours).is_exact[0] == is_value


def test_a_target_keeps_its_labels():
    target = column_of("<=50", ">50", "a|b", "+1", "*", target="C")
    assert meanings(target) == ["<=50", ">50", "a|b", "+1", Missing("*")]


@pytest.mark.parametrize("label", ["{a, b}", "{a,b}", "a|b", "a~b", "{'a', 'b'}", "['a', 'b']", "{a; b}"])
def test_sets_of_categories(label):
    assert meanings(column_of(label, "a", "c"))[0] == Members(label, ("a", "b"))


@pytest.mark.parametrize("label", ["{30, 35, 39}", "30~35~39", "30|35|39"])
def test_sets_of_numbers(label):
    assert allowed(meanings(column_of(label, "7.5"))[0], 30, 31, 35, 39) == [30, 35, 39]


def test_codes_keep_their_zeros_and_masks_hold_them():
    code, mask, members, _ = meanings(column_of("02139", "021**", "{02139, 02140}", "10115"))
    assert (code, mask) == ("02139", Mask("021**"))
    assert allowed(mask, "02139", "10115") == allowed(members, "02139", "10115") == ["02139"]
    assert allowed(Mask("47*"), "47906", "48906") == ["47906"]


def test_a_mask_among_ages_is_a_range_of_numbers():
    column = column_of("3*", "41", name="age")
    assert column.kind is Kind.NUMBER
    assert column.sets[0].hull == (30, 39)


def test_an_unknown_label_among_numbers_is_counted_and_not_quoted():
    table = table_of("young", "31", "47", "[50-59]")
    assert meanings(table["c"])[0] == Unexplained("young")
    assert "1 cell" in table.notes[0]
    assert "young" not in table.notes[0]


@pytest.mark.parametrize(
    "label",
    [
        "2024-01-31",
        "2024/01/31",
        "31/01/2024",
        "1/31/2024",
        "31.01.2024",
        "31 Jan 2024",
        "January 31, 2024",
        "31-Jan-24",
        "2024-01-31T00:00:00",
        "2024-01-31 00:00+01:00",
        "1/31/2024 12:00 AM",
    ],
)
def test_date_spellings(label):
    column = column_of(label, "*")
    assert column.kind is Kind.DATE
    assert column.values.tolist() == [day("2024-01-31")]


@pytest.mark.parametrize(
    ("label", "first", "last"),
    [
        ("2020-01", "2020-01-01", "2020-01-31"),
        ("2020-02-**", "2020-02-01", "2020-02-29"),
        ("**/**/2020", "2020-01-01", "2020-12-31"),
        ("Feb 2020", "2020-02-01", "2020-02-29"),
        ("2020", "2020-01-01", "2020-12-31"),
        ("2020-Q2", "2020-04-01", "2020-06-30"),
        ("1990-1999", "1990-01-01", "1999-12-31"),
        ("[2020-01-01, 2020-03-01)", "2020-01-01", "2020-02-29"),
        ("2020-01-05~2020-03-01", "2020-01-05", "2020-03-01"),
    ],
)
def test_dates_cut_to_a_period(label, first, last):
    period = meanings(column_of(label, "2021-03-14", "2019-01-01"))[0]
    days = day(first) - 1, day(first), day(last), day(last) + 1
    assert allowed(period, *days) == [day(first), day(last)]


def test_months_alone_are_dates_but_beside_spans_of_years_need_the_schema():
    assert column_of("2020-01", "2020-02").kind is Kind.DATE
    table = table_of("2020-01", "2020-24")
    assert table["c"].kind is Kind.CATEGORY
    assert "--schema" in table.notes[0]


def test_an_open_day_order_needs_the_flag():
    with pytest.raises(InputError, match="--day-first or --month-first"):
        column_of("01/02/2024", "03/04/2024")
    assert column_of("01/02/2024", options=ReadOptions(day_first=False)).values[0] == day("2024-01-02")
    assert meanings(column_of("01/02/2024", "13/04/2024"))[0] == day("2024-02-01")


def test_an_impossible_date_is_not_moved_to_a_possible_one():
    assert meanings(column_of("2023-02-30", "2023-01-05", "2023-01-06"))[0] == Unexplained("2023-02-30")
