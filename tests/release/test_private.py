import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from privgrain import InputError, protect, read_table
from privgrain.audit.auditor import Auditor
from privgrain.evaluate.holdout import HoldoutEvaluator
from privgrain.release.guarantee import chosen_config
from privgrain.release.intake import Intake
from privgrain.synthesize.config import Config
from privgrain.synthesize.publication import publishable
from privgrain.table.constraints import Constraints, Rule, RuleKind
from tests.people import people

SCHEMA = """
[columns.age]
kind = "number"
bounds = [30, 60]
decimals = 0
[columns.sex]
kind = "category"
categories = ["f", "m"]
[columns.seen]
kind = "date"
bounds = [2020-01-01, 2020-12-31]
"""


def made_from(table, epsilon=1, **options):
    return publishable(
        Intake.of(read_table(table), "outcome").request(**options), chosen_config(None, epsilon)
    ).table


@pytest.mark.parametrize(
    ("config", "epsilon", "message"),
    [("cart", 1, "only dp_marginals"), ("dp_marginals:epsilon=1", 5, "Give it once"), (None, 0, "cannot be")],
)
def test_epsilon_allows_nothing_but_differential_privacy(config, epsilon, message):
    with pytest.raises(InputError, match=message):
        chosen_config(config, epsilon)


def test_without_opendp_the_remedy_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr("privgrain.synthesize.config.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\.\[dp\]"):
        protect(people(), tmp_path / "out.csv", epsilon=1)


@pytest.mark.full
def test_the_budget_is_the_published_conversion_and_cannot_be_overspent():
    from privgrain.synthesize.dp.budget import PrivacyBudget, noise_for

    budget = PrivacyBudget.of(1, 1e-9)
    # Bun and Steinke's bound is looser than OpenDP's, and the exact Gaussian curve is tighter.
    assert 0.0113 < budget.rho < 0.0160
    noise = noise_for(budget.rho * 0.6)
    assert np.std(budget.histogram(np.zeros(0, int), 5000, noise)) == pytest.approx(noise, rel=0.08)
    with pytest.raises(RuntimeError, match="overspend"):
        budget.histogram(np.zeros(0, int), 1, noise)


@pytest.mark.full
def test_rows_reach_the_release_only_through_measurements(monkeypatch):
    """Replay one table's noisy answers to a very different table: the release must be the same."""
    from privgrain.synthesize.dp.budget import PrivacyBudget

    answers, fresh = [], np.random.default_rng
    first, second = read_table(people(3000)), people(700, seed=1)
    second = read_table(
        second.assign(age=second["age"] * 1.01, hours=second["hours"].mask(second["age"] > 50))
    )
    first, second = (table.drop(["country"]) for table in (first, second))
    monkeypatch.setattr("numpy.random.default_rng", lambda *seed: fresh(0))
    # The stand-in draws no numbers, since how many the real one draws follows the rows.
    monkeypatch.setattr("privgrain.synthesize.dp.binning.Binning.encode", lambda b, c, r: c.codes % b.size)
    for name in ("histogram", "frequent", "highest"):

        def recorded(*arguments, measure=getattr(PrivacyBudget, name)):  # noqa: B008
            answers.append(measure(*arguments))
            return answers[-1].copy() if hasattr(answers[-1], "copy") else answers[-1]

        monkeypatch.setattr(PrivacyBudget, name, recorded)
    release = made_from(first, 3).to_frame()
    for name in ("histogram", "frequent", "highest"):
        monkeypatch.setattr(PrivacyBudget, name, lambda *arguments: answers.pop(0))
    assert made_from(second, 3).to_frame().equals(release) and not answers


@pytest.mark.full
def test_one_odd_person_leaves_no_trace_and_a_seed_replays_nothing():
    frame = people(4000).astype({"age": float})
    frame.loc[0] = 1234.567, "Atlantis", np.nan, "x", "maybe"
    made, again = made_from(frame, seed=1), made_from(frame, seed=1)
    assert not {"Atlantis", "x", "maybe"} & set(made.to_frame().to_numpy().ravel())
    assert made["age"].style.decimals == 0 and np.nanquantile(made["age"].numbers(), 0.95) < 300
    assert len(made) == pytest.approx(4000, abs=500) and not made.to_frame().equals(again.to_frame())


@pytest.mark.full
def test_the_target_stays_predictable():
    request = Intake.of(read_table(people(8000)), "outcome").request()
    evaluator = HoldoutEvaluator(
        request, read_table(people(2000, seed=1)), Auditor(request.table, None).settings
    )
    assert (
        evaluator.performance(evaluator.make(Config.parse("dp_marginals"))[0]).score
        > 0.94 * evaluator.baseline.score
    )


@pytest.mark.full
@pytest.mark.parametrize("found", [False, True])
def test_only_rules_declared_public_are_obeyed(found):
    rules = (Rule(RuleKind.BEFORE, ("hours", "age"), found=found),)
    made = made_from(replace(read_table(people(4000)), facts=Constraints(rules)))
    assert np.any(made["hours"].numbers() > made["age"].numbers()) == found


@pytest.mark.full
def test_declared_steps_and_rules_hold_and_an_analysis_is_only_checked(tmp_path):
    random, frame = np.random.default_rng(0), people(6000)
    frame["pay"] = 250 + 500 * random.binomial(8, 0.4, 6000)
    frame["dose"] = 0.25 * random.integers(0, 9, 6000)
    frame["joined"] = [f"2021-{month:02}-01" for month in random.integers(1, 13, 6000)]
    frame["yearly"] = 12 * frame["pay"]
    frame.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "s.toml").write_text(
        """
        rules = [{ kind = "derived", column = "yearly", formula = "12 * pay" }]
        [columns]
        pay = { kind = "number", bounds = [250, 4500], step = 500 }
        dose = { kind = "number", step = 0.25 }
        joined = { kind = "date", step = "month" }
        """
    )
    outcome = protect(
        tmp_path / "t.csv",
        tmp_path / "o.csv",
        target="outcome",
        epsilon=5,
        schema=tmp_path / "s.toml",
        analyses="hours ~ age",
    )
    release = pd.read_csv(tmp_path / "o.csv")
    assert set(release["pay"].dropna()) <= set(range(250, 4500, 500))
    assert release["pay"].mean() == pytest.approx(frame["pay"].mean(), abs=80)
    assert (release["dose"].dropna() % 0.25 == 0).all() and (release["dose"] % 0.5 > 0).mean() > 0.3
    assert release["joined"].dropna().str.endswith("-01").all()
    assert release["joined"].str.startswith("2021").mean() > 0.9
    assert (release["yearly"] - 12 * release["pay"]).abs().max() == 0
    assert [one.named for one in outcome.usefulness.analyses].count(True) == 1


@pytest.mark.full
def test_protect_keeps_to_the_schema_reports_it_and_writes_whatever_the_audit_says(cli, tmp_path):
    people(1500).assign(seen=np.resize(["2019-05-01", "2020-06-13"], 1500)).to_csv(
        tmp_path / "t.csv", index=False
    )
    (tmp_path / "s.toml").write_text(SCHEMA)
    options = "--epsilon", 3, "--rows", 700, "--max-risk", 0.001, "--schema", tmp_path / "s.toml", "--json"
    done = cli("protect", tmp_path / "t.csv", "--target", "outcome", "--out", tmp_path / "o.csv", *options)
    outcome, release = json.loads(done.stdout), pd.read_csv(tmp_path / "o.csv")
    assert outcome["audit"]["verdict"] != "pass" and not outcome["trials"] and len(release) == 700
    assert release["age"].dropna().between(30, 60).all() and release["seen"].dropna().str.match("2020").all()
    assert outcome["differential_privacy"]["declared"] == ["age", "sex", "seen"]
    assert outcome["differential_privacy"]["paid"] == ["country", "hours", "outcome"]
    assert "paid for from the budget" in (tmp_path / "o.report.html").read_text()


@pytest.mark.full
def test_an_audit_that_breaks_does_not_stop_the_release(monkeypatch, tmp_path):
    monkeypatch.setattr(Auditor, "audit", lambda *arguments: 1 / 0)
    outcome = protect(people(1500), tmp_path / "o.csv", target="outcome", epsilon=3, all_rows=True)
    assert outcome.release.exists() and not outcome.passed and "Not audited" in outcome.report.read_text()


@pytest.mark.full
def test_a_formula_that_the_rows_cannot_support_is_noted_and_the_rest_judged(tmp_path):
    unfit = ["country ~ age", "hours ~ age + I(sex == 'x')"]
    outcome = protect(people(600), tmp_path / "o.csv", epsilon=3, analyses=[*unfit, "hours ~ age"])
    assert outcome.release.exists()
    assert [one.formula for one in outcome.usefulness.analyses if one.named] == ["hours ~ age"]
    assert [note.partition(":")[0] for note in outcome.notes if "usefulness" in note] == [
        f"The verdict on usefulness leaves out {text}" for text in unfit
    ]
