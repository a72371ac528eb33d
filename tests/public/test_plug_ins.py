import base64
import json
import os
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import skops.io
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

import privgrain
from privgrain.audit.attacks import ATTACKS
from privgrain.audit.attacks.base import Attack, Finding
from privgrain.audit.bounds import Estimate
from privgrain.learn import methods
from privgrain.learn.model import fit_model
from privgrain.learn.model_file import save_model
from privgrain.learn.scores import ranking_auc
from privgrain.release.reaudit import reaudit_releases
from privgrain.store.home import Home
from tests.people import people
from tests.public.plug_ins import as_installed


def installed(folder, monkeypatch, **more):
    path = [str(as_installed(folder / "site", **more)), os.environ.get("PYTHONPATH", "")]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, path)))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "classifier",
    [
        RandomForestClassifier,
        HistGradientBoostingClassifier(max_iter=10),
        make_pipeline(StandardScaler(), KNeighborsClassifier(20)),
        make_pipeline(StandardScaler(), LinearSVC()),
        make_pipeline(StandardScaler(), MLPClassifier(max_iter=50)),
        CalibratedClassifierCV(GaussianNB()),
        make_pipeline(FunctionTransformer(deepcopy), GaussianNB()),
        OutputCodeClassifier(GaussianNB(), code_size=5),
        XGBClassifier(n_estimators=5, n_jobs=1),
    ],
    ids=lambda classifier: repr(classifier).partition("<")[0][:60],
)
def test_any_classifier_learns_and_its_model_file_predicts_the_same(classifier, tmp_path, monkeypatch):
    monkeypatch.setitem(methods.METHODS, "mine", methods._accepted(classifier))
    train, test = (privgrain.anonymize_table(people(400, seed), "outcome", "80-10-10") for seed in (0, 1))
    train, test = privgrain.read_table(train), privgrain.read_table(test)
    model = fit_model(train, "outcome", "mine")
    save_model(model, tmp_path / "model.json")
    chances = privgrain.load_model(tmp_path / "model.json").probabilities(test)
    assert np.array_equal(chances, fit_model(train, "outcome", "mine").probabilities(test))
    assert np.allclose(chances.sum(axis=1), 1) and ranking_auc(test["outcome"].codes, chances) > 0.6


def test_a_model_file_cannot_bring_code_of_other_packages(tmp_path, monkeypatch):
    monkeypatch.setitem(methods.METHODS, "mine", methods._accepted(GaussianNB))
    model = fit_model(table := privgrain.read_table(people(100)), "outcome", "mine")
    foreign = skops.io.dumps(make_pipeline(FunctionTransformer(os.getcwd), GaussianNB()))
    learner = replace(model.learner, stored=base64.b64encode(foreign).decode())
    save_model(replace(model, learner=learner), tmp_path / "model.json")
    with pytest.raises(privgrain.InputError, match="getcwd"):
        privgrain.predict(tmp_path / "model.json", table)
    with pytest.raises(TypeError, match="classifier"):
        methods._accepted(LinearRegression())


@pytest.mark.full
def test_broken_plug_ins_are_named_and_a_broken_attack_prevents_a_pass(cli, tmp_path, monkeypatch):
    for seed, name in enumerate("abc"):
        people(1500, seed).to_csv(tmp_path / f"{name}.csv", index=False)
    assert privgrain.audit(*(tmp_path / f"{name}.csv" for name in "abc")).passed
    installed(
        tmp_path,
        monkeypatch,
        methods={"grain": "my_parts:LOGISTIC", "typo": "my_parts:ABSENT"},
        synthesizers={"vouched": "privgrain.synthesize.dp.synthesizer:SYNTHESIZER", "odd": "my_parts:make"},
        attacks={"lost": "no_such_module:ATTACK"},
    )
    done = cli("audit", "a.csv", "--original", "b.csv", "--control", "c.csv", "--json", code=1, cwd=tmp_path)
    found = json.loads(done.stdout)
    statuses = {attack["name"]: attack["status"] for attack in found["attacks"]}
    assert (found["verdict"], statuses["lost"], statuses["close_row"]) == ("inconclusive", "not_run", "pass")
    assert "no_such_module" in done.stderr and "no_such_module" in found["reasons"][0]
    parts = {p["name"]: p["installed"] for p in json.loads(cli("status", "--json").stdout)["parts"]}
    assert {name for name, works in parts.items() if " " in name and not works} == {
        *("method grain of my-parts", "method typo", "synthesizer vouched", "synthesizer odd", "attack lost")
    }
    refused = cli("protect", "a.csv", "--config", "vouched", "--out", "d.csv", code=2, cwd=tmp_path)
    assert "cannot vouch" in refused.stderr.partition("Error:")[2]


@pytest.mark.parametrize("result", [None, Finding(Estimate(*[float("nan")] * 5))])
def test_an_attack_that_gives_no_risk_is_no_pass(result, monkeypatch):
    monkeypatch.setitem(ATTACKS, "empty", Attack("Empty", "Nothing?", lambda context: result))
    assert privgrain.audit(people(200), people(200, 1), people(200, 2)).attack("empty").status == "error"


def test_a_release_whose_attack_was_uninstalled_does_not_pass_again(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(ATTACKS, "again", ATTACKS["linkability"])
        assert privgrain.protect(people(3000), config="gaussian_copula", reaudit=True, seed=0).passed
    (row,) = reaudit_releases(Home.open(), 0)
    assert (row.verdict, row.warning) == ("inconclusive", True) and '"again"' in row.reasons[0]


def test_an_attack_that_is_installed_meanwhile_joins_the_next_audit(tmp_path, monkeypatch):
    def attacks():
        return {a.name for a in privgrain.audit(people(200), people(200, 1), people(200, 2)).attacks}

    before = attacks()
    with monkeypatch.context() as patch:
        patch.syspath_prepend(as_installed(tmp_path / "site"))
        during = attacks()
    assert attacks() == before == during - {"close_row"} != during
