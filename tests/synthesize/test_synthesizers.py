from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from privgrain.errors import InputError
from privgrain.io.reading import read_table
from privgrain.synthesize.config import SYNTHESIZERS, Config, grid_of
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.synthesize.outliers import outliers
from privgrain.synthesize.publication import publishable
from privgrain.synthesize.risky import random_qi_set, risky_rows, synthesize
from privgrain.table.style import Kind
from tests.people import cells, people

FAST = ["privatesmote:epsilon=5", "cart:labels=own", "arf:labels=own,leaf=5", "gaussian_copula:labels=own"]


def request(frame, **options):
    return SynthesisRequest(read_table(frame, target="outcome"), "outcome", **options)


def as_frame(made):
    return made.table.to_frame().astype(object)


@pytest.fixture(scope="module")
def awkward():
    random, frame = np.random.default_rng(1), people(1200)
    frame["salary"] = random.lognormal(10, 1, 1200).round(2)
    frame["gains"] = np.where(random.random(1200) < 0.85, 0, random.integers(100, 9000, 1200))
    frame["joined"] = pd.Timestamp("2015-01-01") + pd.to_timedelta(random.integers(0, 3000, 1200), "D")
    frame["constant"], frame["empty"] = 7, None
    frame["hours"] = frame["hours"].mask((frame["outcome"] == "yes") & (random.random(1200) < 0.6))
    frame.loc[:1, "country"] = "Tuvalu"
    frame.loc[2:5, "outcome"] = "rare"
    return frame


def test_table_one_has_89_configurations():
    papers = ("privatesmote", "copulagan", "tvae", "ctgan", "dpgan", "pategan")
    assert len({config for name in papers for config in grid_of(name)}) == 89


def test_a_config_has_one_spelling():
    assert str(Config.parse("PrivateSMOTE: n=2.0, epsilon=1")) == "privatesmote:epsilon=1,knn=3,n=2"
    assert str(Config.parse("tvae:replace=all")) == "tvae:epochs=100,batch=100,replace=all"


@pytest.mark.parametrize(
    "text",
    [
        "gan",
        "cart:depth=3",
        "cart:leaf=0",
        "cart:leaf=1.5",
        "cart:leaf",
        "privatesmote:epsilon=nan",
        "arf:replace=some",
    ],
)
def test_bad_configs_are_refused(text):
    with pytest.raises(InputError):
        Config.parse(text)


@pytest.mark.parametrize("config", FAST)
def test_a_release_is_fit_to_publish(awkward, config):
    made = as_frame(publishable(request(awkward, rows=2000), Config.parse(config)))
    assert (len(made), list(made)) == (2000, list(awkward))
    assert set(made["outcome"]) == {"no", "yes", "rare"}
    assert "Tuvalu" not in set(made["country"])
    assert made["salary"].astype(float).max() <= awkward["salary"].nlargest(5).min()
    assert made["salary"].str.fullmatch(r"\d+(\.\d\d?)?").all()
    assert made["age"].str.fullmatch(r"\d+").all()
    assert made["joined"].str.fullmatch(r"20\d\d-\d\d-\d\d").all()
    assert (set(made["constant"]), set(made["empty"])) == ({"7"}, {""})
    assert (made["hours"] == "").mean() == pytest.approx(awkward["hours"].isna().mean(), abs=0.05)


@pytest.mark.parametrize("config", [*FAST[1:], "cart"])
def test_zeros_and_meaningful_gaps_are_modelled(awkward, config):
    made = as_frame(publishable(request(awkward), Config.parse(config)))
    assert (made["gains"] == "0").mean() == pytest.approx((awkward["gains"] == 0).mean(), abs=0.04)
    gaps = (made["hours"] == "").groupby(made["outcome"]).mean()
    assert gaps["yes"] > gaps["no"] + 0.25


@pytest.mark.parametrize("config", FAST)
def test_equal_seeds_agree_and_others_differ(config):
    first, again, other = (
        cells(synthesize(request(people(200), seed=s), Config.parse(config)).table) for s in (1, 1, 2)
    )
    assert first == again != other


def test_only_risky_rows_are_replaced():
    frame = people(300)
    asked = request(frame, qi=("age", "sex"))
    risky = frame.groupby(["age", "sex"])["age"].transform("size") < 3
    assert np.array_equal(risky_rows(asked), risky)
    made = synthesize(asked, Config.parse("privatesmote:n=3"))
    assert (made.kept, len(made.table)) == ((~risky).sum(), (~risky).sum() + 3 * risky.sum())
    assert set(map(tuple, cells(asked.table.take(~risky.to_numpy())))) <= set(map(tuple, cells(made.table)))
    assert as_frame(made)["outcome"].tolist() == frame["outcome"][made.origin].tolist()
    assert synthesize(asked, Config.parse("privatesmote:replace=all")).kept == 0


def test_less_noise_stays_nearer_the_source():
    frame = people(500)

    def distance(epsilon):
        made = synthesize(request(frame), Config.parse(f"privatesmote:epsilon={epsilon}"))
        return np.abs(made.table["hours"].numbers() - frame["hours"].to_numpy()[made.origin]).mean()

    assert distance(0.1) > 2 * distance(1) > 4 * distance(10) > 0


def test_no_risky_rows_and_three_risky_rows():
    frame = people(100)
    assert synthesize(request(frame, qi=("sex",)), Config.parse("tvae")).kept == 100
    frame.loc[:2, ["sex", "outcome"]] = [["x", "no"], ["y", "no"], ["z", "no"]]
    assert synthesize(request(frame, qi=("sex",)), Config.parse("privatesmote")).kept == 97
    with pytest.raises(InputError, match="only 3 rows"):
        synthesize(request(frame, qi=("sex",)), Config.parse("tvae"))


def test_a_category_of_5000_values():
    frame = people(15_000).assign(town=[f"town {n % 5000}" for n in range(15_000)])
    table = read_table(frame, target="outcome")
    asked = SynthesisRequest(
        table.with_columns(replace(c, kind=Kind.CATEGORY) if c.name == "town" else c for c in table),
        "outcome",
    )
    assert len(synthesize(asked, Config.parse("cart:labels=own")).table["town"].values) > 3000
    with pytest.raises(InputError, match='"town": 5000 categories'):
        synthesize(asked, Config.parse("ctgan"))


def test_a_batch_that_sdv_rejects_is_explained():
    with pytest.raises(InputError, match="multiple of 10"):
        synthesize(request(people()), Config.parse("ctgan:batch=64"))


def test_random_qi_sets_hold_two_fifths_of_the_columns(awkward):
    features = read_table(awkward)
    sets = {random_qi_set(features, 0, number) for number in range(3)}
    assert [len(names) for names in sets] == [4, 4, 4]


@pytest.mark.full
@pytest.mark.parametrize("name", ["copulagan", "tvae", "ctgan", "dpgan", "pategan"])
def test_neural_synthesizers_train_and_follow_their_seed(awkward, name):
    config = Config.parse(f"{name}:epochs=2,batch=50")
    first, again, other = (publishable(request(awkward[:200], seed=seed), config) for seed in (1, 1, 2))
    assert cells(first.table) == cells(again.table) != cells(other.table)
    made = as_frame(first)
    assert (len(made), list(made)) == (200, list(awkward))
    assert set(made["outcome"]) == {"no", "yes", "rare"}
    assert made["age"].astype(int).between(20, 79).all()


def test_whoever_alone_holds_a_pair_of_common_values_is_not_learned_from():
    frame = people(800).assign(at_school=lambda f: np.where(f["age"] < 35, "yes", "no"))
    frame.loc[0, ["age", "at_school"]] = 78, "yes"
    wanted = request(frame, rows=20_000)
    assert list(np.flatnonzero(outliers(wanted.table, None))) == [0]
    made = publishable(wanted, Config.parse("cart:labels=own")).table.to_frame()
    assert made[made["at_school"] == "yes"]["age"].astype(int).max() < 50


def with_exceptions(count):
    """Of those who were screened, only the first `count` have the outcome."""
    frame = people(800)
    screened = (frame["outcome"] == "no") & (frame.index % 2 == 0) | (frame.index < count)
    frame.loc[: count - 1, "outcome"] = "yes"
    return frame.assign(screened=np.where(screened, "yes", "no"))


def with_one_exception(size, outcomes, tests):
    """Only the first person has both `screened` and `ill`. The two dicts give each label's share."""
    random = np.random.default_rng(1)
    outcome, test = (random.choice(list(of), size, p=list(of.values())) for of in (outcomes, tests))
    frame = people(size).assign(outcome=outcome, test=test)
    frame.loc[(outcome == "ill") & (test == "screened"), "test"] = next(iter(tests))
    frame.loc[0, ["outcome", "test"]] = "ill", "screened"
    return frame


OFTEN_ILL, OFTEN_SCREENED = {"well": 0.6, "ill": 0.4}, {"none": 0.5, "screened": 0.5}


@pytest.mark.parametrize("config", ["smooth:moments=0.05", "gaussian_copula:labels=own,moments=0.05"])
def test_the_one_exception_to_a_rule_about_the_target_does_not_show(config):
    made = publishable(request(with_exceptions(1)), Config.parse(config)).table.to_frame()
    assert set(made[made["screened"] == "yes"]["outcome"]) == {"no"}


@pytest.mark.parametrize(
    ("size", "outcomes", "tests"),
    [
        pytest.param(800, {"well": 0.96, "ill": 0.04}, OFTEN_SCREENED, id="a class of 30"),
        pytest.param(
            10_000, {"well": 0.985, "ill": 0.015}, OFTEN_SCREENED, id="a small class of a long table"
        ),
        pytest.param(900, dict.fromkeys("abcde", 0.18) | {"ill": 0.1}, OFTEN_SCREENED, id="the sixth class"),
        pytest.param(800, OFTEN_ILL, dict.fromkeys("abcde", 0.18) | {"screened": 0.1}, id="a sixth category"),
    ],
)
def test_the_one_exception_is_found_in_small_classes_and_categories(size, outcomes, tests):
    assert outliers(request(with_one_exception(size, outcomes, tests)).table, "outcome")[0]


def test_the_one_exception_among_the_youngest_is_found():
    frame = people(800).assign(age=np.arange(800) // 10)
    frame.loc[frame["age"] < 9, "outcome"] = "no"
    frame.loc[0, "outcome"] = "yes"
    assert outliers(request(frame).table, "outcome")[0]


def test_other_rare_pairs_do_not_crowd_out_an_exception_and_stay_within_their_share():
    frame = with_one_exception(800, {"well": 0.9, "ill": 0.1}, OFTEN_SCREENED)
    rivals, random = frame.index[frame["outcome"] == "ill"][1:7], np.random.default_rng(2)
    for row in rivals:
        frame[f"left {row}"] = frame[f"right {row}"] = random.choice(["yes", "no"], len(frame))
        frame.loc[row, [f"left {row}", f"right {row}"]] = "yes", "no"
    found = outliers(request(frame).table, "outcome")
    assert found[0]
    assert found[rivals].sum() == 2


def test_a_few_more_who_go_against_the_target_are_kept():
    assert outliers(request(with_exceptions(2)).table, "outcome")[:2].all()
    assert not outliers(request(with_exceptions(3)).table, "outcome")[:3].any()


def test_a_share_is_all_that_the_synthesizer_sees_and_its_default_is_not_in_the_name(monkeypatch):
    seen, cart = [], SYNTHESIZERS["cart"]
    watched = replace(
        cart, make=lambda request, sources, *more: seen.append(sources) or cart.make(request, sources, *more)
    )
    monkeypatch.setitem(SYNTHESIZERS, "cart", watched)
    made = synthesize(request(people(400)), Config.parse("cart:labels=own,share=0.25"))
    assert (len(seen[0]), len(made.table)) == (100, 400)
    assert str(Config.parse("cart:share=1")) == "cart:leaf=30,smoothing=0.5,labels=model"
