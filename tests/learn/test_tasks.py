"""Ordered and numeric targets."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, r2_score

import privgrain
from privgrain import GrainClassifier, GrainRegressor, InputError, PrivgrainWarning, ReadOptions
from privgrain.learn.methods import MethodChoice, default_methods
from privgrain.learn.model import Model
from privgrain.learn.model_file import save_model
from privgrain.learn.scores import Predictions
from privgrain.learn.target import Labelled, Target
from privgrain.learn.target_range import TargetRange
from privgrain.learn.target_reading import read_for_task
from privgrain.learn.task import Task
from privgrain.prepare.base import Context
from tests.people import BANDS, earners


def labelled(source, task=None, order=None, options=None):
    table, found = read_for_task(source, "y", task, order, None, None, options)
    return Labelled.of(table, "y", task=found)


def of_cells(cells, repeats=5):
    return pd.DataFrame({"x": 1.5, "y": list(cells) * repeats})


@pytest.mark.parametrize(
    ("cells", "order", "expected"),
    [
        (["10", "9", "*", "100"], None, ("9", "10", "100")),
        (
            ["Above 5,200", "Refused", "Under 900", "900 to 5,200"],
            None,
            ("Under 900", "900 to 5,200", "Above 5,200"),
        ),
        (["3+", "0", "1-2"], None, ("0", "1-2", "3+")),
        (["10-20", ">20", "0-10"], None, ("0-10", "10-20", ">20")),
        ([">2.5", "2.5", "<2.5"], None, ("<2.5", "2.5", ">2.5")),
        (["high", "low", "so, so"], "low, so, so,high,top", ("low", "so, so", "high")),
        (["high", "low", "unsure"], ["low", "high"], ("low", "high")),
    ],
)
def test_the_order_of_labels(cells, order, expected):
    found = labelled(of_cells(cells), "ordered", order)
    assert found.labels == expected
    assert [expected[code] for code in found.as_target().values] == [c for c in cells * 5 if c in expected]


def test_an_ordered_categorical_brings_its_order_but_stays_classes_unless_asked():
    frame = of_cells(["good", "bad", "fair"]).astype(
        {"y": pd.CategoricalDtype(["bad", "good", "fair"], True)}
    )
    assert labelled(frame, "ordered").labels == ("bad", "good", "fair")
    with pytest.warns(PrivgrainWarning, match="--task ordered"):
        assert labelled(frame).task is Task.CLASSES


@pytest.mark.parametrize(
    ("cells", "task", "order", "message"),
    [
        (["low", "high"], "ordered", None, "--order low,middle,high"),
        (["low", "high"], None, "low,hihg", "place 2 of --order"),
        (["low", "high"], None, "low,high,low", "twice"),
        (["low", "high"], "number", "low,high", "--order is for"),
        (["[20-39]", "25", "[40-59]"], "ordered", None, "overlap"),
        (["1", "[1-2]", "2", "3"], "ordered", None, "overlap in 2 places"),
        (["low", "high", "3"], "number", None, "neither numbers nor brackets"),
        (["2020-01-05", "2021-03-04"], "number", None, "neither numbers nor brackets"),
        (["3", "3.0"], "number", None, "same value"),
        (["1", "2"], "regression", None, "no task"),
    ],
)
def test_a_target_that_does_not_suit_its_task_is_refused(cells, task, order, message):
    with pytest.raises(InputError, match=message):
        labelled(of_cells(cells), task, order)


def test_few_numbers_stay_classes_and_many_are_a_number(tmp_path):
    with pytest.warns(PrivgrainWarning, match="learned as classes.*--task"):
        assert labelled(of_cells(["1.1", "1.10", "2"])).labels == ("1.1", "1.10", "2")
    (tmp_path / "a.csv").write_text(
        "x;y\n" + "".join(f"{n},5;{n + 1}.250,5\n" for n in range(30)) + "1,5;*\n"
    )
    for options in (None, ReadOptions(max_categories=10)):
        found = labelled(tmp_path / "a.csv", options=options)
        assert found.as_target().values.tolist() == [1250.5 + 1000 * n for n in range(30)]


def test_a_bracket_among_numbers_counts_as_a_value_inside_it():
    found = labelled(of_cells(["21", "25", "29", "70", "[20-29]", ">=60", "*", "refused"]), "number")
    *exact, twenties, oldest = found.as_target().values[:6]
    assert exact == [21, 25, 29, 70] and 23 < twenties < 27 and 60 < oldest < 90
    assert len(found.rows) == 30 and "expected value" in found.notes[-1]


def test_scores_agree_with_scikit_learn_and_with_arithmetic():
    truth, weights = np.array([0, 1, 2, 2]), np.array([1.0, 2, 1, 4])
    guesses = np.array([0.5, 1, 1, 2.5])
    found = Predictions(Task.NUMBER, truth, guesses[:, None], guesses, weights).scores()
    r2 = r2_score(truth, guesses, sample_weight=weights)
    assert found == pytest.approx({"r2": r2, "rmse": (2.25 / 8) ** 0.5, "mae": 3.5 / 8})
    decided = np.array([2, 1, 2, 2])
    found = Predictions(Task.ORDERED, truth, np.eye(3)[decided], decided, weights).scores()
    kappa = cohen_kappa_score(truth, decided, weights="quadratic", sample_weight=weights)
    assert (found["mae_steps"], found["kappa"]) == pytest.approx((2 / 8, kappa))
    assert found["rps_skill"] == pytest.approx(1 - (2 / 8) / (1 / 8 * 7 / 8 + 3 / 8 * 5 / 8))


@pytest.mark.parametrize("method", default_methods())
@pytest.mark.parametrize(("task", "column"), [("number", "pay"), ("ordered", "band")])
def test_every_method_learns_each_task_and_survives_its_file(tmp_path, method, task, column):
    rows = labelled(earners(400, column).rename(columns={column: "y"}), task)
    train, test = rows.take(np.arange(300)), rows.take(np.arange(300, 400))
    model = Model.fit(train, MethodChoice(method), Context())
    outputs = model.outputs(test.features)
    assert model.beside_truth(test, outputs).importance_score() > 0.2
    save_model(model, tmp_path / "model")
    assert np.array_equal(privgrain.load_model(tmp_path / "model").outputs(test.features), outputs)


def test_grain_learns_from_the_order():
    rows = earners(300, "band").rename(columns={"band": "y"})
    jumbled = [BANDS[place] for place in (2, 0, 4, 1, 3)]
    losses = []
    for order in (BANDS, jumbled):
        found = labelled(rows, order=order)
        model = Model.fit(found.take(np.arange(150)), MethodChoice("grain"), Context())
        test = found.take(np.arange(150, 300))
        losses.append(-np.log(model.outputs(test.features)[np.arange(150), test.as_target().values]).mean())
    assert losses[0] < 0.75 * losses[1]


def test_train_and_predict_a_number_and_a_band():
    pay, bands = earners(200, "pay"), earners(200, "band")
    fitted = privgrain.train(pay, "pay", method="none")
    assert list(fitted.validation.scores) == ["r2", "rmse", "mae"] and "R² 0." in repr(fitted)
    predicted = privgrain.predict(fitted, pay)
    assert list(predicted) == ["prediction"] and r2_score(pay["pay"], predicted["prediction"]) > 0.8
    predicted = privgrain.predict(privgrain.train(bands, "band", task="ordered", method="none"), bands)
    assert list(predicted) == ["prediction", *(f"probability_{band}" for band in BANDS)]
    medians = (predicted.iloc[:, 1:].cumsum(axis=1) < 0.5).sum(axis=1)
    assert predicted["prediction"].tolist() == [BANDS[step] for step in medians]


def test_predictions_stay_in_the_range_of_the_target_and_keep_their_mean():
    predicted, target = np.array([-4.0, 1, 3, 8]), Target(np.array([0.0, 0, 2, 9]), 0, np.ones(4))
    assert TargetRange.fit(predicted, target).apply(predicted) == pytest.approx([0, 0, 1.5, 6.5])


def test_a_star_in_y_is_missing():
    X = pd.DataFrame({"age": [25, 71, 40] * 10})
    with pytest.warns(PrivgrainWarning, match="10 rows whose target is withheld"):
        model = GrainClassifier(n_jobs=1).fit(X, [0, 1, "*"] * 10)
    assert model.classes_.tolist() == [0, 1] and model.score(X, [0, 1, "*"] * 10) == 1
    model = GrainRegressor(n_jobs=1).fit(X, pd.Series(["10", "[30-40]", "*"] * 10))
    assert model.predict(X[:2]) == pytest.approx([10, 35], abs=3)
    with pytest.raises(InputError, match="neither numbers nor brackets"):
        model.fit(X, ["10", "20", "plenty"] * 10)


@pytest.mark.parametrize("code", [9999999, -99])
def test_a_code_in_a_numeric_target_is_noted_and_a_schema_makes_it_missing(tmp_path, code):
    frame = of_cells([*range(100, 400), *[code] * 8], repeats=1)
    assert "8 rows hold what looks like a code" in labelled(frame, "number").notes[-1]
    assert not labelled(frame[:302], "number").notes
    (tmp_path / "schema.toml").write_text(f'[columns.y]\nkind = "number"\nmissing = ["{code}"]\n')
    table, task = read_for_task(frame, "y", "number", None, None, tmp_path / "schema.toml", None)
    assert Labelled.of(table, "y", task=task).as_target().values.tolist() == list(range(100, 400))
