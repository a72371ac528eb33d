from dataclasses import replace

import numpy as np
import pytest

from privgrain.learn.grain.encoding import ColumnEncoding
from privgrain.learn.grain.prior import Prior
from privgrain.table.sets import Members, Unexplained
from tests.people import table


def expected(cells):
    """The number that each set is encoded as."""
    column = table(amount=cells)["amount"]
    numbers = ColumnEncoding.fit(column).features(column)[len(column.values) :, 0]
    return {cell_set.label: number for cell_set, number in zip(column.sets, numbers, strict=True)}


def masses(cells):
    prior = Prior.fit(table(amount=cells)["amount"])
    return dict(zip(prior.atoms, prior.mass, strict=True))


def test_prior_is_found_with_no_exact_cell():
    found = masses(["{a, b}"] * 500 + ["{a, c}"] * 500)
    assert found["a"] > 0.9 and found["b"] == pytest.approx(found["c"])


def test_a_group_of_number_codes_holds_its_members_alone():
    column = replace(table(x=[0.5, "*"])["x"], sets=(Members("out", ("0", "26", "29")),))
    assert Prior.fit(column).atoms.tolist() == [0, 0.5, 26, 29]


def test_a_few_exact_cells_do_not_capture_their_bracket():
    cells = ["20-29", "30-39", "40-49"] * 300 + [20, 39, 40]
    assert expected(cells) == pytest.approx({"20-29": 24.5, "30-39": 34.5, "40-49": 44.5}, abs=0.2)
    assert list(masses(cells)) == list(range(20, 50))


def test_one_exact_cell_does_not_capture_its_group():
    assert masses(["{a, b, c}"] * 300 + ["a"])["a"] < 0.4


@pytest.mark.parametrize("zeros", [12, 200])
def test_a_spike_stays(zeros):
    found = masses(["0-999", "1000-1999"] * 300 + [0] * zeros + [1500])
    assert found[0] > 0.85 * (300 + zeros) / (601 + zeros) and found[1500] < 0.05


def test_heaping_stays():
    found = masses(["30-49"] * 500 + [40] * 60 + [35] * 20 + list(range(30, 50)))
    assert found[40] == pytest.approx(0.61, abs=0.01) and found[35] == pytest.approx(0.21, abs=0.01)


def test_brackets_keep_their_shares_and_a_wide_one_follows_the_narrow_ones():
    found = masses(["0-9"] * 90 + ["10-99"] * 10 + ["0-99"] * 100)
    assert sum(mass for atom, mass in found.items() if atom < 10) == pytest.approx(0.9, abs=0.02)


def test_open_brackets_get_plausible_values():
    money = expected(["lt $1000", "$1000 to 2999", "$3000 to 9999", "$10000 or more"] * 100)
    assert 300 < money["lt $1000"] < 700 and 12_000 < money["$10000 or more"] < 20_000
    speed = expected(["1-9km/h", "10-24", "25-39", "40+"] * 100)
    assert speed["1-9km/h"] == pytest.approx(5) and 45 < speed["40+"] < 60
    assert expected(["<-10", "[-10, 0)", "[0, 10)"] * 50)["<-10"] < -13


def test_an_open_bracket_with_fewer_rows_reaches_less_far():
    few, many = (expected(["20-39", "40-59"] * 100 + ["60+"] * rows)["60+"] for rows in (10, 100))
    assert 60 < few < 63 < many < 80


def test_an_open_bracket_ends_where_its_exact_cells_do():
    assert max(masses([1.5, 2, 3] * 5 + [4, 5] * 6 + [">=4", "[1, 4)"] * 50)) == 5


@pytest.mark.parametrize(
    ("cells", "step"),
    [
        ([*range(1000, 5000, 500), "5000-9999"], 500),
        ([1.5, "[2, 4)"], 0.1),
        (["[0, 1)", "[1, 2)"], 0.1),
        (["(0.25, 0.5]", "(0.5, 0.75]"], 0.01),
    ],
)
def test_atoms_lie_on_the_grid_of_the_column(cells, step):
    assert np.allclose(np.diff(list(masses(cells)))[-9:], step)


@pytest.mark.parametrize(
    "cells", [["<5", ">=5"], ["<=0", ">0"], ["<0", 3], [">1e25", "<-1e25", 1], ["(1, 2)", 1, 2], [">7"]]
)
def test_every_interval_holds_an_atom(cells):
    column = table(amount=cells * 2)["amount"]
    prior = Prior.fit(column)
    assert column.sets and not prior.orphans and np.isfinite(prior.atoms).all()
    assert prior.mass.sum() == pytest.approx(1) and prior.mass.min() > 0


def test_a_model_that_could_not_read_a_label_encodes_it_as_it_did():
    column = table(amount=["lt 10", "10-19", "20-29"] * 5)["amount"]
    unread = replace(
        column, sets=tuple(Unexplained(s.label) if s.label == "lt 10" else s for s in column.sets)
    )
    encoding = ColumnEncoding.fit(unread)
    assert np.array_equal(encoding.entries(column).basis, encoding.entries(unread).basis)
