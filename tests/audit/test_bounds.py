import numpy as np
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

from privgrain.audit import bounds
from privgrain.audit.align.aligned_column import align
from privgrain.audit.align.rounding import within_rounding
from tests.audit.tables import table

MEMBERS = np.arange(500) < 400


def hits(members, controls):
    return np.append(np.arange(400) < members, np.arange(100) < controls)


def test_the_interval_is_newcombes():
    found = bounds.advantage(hits(200, 20), MEMBERS)
    low, high = (
        confint_proportions_2indep(200, 400, 20, 100, "newcomb", alpha=2 * error)[side]
        for side, error in enumerate((bounds.LOWER_ERROR, bounds.UPPER_ERROR))
    )
    assert (found.risk, found.low, found.high) == pytest.approx((0.3, low, high))


def test_more_tests_lower_the_lower_bound():
    one, many = (bounds.advantage(hits(200, 20), MEMBERS, tests) for tests in (1, 20))
    assert many.low < one.low


def test_relative_advantage_divides_by_the_room_left_but_never_by_little():
    assert bounds.relative_advantage(hits(240, 20), MEMBERS).risk == pytest.approx(0.4 / 0.8)
    assert bounds.relative_advantage(hits(400, 97), MEMBERS).risk == pytest.approx(0.03 / 0.75)


def test_the_band_of_the_best_threshold_covers_the_true_advantage():
    random = np.random.default_rng(0)
    truth = 0.3829  # Between two normal curves one standard deviation apart.
    found = [bounds.best_advantage(random.normal(MEMBERS * 1.0), MEMBERS) for _ in range(400)]
    assert np.mean([e.low <= truth <= e.high for e in found]) >= 0.97
    assert np.mean([e.risk for e in found]) == pytest.approx(truth, abs=0.05)


def test_equal_scores_give_no_advantage_whatever_their_order():
    assert bounds.best_advantage(np.zeros(500), MEMBERS).risk == 0
    assert not bounds.excess_at_top(np.zeros(400), np.zeros(100), 4).beyond_chance


def test_members_ahead_of_every_control_are_as_likely_as_a_run_of_luck():
    found = bounds.excess_at_top(np.append(np.full(50, 9.0), np.zeros(350)), np.ones(100), 4)
    assert (found.count, found.by_chance, found.p_value) == pytest.approx((50, 4, 0.8**50))


def test_one_lucky_control_does_not_hide_those_picked_out():
    members, controls = np.append(np.full(100, 9.0), np.zeros(300)), np.append(10, np.ones(99))
    assert bounds.excess_at_top(members, controls, 4).beyond_chance


@pytest.mark.parametrize(
    "released, covered",
    [
        ([1234.56, 98.7], [[1234.56], [98.7]]),
        ([1234.5600001, 98.71], [[1234.56], []]),
        ([1235, 99], [[1234.56], [98.7]]),
        ([1200, 100], [[1180.01, 1234.56], [98.7, 101.25]]),
        ([1200, 99], [[1180.01, 1234.56], [98.7]]),
    ],
)
def test_a_number_stands_for_the_real_ones_that_round_to_it(released, covered):
    real = table(x=[98.7, 101.25, 1180.01, 1234.56])["x"]
    aligned = within_rounding(align(table(x=released)["x"], real))
    assert [list(real.values[aligned.first[e] : aligned.last[e] + 1]) for e in aligned.rows] == covered
