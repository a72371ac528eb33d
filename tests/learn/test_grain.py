import numpy as np
import pandas as pd
import pytest

from privgrain.anonymize.distribution import Distribution, Pattern
from privgrain.evaluate.splits import stratified_split
from privgrain.learn.grain.threshold import fit_class_weights
from privgrain.learn.methods import MethodChoice
from privgrain.learn.model import Model
from privgrain.learn.scores import score
from privgrain.prepare.base import Context
from privgrain.study.case import Case
from tests.people import labelled, people


def fit(train, method="grain", expect=None):
    return Model.fit(train, MethodChoice.parse(method), Context(expect=expect))


def scores(model, test):
    probabilities = model.probabilities(test.features)
    return score(test.codes_among(model.labels), probabilities, model.decide(probabilities))


@pytest.fixture(scope="module")
def truth(hierarchies):
    return stratified_split(labelled(people(8000), hierarchies), 0)


def anonymized(truth, key):
    return Case.from_key(key, 0, Pattern.RANDOM).anonymize(truth)


@pytest.mark.parametrize("key", ["33-33-34_AnTr", "0-66-34_AnTr"])
def test_training_on_anonymized_rows_costs_little(truth, key):
    clean = scores(fit(truth.train, expect=Distribution.parse("1-0-0")), truth.test)
    blurred = fit(anonymized(truth, key).train, expect=Distribution.parse("1-0-0"))
    assert scores(blurred, truth.test).auc > clean.auc - 0.015


def test_sets_and_copies_each_help(truth):
    sides, expect = anonymized(truth, "0-66-34_AnTe"), Distribution.parse("0-66-34")
    whole, no_sets = (
        scores(fit(sides.train, m, expect), sides.test).auc for m in ("grain", "grain:sets=off")
    )
    assert whole > no_sets + 0.2

    def log_loss(method):
        sides = anonymized(truth, "33-0-67_AnTe")
        chances = fit(sides.train, method, Distribution.parse("33-0-67")).probabilities(sides.test.features)
        return -np.log(chances[np.arange(len(chances)), sides.test.target.codes]).mean()

    assert log_loss("grain") < log_loss("grain:copies=off") - 0.005


def test_probabilities_are_calibrated_at_every_grain(truth, hierarchies):
    model, fresh = fit(truth.train), stratified_split(labelled(people(100_000, seed=1), hierarchies), 0)
    for key in ("1-0-0_AnTe", "33-33-34_AnTe", "33-0-67_AnTe"):
        test = anonymized(fresh, key).test
        chances = pd.Series(model.probabilities(test.features)[:, 1])
        gaps = (
            (chances - test.target.codes)
            .groupby(pd.qcut(chances.rank(method="first"), 5), observed=True)
            .mean()
        )
        assert gaps.abs().max() < 0.05


def test_copies_do_not_leak_into_validation():
    """Were a row's copies on both sides of a split, trees would memorize random labels, and be trusted."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(900, 6)).round(3)).add_prefix("x")
    rows = labelled(frame.assign(outcome=random.choice(["a", "b"], 900)))
    model = fit(rows.take(np.arange(600)), expect=Distribution.parse("66-17-17"))
    assert model.probabilities(rows.features.take(np.arange(600, 900)))[:, 0].std() < 0.06


def test_a_row_does_not_depend_on_the_others(truth):
    sides = anonymized(truth, "33-33-34_AnBo")
    model = fit(sides.train.take(np.arange(500)))
    alone = [model.probabilities(sides.test.features.take(np.array([row])))[0] for row in range(20)]
    assert np.allclose(alone, model.probabilities(sides.test.features)[:20], atol=1e-9)


def test_threshold_favours_the_rare_class():
    rare = np.random.default_rng(0).beta(1, 9, 5000)
    weights = fit_class_weights(np.column_stack([1 - rare, rare]))
    assert 0.1 < weights[0] / weights.sum() < 0.3


def test_a_gap_that_means_something_is_used():
    frame = people(600)
    frame["hours"] = frame["hours"].mask(frame["outcome"] == "yes")
    sides = stratified_split(labelled(frame[["hours", "sex", "outcome"]]), 0)
    assert scores(fit(sides.train), sides.test).auc > 0.99


def test_unknown_labels_among_numbers_are_categories_of_their_own():
    frame = people(600)
    frame["hours"] = frame["hours"].astype(object).mask(frame["outcome"] == "yes", "overworked")
    sides = stratified_split(labelled(frame[["hours", "sex", "outcome"]]), 0)
    assert scores(fit(sides.train), sides.test).auc > 0.99
