import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from privgrain import InputError, anonymize_table, estimate, read_table
from privgrain.evaluate.analyses.formula import Formula
from privgrain.infer.pooling import pool
from privgrain.infer.ranges import range_of
from privgrain.io.expressions.values import evaluate
from privgrain.synthesize.mondrian.recoding import recode
from privgrain.synthesize.mondrian.synthesizer import fit_recipe
from tests.people import people


def workers(rows, seed=0):
    random = np.random.default_rng(seed)
    school, female = random.integers(6, 21, rows), random.integers(0, 2, rows)
    wage = np.exp(2 + 0.08 * school - 0.6 * female + 0.05 * female * school + random.normal(0, 0.35, rows))
    frame = {
        "school": school,
        "female": female,
        "wage": wage.round(2),
        "arm": random.choice(["a", "b"], rows),
    }
    return pd.DataFrame(frame)


def test_rubins_rules_by_hand():
    term = pool("x", np.array([1.0, 2.0, 3.0]), np.array([1.0, 1.0, 1.0]), 1e9)
    assert (term.estimate, term.se**2, term.information_lost) == pytest.approx((2, 7 / 3, 4 / 7))
    # 2 / (4/7)² = 6.125 degrees of freedom.
    assert (term.high - 2) / term.se == pytest.approx(2.435, abs=0.002)


def test_an_exact_table_gives_the_ordinary_fit():
    frame = people()
    found = estimate(frame, "outcome ~ age + sex")
    usual = smf.logit("y ~ sex + age", frame.assign(y=1 * (frame["outcome"] == "yes"))).fit(disp=0)
    assert (found.model, found.event, found.draws) == ("logistic", "outcome = yes", 1)
    assert found["age"].estimate == pytest.approx(usual.params["age"])
    assert found["age"].se == pytest.approx(usual.bse["age"], rel=0.1)
    assert found["age"].information_lost == 0 and not found.notes


@pytest.mark.parametrize("distribution", ["33-33-34", "0-66-34"])
def test_an_interaction_and_a_blurred_outcome_are_recovered(distribution):
    blurred = anonymize_table(workers(3000), "female", distribution)
    found = estimate(blurred, "log(wage) ~ school * female", draws=8, drop="arm")
    for name, truth in {"school": 0.08, "school × female": 0.05}.items():
        assert found[name].low < truth < found[name].high
        # With no exact cell, the wage's long tail cannot be seen.
        assert found[name].estimate == pytest.approx(truth, rel=0.3 if distribution == "0-66-34" else 0.15)
        assert 0.3 < found[name].information_lost < 1
    assert any("cannot be learned" in note for note in found.notes) == (distribution == "0-66-34")


def test_a_hazard_ratio_is_recovered():
    random = np.random.default_rng(0)
    age = random.integers(30, 80, 1500)
    days = random.exponential(4000 * np.exp(-0.04 * age)).round() + 1
    frame = pd.DataFrame({"age": age, "days": days.clip(max=700), "died": 1 * (days < 700)})
    found = estimate(anonymize_table(frame, "died", "33-33-34"), "Surv(days, died) ~ age", draws=6)
    assert found.model == "cox" and found["age"].estimate == pytest.approx(0.04, abs=0.008)


def test_a_k_anonymous_table_is_named_as_such():
    table = read_table(people(600))
    recipe = fit_recipe(table, "outcome", None, {"k": 5, "l": 1, "suppress": 0.05}, 0)
    found = estimate(recode(table, recipe, np.random.default_rng(0)).table, "outcome ~ age", draws=2)
    assert "k-anonymity" in found.notes[0]


def test_hiding_unusual_values_misleads_the_interval_and_not_the_bounds():
    frame = workers(1500)
    truth, blurred = (
        (frame["school"] >= 19).mean(),
        anonymize_table(frame, "arm", "33-33-34", pattern="unusual"),
    )
    found = estimate(blurred, "I(school >= 19) ~ 1", draws=5)
    [share] = found.terms
    assert share.high < truth and share.least <= truth <= share.most
    assert any("different stories" in note for note in found.notes)


def test_an_open_set_bounds_a_mean_only_with_a_declared_range(tmp_path):
    blurred = pd.DataFrame({"age": ["30", "[40-49]", ">=60", "35"] * 10})
    found = estimate(blurred, "age ~ 1", draws=2)
    assert (found.terms[0].least, found.terms[0].most) == (41.25, None)
    assert any("Declare the range" in note for note in found.notes)
    (tmp_path / "schema.toml").write_text('[columns.age]\nkind = "number"\nbounds = [0, 100]\n')
    assert estimate(blurred, "age ~ 1", draws=2, schema=tmp_path / "schema.toml").terms[0].most == 53.5


def test_weighted_bounds_by_group_are_the_extremes_of_all_completions():
    ages = {"20": [20], "[30-39]": [30, 39], "50": [50], "[60-69]": [60, 69], "44": [44], "[10-19]": [10, 19]}
    sexes, weights = ["f", "*", "m", "*", "f", "m"], np.array([1, 2, 3, 1, 2, 5])
    blurred = pd.DataFrame({"age": list(ages), "sex": sexes, "w": weights})
    means = [
        np.average(age, weights=weights * (np.array(sex) == "f"))
        for age in product(*ages.values())
        for sex in product(*(["f", "m"] if cell == "*" else [cell] for cell in sexes))
    ]
    women = estimate(blurred, "age ~ 1", by="sex", weight="w", draws=2)["mean of age, where sex = f"]
    assert (women.least, women.most) == pytest.approx((min(means), max(means)))


@pytest.mark.parametrize(
    "expression",
    ["log(a)", "a - b", "a * b", "a / b", "(a - 25)^2", "abs(b)", "a > 30 & b != 0", "!(a <= 29) | b > 0"],
)
def test_a_range_holds_every_value_that_the_sets_allow(expression):
    table = read_table(pd.DataFrame({"a": ["[20, 29]", "[30, 39]", "35"], "b": ["[-3, 2]", "[1, 4]", "2"]}))
    node = Formula.parse(f"I({expression}) ~ 1", table).outcome
    low, high = range_of(node, table)
    for row, (a, b) in enumerate([(range(20, 30), range(-3, 3)), (range(30, 40), range(1, 5)), ([35], [2])]):
        values = evaluate(node, read_table(pd.DataFrame(product(a, b), columns=["a", "b"]).astype(float)))
        assert low[row] <= np.nanmin(values) and np.nanmax(values) <= high[row]
        assert row == 0 or (low[row], high[row]) == pytest.approx((values.min(), values.max()))


def test_weights_and_people_reach_the_estimate_and_its_error():
    frame = people().assign(w=lambda f: np.where(f["outcome"] == "yes", 1, 9), who=range(400))
    [share] = estimate(frame, "outcome ~ 1", weight="w").terms
    assert share.estimate == pytest.approx(np.average(frame["outcome"] == "yes", weights=frame["w"]))
    assert 0 < share.low < share.least == share.most < share.high
    repeated = estimate(pd.concat([frame] * 4), "hours ~ 1", person="who").terms[0]
    assert repeated.se == pytest.approx(frame["hours"].sem())


def test_brackets_are_the_groups_where_the_formula_says_so():
    blurred = pd.DataFrame({"age": ["[20-29]", "[30-39]"] * 20, "pay": [10, 31, 12, 33, 14, 35, 12, 33] * 5})
    assert estimate(blurred, "pay ~ 0 + C(age)").to_frame()["estimate"].round(6).to_dict() == {
        "mean of pay, where age = [20-29]": 12,
        "mean of pay, where age = [30-39]": 33,
    }


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("age ~ secret", {}, 'no value can be drawn for "secret"'),
        ("age ~ sex", {"by": "sex"}, 'Write "age ~ 1"'),
        ("I(sex == 'F') ~ 1", {}, "letter case"),
        ("age ~ is.na(hours)", {}, "no meaning"),
        ("age ~ 1", {"draws": 1}, "from 2"),
        ("age ~ __import__('os')", {}, "__import__"),
    ],
)
def test_what_cannot_be_answered_is_refused(formula, options, message):
    with pytest.raises(InputError, match=message):
        estimate(people(60).assign(secret="*"), formula, **options)


@pytest.mark.parametrize(
    ("formula", "said"),
    [("outcome ~ copy + age", "separated"), ("pay ~ 1", "look like codes"), ("seen ~ 1", "days since 1970")],
)
def test_a_figure_that_is_not_what_it_seems_gets_a_note(formula, said):
    frame = people(100).assign(copy=lambda f: f["outcome"], pay=[*range(95), *[9999999] * 5])
    frame["seen"] = pd.date_range("2020-01-01", periods=100)[::-1].to_numpy()[np.arange(100) % 40]
    [note] = estimate(frame, formula).notes[-1:]
    assert said in note and not estimate(frame, "outcome ~ age").notes


def test_the_command_gives_the_contracts_keys(cli, tmp_path):
    (tmp_path / "in.csv").write_text("age,ill\n" + "34,no\n[30-39],*\n51,yes\n*,no\n" * 10)
    [term] = json.loads(cli("estimate", tmp_path / "in.csv", "ill ~ 1", "--json", "--draws", 3).stdout)[
        "terms"
    ]
    assert list(term) == ["term", "estimate", "se", "low", "high", "information_lost", "least", "most"]
    assert (term["term"], term["least"], term["most"]) == ("share of ill = yes", 0.25, 0.5)
