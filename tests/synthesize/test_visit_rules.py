"""What holds from one visit to the next is kept in a release, and shows in the verdict where it is not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

from privgrain import read_table
from privgrain.evaluate.analyses.formula import Formula
from privgrain.evaluate.analyses.keeping import Kept
from privgrain.evaluate.following import following
from privgrain.evaluate.usefulness import usefulness
from privgrain.io.writing import as_frame
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.synthesize.publication import publishable
from privgrain.synthesize.sequences.evidence import Bars
from privgrain.synthesize.sequences.moments import serial_gaps
from privgrain.synthesize.sequences.succession import find_successions
from privgrain.table.assigning import with_roles
from privgrain.table.constraints import Constraints, Rule, RuleKind
from tests.visits import clinic, labs, serial, stays, waves


def table(frame):
    return with_roles(read_table(frame), "patient", "seen")


def released(frame, **request):
    made = publishable(SynthesisRequest(table(frame), **request), Config.parse("smooth"))
    return as_frame(made.table), " ".join(made.notes)


def previous(frame, column):
    return frame.groupby("patient")[column].shift()


def days_between(frame):
    return (frame["seen"] - previous(frame, "left")).dt.days.dropna()


def test_no_wave_repeats_or_follows_a_death_and_nothing_is_undone():
    real = waves()
    made, notes = released(real)
    assert not made.duplicated(["patient", "seen"]).any()
    assert not previous(made, "died").eq("yes").any()
    assert not (previous(made, "ever0").eq("yes") & made["ever0"].eq("no")).any()
    assert made["died"].eq("yes").mean() == pytest.approx(real["died"].eq("yes").mean(), abs=0.01)
    assert 'were found for "seen", "died", "ever0"' in notes


def test_groups_of_flags_stay_apart_though_one_row_of_each_person_would_mix_them():
    real, random = clinic(200)[["patient", "seen", "marker"]], np.random.default_rng(0)
    for prefix, shares in (("trade", [0.6, 0.37, 0.03]), ("job", [0.03, 0.47, 0.5])):
        real = real.join(pd.get_dummies(random.choice(3, len(real), p=shares), prefix, dtype=int))
    origin = pd.get_dummies(random.choice(3, 201, p=[0.15, 0.15, 0.7]), "origin", dtype=int)
    made = released(real.join(origin[["origin_0", "origin_1"]], on="patient"))[0]
    assert made.filter(like="trade").sum(axis=1).eq(1).all()
    assert made.filter(like="job").sum(axis=1).eq(1).all()
    assert made.filter(like="origin").sum(axis=1).max() == 1


def test_a_wild_value_moves_a_kept_analysis_no_more_than_an_ordinary_person_does():
    real, pool = clinic(200), table(clinic(200, 1))
    kept = Kept(Formula.parse("marker ~ pulse", table(real)))

    def moved(by):
        uncapped = table(real.assign(marker=real["marker"] + by * (real["patient"] == 1)))
        return np.abs(
            kept.moment_gaps(pool, table(real), uncapped) - kept.moment_gaps(pool, table(real))
        ).max()

    assert moved(0) == pytest.approx(0, abs=1e-5)
    assert 0.01 < moved(10**6) == pytest.approx(moved(10**3), rel=0.01)
    assert moved(10**6) < 0.5


def test_an_exact_function_stays_exact_where_few_people_are():
    real = clinic(300)[["patient", "seen", "marker"]]
    level = np.append([12] * 9, np.random.default_rng(0).integers(1, 12, 292))[real["patient"]]
    for seed in range(3):
        made = released(real.assign(level=level, square=level**2), seed=seed)[0]
        assert made["square"].eq(made["level"] ** 2).all()


def test_an_age_in_days_that_few_people_have_is_not_theirs():
    real = clinic(900)[["patient", "seen", "marker"]]
    born = np.random.default_rng(0).normal(0, 5000, 901).round()[real["patient"]]
    real["age"] = ((real["seen"] - pd.Timestamp("1960-01-01")).dt.days + born).where(real["patient"] <= 60)
    made = released(real)[0]
    ours, theirs = (frame.groupby("patient")["age"].first().dropna() for frame in (made, real))
    assert 30 < len(ours) < 100 and ours.isin(theirs).mean() < 0.2


def test_a_blank_test_and_repeated_ones_do_not_mix_the_results():
    real = labs()
    real = pd.concat([real.assign(test=real["test"].mask(real.index == 5)), real.iloc[::40]])
    made, notes = released(real)
    ours, theirs = (frame.groupby("test")["value"].agg(["min", "max"]) for frame in (made, real))
    assert ours["min"].ge(theirs["min"]).all() and ours["max"].le(theirs["max"]).all()
    assert "is blank, or repeats" in notes


def test_tests_with_times_of_their_own_are_warned_of():
    real = labs()
    real["seen"] += pd.to_timedelta(real.groupby(["patient", "seen"]).cumcount(), "min")
    assert "unlike numbers may be mixed" in released(real)[1]
    assert following(table(real), table(real)).mixed
    assert not following(table(clinic()), table(clinic())).mixed


def test_a_stated_rule_that_the_test_fixes_its_unit_keeps_long_format():
    real = table(labs().assign(unit=lambda d: d["test"] + "/l"))
    real = replace(real, facts=Constraints((Rule(RuleKind.FIXES, ("test", "unit")),)))
    made = publishable(SynthesisRequest(real), Config.parse("smooth"))
    assert "drawn together" in made.notes[0]
    assert (frame := as_frame(made.table))["unit"].astype(str).eq(frame["test"].astype(str) + "/l").all()


def test_an_age_with_a_missing_code_and_a_weekend_beside_blank_dates_stay_true():
    real = clinic()[["patient", "seen", "marker"]]
    born = np.random.default_rng(0).uniform(20, 80, 301)[real["patient"]]
    age = np.floor(born + (real["seen"] - real["seen"].min()).dt.days / 365.25).mask(
        real.index % 20 == 0, 999
    )
    paid = real["seen"] + pd.to_timedelta(real.index % 30, "D")
    made = released(
        real.assign(age=age, paid=paid.mask(real.index % 9 == 0), weekend=paid.dt.dayofweek // 5)
    )[0]
    assert made["age"].eq(999).any()
    assert made[made["age"] < 999].groupby("patient")["age"].diff().min() == 0
    dated = made.dropna(subset="paid")
    assert dated["weekend"].astype(int).eq(dated["paid"].dt.dayofweek // 5).all()


def test_a_correlation_that_the_pool_cannot_have_is_not_chased():
    def visits(seed, early):
        frame = clinic(400, seed)[["patient", "seen"]]
        last = ~frame["patient"].duplicated(keep="last")
        return table(frame.assign(state=np.where(last | (frame["patient"] <= early), "done", "open")))

    assert serial_gaps(visits(1, 8), visits(0, 8))[0].shape[1] > 0
    assert serial_gaps(visits(1, 0), visits(0, 8))[0].shape[1] == 0


def test_many_rules_do_not_thin_out_the_long_trajectories():
    real = waves(250, count=12, flags=8)
    made, notes = released(real)
    flags = [name for name in real if name.startswith("ever")]
    assert not (previous(made, flags).eq("yes") & made[flags].eq("no")).any(axis=None)
    assert ks_2samp(*(frame.groupby("patient").size() for frame in (real, made))).statistic < 0.06
    assert "could not be kept" not in notes


def test_visits_are_counted_and_an_age_keeps_pace_with_the_dates():
    real = stays()
    made, _ = released(real)
    people = made.groupby("patient")
    assert made["stay"].eq(people.cumcount() + 1).all()
    assert made["stays"].eq(people["seen"].transform("size")).all()
    born = (made["seen"] - made["seen"].min()).dt.days / 365.25 - made["age"]
    assert born.groupby(made["patient"]).agg(np.ptp).max() <= 1
    birthdays = [(frame["age"] > previous(frame, "age")).mean() for frame in (real, made)]
    assert birthdays[1] == pytest.approx(birthdays[0], abs=0.04)
    assert made["age"].mean() == pytest.approx(real["age"].mean(), abs=1.5)


@pytest.mark.parametrize("between", [(0, 1), (1, 4), (1, 200)])
def test_a_stay_begins_as_long_after_the_last_one_ended(between):
    real = stays(between=between)
    made, _ = released(real)
    assert days_between(made).min() >= between[0]
    assert ks_2samp(days_between(made), days_between(real)).statistic < 0.08


def test_a_rule_that_cannot_be_kept_is_told():
    real = clinic(150)
    real["before"] = previous(real, "marker").fillna(50)
    made, notes = released(real)
    assert 'are broken: those on "marker", "before"' in notes
    assert {broken.columns for broken in following(table(made), table(real)).broken} == {("marker", "before")}


def test_a_rule_needs_many_people_and_does_not_hang_on_one():
    def found(frame, seed):
        rules = find_successions(table(frame), Bars(np.random.default_rng(seed)))
        return any(rule.columns == ("ever0", "ever0") for rule in rules)

    real = waves()
    flips = pd.DataFrame({"patient": 999, "seen": range(200), "ever0": ["yes", "no"] * 100, "died": "no"})
    few = real.assign(ever0=real["ever0"].where(real["patient"] <= 25, "no"))
    assert all(found(pd.concat([real, flips]), seed) for seed in range(5))
    assert not any(found(few, seed) for seed in range(5))


def test_the_tests_of_one_visit_stay_together_and_in_their_own_ranges():
    real = labs()
    analysis = Kept(Formula.parse_all("value ~ test", table(real))[0])
    made, _ = released(real, target="value", analyses=(analysis,))
    assert list(made) == list(real) and made["patient"].nunique() == 200
    panels = made.groupby(["patient", "seen"])["test"].agg(lambda tests: " ".join(sorted(tests)))
    assert panels.value_counts(normalize=True).to_dict() == pytest.approx(
        {"Hb Na": 0.5, "Crea Hb Na": 0.5}, abs=0.06
    )
    for (test, unit), own in made.groupby(["test", "unit"]):
        true = real[(real["test"] == test) & (real["unit"] == unit)]
        assert own["value"].between(true["value"].min(), true["value"].max()).all()
        assert serial(own, "value") == pytest.approx(serial(true, "value"), abs=0.12)
    assert made["seen"].dt.hour.between(8, 15).all() and not made["seen"].dt.second.any()


def test_a_rare_test_is_left_out():
    real = labs(100)
    made, notes = released(pd.concat([real, real[:1].assign(test="HIV", unit="S/CO", value=7.0)]))
    assert set(made["test"]) == {"Na", "Hb", "Crea"}
    assert 'Rows with a rare "test" are left out' in notes


def test_tied_rows_that_no_key_tells_apart_are_told():
    assert "kept only roughly" in released(labs(100).drop(columns=["test", "unit"]))[1]


def test_a_shift_follows_the_clock():
    def shift(frame):
        return np.where(frame["seen"].dt.hour.between(6, 21), "day", "night")

    real, random = clinic(150)[["patient", "pulse"]], np.random.default_rng(0)
    steps = pd.Series(random.integers(30, 240, len(real))).groupby(real["patient"]).cumsum()
    minutes = steps + random.integers(500_000, size=151)[real["patient"]]
    real = real.assign(seen=pd.Timestamp("2022-01-01") + pd.to_timedelta(minutes, "min"))
    made, _ = released(real.assign(shift=shift(real)))
    assert made["shift"].eq(shift(made)).all()


@pytest.mark.parametrize(
    ("make", "fault", "columns"),
    [
        (waves, lambda f: {"seen": f["seen"] // 4 * 4}, ("seen", "seen")),
        (waves, lambda f: {"died": "yes"}, ("died",)),
        (waves, lambda f: {"ever0": "no"}, ("ever0", "ever0")),
        (stays, lambda f: {"left": f["left"] + pd.Timedelta(days=300)}, ("left", "seen")),
        (stays, lambda f: {"stays": f["stays"] + 1}, ("stays",)),
        (stays, lambda f: {"age": f["age"] + f["stay"]}, ("age", "seen")),
        (labs, lambda f: {"test": "Na"}, ("test", "seen")),
    ],
)
def test_a_broken_rule_shows_and_fresh_people_break_none(make, fault, columns):
    real, fresh = table(make()), make(seed=1)
    assert following(table(fresh), real).broken == ()
    some = (fresh["patient"] <= 20) & (fresh.groupby("patient").cumcount() % 3 > 0)
    faulty = table(fresh.mask(some, fresh.assign(**fault(fresh))))
    assert columns in [broken.columns for broken in following(faulty, real).broken]


def test_one_row_after_a_death_limits_a_release_for_following_people():
    fresh = waves(seed=1)
    fresh.loc[fresh.groupby("patient").size().cumsum().iloc[0] - 2, "died"] = "yes"
    found = usefulness(table(fresh), table(waves()), [], None, 0)
    assert "following people over time" in found.summary.partition("with care for")[2]
    assert [(b["columns"], b["people"]) for b in found.to_dict()["following"]["broken"]] == [(("died",), 1)]


def test_results_under_the_wrong_test_show():
    fresh = labs(seed=1)
    mixed = fresh.assign(value=np.random.default_rng(0).permutation(fresh["value"]))
    assert [len(following(table(frame), table(labs())).within) for frame in (fresh, mixed)] == [0, 3]


def test_one_persons_many_visits_decide_no_correlation():
    real = clinic(100)[["patient", "seen", "pulse"]]
    own = pd.DataFrame({"patient": 999, "seen": pd.bdate_range("2015-02-02", periods=200), "pulse": 120.0})
    found = following(table(real), table(pd.concat([real, own])))
    assert max(serial.gap for serial in found.serial) < 0.07
