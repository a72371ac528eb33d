from dataclasses import replace

import numpy as np
import pytest

from privgrain.anonymize.distribution import Distribution, Pattern
from privgrain.evaluate.splits import stratified_split
from privgrain.learn.grain.encoding import ColumnEncoding
from privgrain.learn.methods import MethodChoice
from privgrain.learn.midpoint_boosting import MidpointBoosting, Midpoints
from privgrain.learn.model import Model
from privgrain.learn.scores import score
from privgrain.learn.target import Target
from privgrain.prepare.base import Context
from privgrain.study.case import Case
from tests.people import labelled, people, table

AS_GIVEN = Context(expect=Distribution.parse("1-0-0"))


def encoded(cells):
    column = table(x=cells * 10)["x"]
    return Midpoints.fit(column, ColumnEncoding.fit(column)).entries(column)[column.codes[: len(cells)]]


def test_an_interval_is_its_middle_and_a_group_is_shared_evenly():
    np.testing.assert_equal(encoded([20, 70, "[30-39]", ">=60", "*"])[:, 0], [20, 70, 34.5, 65, np.nan])
    shares = encoded(["a", "b", "c", "{a, b}", "*"])
    np.testing.assert_equal(shares[3], (shares[0] + shares[1]) / 2)
    assert shares[:4].sum(axis=1).tolist() == [1] * 4 and np.isnan(shares[4]).all()


def test_it_beats_plain_trees_on_blurred_rows_after_exact_training(hierarchies):
    truth = stratified_split(labelled(people(2500), hierarchies), 0)
    sides, found = Case.from_key("33-0-67_AnTe", 0, Pattern.RANDOM).anonymize(truth), {}
    for method in ("midpoint_boosting", "none"):
        context = Context(expect=Distribution.parse("33-0-67"))
        model = Model.fit(sides.train.take(np.arange(500)), MethodChoice(method), context)
        chances = model.probabilities(sides.test.features)
        found[method] = score(sides.test.codes_among(model.labels), chances, model.decide(chances)).auc
    assert found["midpoint_boosting"] > found["none"] + 0.03


def test_weights_set_the_rate_that_it_predicts():
    rows = labelled(people(600))
    target = rows.as_target()
    target = replace(target, weights=np.where(target.values == 1, 0.1, 1))
    chances = MidpointBoosting.fit(rows.features, target, AS_GIVEN).predict(rows.features)[:, 1]
    rate = np.average(target.values, weights=target.weights)
    assert np.average(chances, weights=target.weights) == pytest.approx(rate, abs=0.01)


def test_it_learns_a_number():
    frame = people(400)
    numbers, features = 1e6 + 3.0 * frame["age"].to_numpy(), labelled(frame).features
    learner = MidpointBoosting.fit(features, Target(numbers, 0, np.ones(400)), AS_GIVEN)
    assert np.abs(learner.predict(features)[:, 0] - numbers).mean() < 5 and learner.class_weights is None


def test_a_person_is_not_on_both_sides_of_its_validation():
    """Labels are random, and each person has five equal rows: only a leak can make the trees trusted."""
    rows, persons = labelled(people(400)), np.repeat(np.arange(100), 5)
    target = Target.of_classes(np.random.default_rng(1).integers(2, size=100)[persons], 2, persons)
    learner = MidpointBoosting.fit(rows.features.take(persons), target, AS_GIVEN)
    assert learner.predict(rows.features.take(np.arange(100, 400)))[:, 1].std() < 0.12
