"""SPSS, Stata and SAS files: their labels, missing codes and dates, read and written."""

import base64
import datetime
import lzma

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import privgrain
from privgrain.errors import InputError
from privgrain.io.options import ReadOptions
from privgrain.io.reading import read_table
from privgrain.io.schema import Schema
from privgrain.io.writing import as_frame, write_table
from privgrain.notes import PrivgrainWarning
from privgrain.table.sets import WITHHELD, Members
from tests.io.helpers import content, meanings, saved

SURVEY = pd.DataFrame(
    {"health": [1, 2, 2, 9, 3], "age": [34, 998, 90, 999, np.nan], "sex": ["m", "f", "x", "f", "m"]}
)
LABELS = {
    "health": {1: "Good", 2: "Poor", 3: "Don't know", 4: "Nobody's", 9: "Refused"},
    "age": {90: "90 or over", 999: "Not asked"},
}
# Written by ReadStat, since pyreadstat writes no catalogs: SEXFMT has 1 = Male and 2 = Female.
CATALOG = """
/Td6WFoAAATm1rRGAgAhARwAAAAQz1jM4EP/APddAABsVp1Czv1LCNQu8+tepEAstmgmXu20wXIBtzEbbStR1Wwp5mqcm1+U4cxo
b/bCSRC+494jYXoWja817gjQZM61tKTMaooaOM5U6RWhLIGlsB8Mosoc2N6icVAyUzBPCjdEc53qgEtAuMMZ1LuZ5GaGVeKlWERS
YdliAzP5gy5GtDSWUkU469Hq385wVjx8BeNhnG0w6pBU+vKywIBE3TMGLVEhnRuj0MahYMEeHFOh6mNtp6PnmgKd+jhhvQpL/YHS
ZdXxCdvdJu9HQn9cWYagXEaKX9QhGbheZpH4MGssJkjtTQDPJ2UbKQOTSG1N2K43ObimwwAAALiiLw/ZaOPZAAGTAoCIAQASLgM5
scRn+wIAAAAABFla
"""


def sav(path, frame=SURVEY, **settings):
    if frame is SURVEY:
        settings = {
            "variable_value_labels": LABELS | {"sex": {"m": "Male", "f": "Female"}},
            "missing_ranges": {"health": [9], "age": [{"lo": 990, "hi": 999}], "sex": ["x"]},
            "column_labels": {"health": "Santé"},
            "variable_measure": {"health": "ordinal"},
            "variable_format": {"age": "F3.0"},
        } | settings
    pyreadstat.write_sav(frame, path, **settings)
    return path


def opened(path):
    read = pyreadstat.read_dta if path.suffix == ".dta" else pyreadstat.read_sav
    return read(path, user_missing=True, disable_datetime_conversion=True)


def cells(table):
    return {column.name: column.labels().to_pylist() for column in table}


@pytest.mark.parametrize("packed", [False, True])
def test_categories_are_their_labels_and_missing_codes_are_no_numbers(tmp_path, packed):
    table = read_table(sav(tmp_path / "misnamed.csv", compress=packed))
    assert cells(table) == {
        "health": ["Good", "Poor", "Poor", "NA(9)", "Don't know"],
        "age": ["34", "NA(998)", "90", "NA(999)", ""],
        "sex": ["Male", "Female", "NA(x)", "Female", "Male"],
    }
    assert [column.kind for column in table] == ["category", "number", "category"]
    assert as_frame(table)["age"].mean() == 62 and not table.unread


def test_spss_is_written_back_with_the_labels_of_its_own_cells(tmp_path):
    write_table(read_table(sav(tmp_path / "in.sav", file_label="Jane", note="Roe")), tmp_path / "out.sav")
    (frame, about), (_, before) = opened(tmp_path / "out.sav"), opened(tmp_path / "in.sav")
    pd.testing.assert_frame_equal(frame, SURVEY, check_dtype=False)
    del before.variable_value_labels["health"][4]
    for part in ("variable_value_labels", "missing_ranges", "column_labels", "variable_measure"):
        assert getattr(about, part) == getattr(before, part)
    assert about.original_variable_types["age"] == "F3.0"
    assert not about.file_label and not about.notes


def test_missing_codes_cross_between_the_packages_and_are_empty_elsewhere(tmp_path):
    table = read_table(sav(tmp_path / "in.sav"))
    with pytest.warns(PrivgrainWarning, match='"health", "age": missing codes are replaced'):
        write_table(table, tmp_path / "out.dta")
    # pandas has a reader of its own.
    frame = pd.read_stata(tmp_path / "out.dta", convert_categoricals=False, convert_missing=True)
    assert frame["age"].astype(str).tolist() == ["34", ".a", "90", ".b", "."]
    assert frame["sex"].tolist() == ["Male", "Female", "", "Female", "Male"]
    assert opened(tmp_path / "out.dta")[1].variable_value_labels["age"] == {
        90: "90 or over",
        "b": "Not asked",
    }

    stata = read_table(tmp_path / "out.dta")
    write_table(stata, tmp_path / "again.dta")
    assert cells(read_table(tmp_path / "again.dta")) == cells(stata)
    write_table(stata, tmp_path / "again.sav")
    frame, about = opened(tmp_path / "again.sav")
    assert frame["age"].tolist()[:4] == [34, 1000, 90, 1001]
    assert about.missing_ranges["age"] == [{"lo": 1000, "hi": 1001}]
    assert about.variable_value_labels["age"][1001] == "Not asked"

    for name, read in (
        ("out.csv", pd.read_csv),
        ("out.parquet", pd.read_parquet),
        ("out.xlsx", pd.read_excel),
    ):
        with pytest.warns(PrivgrainWarning, match="Missing codes are written as empty cells"):
            write_table(table, tmp_path / name)
        assert read(tmp_path / name)["age"].mean() == 62


def test_a_real_number_is_never_written_as_a_missing_code(tmp_path):
    table = read_table(sav(tmp_path / "in.sav"))
    write_table(table.replaced(table["age"].with_numbers(np.full(5, 995.0))), tmp_path / "out.sav")
    assert cells(read_table(tmp_path / "out.sav"))["age"] == ["995", "NA(1000)", "995", "NA(1001)", ""]


@pytest.mark.parametrize("suffix", ["sav", "zsav", "dta"])
def test_cells_that_had_no_code_read_back_as_the_same_sets(tmp_path, suffix):
    table = read_table(sav(tmp_path / "in.sav")).select(["health"])
    sets = [WITHHELD, Members("{Good, Poor}", ("Good", "Poor"))]
    table = table.replaced(table["health"].with_sets(sets, np.array([0, 1, -1, 0, -1])))
    write_table(table, out := tmp_path / f"out.{suffix}")
    assert opened(out)[0]["health"].tolist() == [1000, 1001, 2, 1000, 3]
    assert content(read_table(out)) == content(table)


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_any_table_is_written_under_legal_names_and_keeps_its_types(tmp_path, suffix):
    frame = pd.DataFrame(
        {
            "2nd visit": [datetime.date(1899, 12, 31), None],
            "if": pd.to_datetime(["2024-03-01 10:00:05", None]),
            "woke": [datetime.time(7, 30), None],
            "stay": pd.to_timedelta(["36h", None]),
            "p_<=50K": [0.1, 2.0**40],
            "p_>=50K": ["[30-39]", "34"],
            "Größe" * 20: [True, False],
            "zip": ["02139", "é" * 1500],
        }
    )
    table = read_table(frame)
    with pytest.warns(PrivgrainWarning, match="renamed"):
        write_table(table, out := tmp_path / f"out.{suffix}")
    assert content(read_table(out, schema=Schema.of(table))) == content(table)
    back = as_frame(read_table(out)).set_axis(frame.columns, axis=1)
    assert back.iloc[0, :5].tolist() == frame.iloc[0, :5].tolist()
    read = pd.read_stata(out) if suffix == "dta" else pyreadstat.read_sav(out)[0]
    assert [str(cell)[:19] for cell in read.iloc[0, :2]] in (
        [day, "2024-03-01 10:00:05"] for day in ("1899-12-31", "1899-12-31 00:00:00")
    )


def test_dates_are_known_by_any_format_and_their_missing_codes_are_no_dates(tmp_path):
    frame = pd.DataFrame({"born": [0.0, "a"], "month": [722.0, 723.0], "seen": [2e12, 2e12 + 1000]})
    formats = {"born": "%tdDD/NN/CCYY", "month": "%tm", "seen": "%tcHH:MM"}
    source = tmp_path / "in.dta"
    pyreadstat.write_dta(frame, source, variable_format=formats, missing_user_values={"born": ["a"]})
    table = read_table(source)
    assert [column[0] for column in cells(table).values()] == [
        "1960-01-01",
        "2020-03-01",
        "2023-05-18 03:33:20",
    ]
    write_table(table, tmp_path / "out.dta")
    written, about = opened(tmp_path / "out.dta")
    assert written.to_dict() == frame.to_dict()
    assert about.original_variable_types == formats | {"seen": "%tc"}

    frame = pd.DataFrame({"born": [86_400.0 * 141_428, -9]})
    source = sav(tmp_path / "in.sav", frame, variable_format={"born": "MOYR8"}, missing_ranges={"born": [-9]})
    assert cells(read_table(source)) == {"born": ["1970-01-01", "NA(-9)"]}


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_files_from_another_writer(tmp_path, version):
    frame = pd.DataFrame(
        {"band": pd.Categorical(["18-24", "25-34"]), "dose": np.float32([0.1, 2]), "town": ["Zürich", ""]}
    )
    frame.to_stata(tmp_path / "in.dta", version=version, write_index=False)
    table = read_table(tmp_path / "in.dta")
    assert cells(table) == {"band": ["18-24", "25-34"], "dose": ["0.1", "2"], "town": ["Zürich", ""]}
    assert table["band"].grain_counts()["original"] == 2


@pytest.mark.parametrize("write", [pyreadstat.write_sas7bdat, pyreadstat.write_xport])
def test_sas_files(tmp_path, write):
    frame = pd.DataFrame({"born": [366.0, np.nan], "seen": [90.0, 0], "town": ["Bern", "Genf"]})
    write(
        frame,
        tmp_path / "in",
        column_labels=["Birth", None, None],
        variable_format={"born": "MONYY7", "seen": "DATETIME20"},
    )
    table = read_table(tmp_path / "in")
    assert [column[0] for column in cells(table).values()] == ["1961-01-01", "1960-01-01 00:01:30", "Bern"]
    assert table["born"].codebook.label == "Birth" and table["born"].grain_counts()["missing"] == 1


def test_sas_takes_value_labels_from_a_catalog_and_has_special_missing_values(tmp_path):
    frame, source = pd.DataFrame({"sex": [1.0, 2, 1], "dose": [1.5, "A", "_"]}), tmp_path / "in.sas7bdat"
    pyreadstat.write_sas7bdat(
        frame, source, variable_format={"sex": "SEXFMT"}, missing_user_values={"dose": ["A", "_"]}
    )
    saved(tmp_path, lzma.decompress(base64.b64decode(CATALOG)), "formats.sas7bcat")
    table = read_table(source)
    assert cells(table) == {"sex": ["Male", "Female", "Male"], "dose": ["1.5", "NA(.a)", "NA(._)"]}
    write_table(table, tmp_path / "out.dta")
    assert opened(tmp_path / "out.dta")[0]["dose"].tolist() == [1.5, "a", "b"]


def test_a_value_label_in_another_encoding_is_an_error_and_no_crash(tmp_path):
    source = saved(tmp_path, sav(tmp_path / "in.sav").read_bytes().replace(b"Good", "Göod".encode("cp1252")))
    with pytest.raises(InputError, match="--encoding"):
        read_table(source)
    assert "Göod" in read_table(source, options=ReadOptions(encoding="cp1252"))["health"].values


def test_two_codes_with_one_label_stay_apart(tmp_path):
    labels = {"x": {1: "Other", 2: "Other", 3: "4"}}
    source = sav(tmp_path / "in.sav", pd.DataFrame({"x": [1, 2, 3, 4]}), variable_value_labels=labels)
    assert meanings(read_table(source)["x"]) == ["Other (1)", "Other (2)", "4", "4 (code)"]


def test_codes_are_read_if_asked_for_and_still_written_with_their_labels(tmp_path):
    source = sav(tmp_path / "in.sav")
    schema = saved(tmp_path, '[columns.health]\nkind = "number"\nmissing = ["3"]', "schema.toml")
    assert read_table(source, schema=schema)["health"].values.tolist() == [1, 2]
    table = read_table(source, options=ReadOptions(codes=True))
    assert cells(table)["health"] == ["1", "2", "2", "NA(9)", "3"] and table["health"].kind == "category"
    write_table(table, tmp_path / "out.sav")
    assert cells(read_table(tmp_path / "out.sav")) == cells(read_table(source))


@pytest.mark.parametrize("values", [("1", "2", "3"), ("Good", "Poor", "Don't know")])
def test_a_hierarchy_may_list_codes_or_labels(tmp_path, values):
    file = saved(tmp_path, "".join(f"{value};answered;*\n" for value in values), "health.csv")
    table = read_table(sav(tmp_path / "in.sav"), hierarchies={"health": file})
    assert set(table["health"].values) == set(values) and not table.notes


def test_rows_are_read_as_the_first_table_was_whether_they_come_as_codes_or_labels(tmp_path):
    table = read_table(source := sav(tmp_path / "in.sav"))
    expected = as_frame(table)
    for frame in (SURVEY, SURVEY.astype({"health": float}).astype(str), expected):
        read = as_frame(read_table(frame, schema=Schema.of(table)))
        assert read["health"].tolist() == expected["health"].tolist()
        assert read["sex"].tolist() == expected["sex"].tolist() and read["age"].astype(float).mean() == 62
    bands = sav(
        tmp_path / "bands.sav", pd.DataFrame({"age": [1]}), variable_value_labels={"age": {1: "18-24"}}
    )
    assert cells(read_table(bands, schema=Schema.of(read_table(SURVEY)))) == {"age": ["18-24"]}
    coded = Schema.of(read_table(SURVEY, target="health"))
    assert cells(read_table(source, schema=coded))["health"] == ["1", "2", "2", "NA(9)", "3"]


def test_a_written_schema_changes_nothing(tmp_path):
    privgrain.inspect_table(source := sav(tmp_path / "in.sav"), write_schema=tmp_path / "schema.toml")
    assert content(read_table(source, schema=tmp_path / "schema.toml")) == content(read_table(source))


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_xport])
def test_a_file_that_is_cut_short_or_too_large_is_refused(tmp_path, write):
    write(pd.DataFrame({"x": np.arange(300.0)}), source := tmp_path / "in")
    for limit in ({"max_rows": 299}, {"max_bytes": 2000}):
        with pytest.raises(InputError, match="Raise the limit"):
            read_table(source, options=ReadOptions(**limit))
    with pytest.raises(InputError, match=r"damaged (SPSS|Stata|SAS) file"):
        read_table(saved(tmp_path, source.read_bytes()[:-333]))


def test_labels_that_stata_would_mix_up_are_not_written(tmp_path):
    names = ["z", "q11", *(f"x{number}x" for number in range(9)), "q1"]
    labels = {name: {1: f"of {name}"} for name in names}
    source = sav(tmp_path / "in.sav", pd.DataFrame(1, [0], names), variable_value_labels=labels)
    with pytest.raises(InputError, match="did not read back"):
        write_table(read_table(source), tmp_path / "out.dta")
    assert not (tmp_path / "out.dta").exists()
