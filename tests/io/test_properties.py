import math
import tempfile
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from privgrain.io.cells.missing import is_missing
from privgrain.io.reading import read_table
from privgrain.io.schema import Schema
from privgrain.io.sources.raw import clean
from privgrain.io.writing import write_table
from privgrain.table.column import Column
from privgrain.table.labels import interval_label, members_label, split_members
from privgrain.table.sets import Interval, Members, Missing
from privgrain.table.sorting import sorted_distinct
from privgrain.table.style import Kind, Style, decimals_of, spell_numbers
from privgrain.table.table import Table
from tests.io.helpers import column_of, content, meanings, table_of

numbers = st.floats(allow_nan=False, allow_infinity=False).map(lambda x: x + 0.0) | st.integers(
    -999, 999
).map(float)
texts = (
    st.text("ab1 ,;|{}\"'=-+*~\né中", min_size=1, max_size=6).map(clean).filter(lambda x: not is_missing(x))
)
words = st.text("abc ,;{\"'=-\né", min_size=1, max_size=6).map(lambda text: clean(f"{text}z"))
missing = st.sampled_from(["*", "?", "NULL", "⊥"]).map(Missing)
suffixes = st.sampled_from([".csv", ".tsv", ".csv.gz", ".parquet", ".xlsx"])


def spelled(number):
    return spell_numbers(np.array([number]))[0].as_py()


@st.composite
def intervals(draw):
    low, high = sorted(draw(st.lists(numbers, min_size=2, max_size=2, unique=True)))
    ends = {"low_open": draw(st.booleans()), "high_open": draw(st.booleans())}
    low, high = draw(st.sampled_from([(low, high), (-math.inf, high), (low, math.inf)]))
    label = interval_label(*(None if math.isinf(end) else spelled(end) for end in (low, high)), **ends)
    interval = Interval.between(label, low, high, **ends)
    return (
        interval
        if interval.low <= interval.high and interval.low < math.inf and interval.high > -math.inf
        else Missing("*")
    )


@st.composite
def tables(draw, labels):
    members = st.lists(texts, min_size=2, max_size=3).map(lambda m: Members(members_label(m), tuple(m)))
    choices = {
        Kind.NUMBER: (numbers, intervals()),
        Kind.DATE: (st.integers(-40_000, 40_000).map(float), missing),
        Kind.CATEGORY: (labels, members),
    }
    rows, columns = draw(st.integers(1, 6)), []
    for name in draw(st.lists(words, min_size=1, max_size=4, unique=True)):
        kind = draw(st.sampled_from(list(choices)))
        exact, generalized = choices[kind]
        cells = [draw(exact), *draw(st.lists(exact | generalized | missing, min_size=rows, max_size=rows))]
        values = [cell for cell in cells if isinstance(cell, str | float)]
        sets = [cell for cell in cells if cell not in values]
        codes = np.array([[*values, *sets].index(cell) for cell in cells])
        style = Style(decimals_of(np.array(values))) if kind.ordered else Style()
        columns.append(Column.build(f"{name} size", kind, values, sets, codes, style))
    return Table(tuple(columns))


def written_and_read(table, suffix, schema=None):
    with tempfile.TemporaryDirectory() as folder:
        write_table(table, Path(folder) / f"t{suffix}")
        return read_table(Path(folder) / f"t{suffix}", schema=schema)


@given(tables(words), suffixes)
def test_a_written_table_reads_back(table, suffix):
    assert content(written_and_read(table, suffix)) == content(table)


@given(tables(texts), suffixes)
def test_under_its_schema_even_labels_that_look_like_sets_or_numbers_read_back(table, suffix):
    assert content(written_and_read(table, suffix, Schema.of(table))) == content(table)


@settings(max_examples=200)
@given(st.lists(texts, min_size=1, max_size=4))
def test_any_members_are_spelled_so_as_to_split_again(members):
    assert split_members(members_label(members)) == tuple(members)


@settings(max_examples=200)
@given(
    st.lists(
        st.decimals(-1500, 1500, places=2) | st.integers(-1500, 1500), min_size=2, max_size=2, unique=True
    ),
    st.sampled_from(["-", " - ", "–", " to ", "~", ", ", ";", ","]),
    st.sampled_from(["[]", "[)", "[[", "(]", "]]", "]["]),
    st.sampled_from(["{}", "${}", "{} kg"]),
)
def test_any_spelling_of_an_interval(bounds, joint, brackets, form):
    low, high = sorted(bounds)
    inner = form.format(low) + joint + form.format(high)
    ends = {"low_open": brackets[0] != "[", "high_open": brackets[1] != "]"}
    label = brackets[0] + inner + brackets[1]
    assert meanings(column_of(label, "7.5"))[0] == Interval.between(label, float(low), float(high), **ends)
    if "," not in joint:
        assert meanings(column_of(inner, "7.5"))[0] == Interval(inner, float(low), float(high))


CELLS = [
    "30-40",
    "40-50",
    "41-50",
    "7",
    "7.0",
    "007",
    "2.5",
    "NA",
    "DE",
    "a|b",
    "{1, 2}",
    "4**",
    "*",
    "",
    "old",
    "2020-01",
    "2020-01-31",
    "<5",
]


@settings(max_examples=100)
@given(*[st.lists(st.sampled_from(CELLS), min_size=1, max_size=6)] * 2)
def test_under_a_schema_a_cell_reads_alone_as_among_others(training, cells):
    schema = Schema.of(table_of(*training))
    alone = [meanings(column_of(cell, schema=schema))[0] for cell in cells]
    assert meanings(column_of(*cells, schema=schema)) == alone
    assert content(table_of(*training, schema=schema)) == content(table_of(*training))


@given(st.lists(numbers | st.floats(1, 1 + 1e-9)))
def test_sorting_agrees_with_numpy(values):
    distinct, inverse = np.unique(np.array(values), return_inverse=True)
    assert [part.tolist() for part in sorted_distinct(np.array(values))] == [
        inverse.tolist(),
        distinct.tolist(),
    ]
