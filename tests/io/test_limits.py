import gzip

import openpyxl
import pandas as pd
import pytest

from privgrain.errors import InputError
from privgrain.io.options import ReadOptions
from privgrain.io.reading import read_table
from tests.io.helpers import saved

FRAME = pd.DataFrame({"a": [f"label {row % 5}" for row in range(10)], "b": 1.5, "c": 2.5})
WRITERS = {"csv": FRAME.to_csv, "parquet": FRAME.to_parquet, "xlsx": FRAME.to_excel}


@pytest.mark.parametrize("suffix", [*WRITERS, None])
@pytest.mark.parametrize(
    ("limit", "size"), [("max_rows", 10), ("max_columns", 3), ("max_cell_length", 7), ("max_categories", 5)]
)
def test_a_limit_is_exact_and_names_its_flag(tmp_path, suffix, limit, size):
    source = tmp_path / f"t.{suffix}" if suffix else FRAME
    if suffix:
        WRITERS[suffix](source, index=False)
    assert len(read_table(source, options=ReadOptions(**{limit: size}))) == 10
    with pytest.raises(InputError, match="--" + limit.replace("_", "-")):
        read_table(source, options=ReadOptions(**{limit: size - 1}))


def test_bytes_are_counted_after_decompression(tmp_path):
    packed = saved(tmp_path, gzip.compress(b"a,b\n" + b"1,2\n" * 100_000))
    pd.DataFrame({"a": ["x" * 1000] * 1000}).to_parquet(tmp_path / "t.parquet")
    for path in (packed, tmp_path / "t.parquet"):
        assert path.stat().st_size < 100_000
        with pytest.raises(InputError, match="--max-bytes"):
            read_table(path, options=ReadOptions(max_bytes=100_000))


def test_one_far_cell_does_not_exhaust_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="--max-bytes"):
        read_table(tmp_path / "t.xlsx")


def test_a_raised_limit_lets_a_long_cell_through(tmp_path):
    path = saved(tmp_path, "a,b\n1,short\n2," + "x" * 5_000_000 + "\n")
    with pytest.raises(InputError, match="--max-cell-length"):
        read_table(path)
    table = read_table(path, options=ReadOptions(max_cell_length=5_000_000))
    assert max(map(len, table["b"].values)) == 5_000_000


@pytest.mark.parametrize("bad", [{"max_rows": 0}, {"decimal": ";"}, {"separator": "ab"}, {"skip_rows": -1}])
def test_bad_options(bad):
    with pytest.raises(InputError, match="--"):
        ReadOptions(**bad)


@pytest.mark.parametrize("line", [1, 3, 2500])
@pytest.mark.parametrize("rows_after", [30, 600_000])
@pytest.mark.parametrize(("end", "fault"), [("", "never closed"), ('9,5"\n', "not closed until line")])
def test_a_stray_quote_is_blamed_and_not_the_limit(tmp_path, line, rows_after, end, fault):
    lines = ["a,b\n", *["1,x\n"] * 2500][: line - 1]
    (tmp_path / "t.csv").write_text("".join(lines) + 'c,"secret\n' + "22,yyyy\n" * rows_after + end)
    with pytest.raises(InputError, match=f"line {line}: a quote is {fault}"):
        read_table(tmp_path / "t.csv", options=ReadOptions(max_cell_length=100))


def test_an_inch_mark_does_not_hide_an_open_quote(tmp_path):
    (tmp_path / "t.csv").write_text('a,b,c\n1,5" pipe,x\n2,y,"z\n3\n')
    with pytest.raises(InputError, match="line 3: a quote is never closed"):
        read_table(tmp_path / "t.csv")
