import pandas as pd
import pytest

from privgrain.errors import InputError
from privgrain.io.reading import read_table, require_listed
from privgrain.table.sets import Interval, Members, Missing, Unexplained
from tests.io.helpers import allowed, meanings, saved, table_of

AGES = "18;[10-19];young;*\n25;[20-29];young;*\n61;[60-69];old;*\n70;[70-79];old;*\n"


@pytest.fixture
def read(tmp_path):
    def under(lines, *cells, name="age", file=None, **arguments):
        saved(tmp_path / "h", lines, file or f"{name}.csv")
        return table_of(*cells, name=name, hierarchies=tmp_path / "h", **arguments)

    return under


def test_labels_of_any_level(read):
    table = read(AGES, "18", "[20-29]", "old", "*", "mittel")
    assert meanings(table["age"]) == [
        18,
        Interval("[20-29]", 20, 29),
        Interval("old", 61, 70),
        Missing("*"),
        Unexplained("mittel"),
    ]
    assert len(table.hierarchies["age"].levels) == 2


def test_a_column_of_group_names_alone_holds_numbers(read):
    assert read("18;young;*\n25;young;*\n61;old;*\n", "young", "old")["age"].kind == "number"


def test_a_group_with_gaps_lists_its_members(read):
    group = read("18;odd;*\n25;mid;*\n61;odd;*\n", "odd", "25")["age"].sets[0]
    assert group == Members("odd", ("18", "61"))


@pytest.mark.parametrize(
    ("file", "lines"),
    [
        ("adult_hierarchy_age.csv", "18;[15, 20[;*\r\n20;[20, 25[;*\r\n"),
        ("Age.CSV", '18,"[15, 20[",*\n20,"[20, 25[",*\n'),
        ("age.csv", "level0;level1;level2\n18.0;[15, 20[;*\n\n20;[20, 25[\n?;?;*\n".encode("utf-16")),
    ],
)
def test_files_as_tools_ship_them(read, file, lines):
    table = read(lines, "18", "[20, 25[", file=file)
    assert table.hierarchies["age"].listed.tolist() == [18, 20]
    assert allowed(table["age"].sets[0], 19, 20, 24.5, 25) == [20, 24.5]
    assert table.notes == ()


def test_part_of_a_name_matches_if_the_values_do(read):
    lines = "Peru;America;*\nChad;Africa;*\n"
    table = read(lines, "Peru", "Africa", name="native-country", file="country.csv")
    assert table["native-country"].sets == (Members("Africa", ("Chad",)),)
    assert "country.csv" in table.notes[0]
    with pytest.raises(InputError, match="no file for any column"):
        read(lines, "jazz", "rock", name="country-music", file="country.csv")


def test_members_count_where_a_label_disagrees(read):
    table = read("".join(f"{age};{'15-19' if age <= 20 else '20-24'};*\n" for age in range(16, 26)), "15-19")
    assert table["age"].sets == (Interval("15-19", 16, 20),)
    assert "2 labels disagree" in table.notes[0]


def test_members_settle_a_shared_bound_without_a_note(read):
    table = read("25;20-30;*\n30;20-30;*\n35;30-40;*\n", "30-40")
    assert allowed(table["age"].sets[0], 30, 31, 40) == [31, 40]
    assert table.notes == ()


def test_codes_and_masks(read):
    table = read("02139;021**;*****\n02140;021**;*****\n10115;101**;*****\n", "10115", "021**", name="zip")
    assert meanings(table["zip"]) == ["10115", Members("021**", ("02139", "02140"))]
    require_listed(table)


def test_listed_labels_are_values_whatever_they_look_like(read):
    table = read("10-19;young;*\n20-29;young;*\nNA;other;*\na|b;other;*\n", "10-19", "NA", "a|b", "young")
    assert table["age"].is_exact.tolist() == [True, True, True, False]


def test_a_name_of_both_a_value_and_a_group(read):
    lines = "Other;Other;*\nArmy;Other;*\nSales;Office;*\n"
    assert meanings(read(lines, "Other", "Sales", name="job")["job"]) == ["Other", "Sales"]
    table = read(lines, "Other", "Office", name="job")
    assert table["job"].sets[0] == Members("Other", ("Army", "Other"))
    assert "both a value and a group" in table.notes[0]


def test_dates(read):
    table = read(
        "2020-01-05;2020-01;early;*\n2020-02-07;2020-02;early;*\n", "2020-01-05", "early", name="seen"
    )
    assert table["seen"].kind == "date"
    assert table["seen"].sets[0].high - table["seen"].sets[0].low == 33


def test_a_target_has_no_hierarchy(read):
    table = read(AGES, "18", "young", target="age")
    assert (meanings(table["age"]), table.hierarchies) == (["18", "young"], {})


def test_unlisted_values_are_refused_by_count(read):
    table = read(AGES, "18", "44", "45", "44")
    with pytest.raises(
        InputError, match=r'column "age": 2 values are not .*3 rows, first in data row 2\). Add'
    ):
        require_listed(table)


def test_given_hierarchies_serve_other_rows(read):
    hierarchies = read(AGES, "18").hierarchies
    table = read_table(pd.DataFrame({"AGE": ["old"]}), hierarchies=hierarchies)
    assert table["AGE"].sets == (Interval("old", 61, 70),)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("", "lists no values"),
        ("18;a;*\n19;a;*\n18;b;*\n", "line 3: this value is listed before"),
        ("18,[15, 20[,*\n", "line 1: an interval is split"),
        ('18;"a;*\n19;b;*\n', "never closed"),
    ],
)
def test_bad_files(read, lines, message):
    with pytest.raises(InputError, match=rf"age\.csv.*{message}"):
        read(lines, "18")


def test_a_group_with_two_parents_is_refused(read):
    lines = "Oslo;North;Norway;*\nBergen;West;Norway;*\nLille;North;France;*\n"
    with pytest.raises(InputError, match=r"city.csv, line 3: .* level 1 has another parent in line 1"):
        read(lines, "Oslo", name="city")
    given = {"Oslo": ["North", "Norway"], "Lille": ["North", "France"]}
    with pytest.raises(InputError, match=r"entry 2: .* another parent"):
        table_of("Oslo", "Lille", hierarchies={"c": given})
