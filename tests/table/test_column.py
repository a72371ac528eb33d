import numpy as np
import pandas as pd
import pytest

from privgrain.errors import InputError
from privgrain.io import plain
from privgrain.table.column import Column, concat_columns, value_index
from privgrain.table.hierarchy import Hierarchy, Level
from privgrain.table.sets import WITHHELD, Interval, Mask, Members
from privgrain.table.style import Kind, Style
from privgrain.table.table import Table

THIRTIES = Interval.between("[30, 40[", 30, 40, high_open=True)


def ages(*cells):
    return Column.exact("age", Kind.NUMBER, cells, Style(decimals=0))


def test_a_hidden_value_leaves_no_trace():
    blurred = ages(35, 61, 20).with_sets([THIRTIES, WITHHELD], np.array([0, 1, -1]))
    assert blurred.values.tolist() == [20]
    assert blurred.labels().to_pylist() == ["[30, 40[", "*", "20"]
    assert blurred.grain_counts() == {"original": 1, "generalized": 1, "missing": 1}
    assert blurred.take(np.array([0])).values.empty


def test_allows_respects_open_ends():
    blurred = ages(1, 1, 1, 7, 7).with_sets([THIRTIES], np.array([0, 0, 0, -1, -1]))
    assert blurred.allows(ages(30, 39.9, 40, 7, 8)).tolist() == [True, True, False, True, False]


@pytest.mark.parametrize("kind", [Kind.NUMBER, Kind.CATEGORY])
@pytest.mark.parametrize("cell_set", [Mask("021**"), Members("east", ("02139",)), Interval("x", 2100, 2199)])
def test_sets_answer_for_numbers_and_for_text(kind, cell_set):
    values = value_index(kind, [2139, 12139] if kind.ordered else ["02139", "12139"])
    assert cell_set.contains(values).tolist() == [True, False]


def test_concatenation_merges_dictionaries():
    first = ages(5, 35).with_sets([THIRTIES], np.array([-1, 0]))
    joined = concat_columns([first, ages(None, 2, 5), first])
    assert joined.labels().to_pylist() == ["5", "[30, 40[", "", "2", "5", "5", "[30, 40["]
    assert joined.entry_count == 4


def test_a_files_assignment_wins_over_overlap_and_survives_json():
    level = Level((Interval("15~20", 15, 20), Interval("16~20", 16, 20)), parents=np.array([0, 1]))
    hierarchy = plain.loads(plain.dumps(Hierarchy((level,), pd.Index([15.0, 17.0]))), Hierarchy)
    assert hierarchy.locate(0, pd.Index([17.0, 15.0, 18.0, 99.0])).tolist() == [1, 0, 0, -1]


def test_names_match_in_any_case():
    table = Table((ages(1),), source="people.csv")
    assert table["AGE"].name == "age"
    with pytest.raises(InputError, match=r'people\.csv has no column "height"'):
        table["height"]
