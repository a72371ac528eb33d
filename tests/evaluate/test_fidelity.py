import numpy as np
import pytest

from privgrain import read_table
from privgrain.audit.align.aligned_column import align
from privgrain.evaluate.bands import bands
from privgrain.evaluate.fidelity import fidelity
from privgrain.evaluate.utility import utility
from tests.audit.tables import blurred, labelled, padded, people, shuffled, table, with_column
from tests.people import people as person_frame

ORIGINAL, CONTROL, FRESH = people(1500, 1), people(600, 2), people(1500, 3)


def test_marginal_error_by_hand():
    found = fidelity(table(sex=["f"] * 30 + ["m"] * 10), table(sex=["f"] * 20 + ["m"] * 20))
    assert (found.marginal_error, found.pair_error) == (pytest.approx(0.25), None)
    assert (found.spreads[0].labels, found.spreads[0].release) == (("f", "m"), pytest.approx((0.75, 0.25)))


def test_a_copy_has_no_error_and_fresh_rows_cannot_be_told_from_real_ones():
    copy = fidelity(shuffled(ORIGINAL), ORIGINAL)
    assert (copy.marginal_error, copy.pair_error, copy.discriminator_auc) == pytest.approx((0, 0, 0.5))
    assert fidelity(FRESH, ORIGINAL, CONTROL).discriminator_auc == pytest.approx(0.5, abs=0.06)


def test_a_broken_relation_shows_in_pairs_but_not_in_marginals():
    ages = np.random.default_rng(0).integers(18, 90, 1500)
    original = table(age=ages, born=2024 - ages)
    found = fidelity(with_column(original, shuffled(original)["born"]), original)
    assert found.marginal_error == 0
    assert found.pair_error > 0.5
    assert found.discriminator_auc > 0.8
    assert found.associations[0, 1] > 0.7 > 0.2 > found.released_associations[0, 1]


def test_withheld_cells_earn_no_fidelity():
    assert fidelity(padded(ORIGINAL, 1500), ORIGINAL).marginal_error == pytest.approx(0.5)


def test_utility_is_kept_by_fresh_rows_and_lost_with_the_targets_meaning():
    kept = utility(FRESH, ORIGINAL, CONTROL, "ill")
    lost = utility(with_column(FRESH, shuffled(FRESH)["ill"]), ORIGINAL, CONTROL, "ill")
    assert kept.auc == pytest.approx(kept.auc_original, abs=0.06)
    assert lost.auc < 0.58 < kept.auc


def test_a_generalized_release_is_learned_as_sets():
    few = ["age", "sex", "ill"]
    original = ORIGINAL.select(few).take(np.arange(500))
    found = utility(with_column(original, blurred(original, 1, 0)["age"]), original, CONTROL, "ill")
    assert found.method == "grain"
    assert found.auc > 0.6


@pytest.mark.parametrize(
    "release, control, obstacle",
    [
        (FRESH, None, "needs a control"),
        (FRESH.drop(["ill"]), CONTROL, "lacks that column"),
        (FRESH, with_column(CONTROL, labelled("ill", ["well"] * len(CONTROL))), "only one"),
    ],
)
def test_utility_says_why_it_was_not_measured(release, control, obstacle):
    found = utility(release, ORIGINAL, control, "ill")
    assert found.auc is None
    assert obstacle in found.sentence


def test_a_release_that_lost_its_target_scores_as_chance():
    lost = with_column(FRESH, labelled("ill", ["well"] * 1500))
    assert utility(lost, ORIGINAL, CONTROL, "ill").auc == 0.5


def test_brackets_that_the_real_table_has_too_need_no_special_learner():
    frames = [person_frame(300, seed).assign(age=lambda f: f["age"] // 10 * 10) for seed in range(3)]
    tables = [read_table(f.assign(age=[f"{a}-{a + 9}" for a in f["age"]])) for f in frames]
    assert tables[0].grain_counts()["generalized"] == 300
    assert utility(*tables, "outcome").method == "xgboost"


def test_brackets_are_shown_as_the_table_spells_them():
    brackets = ("Under 2,600", "2,600 to 5,200", "5,200 to 10,400", "Above 10,400")
    real = read_table(person_frame(200).assign(pay=brackets * 50))
    assert real["pay"].kind.ordered
    assert fidelity(real, real).spreads[-1].labels == brackets


def decades(counts):
    ages = [f"{10 * decade}-{10 * decade + 9}" for decade, count in enumerate(counts) for _ in range(count)]
    return read_table(person_frame(len(ages)).assign(band=ages))


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([900, 95, 5], {"under 10": 900, "10 or more": 100}),
        ([5, 900, 95], {"under 20": 905, "20 or more": 95}),
        ([900, *[10] * 11], {"under 10": 900, "10 or more": 110}),
    ],
)
def test_brackets_are_cut_where_one_starts(counts, expected):
    column = decades(counts)["band"]
    found = bands(align(column, column), column, np.arange(len(column)))
    assert dict(zip(found.labels[:-3], found.people[:-3], strict=True)) == expected
    assert (found.real == found.released).all()


@pytest.mark.parametrize("first", [0, 52])
def test_a_bracket_with_an_open_start_keeps_its_edge_in_the_band_below(first):
    brackets = [f"({first + 10 * step}, {first + 10 * step + 10}]" for step in range(-1, 3)]
    real = read_table(person_frame(305).assign(band=np.repeat(brackets, [100, 100, 100, 5])))["band"]
    released = read_table(person_frame(2).assign(band=[first, first + 1]))["band"]
    found = bands(align(released, real), real, np.arange(len(real)))
    assert found.labels[:-3] == (f"up to {first}", f"over {first} to {first + 10}", f"over {first + 10}")
    assert (list(found.people[:-3]), list(found.released)) == ([100, 100, 105], [0, 1])


def test_one_rare_bracket_does_not_hide_a_wrong_release():
    assert fidelity(decades([100, 895, 5]), decades([900, 95, 5])).spreads[-1].error == pytest.approx(0.8)
