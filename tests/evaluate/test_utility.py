import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import ParameterGrid

from privgrain.evaluate import tuning
from privgrain.evaluate.paper_learners import learner_grid
from privgrain.evaluate.performance import SEARCH_NAMES, Profile, measure_performance
from privgrain.io.reading import read_table
from privgrain.prepare.base import Context
from privgrain.runtime.compute import Compute
from privgrain.study.variants.sign_tests import against_the_best, contenders, sign_test
from tests.people import people

THREE = ("low", "mid", "high")


def utility(train, test, target="outcome", profile=None):
    tables = (read_table(frame, target="outcome") for frame in (train, test))
    return measure_performance(*tables, target, profile or Profile(), 0, Compute())


def test_quick_profile_tells_signal_from_noise():
    train, test = people(800), people(800, seed=1)
    assert utility(train, test).score > 0.88
    assert utility(train.assign(outcome=train["outcome"].to_numpy()[::-1]), test).score < 0.65
    assert utility(train.assign(outcome="no"), test).score == 0.5
    assert 0.2 < utility(train, test, "age").score < 0.7


def test_table_two_has_56_settings():
    assert len(ParameterGrid(learner_grid(12, Context()))) == 56


@pytest.mark.parametrize("name", SEARCH_NAMES)
def test_each_search_finds_the_learner_that_can_fit(name, monkeypatch):
    monkeypatch.setattr(tuning, "TRIALS", 8)
    X = np.random.default_rng(0).normal(size=(240, 2))
    xgboost, _, linear, _ = learner_grid(2, Context())
    grid = [
        {"model": linear["model"], "model__alpha": [0.01, 0.1]},
        {"model": xgboost["model"], "model__n_estimators": [20]},
    ]
    setting, area = tuning.tune(
        name, tuning.Problem.of(X, (np.abs(X[:, 0]) > 0.7).astype(int), None, grid, 0)
    )
    assert setting["model"] is xgboost["model"][0]
    assert area > 0.9


def test_rows_of_one_source_share_a_fold():
    origin = np.repeat(np.arange(50), 3)
    problem = tuning.Problem.of(np.zeros((150, 1)), origin % 2, origin, [], 0)
    assert len(problem.folds) == 10
    assert not any(set(origin[train]) & set(origin[test]) for train, test in problem.folds)


def test_every_learner_scores_three_classes():
    frame = people(300, labels=THREE)
    X, y = frame[["age", "hours"]].to_numpy(), frame["outcome"].factorize()[0]
    problem = tuning.Problem.of(X, y, None, learner_grid(4, Context()), 0)
    for learner in problem.grid:
        model = problem.pipeline({key: values[0] for key, values in learner.items()}).fit(X, y)
        assert tuning.fold_auc(model, X, y) > 0.65


@pytest.mark.full
def test_the_papers_profile_on_three_classes():
    found = utility(people(200, labels=THREE), people(500, 1, THREE), profile=Profile.of("paper"))
    assert found.score > 0.7
    assert found.learner.partition(":")[0] in ("xgboost", "gradient_boosting", "sgd", "mlp")


def test_sign_test():
    assert sign_test(np.full(10, -5.0))[0] > 0.99
    assert sign_test(np.full(10, -0.9))[1] == 1
    # Three losses against the prior's one draw: P(Beta(3, 1) > 1/2) = 7/8.
    assert sign_test(np.full(3, -5.0))[0] == pytest.approx(7 / 8, abs=0.01)
    tests = against_the_best(pd.DataFrame({"a": [0.9] * 8, "b": [0.895] * 8, "c": [0.8] * 8}))
    assert tests["lose"].round().tolist() == [0, 0, 1]


def test_contenders_are_chosen_on_validation_rows():
    variants = pd.DataFrame({"dataset": "d", "search": "s", "auc": [0.9, 0.7], "validation_auc": [0.6, 0.8]})
    assert contenders(variants, "search").loc["d", "s"] == 0.7
