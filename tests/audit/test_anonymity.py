import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from privgrain import audit
from privgrain.audit.align import compatibility
from privgrain.audit.checks.anonymity import classical_anonymity, person_risks, set_aware_anonymity
from privgrain.table.sets import UNKNOWN, WITHHELD, Interval
from privgrain.table.table import concat_tables
from tests.audit.tables import blurred, padded, people, shuffled, table, with_column

WARD = table(age=[31, 35, 38, 52, 57], sex=["f", "f", "m", "m", "m"])
ILLNESS = table(illness=["flu", "flu", "gout", "flu", "gout"])["illness"]
DECADES = [Interval("30-39", 30, 39), Interval("50-59", 50, 59)]
IN_DECADES = with_column(WARD, WARD["age"].with_sets(DECADES, np.array([0, 0, 0, 1, 1])))

seeds = st.integers(0, 10_000)
shares = st.floats(0, 0.5)


def coarse_people(count, seed):
    return people(count, seed).select(["age", "sex", "job", "ill"])


def test_classical_figures_by_hand():
    found = classical_anonymity(IN_DECADES, sensitive=ILLNESS)
    assert (found.k_anonymity, found.marketer_risk, found.unique_share, found.l_diversity) == (1, 0.6, 0.2, 1)
    assert found.t_closeness == pytest.approx(0.6)


def test_set_aware_figures_by_hand():
    release = with_column(IN_DECADES, WARD["sex"].with_sets([WITHHELD], np.array([-1, -1, 0, -1, -1])))
    found = set_aware_anonymity(release, WARD, sensitive=ILLNESS)
    assert person_risks(release, WARD) == pytest.approx([1 / 2, 1 / 2, 1 / 3, 1 / 2, 1 / 2])
    assert (found.k_anonymity, found.prosecutor_risk, found.l_diversity) == (2, 0.5, 1)
    assert found.t_closeness == pytest.approx(0.4)
    assert found.classical.k_anonymity == 1


def test_a_copy_has_the_classical_figures_missing_values_included():
    original = people(600, 0).select(["weight", "sex"])
    found = set_aware_anonymity(original, original, sensitive=people(600, 0)["income"])
    for figure in ("k_anonymity", "marketer_risk", "unique_share", "l_diversity", "t_closeness"):
        assert getattr(found, figure) == pytest.approx(getattr(found.classical, figure))


def test_blanks_that_the_original_lacks_allow_any_value():
    release = with_column(WARD, WARD["sex"].with_sets([UNKNOWN], np.zeros(5, dtype=int)))
    assert set_aware_anonymity(release, WARD).unique_share == 1


def test_rows_that_nobody_fits_carry_no_risk():
    found = set_aware_anonymity(table(age=[20], sex=["f"]), WARD, sensitive=ILLNESS)
    assert (found.k_anonymity, found.marketer_risk, found.l_diversity) == (None, 0, None)


def test_one_persons_rows_do_not_hide_each_other():
    twice = concat_tables([WARD, WARD])
    for release in (WARD, IN_DECADES):
        assert set_aware_anonymity(release, twice).k_anonymity == 2
        assert set_aware_anonymity(release, twice, persons=np.tile(np.arange(5), 2)).k_anonymity == 1


@pytest.mark.parametrize("pairs_per_leaf", [500, 2**23])
def test_risks_equal_those_found_row_by_row(monkeypatch, pairs_per_leaf):
    monkeypatch.setattr(compatibility, "_PAIRS_PER_LEAF", pairs_per_leaf)
    original = coarse_people(200, 1)
    release = blurred(original, 0.4, 0.3)
    expected = np.zeros(200)
    for row in range(200):
        fit = np.all([c.take(np.full(200, row)).allows(original[c.name]) for c in release], axis=0)
        expected[fit] = np.maximum(expected[fit], 1 / fit.sum())
    assert person_risks(shuffled(release), original) == pytest.approx(expected)


@given(seeds, shares, shares, st.integers(0, 59))
def test_blurring_a_persons_row_never_raises_their_risk(seed, generalized, withheld, person):
    original = coarse_people(60, seed)
    before = blurred(original, generalized, withheld, seed)
    vaguer = blurred(original, generalized + 0.2, withheld + 0.2, seed)
    after = concat_tables([before.take(np.arange(60) != person), vaguer.take(np.array([person]))])
    assert person_risks(after, original)[person] <= person_risks(before, original)[person]


@given(seeds, shares, shares, st.integers(1, 200))
def test_rows_of_stars_never_make_anyone_look_safer(seed, generalized, withheld, stars):
    original = coarse_people(60, seed)
    release = blurred(original, generalized, withheld, seed)
    assert np.array_equal(person_risks(padded(release, stars), original), person_risks(release, original))


def test_risk_falls_with_blurring_where_the_classical_figure_rises():
    original = coarse_people(3000, 2)
    steps = [(0, 0), (0.17, 0.17), (0.33, 0.34), (0.66, 0.34)]
    found = [set_aware_anonymity(blurred(original, *step), original) for step in steps]
    assert np.all(np.diff([figures.marketer_risk for figures in found]) < 0)
    assert found[1].classical.marketer_risk > found[0].classical.marketer_risk


def test_importing_loads_no_attack_or_learner():
    heavy = {"sklearn", "privgrain.audit.auditor"}
    code = f"import sys, privgrain.audit.checks.anonymity; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_an_exact_column_beside_k_anonymous_groups_gives_members_away():
    random = np.random.default_rng(0)
    town, vote = (random.integers(count, size=2000) for count in (100, 8))
    everyone = table(town=[f"town {n}" for n in town], vote=[f"party {n}" for n in vote])
    members, control = everyone.take(np.arange(1500)), everyone.take(np.arange(1500, 2000))
    pair = town * 8 + vote
    alone = int((np.bincount(pair)[pair[:1500]] == 1).sum())
    assert classical_anonymity(members.select(["town"])).k_anonymity >= 5

    with_vote, without = (
        audit(members.select(columns), members, control, seed=0).attack("membership")
        for columns in (["town", "vote"], ["town"])
    )
    assert with_vote.status == "fail" and with_vote.figures["picked_out"] >= alone > 100
    assert without.figures["picked_out"] < 20 and not without.reasons
