import numpy as np
import pandas as pd
import pytest

from privgrain import audit, read_table
from privgrain.audit.auditor import Auditor
from privgrain.audit.identifiers.identities import Identities
from privgrain.audit.settings import Settings
from privgrain.evaluate.splits import control_split
from privgrain.release.intake import Intake
from privgrain.synthesize.config import Config
from privgrain.synthesize.publication import publishable
from tests.identified import panel, registry, visits
from tests.people import people

ROWS = 1500
SINGLES_OUT = "single people out"


def found(frame, **options):
    return Identities.of(read_table(frame), **options)


def shuffled(frame):
    return frame.sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    "numbers",
    [
        lambda c1: c1,
        lambda c1: c1 * 10 + 70_000,
        lambda c1: c1.astype(float).where(c1 % 3 > 0),
        lambda c1: c1.where(c1 % 3 > 0, 0),
        lambda c1: "P-" + c1.astype(str),
    ],
)
@pytest.mark.parametrize("name", ["c1", "income", "code"])
def test_close_numbers_that_never_repeat_are_left_out_whatever_their_name(numbers, name):
    frame = shuffled(registry())
    intake = Intake.of(read_table(frame.drop(columns="c1").assign(**{name: numbers(frame["c1"])})), "outcome")
    assert intake.table.names == ("age", "country", "hours", "sex", "outcome")


@pytest.mark.parametrize(
    "numbers",
    [
        lambda random: np.sort(random.lognormal(17, 1, ROWS).round()),
        lambda random: random.choice(90_000_000, ROWS, replace=False),
        lambda random: random.permutation(ROWS).clip(1) - (np.arange(ROWS) < 20),
    ],
    ids=["in order", "arbitrary", "a few twice"],
)
def test_other_record_numbers_are_in_doubt(numbers):
    identities = found(people(ROWS).assign(c1=numbers(np.random.default_rng(1))))
    assert (identities.columns, identities.record_numbers) == (["c1"], [])


@pytest.mark.parametrize("rows", [300, 4000])
def test_incomes_weights_trades_and_schools_are_neither(rows):
    random = np.random.default_rng(1)
    trade = random.permutation(9000)[:400][random.geometric(0.012, rows).clip(max=399)]
    school = random.integers(rows // 25, size=rows)
    frame = people(rows).assign(
        income=random.lognormal(11, 0.8, rows).round(),
        weight=random.gamma(4, 45_000, rows).round(),
        trade=trade,
        prestige=random.integers(15, 80, 9000)[trade],
        branch=random.choice(list("abcdefgh"), 9000)[trade],
        school=school,
        sector=random.choice(["state", "church"], rows)[school],
        pupils=random.integers(100, 2000, rows)[school],
    )
    assert found(frame.assign(log_income=np.log(frame["income"]))).columns == []


@pytest.mark.parametrize(
    "frame, key",
    [
        (visits(), "c1"),
        (visits().assign(c1=lambda f: "P" + f["c1"].astype(str)), "c1"),
        (visits().drop(columns=["c1", "day"]), "age"),
        (panel(), "c1"),
        (panel().drop(columns="schooling"), "c1"),
    ],
)
def test_people_with_several_rows_are_found_in_any_order(frame, key):
    assert key in found(frame).columns
    assert found(shuffled(frame)).keys == found(frame).keys


def test_naming_the_person_settles_it_and_shows_a_second_number():
    assert found(visits(), person="c1").columns == []
    assert found(visits().assign(c2=lambda f: 900 - f["c1"]), person="c1").record_numbers == ["c2"]
    assert "c1" in found(visits().assign(c2=lambda f: f.index), person="c2").columns


def test_the_audit_takes_a_record_number_for_an_identifier():
    original, control = control_split(read_table(registry()))
    release = registry(len(original), seed=1).assign(c1=original["c1"].numbers())
    result = audit(release, original, control)
    assert result.verdict == "fail"
    assert [(v.kind, v.leak) for v in result.repeated_values if v.column == "c1"] == [("identifier", True)]


def test_people_who_repeat_prevent_a_pass():
    original, control = control_split(read_table(panel(400)))
    result = audit(panel(400, seed=1).drop(columns="c1"), original, control)
    assert result.verdict == "inconclusive"
    assert any('"c1" seems to name people' in reason for reason in result.reasons)


@pytest.mark.parametrize("with_control", [False, True])
def test_a_number_that_was_not_detected_is_never_published_beside_a_true_outcome(with_control):
    frame = people(ROWS).assign(c1=np.random.default_rng(1).lognormal(15, 1, ROWS).round())
    assert found(frame).columns == []
    original, control = control_split(read_table(frame))
    release = original.to_frame()[["c1", "outcome"]].join(people(len(original), 1)[["age", "sex"]])
    control = control if with_control else None
    result = audit(release, original, control, qi="age")
    assert result.verdict == "fail"
    assert any('In "c1"' in reason and "--allow" in reason for reason in result.reasons)
    allowed = audit(release, original, control, qi="age", allow="c1")
    assert not any(SINGLES_OUT in reason for reason in allowed.reasons)
    assert any('By --allow, "c1"' in warning for warning in allowed.warnings)


def test_one_persons_many_rows_do_not_make_a_value_common():
    table = read_table(visits().drop(columns="c1"))
    request = Intake.of(table, "outcome", allow=table.names).request()
    release = publishable(request, Config.parse("cart")).table
    result = Auditor(table, None, Settings(declared=table.names)).audit(release)
    assert result.verdict == "fail"
    assert any('"age"' in reason and SINGLES_OUT in reason for reason in result.reasons)


@pytest.mark.parametrize("config", [None, "cart", "gaussian_copula"])
def test_values_that_are_somebodys_by_chance_raise_no_alarm(config):
    def earners(seed):
        frame = people(900, seed)
        income = (frame["age"] * 10 + np.random.default_rng(seed).gamma(2, 300, 900)).round()
        return pd.concat([frame, pd.DataFrame({"income": income, "log_income": np.log(income)})], axis=1)

    intake = Intake.of(read_table(earners(0)), "outcome")
    release = publishable(intake.request(), Config.parse(config)).table if config else read_table(earners(1))
    counts = earners(0)["income"].value_counts()
    assert np.isin(release["income"].values, counts.index[counts == 1]).sum() > 100
    result = audit(release, intake.table)
    assert not any("single" in text for text in (*result.reasons, *result.warnings))
