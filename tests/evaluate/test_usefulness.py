import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from privgrain import InputError, audit, protect, query, read_table
from privgrain.evaluate.analyses.agreement import Coefficient
from privgrain.evaluate.analyses.analysis import Analysis
from privgrain.evaluate.analyses.formula import Formula
from privgrain.evaluate.analyses.keeping import Kept
from privgrain.evaluate.differences import differences
from privgrain.evaluate.predictability import predictability
from privgrain.evaluate.usefulness import Prediction, usefulness
from privgrain.recommend.trial import Trial
from privgrain.release.advice import advice_after
from privgrain.release.intake import Intake
from privgrain.synthesize.config import Config
from privgrain.synthesize.publication import publishable

LINEAR, LOGISTIC = "weight ~ age * arm + C(site) + log(dose)", "died ~ arm + age + site"
COX = "Surv(days, died) ~ arm + age + dose"


def trial(seed=0, rows=1200):
    random = np.random.default_rng(seed)
    age, treated = random.integers(30, 80, rows), random.random(rows) < 0.5
    life, watched = (
        random.exponential(900 * np.exp(0.5 * treated - 0.03 * (age - 55))),
        random.uniform(100, 1500, rows),
    )
    start = np.datetime64("2020-01-01") + random.integers(0, 700, rows)
    return pd.DataFrame(
        {
            "age": age,
            "arm": np.where(treated, "treated", "control"),
            "site": random.choice(["east", "north", "west"], rows),
            "dose": 5 * random.integers(1, 60, rows),
            "weight": random.normal(60 + 0.3 * age + 3 * treated, 8).round(1),
            "days": np.ceil(np.minimum(life, watched)),
            "died": (life < watched).astype(int),
            "admitted": start.astype(str),
            "left": (start + random.integers(1, 9, rows)).astype(str),
        }
    )


def analysis_of(text, frame):
    table = read_table(frame)
    return Analysis.named(Formula.parse(text, table), table)


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        (LINEAR, lambda f: smf.ols("weight ~ age * arm + C(site) + np.log(dose)", f)),
        ("WEIGHT ~ 0 + site", lambda f: smf.ols("weight ~ 0 + site", f)),
        ("weight ~ poly(age, 2) + site:dose", lambda f: smf.ols("weight ~ age + I(age**2) + site:dose", f)),
        (LOGISTIC, lambda f: smf.logit(LOGISTIC, f)),
        (COX, lambda f: smf.phreg("days ~ arm + age + dose", f, status=f["died"], ties="efron")),
    ],
)
def test_coefficients_are_those_of_statsmodels_own_formulas(text, reference):
    ours, theirs = analysis_of(text, trial()).fit, reference(trial()).fit()
    assert sorted(ours.estimates) == pytest.approx(sorted(theirs.params), rel=1e-3)
    assert sorted(ours.errors) == pytest.approx(sorted(theirs.bse), rel=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("weight", "has no ~"),
        ("weight ~ height", 'no column "height"'),
        ("weight ~ age^2", r"I\(age\^2\)"),
        ("weight ~ __import__('os')", "is no function"),
        ("weight ~ (age", "ends too soon"),
        ("site ~ age", "outcome of 3 categories"),
        ("Surv(days) ~ age", r"Surv\(time, event\)"),
        ("weight ~ log(site)", "holds words"),
        ("weight ~ C(days)", "more than 300 coefficients"),
        ("weight ~ I(2 * weight)", "cannot be estimated"),
    ],
)
def test_a_bad_formula_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        analysis_of(text, trial())


def test_a_level_of_few_people_is_fitted_and_never_shown():
    frame = trial()
    frame.loc[:2, "site"] = "Atoll"
    assert analysis_of("weight ~ site", frame).shown == ["(Intercept)", "site = north", "site = west"]


@pytest.mark.parametrize(
    ("real", "released", "overlap", "change"),
    [
        (3, 3, 1, None),
        (3, 3 - 1.96, 0.5, "lost"),
        (3, -3, 0, "reversed"),
        (0, 4, 0, "gained"),
        (2.1, 1.9, 0.949, None),
    ],
)
def test_overlap_and_changes_of_significance(real, released, overlap, change):
    found = Coefficient("x", real, 1, released, 1)
    assert (found.overlap, found.change) == (pytest.approx(overlap, abs=1e-3), change)


@pytest.mark.parametrize("config", ["smooth:labels=own", "gaussian_copula:shrinkage=0.3,labels=own"])
def test_calibration_keeps_named_analyses(config):
    intake = Intake.of(read_table(trial()), "died")
    named = [
        Analysis.named(Formula.parse(text, intake.table), intake.table) for text in (LINEAR, LOGISTIC, COX)
    ]
    request = intake.request(analyses=tuple(Kept(analysis.formula) for analysis in named))
    made = publishable(request, Config.parse(config)).table
    found = [analysis.agreement(made, True) for analysis in named]
    assert len(made) == 1200 and min(one.overlap for one in found) > 0.95
    assert not any(one.changed for one in found)
    everybody = found[2].curves[0]
    assert len(found[2].curves) == 3 and everybody.released == pytest.approx(everybody.real, abs=0.05)


def test_a_named_mean_does_not_give_an_extreme_away():
    def released_total(extreme):
        frame = trial()
        frame.loc[0, "weight"] = extreme
        intake = Intake.of(read_table(frame), "died")
        request = intake.request(analyses=(Kept(Formula.parse("weight ~ 0 + site", intake.table)),))
        return (
            publishable(request, Config.parse("gaussian_copula:labels=own")).table["weight"].numbers().sum()
        )

    assert released_total(1000) == pytest.approx(released_total(150), abs=100)


def test_moments_keep_regressions_that_nobody_named():
    intake = Intake.of(read_table(trial()), "died")
    plain, calibrated = (
        usefulness(
            publishable(intake.request(), Config.parse(config)).table, intake.table, (), None, 0
        ).overlap
        for config in ("gaussian_copula:labels=own", "gaussian_copula:labels=own,moments=0.1")
    )
    assert plain < 0.85 < 0.9 < calibrated


@pytest.mark.parametrize("seed", range(1, 6))
def test_fresh_people_do_not_differ(seed):
    assert differences(read_table(trial(seed)), read_table(trial())) == []


def later(dates, days):
    return (pd.to_datetime(dates) + pd.to_timedelta(days, "D")).astype(str)


@pytest.mark.parametrize(
    ("damage", "columns", "words"),
    [
        (lambda f: f.assign(weight=70.0), ("weight",), "another distribution"),
        (lambda f: f.assign(dose=f["dose"] + f["age"] % 3 - 1), ("dose",), "off the real steps"),
        (lambda f: f.assign(weight=f["weight"] // 0.7 * 0.7 + 0.3), ("weight",), "is heaped on"),
        (lambda f: f.assign(site=f["site"].replace("west", "east")), ("site",), "other shares"),
        (lambda f: f.assign(age=f["age"].mask(f.index % 5 == 0)), ("age",), "blank"),
        (lambda f: f.drop(columns="dose"), ("dose",), "is missing"),
        (
            lambda f: f.assign(left=later(f["left"], f["dose"] // 10 - 15)),
            ("admitted", "left"),
            "correlation",
        ),
    ],
)
def test_the_guard_names_what_differs(damage, columns, words):
    (found,) = differences(read_table(damage(trial(1))), read_table(trial()))
    assert found.columns == columns and words in found.sentence


def test_the_guard_sees_a_relation_between_categories():
    def ward(seed, agreeing):
        random = np.random.default_rng(seed)
        illness, other = random.choice(list("abcde"), (2, 1200))
        drug = np.where(random.random(1200) < agreeing, illness, other)
        return read_table(pd.DataFrame({"illness": illness, "drug": drug}))

    assert differences(ward(1, 0.8), ward(0, 0.8)) == []
    (found,) = differences(ward(1, 0.3), ward(0, 0.8))
    assert found.columns == ("illness", "drug") and "go together otherwise" in found.sentence


def test_one_wrong_coefficient_among_many_is_named():
    frame = trial().assign(site=np.resize([f"s{j}" for j in range(25)], 1200))
    tripled = frame.assign(weight=frame["weight"] + 6 * (frame["arm"] == "treated"))
    named = [analysis_of("weight ~ arm + site", frame)]
    found = usefulness(read_table(tripled), read_table(frame), named, None, 0)
    assert found.analyses[0].overlap > 0.9 and found.uses[0].verdict == "limited"
    assert "arm = treated" in found.uses[0].reasons[-1]


def test_a_named_analysis_is_no_evidence_about_unnamed_ones():
    frame = trial()[["age", "arm", "weight"]]
    real = read_table(frame)
    found = usefulness(real, real, [analysis_of("weight ~ arm + age", frame)], None, 0)
    unnamed = {one.formula for one in found.analyses if not one.named}
    assert unnamed == {"age ~ arm + weight", "arm ~ age + weight"}


def test_relations_among_faulty_columns_are_not_called_sound():
    found = usefulness(read_table(trial()[["age", "arm"]]), read_table(trial()), (), None, 0)
    assert [use.verdict for use in found.uses if "relations" in use.purpose] == ["poor"]


def test_verdicts_and_warnings():
    frame, real = trial(), read_table(trial())
    shuffled = read_table(frame.apply(lambda c: c.sample(frac=1, random_state=len(c.name)).to_numpy()))
    named = [analysis_of(COX, frame)]
    same = usefulness(real, real, named, Prediction("died", "auc", 1.0, 1.0), 0)
    assert (same.verdict, same.overlap, same.reasons) == ("good", pytest.approx(1), [])
    assert "trivially predictable" in same.warnings[0]
    broken = usefulness(shuffled, real, named, None, 0)
    assert broken.verdict == "poor" and f"Not fit for: the analysis {COX}" in broken.summary
    assert (
        predictability(shuffled, real, read_table(trial(1)))
        < 0.3
        < 0.95
        < predictability(read_table(trial(2)), real, read_table(trial(1)))
    )


def test_audit_checks_another_tools_release_and_escapes_its_formula(tmp_path):
    real, other = (trial(seed).rename(columns={"age": "<b>age"}) for seed in (0, 1))
    found = audit(other, real, analyses="weight ~ `<b>age`", report=tmp_path / "a.html", home=tmp_path / "h")
    first = json.loads(json.dumps(found.to_dict(), allow_nan=False))["usefulness"]["analyses"][0]
    assert first["named"] and [term["term"] for term in first["terms"]] == ["(Intercept)", "<b>age"]
    assert "<b>age" not in (tmp_path / "a.html").read_text()
    stored = query("SELECT usefulness, named_overlaps FROM audits", home=tmp_path / "h").iloc[0]
    assert stored["usefulness"] == found.usefulness.verdict
    assert dict(stored["named_overlaps"]) == {"weight ~ `<b>age`": pytest.approx(first["overlap"])}


@pytest.mark.full
def test_protect_keeps_an_analysis_and_reports_it(cli, tmp_path):
    trial().to_csv(tmp_path / "trial.csv", index=False)
    options = [
        "--analysis",
        COX,
        "--config",
        "gaussian_copula",
        "--holdout",
        "--all-rows",
        "--force",
        "--seed",
        "0",
    ]
    result = cli("protect", tmp_path / "trial.csv", "--out", tmp_path / "out.csv", *options, "--json")
    named, *others = json.loads(result.stdout)["usefulness"]["analyses"]
    assert (named["formula"], named["model"]) == (COX, "cox") and named["overlap"] > 0.95
    assert others and not any(one["named"] for one in others)
    assert "Survival curves of the original" in (tmp_path / "out.report.html").read_text()


def test_a_recoded_release_is_checked_and_not_calibrated(tmp_path):
    outcome = protect(trial(), analyses=[LINEAR], config="mondrian", force=True, home=tmp_path, seed=0)
    assert any("checked and not kept" in note for note in outcome.notes)
    assert outcome.usefulness.analyses[0].named and outcome.usefulness.verdict != "good"


def test_advice_never_repeats_what_was_audited_and_says_what_it_costs():
    def tried(config, risk, overlap):
        return Trial(config, 1, relative_score=0.99, figures={"risk": risk, "overlap": overlap}, chance=0.9)

    trials = [tried("cart", 0.05, 0.8), tried("gaussian_copula:shrinkage=0.9", 0.08, 0.3)]
    (line,) = advice_after(None, trials, {"cart"}, searched=True)
    assert line.startswith("--config gaussian_copula:shrinkage=0.9") and line.endswith("would be poor.")
    assert "cart" not in " ".join(advice_after(None, trials[:1], {"cart"}, searched=True))


def test_the_columns_that_no_random_regression_could_use_are_named():
    frame = trial()[["age", "arm", "weight"]]
    plain, bracketed = (
        usefulness(table, table, [], None, 0).uses[-1]
        for table in map(read_table, (frame, frame.assign(pay=["0-9", "10-19", "20-29"] * 400)))
    )
    assert plain.purpose == "regressions that were not named" and len(plain.reasons) == 1
    assert bracketed.reasons[1] == 'None of them could use "pay".'
