"""Python, the commands and the assets take one path, so they agree."""

import json
import subprocess
import sys

import pandas as pd
import pytest

import privgrain
from dagster_project.launch import run_job
from privgrain.evaluate.holdout import HoldoutEvaluator
from privgrain.release.evidence import Evidence
from privgrain.store.home import Home
from privgrain.synthesize.interface import SynthesisRequest, Synthetic
from tests.people import people


@pytest.mark.parametrize("qi", ["age,sex", ["AGE", "sex"], ["age,sex"], ("sex", "age")])
def test_columns_are_listed_alike_everywhere(qi):
    found = privgrain.audit(people(200), people(200, 1), people(200, 2), qi=qi, sensitive="hours,outcome")
    assert (set(found.threat.known), set(found.threat.sensitive)) == ({"age", "sex"}, {"hours", "outcome"})
    assert privgrain.recommend(people(200), "outcome", qi=qi) == privgrain.recommend(
        people(200), "outcome", qi=["age", "sex"]
    )


def test_python_the_command_and_the_asset_give_one_audit(cli, tmp_path):
    files = {name: str(tmp_path / f"{name}.csv") for name in ("release", "original", "control")}
    for seed, path in enumerate(files.values()):
        people(300, seed).to_csv(path, index=False)
    ours = privgrain.audit(**files, qi="age,sex", target="outcome")
    flags = (
        f"--original {files['original']} --control {files['control']} --qi age,sex --target outcome --json"
    )
    assert json.loads(cli("audit", files["release"], *flags.split(), code=int(not ours.passed)).stdout) == (
        ours.to_dict()
    )
    run_job(Home.open(), "audit_files", ops={"file_audit": files | {"qi": ["age,sex"], "target": "outcome"}})
    assert privgrain.query("SELECT risk, risk_high FROM audits").values.tolist() == [[ours.risk, ours.high]]


@pytest.mark.parametrize(("target", "measure"), [("outcome", "auc"), ("age", "r2")])
def test_audit_scores_a_release_as_protect_does(target, measure):
    outcome = privgrain.protect(
        people(600), target=target, config="cart:labels=own", reaudit=True, force=True
    )
    kept = Evidence.load(next(Home.open().datasets.glob("*/*/evidence/*")))
    found = privgrain.audit(kept.release, kept.original, kept.control, target=target).utility
    evaluator = HoldoutEvaluator(SynthesisRequest(kept.original, target), kept.control, kept.settings)
    assert getattr(found, measure) == evaluator.performance(Synthetic(kept.release)).score
    assert getattr(found, f"{measure}_original") == evaluator.baseline.score
    # The seed of protect's own model is secret.
    assert getattr(found, measure) == pytest.approx(outcome.score, abs=0.03)


def test_a_release_comes_as_a_typed_frame_and_a_refused_one_not_at_all():
    frame = people(200).assign(seen=pd.date_range("2020-01-01", periods=200), coded=[0, 1] * 100)
    outcome = privgrain.protect(frame, target="coded", config="cart:labels=own", holdout=True, force=True)
    assert outcome.to_frame().dtypes.to_dict() == frame.dtypes.to_dict()
    assert outcome.to_frame()["age"].tolist() == pd.read_csv(outcome.release)["age"].tolist()
    assert len(repr(outcome)) < 100 and len(repr(outcome.audit)) < 100
    refused = privgrain.protect(frame, config="cart", holdout=True, max_risk=0.001)
    with pytest.raises(privgrain.RiskLimitNotMet, match="No release was written"):
        refused.to_frame()


@pytest.mark.parametrize(
    "call",
    [
        privgrain.read_table,
        lambda frame: privgrain.GrainEncoder().fit(frame),
        lambda frame: privgrain.anonymize_table(frame, "outcome", "33-33-34"),
    ],
)
def test_the_readers_notes_are_warnings_at_the_callers_line(call):
    frame = people(60).assign(email=[f"p{n}@example.org" for n in range(60)])
    with pytest.warns(privgrain.PrivgrainWarning, match='"email" taken for identifiers') as caught:
        call(frame)
    assert caught[0].filename == __file__


def test_predictions_keep_a_frames_index():
    fitted, rows = privgrain.train(people(200), "outcome", method="none"), people(200, 1).iloc[[7, 3, 150]]
    assert privgrain.predict(fitted, rows).index.tolist() == [7, 3, 150]


@pytest.mark.full
def test_a_script_beside_its_own_assets_runs_a_study_at_any_distribution(tmp_path):
    (tmp_path / "assets.py").write_text("MINE = True")
    people(200).to_csv(tmp_path / "people.csv", index=False)
    (tmp_path / "script.py").write_text(
        """
import os, assets, privgrain
print("started")
privgrain.add_dataset("people.csv", "outcome", home="elsewhere")
both = ["50-25-25", "33-33-34"]
found = privgrain.run_study(distributions=both, scenarios="AnBo", methods="none", home="elsewhere")
import assets
assert assets.MINE and len(found.metrics) == 2 and not privgrain.list_datasets() and not found.failures
"""
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout == "started\n", done.stderr
    home = tmp_path / "elsewhere"
    assert set(privgrain.query("FROM privacy_metrics", home=home)["distribution"]) == {"50-25-25", "33-33-34"}
    assert "50-25-25" in privgrain.write_report(home=home).path.read_text()
    privgrain.remove_dataset("people", home=home)
    assert not list((home / "datasets").iterdir())
