import numpy as np
import pandas as pd
import pytest

from privgrain import InputError, PrivgrainWarning, anonymize_table, impute, read_table
from tests.people import people


def assert_inside(blurred, stacked, **reading):
    table = read_table(blurred, **reading)
    for _, drawn in stacked.groupby(".imp"):
        for column in table:
            cells = drawn[column.name] if column.kind.ordered else drawn[column.name].astype(str)
            assert column.allows(type(column).exact(column.name, column.kind, cells)).all(), column.name


@pytest.mark.parametrize("distribution", ["33-33-34", "0-66-34"])
def test_every_value_is_inside_its_set_and_exact_cells_stay(distribution, hierarchies):
    blurred = anonymize_table(people(), "sex", distribution, drop="outcome", hierarchies=hierarchies)
    stacked = impute(blurred, draws=3, hierarchies=hierarchies)
    assert stacked[".imp"].tolist() == np.repeat([1, 2, 3], 400).tolist()
    assert stacked[".id"].tolist() == [*range(1, 401)] * 3
    assert_inside(blurred, stacked, hierarchies=hierarchies)
    assert (stacked.groupby(".id")["age"].nunique() > 1).mean() > 0.5
    assert stacked["age"].dtype == np.int64


def test_masks_open_brackets_dates_and_sets_with_holes_are_filled():
    blurred = pd.DataFrame(
        {
            "zip": ["476**", "479**", "4790*", "*"] * 10,
            "age": ["<=40", ">40", "[20, 30[", "*"] * 10,
            "children": ["{0, 7}", "1", "3", "*"] * 10,
            "born": ["1990-03-04", "1991-05", "1992-01-09", "*"] * 10,
        }
    )
    stacked = impute(blurred, draws=8)
    assert_inside(blurred.drop(columns="born"), stacked)
    assert set(stacked["children"][::4]) == {0, 7}
    assert set(stacked["born"][1::4].dt.strftime("%Y-%m")) == {"1991-05"}


def test_draws_differ_by_the_models_uncertainty_too():
    """With 30 known of 600, fixed parameters would move the share by .02, and the unknown ones by .09."""
    blurred = pd.DataFrame({"ill": ["yes", "no"] * 15 + ["*"] * 570, "sex": ["f", "f", "m"] * 200})
    shares = impute(blurred, draws=40).eval("ill == 'yes'").to_numpy().reshape(40, -1).mean(axis=1)
    assert 0.06 < shares.std() < 0.13


def test_a_column_keeps_its_effect_beside_columns_that_fix_it():
    random = np.random.default_rng(0)
    age = random.integers(20, 70, 2000)
    frame = pd.DataFrame(
        {"age": age, "square": age**2, "born": 2020 - age, "arm": random.choice([0, 1], 2000)}
    )
    frame["score"] = (age + random.normal(0, 10, 2000)).round()
    stacked = impute(anonymize_table(frame, "arm", "33-33-34"), draws=5)
    for column in ("age", "square", "born"):
        assert stacked[column].corr(stacked["score"]) == pytest.approx(
            frame[column].corr(frame["score"]), abs=0.05
        )


def test_what_cannot_be_filled_stays_and_is_named():
    blurred = pd.DataFrame({"age": ["31", "[30-39]", "52"] * 10, "secret": "*"})
    with pytest.warns(PrivgrainWarning, match='"secret" stay as they are'):
        assert set(impute(blurred, draws=1)["secret"]) == {"*"}


def test_the_command_writes_what_mice_reads(cli, tmp_path):
    (tmp_path / "in.csv").write_text("age,ill\n" + "34,no\n[30-39],*\n51,yes\n*,yes\n" * 10)
    cli("impute", tmp_path / "in.csv", "--out", tmp_path / "out.csv", "--draws", 2, "--original")
    written = pd.read_csv(tmp_path / "out.csv")
    assert written.groupby(".imp")["age"].count().to_dict() == {0: 20, 1: 40, 2: 40}
    with pytest.raises(InputError, match="imputed already"):
        impute(tmp_path / "out.csv")


def test_a_few_exact_cells_do_not_capture_their_bracket():
    blurred = pd.DataFrame({"age": ["20-29", "30-39", "40-49"] * 300 + ["20", "39", "40"]})
    ages = impute(blurred.assign(arm=np.arange(903) // 3 % 2), draws=10)["age"]
    assert ages.groupby(ages // 10).mean().tolist() == pytest.approx([24.5, 34.5, 44.5], abs=0.8)
