import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import privgrain
from privgrain import GrainClassifier, GrainRegressor, InputError
from privgrain.learn.methods import MethodChoice
from privgrain.learn.scikit_learner import learner_for
from privgrain.learn.target import Target
from privgrain.prepare.base import Context
from tests.people import people


def oversampled(rows, seed):
    """Everybody with the outcome is asked, and one in eight of the others."""
    everybody = people(rows, seed)
    asked = (everybody["outcome"] == "yes") | (np.arange(rows) % 8 == 0)
    return everybody[asked].assign(w=np.where(everybody["outcome"][asked] == "yes", 1.0, 8.0))


def two_strata():
    """A few rows of great weight, in which x works the other way."""
    x = np.random.default_rng(0).normal(size=300).round(2)
    heavy = np.arange(300) < 100
    return pd.DataFrame({"x": x}), np.where(heavy, x, -x), np.where(heavy, 50.0, 1.0)


def test_weighted_probabilities_are_those_of_the_population():
    sample, population = oversampled(1500, 0), people(2000, 1)
    X, rate = sample.drop(columns=["outcome", "w"]), (population["outcome"] == "yes").mean()
    plain, weighted = (GrainClassifier(n_jobs=1).fit(X, sample["outcome"], w) for w in (None, sample["w"]))
    assert plain.predict_proba(population)[:, 1].mean() > 1.5 * rate
    assert weighted.predict_proba(population)[:, 1].mean() == pytest.approx(rate, rel=0.15)
    by_class = GrainClassifier(class_weight={"no": 8, "yes": 1}, n_jobs=1).fit(X, sample["outcome"])
    assert np.array_equal(by_class.predict_proba(X), weighted.predict_proba(X))


def test_balanced_classes_weigh_the_same():
    frame = people(200)
    X, y = frame.drop(columns="outcome"), frame["outcome"]
    chances = GrainClassifier(class_weight="balanced", n_jobs=1).fit(X, y).predict_proba(X)[:, 1]
    assert pd.Series(chances).groupby(y).mean().mean() == pytest.approx(0.5, abs=0.01)


def test_weights_change_what_is_learned_and_not_only_its_level():
    (X, y, weights), ends = two_strata(), pd.DataFrame({"x": [-1, 1]})
    assert GrainRegressor(n_jobs=1).fit(X, y, weights).predict(ends) == pytest.approx([-0.92, 0.92], abs=0.2)
    assert GrainClassifier(n_jobs=1).fit(X, y > 0, weights).predict(ends).tolist() == [False, True]


def test_train_weighs_its_scores_on_any_scale():
    X, y, weights = two_strata()
    frame = X.assign(y=y > 0, w=weights)
    fits = [
        privgrain.train(frame.assign(w=weights * k), "y", weight="w", method="none") for k in (1, 1e-7 / 3)
    ]
    assert fits[0].model.features == ("x",) and fits[0].validation.scores == fits[1].validation.scores
    # Counted alike, two thirds of the rows would be predicted wrongly.
    assert fits[0].validation.scores["auc"][0] > 0.75
    with pytest.raises(InputError, match=r'column "w".*negative'):
        privgrain.train(frame.assign(w=weights - 2), "y", weight="w")


def test_a_plug_in_classifier_takes_weights_or_refuses():
    X, y, weights = two_strata()
    features, target = privgrain.read_table(X), Target((y > 0).astype(int), 2, weights)
    logistic = learner_for(make_pipeline(StandardScaler(), LogisticRegression()))
    chances = logistic.fit(features, target, Context()).predict(features)
    assert np.corrcoef(X["x"], chances[:, 1])[0, 1] > 0.8
    with pytest.raises(InputError, match="takes no weights"):
        learner_for(KNeighborsClassifier).fit(features, target, Context())


@pytest.mark.parametrize("method", ["grain", "midpoint_boosting"])
def test_the_weighted_mean_prediction_is_the_weighted_rate(method):
    sample = oversampled(600, 0)
    happened = (sample["outcome"] == "yes").to_numpy()
    features, weights = privgrain.read_table(sample.drop(columns=["outcome", "w"])), sample["w"].to_numpy()
    learner = MethodChoice(method).method.learner.fit(
        features, Target(happened.astype(int), 2, weights), Context()
    )
    predicted = np.average(learner.predict(features)[:, 1], weights=weights)
    assert predicted == pytest.approx(np.average(happened, weights=weights), rel=1e-4)
