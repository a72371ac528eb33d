import numpy as np
import pandas as pd
import pytest

from privgrain import read_table
from privgrain.evaluate.differences import differences
from privgrain.io.schema_file import load_schema
from privgrain.release.intake import Intake
from privgrain.synthesize.config import Config
from privgrain.synthesize.publication import publishable

ROWS = 900
CONFIGS = [f"{name}labels=own" for name in ("cart:", "gaussian_copula:", "smooth:", "arf:")] + [
    "privatesmote:replace=all,epsilon=10"
]


def days(random, first="2021-01-01", span=700):
    return np.datetime64(first) + random.integers(0, span, ROWS)


def coded(random, values, code, share=0.12):
    return np.where(random.random(ROWS) < share, code, values)


def released(columns, config="gaussian_copula:labels=own", **reading):
    frame = pd.DataFrame({"y": np.resize(["a", "b", "b"], ROWS), **columns}).astype(str).replace("nan", "")
    intake = Intake.of(read_table(frame, **reading), "y", allow=list(columns))
    made = publishable(intake.request(), Config.parse(config))
    return frame, made.table.to_frame().astype(str), made.notes


@pytest.mark.parametrize("config", CONFIGS)
def test_codes_keep_their_share_and_the_other_values_their_distribution(config):
    random = np.random.default_rng(0)
    columns = {
        "income": coded(random, random.lognormal(8, 0.6, ROWS).astype(int), 9999999),
        "ended": coded(random, days(random).astype(str), "9999-12-31", 0.4),
        "wage": coded(random, random.lognormal(7, 0.5, ROWS).astype(int), random.choice([-1, -9], ROWS)),
    }
    real, made, _ = released(columns, config)
    for name, codes in (("income", ["9999999"]), ("ended", ["9999-12-31"]), ("wage", ["-1", "-9"])):
        assert made[name].isin(codes).mean() == pytest.approx(real[name].isin(codes).mean(), abs=0.05)
        parse = pd.to_datetime if name == "ended" else pd.to_numeric
        theirs, ours = (parse(frame[name][~frame[name].isin(codes)]) for frame in (real, made))
        assert theirs.min() <= ours.min() and ours.max() <= theirs.max()
        assert (ours < theirs.quantile(0.25)).mean() == pytest.approx(0.25, abs=0.08)


@pytest.mark.parametrize("config", CONFIGS)
def test_columns_that_others_determine_are_computed(config):
    random = np.random.default_rng(1)
    age, kg, metres = (
        random.integers(18, 90, ROWS),
        random.normal(75, 12, ROWS).round(1),
        random.normal(1.7, 0.1, ROWS).round(2),
    )
    admitted, job, pay = days(random), random.integers(0, 4, ROWS), random.lognormal(8, 1, ROWS).round()
    columns = {
        **{"age": age, "born": 2024 - age, "kg": kg, "lb": (kg * 2.20462).round(1), "metres": metres},
        **{"bmi": (kg / metres**2).round(1), "pay": pay, "log_pay": np.log1p(pay + 900).round(4)},
        **{"band": np.where(pay < 3000, "low", "high"), "admitted": admitted},
        "left": admitted + random.poisson(4, ROWS),
        **{f"job_{j}": (job == j).astype(int) for j in range(4)},
    }
    _, text, _ = released(columns, config)
    made = text.apply(pd.to_numeric, errors="coerce")
    assert (made["age"] + made["born"] == 2024).all()
    assert (made["lb"] - 2.20462 * made["kg"]).abs().max() < 0.2
    assert (made["bmi"] - made["kg"] / made["metres"] ** 2).abs().max() < 0.4
    assert (made["log_pay"] - np.log1p(made["pay"] + 900)).abs().max() < 0.01
    assert made["pay"][text["band"] == "low"].max() <= made["pay"][text["band"] == "high"].min()
    assert (made.filter(like="job_").sum(axis=1) == 1).all()
    stay = (pd.to_datetime(text["left"]) - pd.to_datetime(text["admitted"])).dt.days
    assert stay.min() >= 0 and stay.mean() == pytest.approx(4, abs=0.5)


@pytest.mark.parametrize("config", CONFIGS)
def test_values_stay_on_their_grids(config):
    random = np.random.default_rng(2)
    working = np.busday_offset("2023-01-02", random.integers(0, 250, ROWS))
    columns = {
        "salary": 500 * (random.lognormal(4.5, 0.6, ROWS).astype(int)),
        "month": (np.datetime64("1995-01") + random.integers(0, 340, ROWS)).astype("datetime64[D]"),
        "slot": working + np.timedelta64(15, "m") * random.integers(32, 68, ROWS),
        "tier": random.choice([120, 455, 1310, 2875, 9040], ROWS),
        "told": [round(int(x), -random.choice([0, 2, 3])) for x in random.lognormal(11, 1, ROWS)],
    }
    _, made, _ = released(columns, config)
    slots = pd.to_datetime(made["slot"])
    assert (made["salary"].astype(int) % 500 == 0).all() and made["salary"].nunique() > 100
    assert (pd.to_datetime(made["month"]).dt.day == 1).all() and made["month"].nunique() > 200
    assert slots.dt.hour.between(8, 16).all() and (slots.dt.minute % 15 == 0).all()
    assert (slots.dt.dayofweek < 5).all()
    assert (made["told"].astype(int) % 100 == 0).mean() == pytest.approx(2 / 3, abs=0.1)
    assert set(made["tier"]) == {"120", "455", "1310", "2875", "9040"}


@pytest.mark.parametrize("config", CONFIGS)
def test_skip_patterns_and_censoring_hold(config):
    random = np.random.default_rng(3)
    smokes, age, relapsed = (
        random.random(ROWS) < 0.4,
        random.integers(10, 50, ROWS),
        random.random(ROWS) < 0.5,
    )
    followed = random.integers(200, 4000, ROWS)
    columns = {
        "smoker": np.where(smokes, "yes", "no"),
        "cigarettes": np.where(smokes, random.integers(1, 40, ROWS), 0),
        "age": age,
        "job": np.where(age < 18, "", random.choice(["clerk", "nurse"], ROWS)),
        "relapsed": relapsed.astype(int),
        "to_relapse": np.where(relapsed, (followed * random.uniform(0.1, 0.9, ROWS)).astype(int), followed),
        "followed": followed,
    }
    _, made, _ = released(columns, config)
    assert ((made["smoker"] == "no") == (made["cigarettes"] == "0")).all()
    assert (made["smoker"] == "yes").mean() == pytest.approx(0.4, abs=0.07)
    assert (made["job"][made["age"].astype(int) < 18] == "").all()
    assert (made["to_relapse"] == made["followed"])[made["relapsed"] == "0"].all()


def test_a_computed_column_repeats_nobodys_own_number():
    income = np.random.default_rng(6).lognormal(10.5, 0.6, ROWS).round(2)
    real, made, notes = released({"income": income, "tax": (0.37 * (income - 70_000).clip(0)).round(2)})
    assert any("Computed" in note and '"tax"' in note for note in notes)
    income, tax = (made[name].astype(float) for name in ("income", "tax"))
    assert (tax - 0.37 * (income - 70_000))[income > 72_000].abs().max() < 0.02
    assert tax[tax > 0].isin(real["tax"].astype(float)).mean() < 0.1


@pytest.mark.parametrize("people_a_day", [5, 8, 12, 20])
def test_ordinary_days_are_not_taken_for_a_list(people_a_day):
    real, made, _ = released({"seen": days(np.random.default_rng(7), span=ROWS // people_a_day)})
    assert made["seen"].nunique() > 0.85 * real["seen"].nunique()


def test_a_schema_of_rules_alone_states_a_derived_column_and_a_condition(tmp_path):
    random = np.random.default_rng(4)
    a, b = random.integers(1, 60, (2, ROWS))
    columns = {"a": a, "b": b, "score": abs(a - 30) * 2 + b, "note": random.choice(["p", "q"], ROWS)}
    (tmp_path / "rules.toml").write_text(
        """rules = [
        { kind = "derived", column = "score", formula = "abs(a - 30) * 2 + b" },
        { kind = "when", condition = "a > 50 & b < 20", column = "note", formula = "'q'" },
        ]"""
    )
    _, made, _ = released(columns, schema=load_schema(tmp_path / "rules.toml"))
    a, b, score = (made[name].astype(int) for name in ("a", "b", "score"))
    assert (score == (a - 30).abs() * 2 + b).all()
    assert set(made["note"][(a > 50) & (b < 20)]) == {"q"}


def test_a_rare_category_becomes_its_parent_or_other_and_never_a_real_one():
    common = {"Paris": 400, "Lima": 420}
    cities = common | {f"French {j}": 2 for j in range(20)} | {f"Isle {j}": 2 for j in range(20)}
    city = np.repeat(list(cities), list(cities.values()))
    parents = {name: ["France" if name[0] in "PF" else f"Land of {name}"] for name in cities}
    columns = {"city": city, "rare": np.where(np.isin(city, list(common)), "no", "yes")}
    _, made, notes = released(columns, "cart:leaf=5,labels=own", hierarchies={"city": parents})
    assert set(made["city"][made["rare"] == "yes"]) == {"France", "(other)"}
    assert set(made["city"][made["rare"] == "no"]) == set(common)
    assert any("Rare categories" in note for note in notes)


def test_a_sparse_column_is_kept_or_withheld_and_said():
    random, place = np.random.default_rng(5), np.arange(ROWS)
    columns = {
        "login": np.where(place < 12, days(random).astype(str), ""),
        "claim": np.where(place % 20 == 0, random.integers(1000, 9000, ROWS), 0),
    }
    _, made, notes = released(columns)
    assert set(made["login"]) <= {"", "*"} and any('"login"' in note and "withheld" in note for note in notes)
    claims = made["claim"].astype(int)
    assert 0.03 < (claims > 0).mean() < 0.07 and claims[claims > 0].min() >= 1000


ODD = {
    "huge": lambda r: [f"{x:.4g}" for x in 10.0 ** r.uniform(20, 40, ROWS)],
    "tiny": lambda r: [f"{x:.3g}" for x in 1e-18 * r.lognormal(0, 1, ROWS)],
    "long": lambda r: (r.lognormal(3, 2, ROWS) * r.choice([-1, 1], ROWS)).round(2),
    "offset": lambda r: (1e9 + r.normal(0, 3, ROWS)).round(1),
    "zeros": lambda r: coded(r, r.gamma(2, 300, ROWS).round(2), 0, r.uniform(0.3, 0.9)),
    "topped": lambda r: r.normal(70, 20, ROWS).round().clip(max=90),
    "codes": lambda r: coded(r, r.integers(0, 40, ROWS), r.choice([997, 998, 999], ROWS)),
    "steps": lambda r: 0.25 * r.integers(4, 400, ROWS),
    "counts": lambda r: r.geometric(0.3, ROWS) - 1,
    "quarters": lambda r: (
        (np.datetime64("1990-04") + 3 * r.integers(0, 120, ROWS)).astype("datetime64[D]") - 1
    ),
    "mondays": lambda r: np.datetime64("2015-01-05") + 7 * r.integers(0, 400, ROWS),
    "moments": lambda r: days(r) + np.timedelta64(1, "s") * r.integers(9 * 3600, 17 * 3600, ROWS),
    "gappy": lambda r: coded(r, r.normal(0, 1, ROWS).round(3), np.nan, r.uniform(0.1, 0.8)),
    "two_humps": lambda r: r.normal(r.choice([0, 500], ROWS), 4).round(1),
    "constant": lambda r: np.full(ROWS, 7.5),
}


@pytest.mark.parametrize("seed", range(12))
def test_the_guard_finds_nothing_in_a_release_of_odd_columns(seed):
    random = np.random.default_rng(seed)
    columns = {name: ODD[name](random) for name in random.permutation(list(ODD))[:6].tolist()}
    real, made, _ = released(columns, CONFIGS[seed % 4])
    # A tail's few largest values are capped on purpose.
    found = [d.sentence for d in differences(read_table(made), read_table(real))]
    assert [sentence for sentence in found if "lacks its extremes" not in sentence] == []
