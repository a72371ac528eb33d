import json
import pickle

import numpy as np
import pandas as pd
import pytest

from privgrain.anonymize.distribution import Pattern
from privgrain.errors import InputError
from privgrain.evaluate.splits import stratified_split
from privgrain.learn.methods import MethodChoice, default_methods
from privgrain.learn.model import Model
from privgrain.learn.model_file import load_model, save_model
from privgrain.learn.scores import score
from privgrain.prepare.base import Context
from privgrain.study.case import Case
from tests.people import labelled, people


def fit(train, method):
    return Model.fit(train, MethodChoice.parse(method), Context())


@pytest.mark.parametrize("method", default_methods())
@pytest.mark.parametrize("labels", [("<=50K", ">50K"), ("low", "mid", "high")], ids=["binary", "three"])
def test_every_method_learns_and_survives_its_file(tmp_path, hierarchies, method, labels):
    truth = stratified_split(labelled(people(700, labels=labels), hierarchies), 0)
    sides = Case.from_key("66-17-17_AnBo", 0, Pattern.RANDOM).anonymize(truth)
    model = fit(sides.train, method)
    probabilities = model.probabilities(sides.test.features)
    assert score(sides.test.codes_among(model.labels), probabilities, model.decide(probabilities)).auc > 0.65
    save_model(model, tmp_path / "model")
    assert np.array_equal(load_model(tmp_path / "model").probabilities(sides.test.features), probabilities)


@pytest.mark.parametrize("method", default_methods())
@pytest.mark.parametrize("key", ["33-33-34_AnBo", "0-66-34_AnTr", "0-66-34_AnTe"])
def test_awkward_columns_and_a_class_of_one(tmp_path, method, key):
    frame = people(60).assign(
        constant=1,
        empty=None,
        nullable=pd.array([1, None, 30, 7] * 15, "Int64"),
        huge=[1e300, -1e300, 0.5] * 20,
        joined=pd.date_range("2019-01-01", periods=60, freq="17D"),
    )
    frame.loc[0, "outcome"] = "only"
    sides = Case.from_key(key, 0, Pattern.RANDOM).anonymize(stratified_split(labelled(frame), 0))
    save_model(fit(sides.train, method), tmp_path / "model")
    probabilities = load_model(tmp_path / "model").probabilities(sides.test.features)
    assert np.allclose(probabilities.sum(axis=1), 1)


def test_scores_by_hand():
    chances = np.array([0.1, 0.6, 0.4, 0.9])
    found = score(np.array([0, 0, 1, 1]), np.column_stack([1 - chances, chances]), np.array([0, 1, 1, 1]))
    assert (found.auc, found.recall_macro) == (0.75, 0.75)
    assert found.f1_macro == pytest.approx((2 / 3 + 0.8) / 2)


def test_settings_have_one_spelling():
    assert (
        str(MethodChoice.parse("specialization: centre=midpoint, variants=3")) == "specialization:variants=3"
    )
    for text in ("forest", "mice:rounds=2", "specialization:variants=0"):
        with pytest.raises(InputError):
            MethodChoice.parse(text)


def test_foreign_newer_and_damaged_files_are_refused(tmp_path):
    path = tmp_path / "model"
    save_model(fit(labelled(people(50)), "none"), path)
    document = json.loads(path.read_text())
    for content, message in [
        (pickle.dumps(print), "not a whole privgrain model"),
        (path.read_bytes()[:500], "not a whole privgrain model"),
        (json.dumps(document | {"format_version": 99}).encode(), "Upgrade"),
        (json.dumps(document | {"learner": {}}).encode(), "damaged"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            load_model(path)
