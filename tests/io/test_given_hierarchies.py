"""Hierarchies given by column: as files, DataFrames and dicts."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from privgrain.errors import InputError
from privgrain.table.sets import Interval, Members
from tests.io.helpers import content, meanings, saved, table_of

COUNTRIES = [["France", "West", "Europe"], ["Italy", "South", "Europe"], ["Japan", "East", "Asia"]]
AGES = [[18, "[10-29]", "young"], [25, "[10-29]", "young"], [61, "[60-69]", "old"]]
CELLS = {
    "values": (COUNTRIES, ["France", "Japan", "Italy"]),
    "mixed": (COUNTRIES, ["France", "Europe", "Asia"]),
    "groups": (COUNTRIES, ["Europe", "Asia"]),
    "numbers": (AGES, [18.0, 61.0]),
    "numbers and groups": (AGES, ["18", "25", "young", "*"]),
}


def lines(rows):
    return "".join(";".join(map(str, row)) + ";*\n" for row in rows)


def columns(rows):
    return {f"level {n}": list(cells) for n, cells in enumerate(zip(*rows, strict=True))}


def members(rows):
    return {group: [row[0] for row in rows if row[1] == group] for _, group in rows}


def summary(table):
    hierarchy = table.hierarchies["c"]
    levels = [(level.groups, level.parents.tolist()) for level in hierarchy.levels]
    return content(table), hierarchy.listed.tolist(), levels


FORMS = {
    "path": lambda rows, folder: saved(folder, lines(rows), "any name.csv"),
    "pandas": lambda rows, _: pd.DataFrame(rows).assign(top="*"),
    "polars": lambda rows, _: pl.DataFrame(columns(rows)),
    "arrow": lambda rows, _: pa.table(columns(rows)),
    "value to groups": lambda rows, _: {row[0]: row[1:] for row in rows},
    "value to group": lambda rows, _: dict(rows),
    "group to members": lambda rows, _: members(rows),
}


@pytest.mark.parametrize("case", CELLS)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_folder_does(tmp_path, form, case):
    rows, cells = CELLS[case]
    rows = [row[::2] for row in rows] if form in ("value to group", "group to members") else rows
    expected = table_of(*cells, hierarchies=saved(tmp_path / "h", lines(rows), "c.csv").parent)
    assert summary(table_of(*cells, hierarchies={"C": FORMS[form](rows, tmp_path)})) == summary(expected)


def test_members_can_be_ranges():
    table = table_of(
        "17", "adult", name="age", hierarchies={"age": {"child": range(18), "adult": range(18, 66)}}
    )
    assert meanings(table["age"]) == [17, Interval("adult", 18, 65)]


def test_where_cells_and_shape_disagree_a_note_says_how_a_dict_was_read():
    given = {"c": {"Europe": ["France", "Italy"], "Asia": ["Japan"]}}
    assert table_of("France", "Japan", "Europe", hierarchies=given).notes == ()
    assert "taken for groups" in table_of("Europe", "Asia", hierarchies=given).notes[0]
    with pytest.raises(InputError, match="cells must not decide"):
        table_of("Europe", "Asia", hierarchies=given, private=True)
    table = table_of("France", hierarchies={"c": {"France": ["West", "Europe"]}})
    assert table.hierarchies["c"].listed.tolist() == ["France"]
    assert "taken for values" in table.notes[0]


def test_a_key_that_is_no_column_gives_a_note_unless_it_holds_a_hierarchy():
    table = table_of("a", hierarchies={"c": {"a": "x"}, "typo": {"a": "x"}})
    assert 'no column "typo"' in table.notes[0]
    assert table_of("a", hierarchies={"other": table.hierarchies["c"]}).notes == ()


def test_a_file_with_commas_in_its_labels_and_a_guessed_encoding(tmp_path):
    path = saved(tmp_path, "Köln;a, b, c, d\nBonn;a, b, c, d\n".encode("cp1252"))
    table = table_of("a, b, c, d", hierarchies={"c": path})
    assert meanings(table["c"]) == [Members("a, b, c, d", ("Bonn", "Köln"))]
    assert "Windows-1252" in table.notes[0]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"c": {"secret": "x"}}, "holds none of the column's values"),
        ({"c": {}}, "lists no values"),
        ({"c": {"x": ["a", "secret"], "y": ["a"]}}, "entry 2: this value is listed before"),
        ({"c": pd.DataFrame([["a", "x"], ["a", "secret"]])}, "row 2: this value is listed before"),
        ({"c": {"x": {"y": ["a"]}}}, "holds dicts"),
        ({"c": ["a"]}, "is a list"),
        ({"c": "absent.csv"}, r"absent\.csv"),
        (pd.DataFrame([["a", "x"]]), "a folder or a dict"),
    ],
)
def test_bad_hierarchies(given, message):
    with pytest.raises(InputError, match=message) as error:
        table_of("a", "b", hierarchies=given)
    assert "secret" not in str(error.value)
