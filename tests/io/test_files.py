import bz2
import datetime
import gzip

import openpyxl
import pandas as pd
import pytest

from privgrain.errors import InputError
from privgrain.io.options import ReadOptions
from privgrain.io.reading import read_table
from privgrain.table.sets import Interval, Missing
from tests.io.helpers import content, meanings, saved

HEADER = ["âge", "city", "amount", "class"]
ROWS = [
    ["31", "Köln", "1234.5", "yes"],
    ["[40, 50[", "Paris", "-3.25", "no"],
    ["*", "Köln", "", "no"],
    ["57", "Saint-Étienne", "8", "yes"],
]


def text(separator=",", end="\n", rows=(HEADER, *ROWS), quote_all=False):
    lines = (separator.join(f'"{c}"' if quote_all or separator[0] in c else c for c in row) for row in rows)
    return end.join(lines) + end


CLEAN = text()
LINES = CLEAN.splitlines(keepends=True)


@pytest.fixture
def clean(tmp_path):
    table = read_table(saved(tmp_path, CLEAN, "clean.csv"))
    assert meanings(table["amount"]) == [1234.5, -3.25, Missing(""), 8]
    assert meanings(table["âge"])[1] == Interval.between("[40, 50[", 40, 50, high_open=True)
    assert table.notes == ()
    return content(table)


VARIANTS = {
    "semicolons": text(";"),
    "tabs": text("\t"),
    "bars": text("|"),
    "crlf": text(end="\r\n"),
    "cr": text(end="\r"),
    "no last line end": CLEAN.rstrip(),
    "all quoted": text(quote_all=True),
    "space after separator": text(", "),
    "space before a line's first quote": "".join(f" {line}" for line in LINES),
    "trailing separator in some rows": "".join(LINES[:2])
    + LINES[2].replace("\n", ",,\n")
    + "".join(LINES[3:]),
    "ctrl-z": CLEAN + "\x1a",
    "utf-32": CLEAN.encode("utf-32"),
    "padded": text(";").replace(";", "  ;  "),
    "decimal commas": text(";").replace("1234.5", "1.234,5").replace("3.25", "3,25"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": text("\t", "\r\n").encode("utf-16"),
    "utf-16 without mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "split accents": CLEAN.replace("ö", "o\u0308").replace("â", "a\u0302"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "title": "Patients, by city\n\n" + CLEAN,
    "padded title": "Patients,,,\nExported:,2024-01-31,,\n,,,\n" + CLEAN,
    "group names": "Person,,Visit,\n" + CLEAN,
    "sep line": "sep=;\n" + text(";"),
    "empty rows": "\n" + "".join(LINES[:2]) + "\n  \n,,,\n" + "".join(LINES[2:]) + ",,,\n\n",
    "trailing columns": text(end=",,\n"),
    "trailing separator in rows only": LINES[0] + text(end=",\n", rows=ROWS),
    "trailing separator in header only": LINES[0].replace("\n", ",\n") + text(rows=ROWS),
    "units row": LINES[0] + "years,,EUR,\n" + text(rows=ROWS),
    "totals": CLEAN + "Total,,1239.25,\n",
    "footnote": CLEAN + "\nFor internal use\n",
    "header repeated": "".join(LINES[:3]) + LINES[0] + "".join(LINES[3:]),
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_as_the_clean_file(tmp_path, clean, variant):
    assert content(read_table(saved(tmp_path, VARIANTS[variant]))) == clean


@pytest.mark.parametrize(
    "variant",
    ["windows-1252", "utf-16 without mark", "title", "empty rows", "units row", "totals", "footnote"],
)
def test_what_is_assumed_or_set_aside_is_said(tmp_path, variant):
    assert len(read_table(saved(tmp_path, VARIANTS[variant])).notes) == 1


@pytest.mark.parametrize("label", ["Köln", "café", "São Paulo", "Tromsø", "O’Brien", "£", "a–b", "ÉTÉ"])
def test_one_accent_in_windows_1252(tmp_path, label):
    path = saved(tmp_path, ("n,place\n" + "*,Rome\n" * 2000 + f"1,{label}\n").encode("cp1252"))
    table = read_table(path)
    assert meanings(table["place"])[-1] == label
    assert "Windows-1252" in table.notes[0] and "--encoding" in table.notes[0]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_a_private_reading_takes_an_encoding_only_from_a_mark_or_the_flag(tmp_path, encoding):
    path = saved(tmp_path, CLEAN.encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read_table(path, private=True)
    assert read_table(path, private=True, options=ReadOptions(encoding=encoding)).names == tuple(HEADER)
    assert read_table(saved(tmp_path, CLEAN.encode("utf-16")), private=True).names == tuple(HEADER)


@pytest.mark.parametrize(
    ("data", "cells"),
    [
        ("a,b\n1|2,3|4\n5|6,7|8\n1|3,2|4\n", ["1|2", "3|4"]),
        ("Ages\n\na;b\n[1, 5[;{x, y, z}\n[5, 9[;{y, z, w}\n", ["[1, 5[", "{x, y, z}"]),
        ("1,5;2,25\n3,5;4,75\n5,5;6,25\n", ["1.5", "2.25"]),
        ('a;b\n5" pipe;"x, y"\nnut;"y, z"\n', ['5" pipe', "x, y"]),
        ("a\nx|y\nx\ny\nx|z\nz\n", ["x|y"]),
    ],
)
def test_separators_inside_cells_do_not_split_them(tmp_path, data, cells):
    assert read_table(saved(tmp_path, data)).to_frame().iloc[0].tolist() == cells


def test_no_header(tmp_path, clean):
    table = read_table(saved(tmp_path, text(";", rows=ROWS)))
    assert table.names == ("column_1", "column_2", "column_3", "column_4")
    assert [cells for _, _, cells in content(table)] == [cells for _, _, cells in clean]
    assert "--header" in table.notes[0]


@pytest.mark.parametrize("header", ["0,1,2", "place,2019,2020"])
def test_numbers_can_be_names(tmp_path, header):
    assert read_table(saved(tmp_path, f"{header}\n5,7,9\n6,8,3\n")).names == tuple(header.split(","))


def test_flags_overrule_the_guesses(tmp_path):
    path = saved(tmp_path, "x:y\n10:20\n30:40\n".encode("utf-16-le"))
    table = read_table(
        path, options=ReadOptions(separator=":", skip_rows=1, header=True, encoding="utf-16-le")
    )
    assert table.to_frame().to_dict("list") == {"10": ["30"], "20": ["40"]}


def test_odd_names_survive_and_the_target_is_found_in_any_case(tmp_path):
    path = saved(tmp_path, 'select,a.b [c],"say ""hi""",Größe ,x,x,\n' + "1.5,2.5,3.5,4.5,5.5,6.5,7.5\n" * 2)
    table = read_table(path, target="größe")
    assert table.names == ("select", "a.b [c]", 'say "hi"', "Größe", "x", "x_6", "column_7")
    assert meanings(table["Größe"]) == ["4.5", "4.5"]


def test_row_names_from_r(tmp_path):
    table = read_table(saved(tmp_path, '"age" "sex"\n"1" 31 "f"\n"2" 45 "m"\n"3" 28 "f"\n', "r.txt"))
    assert [(c.name, c.kind) for c in table] == [
        ("column_1", "identifier"),
        ("age", "number"),
        ("sex", "category"),
    ]


def test_rows_swallowed_by_stray_quotes_are_pointed_out(tmp_path):
    assert "stray quotes" in read_table(saved(tmp_path, 'a,b\n"x,1\ny,2\n"z,3\nw,4\n')).notes[0]


def test_a_no_break_space_makes_no_new_category(tmp_path):
    assert read_table(saved(tmp_path, "city\nNew York\nNew\u00a0York\n"))["city"].values.tolist() == [
        "New York"
    ]


def test_one_column(tmp_path):
    assert meanings(read_table(saved(tmp_path, "city\nNew York\nKöln\n"))["city"]) == ["New York", "Köln"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4\nsecret,5,6\n7,8\n", "line 4: 3 cells"),
        ("a,b,c\n1,2,3\n4,5,6\nsecret,8", "line 4: 2 cells"),
        ("a,b,c\n1,2,3\n4,5,6\nsecret", "line 4: 1 cell"),
        ('a,b\n1,x\n2,"secret\n3,y\n', "line 3: a quote is never closed"),
        ('a,b\r\n"x\r\ny",1\r\n\r\n2,3\r\nsecret,5,6\r\n7,8\r\n', "line 6: 3 cells"),
        ("a,b\n" + "1,2,\n" * 300 + "5,6,secret\n", "line 302: 3 cells"),
        ("a,b\n1,2\n3,4\n\nsecret\n5,6\n", "line 5: 1 cell"),
        ("a,b\né,ü\n".encode() * 30 + b"\xe9,secret\n", "--encoding"),
        ("Title\n1,2,3\n4,5,6\n", "--skip-rows"),
        ("имя,город\nИван,Москва\n".encode("cp1251"), "--encoding"),
        (bytes(range(256)) * 8, "format is not known"),
        ('[{"a": 1}]', "JSON"),
        (gzip.compress(b"a,b\n" * 999, mtime=0)[:30], "cut short"),
        (b"PAR1\0secret", "damaged Parquet"),
        (b"PK\x03\x04secret", "not a workbook"),
        ("@relation r\n@attribute a real\n@data\n1\nsecret,2\n", "data row 2"),
    ],
)
def test_bad_files_name_the_cause_and_no_value(tmp_path, data, message):
    with pytest.raises(InputError, match=message) as error:
        read_table(saved(tmp_path, data))
    assert "table.csv" in str(error.value)
    assert "secret" not in str(error.value)


def test_a_fault_below_the_sampled_rows_is_found(tmp_path):
    with pytest.raises(InputError, match="line 1002"):
        read_table(saved(tmp_path, "a,b\n" + "1,2\n" * 1000 + "1,2,3\n"))


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv"):
        read_table(tmp_path / "absent.csv")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_excel(tmp_path, clean):
    typed = [[31, "Köln", 1234.5, "yes"], *ROWS[1:3], [57.0, "Saint-Étienne", 8, "yes"]]
    rows = [["Patients"], [], *([None, *row] for row in (HEADER, *typed))]
    assert content(read_table(workbook(tmp_path / "t.xlsx", Data=rows))) == clean


def test_sheets(tmp_path):
    dated = [["day", "n"], [datetime.datetime(2024, 1, 31), 3]]
    path = workbook(tmp_path / "t.xlsx", People=[HEADER, *ROWS], Visits=dated)
    with pytest.raises(InputError, match=r'"People", "Visits".*--sheet'):
        read_table(path)
    for sheet in ("visits", "3"):
        assert read_table(path, options=ReadOptions(sheet=sheet))["day"].labels().to_pylist() == [
            "2024-01-31"
        ]
    with pytest.raises(InputError, match='no sheet "x"'):
        read_table(path, options=ReadOptions(sheet="x"))


def test_parquet(tmp_path, clean):
    frame = pd.DataFrame(ROWS, columns=HEADER, index=[9, 4, 7, 1])
    frame.assign(amount=pd.to_numeric(frame.amount), city=frame.city.astype("category")).to_parquet(
        tmp_path / "t"
    )
    assert content(read_table(tmp_path / "t")) == clean


def test_parquet_of_pandas_cut(tmp_path):
    pd.DataFrame({"a": pd.cut([35, 45], [30, 40, 50]).astype("interval")}).to_parquet(tmp_path / "t")
    assert read_table(tmp_path / "t")["a"].labels().to_pylist() == ["(30, 40]", "(40, 50]"]


def test_arff(tmp_path):
    header = (
        "% a comment\r\n@RELATION 'a b'\r\n@attribute 'age band' {'30-39','40-49'}\r\n@attribute\tw\treal\r\n"
        '@attribute grade {11,25}\r\n@attribute seen date "yyyy-MM-dd"\r\n@data\r\n'
    )
    table = read_table(
        saved(tmp_path, header + "'30-39',1.5,11,2024-01-31\r\n% more\r\n?,?,25,?\r\n", "t.arff")
    )
    assert [column.kind for column in table] == ["number", "number", "category", "date"]
    assert meanings(table["age band"]) == [Interval("30-39", 30, 39), Missing("?")]


def test_sparse_arff(tmp_path):
    data = "@relation r\n@attribute w real\n@attribute c {no,yes}\n@data\n{0 2.5}\n{1 yes}\n"
    assert read_table(saved(tmp_path, data)).to_frame().to_dict("list") == {
        "w": ["2.5", "0"],
        "c": ["no", "yes"],
    }
