import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from privgrain.anonymize import checks
from privgrain.anonymize.distribution import Pattern
from privgrain.errors import InputError
from privgrain.evaluate.splits import stratified_sample, stratified_split
from privgrain.learn.methods import MethodChoice, llm_methods
from privgrain.learn.model import Model
from privgrain.learn.model_file import load_model, save_model
from privgrain.prepare.base import Context
from privgrain.prepare.llm_imputation import LlmImputation
from privgrain.study.case import Case
from tests.llm.server import completion
from tests.people import cells, labelled, people, table


def sides(frame, key="33-33-34_AnBo", hierarchies=None):
    return Case.from_key(key, 0, Pattern.RANDOM).anonymize(stratified_split(labelled(frame, hierarchies), 0))


def impute(features, asking):
    return LlmImputation.fit(features, Context(llm=asking)).apply(features)


@pytest.mark.parametrize("reply_format", ["json", "lines"])
def test_imputed_values_are_the_models_and_complete_rows_are_not_sent(
    server, asker, hierarchies, reply_format
):
    features = table(hierarchies, age=["25", "61", "[30-39]", "*"], country=["Peru", "Italy", "Asia", "Peru"])
    imputed = impute(features, asker(reply_format=reply_format)).table
    assert cells(imputed) == [["25", "Peru"], ["61", "Italy"], ["39", "Japan"], ["61", "Peru"]]
    assert server.batch_sizes == [2]


def test_an_unanswered_row_falls_back_inside_its_sets_and_is_counted(server, asker):
    server.otherwise, asking = completion('{"1": {"age": 99}}'), asker()
    imputed = impute(table(age=["25", "61", "[30-39]"]), asking).table
    assert cells(imputed) == [["25"], ["61"], ["35"]]
    assert (asking.tally.rows, asking.tally.unanswered) == (1, 1)


@pytest.mark.parametrize("key", ["33-33-34_AnBo", "0-66-34_AnTr"])
def test_awkward_columns_are_filled_inside_their_sets(asker, key):
    frame = people(60).assign(
        constant=1,
        empty=None,
        nullable=pd.array([1, None, 30, 7] * 15, "Int64"),
        huge=[1e300, -1e300, 0.5] * 20,
        joined=pd.date_range("2019-01-01", periods=60, freq="17D"),
    )
    features, asking = sides(frame, key).train.features, asker()
    prepared = impute(features, asking)
    assert checks.cells_outside_sets(features, prepared.table, prepared.origin) == {}
    assert all(prepared.table[name].is_exact.all() for name in ("age", "hours", "joined"))
    assert asking.tally.unanswered == 0


@pytest.mark.parametrize("method", llm_methods())
def test_no_prompt_depends_on_a_target_and_a_model_file_asks_nobody(server, asker, tmp_path, method):
    both, prompts = sides(people(40)), []
    shuffled = replace(both.train, target=both.train.target.take(np.arange(len(both.train.target))[::-1]))
    for name, train in (("one", both.train), ("other", shuffled)):
        model = Model.fit(train, MethodChoice(method), Context(llm=asker(model=name)))
        model.probabilities(both.test.whole)
        prompts.append(json.dumps([request.body["messages"] for request in server.requests]))
        assert not any("outcome" in json.dumps(request.records) for request in server.requests)
        server.requests.clear()
    assert prompts[0] == prompts[1] != "[]"
    save_model(model, tmp_path / "model")
    with pytest.raises(InputError, match="privgrain study"):
        load_model(tmp_path / "model").probabilities(both.test.features)


def test_predictions_are_the_models_and_one_answer_for_all_is_noticed(server, asker):
    both, asking = sides(people(60), "1-0-0_AnBo"), asker()
    model = Model.fit(both.train, MethodChoice("llm_prediction"), Context(llm=asking))
    predicted = model.predictions(both.test.features)["prediction"].labels().to_pylist()
    assert predicted == [
        "yes" if sex == "m" else "no" for sex in both.test.features["sex"].labels().to_pylist()
    ]
    assert not asking.tally.always_the_same

    server.otherwise = lambda request: request.reply({n: {"outcome": "no"} for n in request.answers()})
    asking = asker(model="dull")
    Model.fit(both.train, MethodChoice("llm_prediction"), Context(llm=asking)).predictions(both.test.features)
    assert asking.tally.always_the_same


def test_a_sample_keeps_each_class_at_its_share():
    dataset = labelled(people(100).assign(outcome=["a"] * 78 + ["b"] * 20 + ["c"] * 2))
    assert stratified_sample(dataset, 50, 0).target.entry_counts().tolist() == [39, 10, 2]
    assert stratified_sample(dataset, 50, 0).rows.tolist() != stratified_sample(dataset, 50, 1).rows.tolist()
    assert stratified_sample(dataset, 500, 0) is dataset
