"""The report of `train`, the reasons of `predict`, and its note on unseen labels."""

import base64
import re
import warnings

import numpy as np
import pandas as pd
import pytest

import privgrain
from privgrain import GrainEncoder, InputError, PrivgrainWarning
from privgrain.learn.explain.calibration import Calibration
from privgrain.learn.explain.effects import Effect, effects
from privgrain.learn.methods import MethodChoice
from privgrain.learn.model import Model
from privgrain.prepare.base import Context
from tests.people import earners, labelled, people

pytestmark = pytest.mark.xdist_group("explain")


@pytest.fixture(scope="module")
def model():
    return Model.fit(labelled(people(400)), MethodChoice("grain"), Context())


def test_effects_have_the_true_directions(model):
    found = effects(model, labelled(people(400)), np.random.default_rng(0))
    assert found["age"].direction.startswith("rises") and found["age"].most_moved == "yes"
    assert re.match("highest at “(India|Japan)”", found["country"].direction)
    assert np.ptp(found["sex"].span) < 0.08 < 0.5 < np.ptp(found["age"].span)


@pytest.mark.parametrize(
    ("curve", "direction"),
    [
        ([3, 2, 2.1, 0], "falls with x (a to d)"),
        ([0, 3, 2, 1], "highest at b, lowest at a"),
        ([1, 1, 1, 1], "no effect"),
    ],
)
def test_a_direction_bears_with_a_small_turn(curve, direction):
    assert Effect("x", tuple("abcd"), True, {"y": np.array(curve)}).direction == direction


def test_calibration_tells_true_chances_from_false_ones():
    random = np.random.default_rng(0)
    chances, weights = random.random(4000), random.gamma(2, size=4000)
    happened = random.random(4000) < chances
    assert Calibration.of("y", chances, happened, weights).groups_off <= 2
    assert Calibration.of("y", chances**2, happened, weights).groups_off >= 8


def test_a_reason_is_the_change_from_withholding_that_cell(model):
    rows = pd.DataFrame({"age": ["78", "*"], "country": ["Peru", "*"], "hours": ["38", "*"], "sex": "*"})
    found = privgrain.predict(model, rows, reasons=9)
    assert list(found)[3:] == [f"{what}_{n}" for n in range(1, 5) for what in ("reason", "effect")]
    without = privgrain.predict(model, rows.assign(age="*"))["probability_yes"][0]
    assert (found["prediction"][0], found["reason_1"][0]) == ("yes", "age")
    assert found["effect_1"][0] == pytest.approx(found["probability_yes"][0] - without, abs=1e-3)
    assert found.iloc[1, 3:].isna().all()


@pytest.mark.parametrize(
    ("frame", "options", "said"),
    [
        (people(150, labels=("a", "<script>", "c")), {"target": "outcome"}, "Chance of “&lt;script&gt;”"),
        (earners(150, "band"), {"target": "band", "task": "ordered"}, "expected step"),
        (earners(150, "pay"), {"target": "pay", "weight": "hours"}, "weighted by “hours”"),
    ],
    ids=["classes", "ordered", "number"],
)
def test_the_report_is_one_page_of_text_and_pictures(tmp_path, frame, options, said):
    frame = frame.drop(columns="sex").rename(columns={"age": "<b>$age$"})
    frame.loc[0, "country"] = "Tuvalu"
    privgrain.train(frame, method="none", report=tmp_path / "page.html", **options)
    page = (tmp_path / "page.html").read_text()
    assert said in page and "&lt;b&gt;$age$</th>" in page and "Groups that miss the line" in page
    assert not re.search("<script|<b>[$]|Tuvalu|href|src=", re.sub('src="data:[^"]*"', "", page))


def test_the_report_says_when_a_model_only_guesses(tmp_path):
    frame, page = people(200), tmp_path / "page.html"
    for outcome, guesses in ((frame["outcome"], False), (np.resize(["no", "yes"], 200), True)):
        privgrain.train(frame.assign(outcome=outcome), "outcome", method="none", report=page)
        assert ("not clearly better than guessing" in page.read_text()) == guesses
        assert ("It leans most on" in page.read_text()) != guesses


def test_a_chart_keeps_letters_that_its_font_lacks_and_logs_none(tmp_path, recwarn):
    frame = pd.DataFrame({"town": ["東京", "Lima"] * 20, "y": ["no", "yes"] * 20})
    privgrain.train(frame, "y", method="none", report=tmp_path / "page.html")
    chart = re.findall('base64,([^"]*)"', (tmp_path / "page.html").read_text())[-1]
    assert ">東京</text>" in base64.b64decode(chart).decode()
    assert not [said for said in recwarn if "Glyph" in str(said.message)]


def test_the_report_may_not_overwrite_the_model(tmp_path):
    with pytest.raises(InputError, match="both name"):
        privgrain.train(people(50), "outcome", out=tmp_path / "m", report=tmp_path / "m")


def test_many_unseen_labels_are_named_by_their_column_alone(model):
    rows = people(100, 1)
    shouting = rows.assign(country=rows["country"].str.upper())
    for run in (lambda X: privgrain.predict(model, X), GrainEncoder().fit(people(400)).transform):
        with pytest.warns(
            PrivgrainWarning, match='"country": 100 of 100 cells.*100 differ.*capitals'
        ) as said:
            run(shouting)
        assert "france" not in str(said[0].message).lower()
        with warnings.catch_warnings(action="error", category=PrivgrainWarning):
            run(rows.assign(country=["Narnia", *["*"] * 30, *["{Peru, Chile}"] * 30, *rows["country"][61:]]))


def test_new_labels_are_no_news_where_training_had_many_rare_ones():
    trades = pd.DataFrame({"trade": [f"t{n}" for n in np.random.default_rng(0).zipf(1.3, 800)]})
    encoder = GrainEncoder().fit(trades[:400])
    assert (~trades["trade"][400:].isin(trades["trade"][:400])).mean() > 0.1
    with warnings.catch_warnings(action="error", category=PrivgrainWarning):
        assert len(encoder.transform(trades[400:])) == 400
