"""Inputs that random cells, files and hierarchies turned up."""

import numpy as np
import pandas as pd

from privgrain.io.reading import read_table
from privgrain.io.writing import write_table
from privgrain.table.sets import as_numbers
from tests.io.helpers import column_of, content, meanings, table_of


def test_a_label_with_a_huge_exponent_does_not_crash_the_process():
    numbers = as_numbers(pd.Index(["1e99999999999", "7", "a"]))
    assert np.array_equal(numbers, [np.inf, 7, np.nan], equal_nan=True)
    assert column_of("1e99999999999", "a", "b").entry_bounds()[0].size == 3


def test_a_single_column_may_hold_control_characters(tmp_path):
    table = table_of("a", "b\x1fc", "d\x01e")
    write_table(table, tmp_path / "t.csv")
    assert content(read_table(tmp_path / "t.csv")) == content(table)


def test_a_huge_measurement_is_no_code():
    assert meanings(column_of("0", "9007199254740992", name="size")) == [0, 2.0**53]
    assert meanings(column_of(0.0, 1e18)) == [0, 1e18]
