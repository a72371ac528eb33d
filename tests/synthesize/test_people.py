"""Whole people, made from a table of visits."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

from privgrain import read_table
from privgrain.io.writing import as_frame
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.synthesize.publication import publishable
from privgrain.synthesize.quantiles import QuantileCurve
from privgrain.table.assigning import with_roles
from tests.visits import clinic, serial

pytestmark = pytest.mark.xdist_group("people")


def released(frame, sequence="seen", **request):
    table = with_roles(read_table(frame), "patient", sequence)
    return as_frame(publishable(SynthesisRequest(table, **request), Config.parse("smooth")).table)


@pytest.fixture(scope="module")
def pair():
    real = clinic(400)
    # The file's order is none of the people's or of the visits'.
    return real, released(real.sample(frac=1, random_state=0))


def test_what_is_constant_for_a_person_stays_so(pair):
    _, made = pair
    assert made.groupby("patient")[["sex", "height", "closed"]].nunique().eq(1).all(axis=None)
    heights = made.groupby("sex")["height"].mean()
    assert heights["m"] - heights["f"] == pytest.approx(12, abs=2.5)


def test_people_get_numbers_that_no_real_person_has(pair):
    real, made = pair
    assert made["patient"].nunique() == 400
    assert made["patient"].is_monotonic_increasing
    assert set(made["patient"].astype(int)).isdisjoint(real["patient"])


def test_the_number_and_the_spacing_of_visits_are_kept(pair):
    counts = [frame.groupby("patient").size() for frame in pair]
    gaps = [frame.groupby("patient")["seen"].diff().dt.days.dropna() for frame in pair]
    assert ks_2samp(*counts).statistic < 0.03
    assert ks_2samp(*gaps).statistic < 0.06
    assert gaps[1].min() > 0
    assert pair[1]["seen"].dt.dayofweek.max() == 4


def test_a_visit_depends_on_those_before_it(pair):
    real, made = pair
    for column in ("marker", "pulse"):
        assert serial(made, column) == pytest.approx(serial(real, column), abs=0.03)
    far = [frame["marker"].corr(frame.groupby("patient")["marker"].shift(3)) for frame in pair]
    assert far[1] == pytest.approx(far[0], abs=0.1)
    moved = [
        frame["ward"].ne(frame.groupby("patient")["ward"].shift().fillna(frame["ward"])) for frame in pair
    ]
    assert moved[1].mean() == pytest.approx(moved[0].mean(), abs=0.025)


def test_a_total_never_falls_and_no_visit_follows_the_end(pair):
    _, made = pair
    assert made.groupby("patient")["doses"].diff().min() >= 0
    after = (made.groupby("patient")["closed"].max() - made.groupby("patient")["seen"].max()).dt.days
    assert after.between(1, 90).all()


def test_one_persons_many_rows_make_nothing_common():
    real = clinic()
    own = real.iloc[[0] * 60].assign(patient=999, ward="Z", marker=444.4, pulse=np.arange(60) + 200.0)
    own = own.assign(seen=pd.bdate_range("2015-02-02", periods=60), closed=pd.Timestamp("2015-06-01"))
    made = released(pd.concat([real, own]), rows=6000)
    assert not set(made["ward"]) - set("ABCDE")
    assert made["marker"].max() <= real["marker"].max()
    assert made["pulse"].max() <= real["pulse"].max()
    assert made.groupby("patient").size().max() <= 8


def with_a_regular(real, rows):
    own = real.iloc[[0] * rows].assign(patient=999, ward="Z", seen=pd.bdate_range("2015-02-02", periods=rows))
    return pd.concat([real, own]).drop(columns="closed")


def test_a_rare_category_is_left_out_with_its_person_however_many_her_rows():
    assert set(released(with_a_regular(clinic(100), 200))["ward"]) == set("ABCDE")


def test_a_release_from_some_of_the_people_is_as_large_as_the_whole():
    whole = with_roles(read_table(with_a_regular(clinic(100), 200)), "patient", "seen")
    request = SynthesisRequest(whole.take_people(np.arange(80))).as_large_as(whole)
    assert publishable(request, Config.parse("smooth")).table.people == 101


@pytest.mark.filterwarnings("error")
def test_a_column_that_no_two_visits_have_raises_no_warning():
    real = clinic(100)
    made = released(real.assign(pulse=real["pulse"].mask(real["patient"].duplicated())))
    assert made["pulse"].notna().equals(~made["patient"].duplicated())


def test_a_constant_that_some_rows_lack_stays_constant():
    real = clinic()
    recorded = np.random.default_rng(0).random(len(real)) < 0.7
    made = released(real.assign(sex=real["sex"].where(recorded), height=real["height"].where(recorded)))
    assert made.groupby("patient")[["sex", "height"]].nunique().max(axis=None) == 1
    assert made["height"].notna().mean() == pytest.approx(0.7, abs=0.06)


def test_a_balanced_panel_stays_balanced():
    random = np.random.default_rng(0)
    real = pd.DataFrame(
        {"patient": np.repeat(np.arange(200), 4), "year": np.tile([2010, 2012, 2014, 2016], 200)}
    )
    real["age"] = random.integers(20, 60, 200).repeat(4) + real["year"] - 2010
    made = released(real.assign(age2=real["age"] ** 2, score=random.normal(size=800).round(2)), "year")
    assert made["year"].tolist() == real["year"].tolist()
    assert (made["age"] - made["year"]).groupby(made["patient"]).nunique().eq(1).all()
    assert np.allclose(made["age2"], made["age"] ** 2, atol=2)


def test_a_quantile_curve_keeps_a_heap_and_few_other_values():
    random = np.random.default_rng(0)
    numbers = np.where(random.random(600) < 0.3, 40, random.lognormal(3.5, 0.5, 600))
    curve = QuantileCurve.of(numbers, np.arange(600))
    donors = random.integers(600, size=20_000)
    drawn = curve(donors, donors, 0, random)
    assert np.mean(drawn == 40) == pytest.approx(np.mean(numbers == 40), abs=0.04)
    assert ks_2samp(drawn, numbers).statistic < 0.04
    assert len(curve.curve.x) < 15
