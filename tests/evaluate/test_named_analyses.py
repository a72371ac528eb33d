import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from dagster_project.cli.audit import show_usefulness
from privgrain import InputError, protect, read_table
from privgrain.evaluate.analyses.analysis import Analysis
from privgrain.evaluate.analyses.formula import Formula
from privgrain.evaluate.usefulness import usefulness
from tests.evaluate.test_usefulness import analysis_of, trial

ROW = np.arange(1200)


def shown(text, **columns):
    table = read_table(trial().assign(**columns))
    return Analysis(Formula.parse(text, table), table).shown


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("weight ~ x", ROW >= 1, []),
        ("weight ~ x + age", ROW >= 14, ["age"]),
        ("weight ~ x + age", ROW >= 15, ["(Intercept)", "x", "age"]),
        ("weight ~ x + age", ROW < 14, ["(Intercept)", "age"]),
        ("weight ~ x + age", ROW < 15, ["(Intercept)", "x", "age"]),
        ("weight ~ x + age", 1 + (ROW < 3), ["age"]),
        ("weight ~ x + I(age + 2000)", ROW >= 1, ["I(age + 2000)"]),
        ("weight ~ x + age", np.where(ROW, ROW % 7, 10**6), ["(Intercept)", "age"]),
        ("Surv(days, died) ~ x + age", ROW >= 10, ["age"]),
        ("x ~ age", ROW < 14, []),
        ("x ~ age", ROW < 15, ["(Intercept)", "age"]),
        ("Surv(days, x) ~ age", ROW < 14, []),
    ],
)
def test_no_coefficient_rests_on_a_few_people(text, x, expected):
    assert shown(text, x=x.astype(int)) == expected


def test_nor_on_the_few_whom_two_common_inputs_set_apart():
    a = ROW % 2
    assert shown("weight ~ a + b + age", a=a, b=np.where(ROW == 0, 1, a)) == ["(Intercept)", "age"]
    b = np.where(a == 0, ROW > 0, ROW % 4 == 1).astype(int)
    assert shown("weight ~ a * b + age", a=a, b=b) == ["age"]


def test_an_analysis_of_one_person_is_refused():
    with pytest.raises(InputError, match="15 people"):
        analysis_of("weight ~ insured", trial().assign(insured=np.sign(ROW)))


@pytest.mark.parametrize(("rows", "widening", "change"), [(40, 1, "lost"), (1200, 1, None), (4800, 2, None)])
def test_only_a_larger_release_has_its_errors_scaled(rows, widening, change):
    release = pd.concat([trial()] * 4).head(rows)
    found = analysis_of("weight ~ arm", trial()).agreement(read_table(release), True).terms[1]
    assert found.released_error == pytest.approx(
        widening * smf.ols("weight ~ arm", release).fit().bse.iloc[1]
    )
    assert found.change == change


def test_a_holdout_leaves_the_errors_of_a_full_sized_release_alone(tmp_path):
    options = {"config": "gaussian_copula", "holdout": True, "force": True, "seed": 0, "home": tmp_path}
    outcome = protect(trial(), tmp_path / "out.csv", analyses="weight ~ arm", **options)
    theirs = smf.ols("weight ~ arm", pd.read_csv(tmp_path / "out.csv")).fit()
    assert theirs.nobs == 1200
    assert [t.released_error for t in outcome.usefulness.analyses[0].terms] == pytest.approx(list(theirs.bse))


def coded(no, yes):
    return trial().assign(st=lambda frame: frame["died"].map({0: no, 1: yes}))


@pytest.mark.parametrize(
    ("no", "yes", "written", "event"),
    [
        (1, 2, "st", "st = 2"),
        ("no", "Yes", "st", "st = Yes"),
        (False, True, "st", "st = True"),
        ("survived", "died", "st == 'died'", "st == 'died'"),
    ],
)
def test_the_event_of_a_cox_model(no, yes, written, event):
    found = analysis_of(f"Surv(days, {written}) ~ arm", coded(no, yes))
    assert found.design.event == event
    assert found.sample.events.tolist() == trial()["died"].tolist()


@pytest.mark.parametrize(("no", "yes"), [("survived", "died"), (0, 2), (9, 1)])
def test_an_event_is_never_guessed(no, yes):
    with pytest.raises(InputError, match=r"Surv\(days, st == 'label'\)") as error:
        analysis_of("Surv(days, st) ~ arm", coded(no, yes))
    assert "survived" not in str(error.value)


def test_the_terminal_names_the_event(capsys):
    frame = coded("survived", "died")
    texts = "st ~ age", "I(st == 'died') ~ age", "Surv(days, died) ~ age", "weight ~ age"
    table = read_table(frame)
    show_usefulness(usefulness(table, table, [analysis_of(text, frame) for text in texts], None, 0))
    assert [line for line in capsys.readouterr().out.splitlines() if line.startswith(texts)] == [
        "st ~ age (logistic, event st = survived, overlap 1.00)",
        "I(st == 'died') ~ age (logistic, event st == 'died', overlap 1.00)",
        "Surv(days, died) ~ age (cox, event died = 1, overlap 1.00)",
        "weight ~ age (linear, overlap 1.00)",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("died ~ age + I(site == 'wset')", """looks for 'wset' in "site\""""),
        ("died ~ age + I(site == 'east' | 'West' == site)", "looks for 'West'"),
        ("Surv(days, arm != 'placebo') ~ age", "looks for 'placebo'"),
        ("died ~ age + dose > 100", r"outside I\(\)"),
        ("died ~ age + !x", r"outside I\(\)"),
        ("died ~ dose + age:0", "age:0 has a side with no term"),
        ("died ~ age + I(dose > 1000)", r'check for "I\(dose > 1000\)"\.'),
        ("died ~ age + I(2 * age)", r'check for "I\(2 \* age\)"\.'),
        ("weight ~ age + x:arm", r'check for "x:arm"\.'),
        ("weight ~ age + I(1 - x)", r'check for "\(Intercept\)", "I\(1 - x\)"\.'),
    ],
)
def test_no_term_vanishes(text, message):
    with pytest.raises(InputError, match=message) as error:
        analysis_of(text, trial().assign(x=(ROW < 5).astype(int)))
    assert "north" not in str(error.value)


def test_the_reference_is_a_level_of_the_rows_that_are_fitted():
    frame = trial()
    frame.loc[(frame["site"] == "east") & (ROW > 10), "weight"] = np.nan
    assert analysis_of("weight ~ site", frame).shown == ["(Intercept)", "site = west"]


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("weight ~ (age + dose + arm)^2", "weight ~ age + dose + arm + age:dose + age:arm + dose:arm"),
        ("weight ~ (age + dose)^9", "weight ~ age * dose"),
        ("Surv(time = days, event = died) ~ age", "Surv(days, died) ~ age"),
        ("weight ~ poly(age, degree = 2)", "weight ~ age + I(age^2)"),
        ("weight ~ poly(age, 2, raw = TRUE)", "weight ~ age + I(age^2)"),
        ("weight ~ as.factor(round(age / 20))", "weight ~ C(round(age / 20))"),
        ("weight ~ I(died == TRUE)", "weight ~ died"),
        ("weight ~ I(st == TRUE)", "weight ~ died"),
        ("weight ~ I(FALSE != st)", "weight ~ died"),
    ],
)
def test_the_usual_forms_of_r(text, plain):
    ours, theirs = (analysis_of(written, coded("false", "true")).fit for written in (text, plain))
    assert ours.estimates == pytest.approx(theirs.estimates)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("weight ~ age + (1 | site)", r"random effects are not supported. Write C\(site\)"),
        ("weight ~ site / arm", r"nest as a \+ a:b"),
        ("weight ~ (age + dose)^1.5", r"\(a \+ b \+ c\)\^2"),
        ("Surv(event = died, time = days) ~ age", "in order and without names"),
        ("weight ~ I(died = 1)", "write =="),
        ("weight ~ I(site %in% c('east'))", "%in% and the other % operators are not supported"),
        ("weight ~ poly(age, 2, raw = FALSE)", "powers are plain"),
        ("weight ~ I(arm == TRUE)", 'looks for TRUE in "arm"'),
        ("Surv(days, died) ~ 1", r"curve alone is not supported.* Surv\(days, died\) ~ arm"),
    ],
)
def test_an_unsupported_form_says_what_to_write(text, message):
    with pytest.raises(InputError, match=message):
        analysis_of(text, trial())
