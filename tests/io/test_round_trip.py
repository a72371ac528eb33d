"""Reading and writing a table gives back what the user wrote, or a note names the column and what changed."""

import csv
import datetime
import tempfile
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from privgrain.errors import InputError
from privgrain.io.reading import read_table
from privgrain.io.writing import write_table
from tests.io.helpers import meanings, table_of


def spelled(values, *forms):
    """For each form, a strategy of cells that are spelled in it, each with the value that it stands for."""
    return [
        values.map(lambda x, form=form: (form(x) if callable(form) else form.format(x), x)) for form in forms
    ]


def european(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def labels(*texts):
    return st.sampled_from(texts).map(lambda text: (text, None))


amounts = st.decimals(-20_000, 20_000, places=2)
wholes = st.integers(0, 3000)
moments = st.datetimes(datetime.datetime(1975, 1, 1), datetime.datetime(2024, 1, 1)).map(
    lambda moment: moment.replace(microsecond=0)
)
days = moments.map(lambda moment: moment.replace(hour=0, minute=0, second=0))
bands = st.tuples(st.integers(1, 8), st.integers(9, 10)).map(lambda x: (10 * x[0], 10 * x[0] + x[1]))

NUMBERS = [
    *spelled(amounts, "{}", "{:,}", "{:+}", "{:.3f}", "{:e}", "${:,}", "{} kg", "{:09}", " {} "),
    *spelled(amounts, lambda x: f"({-x})" if x < 0 else f"{x}", lambda x: f"{x}".replace("-", "−")),
    *spelled(wholes, "{}", "{}.0", "{}.", "{:05}", "{:,}"),
    *spelled(st.decimals(0, 1, places=20), "{:f}"),
]
DATES = [
    *spelled(days, "{:%Y-%m-%d}", "{:%d %b %Y}", "{:%B %d, %Y}", "{:%d.%m.%Y}", "{:%d-%b-%y}", "{:%Y/%m/%d}"),
    *spelled(days, lambda x: f"{x.day}.{x.month}.{x.year}", lambda x: f"{x:%d%b%Y}".upper()),
    *spelled(moments, "{:%Y-%m-%d %H:%M:%S}", "{:%Y-%m-%dT%H:%M:%SZ}", "{:%d %b %Y %I:%M:%S %p}"),
    *spelled(moments, "{:%Y%m%d%H%M%S}", "{:%Y%m%dT%H%M%S}"),
]
FAMILIES = [
    NUMBERS,
    DATES,
    [
        *spelled(amounts, european),
        *spelled(wholes, "{}", "{}%", "{}k"),
        labels("0.59", "0.5", "10-20%", "-0"),
    ],
    [*spelled(days, "{:%d/%m/%Y}", "{:%m/%d/%y}", "{:%Y%m%d}", "{:%Y-%m}", "{:%b %Y}", "{:%Y}")],
    [*spelled(moments, "{:%H:%M}", "{:%H:%M:%S}", "{:%I:%M %p}", "{0.hour}h {0.minute}m", "{:%M:%S}.5")],
    [*spelled(moments, "{:%Y-%m-%d %H:%M:%S}.25", "{:%Y-%m-%dT%H:%M}+02:00", "{:%Y-%m-%dT%H:%M}-05:00")],
    [*spelled(bands, "{0[0]}-{0[1]}", "[{0[0]}, {0[1]})", "{0[0]},{0[1]}", "{0[0]},5-{0[1]},5", "{0[0]}+")],
    [labels("1", "01", "1.0", "2", "002"), labels("250.1", "250.10", "003.0", "V45"), labels("021**", "1|2")],
    [
        labels("yes", "No", "TRUE", "true"),
        labels(" a", "a", "é", "e\u0301", "a\u00a0b"),
        labels("=1+1", "-x"),
    ],
    [
        labels("*", "**", "***", "****"),
        labels("12.8784, 77.5167", "(-33.868, 151.209)"),
        labels('a "b"', "c,d"),
    ],
]
GAPS = labels("", "?", "*", "NA", "n/a", "-", ".", "unknown")
NAMES = st.sampled_from(["amount", "code", "date", "group", "rating", "time"])
# What a note must speak of, if it is to count as telling of a change.
CHANGES = ("written", "rounded", "dropped")


@st.composite
def columns(draw, families, rows):
    spellings = draw(st.lists(st.sampled_from(draw(st.sampled_from(families))), min_size=1, max_size=3))
    return draw(st.lists(st.one_of(spellings) | st.one_of(*spellings, GAPS), min_size=rows, max_size=rows))


def tables(families):
    return st.sampled_from([2, 5, 16]).flatmap(
        lambda rows: st.dictionaries(NAMES, columns(families, rows), min_size=1, max_size=3)
    )


def round_trip(cells):
    """The table, and its columns as Python's own parser finds them in the written file.

    A table may be refused instead, if the error names a column.
    """
    with tempfile.TemporaryDirectory() as folder:
        source, copy = Path(folder, "in.csv"), Path(folder, "out.csv")
        with source.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_ALL)
            rows = zip(*([text for text, _ in column] for column in cells.values()), strict=True)
            writer.writerows([["who", *cells], *(["somebody", *row] for row in rows)])
        try:
            table = read_table(source)
        except InputError as error:
            assert any(f'column "{name}"' in str(error) for name in cells)
            reject()
        write_table(table, copy)
        with copy.open(newline="", encoding="utf-8") as file:
            return table, {name: rest for name, *rest in zip(*csv.reader(file), strict=True)}


@settings(max_examples=150)
@given(tables(FAMILIES))
def test_a_column_comes_back_as_it_was_written_or_a_note_names_it(cells):
    table, written = round_trip(cells)
    for name, column in cells.items():
        notes = [note for note in table.notes if f'"{name}"' in note]
        if written[name] != [text for text, _ in column]:
            assert any(word in note for note in notes for word in CHANGES)
        else:
            assert not any("all written" in note or "rounded" in note for note in notes)


@settings(max_examples=60)
@given(tables([NUMBERS, DATES]))
def test_whatever_is_read_as_a_number_or_a_date_is_the_one_that_was_meant(cells):
    table, _ = round_trip(cells)
    for name in (name for name in cells if table[name].kind.ordered):
        for (_, meant), read in zip(cells[name], meanings(table[name]), strict=True):
            if isinstance(read, float) and isinstance(meant, Decimal | int):
                assert read == float(meant)
            elif isinstance(read, float) and table[name].kind == "date":
                assert (
                    datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=round(read * 86_400)) == meant
                )


@pytest.mark.parametrize(
    ("cells", "change"),
    [
        (["70 kg", "81 kg"], "without units"),
        (["1,200.5", "7.25"], "thousands separators"),
        (["1,5", "7,25", "9,1"], "decimal point"),
        (["0.12345678901234567891", "2.5"], "15 digits"),
        (["+1.5", "2.25"], "zeros, signs and exponents"),
        (["2024-01-31", "2024-02-01", "3 Feb 2024"], "one format, %Y-%m-%d"),
        (["1", "1.0", "0"] * 9, "one code"),
        ([" a", "a"], "spaces"),
        (["=1+1", "b"], "apostrophe"),
    ],
)
def test_the_note_says_what_changes(cells, change):
    assert any('column "c": ' in note and change in note for note in table_of(*cells).notes)
