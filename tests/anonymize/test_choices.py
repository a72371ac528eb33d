import numpy as np
import pandas as pd
import pytest

from privgrain.anonymize import checks
from privgrain.anonymize.choices import anonymize, blur_towards
from privgrain.anonymize.distribution import STUDY_DISTRIBUTIONS, Distribution, Pattern
from privgrain.errors import InputError
from privgrain.evaluate.splits import stratified_split
from privgrain.study.case import Case
from privgrain.table.derive import with_derived_hierarchies
from tests.people import cells, labelled, people

THIRDS = Distribution.parse("33-33-34")


@pytest.fixture
def truth(hierarchies):
    return with_derived_hierarchies(labelled(people(1000), hierarchies).features)


@pytest.mark.parametrize("pattern", Pattern)
@pytest.mark.parametrize("distribution", STUDY_DISTRIBUTIONS, ids=str)
def test_shares_are_met_and_every_set_holds_its_value(truth, distribution, pattern):
    blurred = anonymize(truth, distribution, 0, pattern=pattern)
    assert list(blurred["age"].grain_counts().values()) == [
        10 * share for share in (distribution.original, distribution.generalized, distribution.missing)
    ]
    assert not checks.cells_off_quota(truth, blurred, distribution)
    assert not checks.cells_excluding_truth(truth, blurred)


def test_a_column_with_no_level_goes_missing_instead(truth):
    assert anonymize(truth, THIRDS, 0)["sex"].grain_counts() == {
        "original": 330,
        "generalized": 0,
        "missing": 670,
    }


def test_levels_are_drawn_evenly(truth):
    ages = anonymize(truth, Distribution.parse("0-100-0"), 0).to_frame()["age"]
    assert 0.45 < ages.isin(["young", "old"]).mean() < 0.55


def test_gaps_stay_gaps_and_are_allowed_for():
    frame = people()
    frame.loc[:99, "hours"] = np.nan
    truth = with_derived_hierarchies(labelled(frame).features)
    blurred = anonymize(truth, THIRDS, 0)
    assert set(blurred.to_frame()["hours"][:100]) == {""}
    assert not checks.cells_off_quota(truth, blurred, THIRDS)


def test_checks_find_faults(truth):
    blurred = anonymize(truth, THIRDS, 0)
    assert set(checks.cells_off_quota(truth, blurred, Distribution.parse("66-17-17"))) == set(truth.names)
    assert checks.cells_excluding_truth(truth, blurred.take(np.arange(1000)[::-1]))["age"] > 300
    assert checks.cells_outside_sets(blurred, truth, np.arange(1000)[::-1])["country"] > 300


def test_cautious_people_hide_many_cells_at_once(truth):
    def hid_everything(pattern):
        return (anonymize(truth, THIRDS, 0, pattern=pattern).to_frame() == "*").all(axis=1).mean()

    assert hid_everything(Pattern.CAUTIOUS) > 3 * hid_everything(Pattern.RANDOM)


def test_unusual_values_are_hidden_more_often(truth):
    hidden = anonymize(truth, THIRDS, 0, pattern=Pattern.UNUSUAL).to_frame()["country"] == "*"
    rates = hidden.groupby(truth.to_frame()["country"]).mean()
    assert rates["Poland"] > 3 * rates["France"]


def test_blurring_towards_adds_only_what_is_lacking(truth):
    once = anonymize(truth, Distribution.parse("66-17-17"), 0)
    assert (
        blur_towards(once, THIRDS, 0)["age"].grain_counts()
        == anonymize(truth, THIRDS, 1)["age"].grain_counts()
    )
    assert cells(blur_towards(once, Distribution.parse("1-0-0"), 0)) == cells(once)


def test_scenarios_share_their_anonymized_sides():
    truth = stratified_split(labelled(people()), 3)
    train, test, both = (
        Case.from_key(f"33-33-34_{s}", 3, Pattern.RANDOM).anonymize(truth) for s in ("AnTr", "AnTe", "AnBo")
    )
    assert cells(train.train.features) == cells(both.train.features) != cells(test.train.features)
    assert cells(test.test.features) == cells(both.test.features) != cells(train.test.features)
    assert (len(truth.train.rows), len(truth.test.rows)) == (320, 80)


def test_derived_hierarchies_ignore_test_rows():
    frame = people()
    first = stratified_split(labelled(frame), 0)
    frame.loc[first.test.rows, "hours"] += 1000
    second = stratified_split(labelled(frame), 0)
    assert (
        first.train.features.hierarchies["hours"].levels[0].groups
        == second.test.features.hierarchies["hours"].levels[0].groups
    )


@pytest.mark.parametrize("text", ["", "50-50", "50-50-50", "-10-60-50", "a-b-c"])
def test_bad_distributions_are_refused(text):
    with pytest.raises(InputError, match="sum to 100"):
        Distribution.parse(text)


def test_command_keeps_the_target_and_drops_identifiers(cli, tmp_path, hierarchies):
    frame = people().assign(email=[f"person{n}@example.org" for n in range(400)])
    frame.to_csv(tmp_path / "in.csv", index=False)
    arguments = ["anonymize", tmp_path / "in.csv", "--target", "OUTCOME", "--distribution", "20-50-30"]
    done = cli(*arguments, "--hierarchies", hierarchies, "--out", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert list(written) == ["age", "country", "hours", "sex", "outcome"]
    assert written["outcome"].tolist() == frame["outcome"].tolist()
    assert (written["age"] == "*").sum() == 120
    assert "email" in done.stderr
    assert "input" in cli(*arguments, "--out", tmp_path / "in.csv", code=2).stderr
