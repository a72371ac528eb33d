import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest

from privgrain.errors import InputError
from privgrain.io.reading import read_table
from privgrain.io.writing import write_table
from privgrain.table.sets import Missing
from tests.io.helpers import content, meanings, saved, table_of

TEXT = """\
Age (y),price,weight,zip,seen,tiny,job,class
31,1.50,29.0,02139,31/01/2024,0.0000001,"{a, b}",1.0
"[40, 50[",-20.00,0.1667,021**,2024-02,12345678901.5,NULL,0.0
*,,3.0,10115,01/02/2024,2,Köln,1.0
"""
FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "'=quoted", "x;=1"]


def test_a_clean_file_is_written_as_it_came(tmp_path):
    write_table(read_table(saved(tmp_path, TEXT)), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text(encoding="utf-8") == TEXT


@pytest.mark.parametrize("name", ["out.csv.gz", "out.TSV", "out.xlsx", "out.parquet"])
def test_formats_read_back(tmp_path, name):
    table = read_table(saved(tmp_path, TEXT))
    write_table(table, tmp_path / name)
    assert content(read_table(tmp_path / name)) == content(table)


def test_parquet_keeps_whole_numbers_whole(tmp_path):
    write_table(read_table(pd.DataFrame({"age": [31, 47], "flag": [0, 1]})), tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").dtypes.tolist() == ["int64", "int64"]


@pytest.fixture
def risky():
    return read_table(pd.DataFrame({"=name()": FORMULAS, "n": [-5, "-10--5", -1.5, 2, 3, 4]}))


def test_formulas_stay_text_in_csv(tmp_path, risky):
    write_table(risky, tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row[0] for row in rows] == [
        "'=name()",
        "'=1+1",
        "'+cmd",
        "'-2+3",
        "'@SUM(A1)",
        "''=quoted",
        "x;=1",
    ]
    assert [row[1] for row in rows[1:4]] == ["-5", "'-10--5", "-1.5"]
    assert '"x;=1"' in (tmp_path / "out.csv").read_text()
    assert content(read_table(tmp_path / "out.csv")) == content(risky)


def test_formulas_stay_text_in_excel(tmp_path, risky):
    write_table(risky, tmp_path / "out.xlsx")
    texts, numbers = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert [(cell.value, cell.data_type) for cell in texts] == [
        (text, "s") for text in ["=name()", *FORMULAS]
    ]
    assert [cell.value for cell in numbers[1:4]] == [-5, "-10--5", -1.5]


@pytest.mark.parametrize("cells", [["30-40", "40-50"], ["1,2", "1,10", "7,10"]])
def test_a_range_that_leaned_on_its_neighbours_is_spelled_out(tmp_path, cells):
    first = table_of(*cells).take(np.array([0]))
    write_table(first, tmp_path / "out.csv")
    assert read_table(tmp_path / "out.csv")["c"].sets[0].hull == first["c"].sets[0].hull


def test_dates_that_would_not_show_their_order_are_written_as_iso(tmp_path):
    write_table(table_of("01/02/2024", "25/02/2024").take(np.array([0])), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "c\n2024-02-01\n"


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_row_with_nothing_known_is_not_lost(tmp_path, name):
    write_table(table_of(1.5, None), tmp_path / name)
    assert meanings(read_table(tmp_path / name)["c"]) == [1.5, Missing("NULL")]


def test_never_over_the_input(tmp_path):
    path = saved(tmp_path, TEXT)
    (tmp_path / "link.csv").symlink_to(path)
    with pytest.raises(InputError, match="is an input"):
        write_table(read_table(path), tmp_path / "link.csv")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    old = saved(tmp_path / "out", "old", "t.xlsx")
    with pytest.raises(InputError, match=r'column "c": Excel cannot hold'):
        write_table(table_of("a\x01b"), old)
    with pytest.raises(InputError, match="not written"):
        write_table(table_of("a"), old.with_suffix(".xls"))
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]
