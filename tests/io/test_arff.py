"""ARFF as Weka's manual describes it."""

import numpy as np
import pandas as pd
import pytest

from privgrain.errors import InputError
from privgrain.io.reading import read_table
from privgrain.io.writing import as_frame
from tests.io.helpers import meanings, saved

HEADER = "@relation r\n@attribute dose real % mg\n@attribute arm {a,\t'b, 5%'} % two\n@data % rows\n"


@pytest.fixture
def read(tmp_path):
    return lambda text: read_table(saved(tmp_path, text, "t.arff"))


@pytest.mark.parametrize(
    "rows",
    [
        "1.5\ta\n0\t  'b, 5%'\n",
        "1.5,\ta\t\n0 ,'b, 5%'\n",
        "1.5,a % it's the first\n0,'b, 5%'%second\n",
        "{0 1.5} % sparse\n{0\t0\t1\t'b, 5%'}\n",
    ],
)
def test_tabs_and_comments(read, rows):
    table = read(HEADER + rows)
    assert table.to_frame().to_dict("list") == {"dose": ["1.5", "0"], "arm": ["a", "b, 5%"]}
    assert table.unread == ("comments",)


def test_a_comment_behind_a_row_is_known_to_be_unread(read):
    text = "@relation r\n@attribute share string\n@data\n29%\n"
    assert (meanings(read(text)["share"]), read(text).unread) == ([29], ())
    assert read(text + "3 % a remark\n").unread == ("comments",)


@pytest.mark.parametrize(
    "rows", ["1.5,a, {5}\n2,a\n3\ta\t{0.25} % c\n", "{0 1.5}, {5}\n{0 2}\n{0 3},{0.25}\n"]
)
def test_weights_become_a_column(read, rows):
    table = read(HEADER + rows)
    assert [meanings(table[name]) for name in ("dose", "instance_weight")] == [[1.5, 2, 3], [5, 1, 0.25]]
    assert '"instance_weight"' in table.notes[0]


def dated(pattern, cell):
    return f'@relation r\n@attribute c date "{pattern}"\n@data\n"{cell}"\n?\n'


@pytest.mark.parametrize(
    ("pattern", "cell", "moment"),
    [
        ("MM.dd.yyyy", "01.02.2024", "2024-01-02"),
        ("dd/MM/yyyy", "01/02/2024", "2024-02-01"),
        ("yyyy-dd-MM", "2024-01-02", "2024-02-01"),
        ("yy/MM/dd", "01/02/03", "2001-02-03"),
        ("dd/MM/yy", "01/02/1903", "1903-02-01"),
        ("ddMMyyyy", "01022024", "2024-02-01"),
        ("yyyy.DDD", "2024.060", "2024-02-29"),
        ("EEE, MMM d, ''yy 'at' h:mm a", "Wed, Jul 4, '01 at 1:08 PM", "2001-07-04 13:08"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSZ", "2001-07-04T12:08:56.235-0700", "2001-07-04 12:08:56-07:00"),
    ],
)
def test_the_declared_date_format_counts(read, pattern, cell, moment):
    table = read(dated(pattern, cell))
    assert as_frame(table.take(np.array([0])))["c"][0] == pd.Timestamp(moment)
    assert 'column "c": its dates were read under the declared format' in table.notes[0]


def test_a_month_stays_a_period(read):
    assert read(dated("MMyyyy", "022024"))["c"].sets[0].label == "2024-02"


@pytest.mark.parametrize("pattern", ["yyyy-mm-dd", "dd/MM/yyyy", "yyyy-ww-u"])
def test_a_date_format_that_does_not_fit_gives_a_note(read, pattern):
    table = read(dated(pattern, "2024-02-01"))
    assert table["c"].labels()[0].as_py() == "2024-02-01"
    assert "could not be read under the declared date format" in table.notes[0]


def test_what_is_refused(read):
    with pytest.raises(InputError, match="data row 2"):
        read(HEADER + "1,a\n2 % a\n")
    with pytest.raises(InputError, match="bag is relational"):
        read("@relation r\n@attribute bag relational\n@attribute x real\n@end bag\n@data\n'1'\n")
