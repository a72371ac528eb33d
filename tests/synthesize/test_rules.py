import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from privgrain import InputError, read_table
from privgrain.io.schema_file import load_schema
from privgrain.release.intake import Intake
from privgrain.store.datasets import load_dataset, register
from privgrain.store.home import Home
from privgrain.synthesize.config import Config
from privgrain.synthesize.publication import publishable
from privgrain.synthesize.rules.finding import find_rules
from privgrain.table.constraints import Constraints, Rule, RuleKind

COUNTRY = {"Lyon": "FR", "Paris": "FR", "Rome": "IT", "Turin": "IT", "Lima": "PE", "Thimphu": "BT"}
RULES = {
    '"admitted" < "left"',
    '"city" fixes "country"',
    '"bill" = "room" + "care"',
    '"dose" is present only when "drug" is',
}


def stays(rows=500):
    random = np.random.default_rng(0)
    admitted = np.datetime64("2023-01-01") + random.integers(0, 300, rows)
    city = np.append(random.choice(list(COUNTRY)[:-1], rows - 4), ["Thimphu"] * 4)
    room, care = random.lognormal(5, 1, (2, rows)).round(2)
    treated = random.random(rows) < 0.6
    return pd.DataFrame(
        {
            "admitted": admitted.astype(str),
            "left": (admitted + random.integers(1, 20, rows)).astype(str),
            "city": city,
            "country": [COUNTRY[name] for name in city],
            "room": room,
            "care": care,
            "bill": (room + care).round(2),
            "drug": np.where(treated, random.choice(["a", "b"], rows), None),
            "dose": np.where(
                treated & (random.random(rows) < 0.7), random.normal(200, 50, rows).round(), np.nan
            ),
            "outcome": random.choice(["no", "yes"], rows),
        }
    )


def made_from(table, config="gaussian_copula:labels=own", target="outcome"):
    made = publishable(Intake.of(read_table(table), target).request(), Config.parse(config))
    return made.table.to_frame().replace("", None).astype(dict.fromkeys(["room", "care", "bill"], float))


def test_the_four_kinds_are_found_and_one_exception_undoes_each():
    frame = stays()
    assert set(map(str, find_rules(read_table(frame)))) == RULES
    frame.loc[400, ["left", "city", "country", "bill", "drug", "dose"]] = (
        "2020-01-01",
        "Rome",
        "FR",
        99.0,
        None,
        5,
    )
    assert not RULES & set(map(str, find_rules(read_table(frame))))


@pytest.mark.parametrize("rows", [6, 15, 60])
def test_unrelated_columns_have_no_rules(rows):
    random, columns = np.random.default_rng(rows), {}
    for n in range(20):
        columns[f"n{n}"] = random.integers(0, 3 + n, rows) + n // 4
        columns[f"rare{n}"] = (random.random(rows) < 0.05) * 2.5
        columns[f"c{n}"] = random.choice(list("abcdefghijklmnopqrstuvw")[: 2 + n], rows)
        columns[f"gappy{n}"] = np.where(random.random(rows) < n / 20, np.nan, random.normal(size=rows))
    assert find_rules(read_table(pd.DataFrame(columns))) == ()


@pytest.mark.parametrize("target", ["outcome", "country", "bill"])
@pytest.mark.parametrize(
    "config", ["gaussian_copula:shrinkage=1,labels=own", "cart:labels=own", "privatesmote"]
)
def test_releases_obey_the_rules_without_a_rare_value_or_an_extreme(config, target):
    real = stays()
    made = made_from(real, config, target)
    assert len(made) == len(real) and (made["admitted"] < made["left"]).all()
    common = made[made["country"] != "BT"]
    assert (common["city"].map(COUNTRY) == common["country"]).all()
    assert np.allclose(made["bill"], made["room"] + made["care"], rtol=0, atol=1e-6)
    assert made["dose"].notna().any() and not (made["dose"].notna() & made["drug"].isna()).any()
    assert "Thimphu" not in set(made["city"]) and ("BT" in set(made["country"])) == (target == "country")
    for name in ("room", "care", "bill"):
        assert made[name].max() <= real[name].nlargest(5).min()


def test_a_gap_that_few_people_have_is_not_released():
    real = stays()
    real.loc[:3, "admitted"] = None
    assert made_from(real, "privatesmote:n=3")["admitted"].notna().all()


def test_stated_rules_replace_the_found_ones():
    table = replace(read_table(stays()), facts=Constraints((Rule(RuleKind.BEFORE, ("room", "care")),)))
    made = made_from(table)
    assert (made["room"] <= made["care"]).all() and (made["city"].map(COUNTRY) != made["country"]).any()


def test_rules_that_contradict_each_other_are_refused():
    rules = tuple(Rule(RuleKind.BEFORE, pair, True) for pair in (("room", "care"), ("care", "room")))
    with pytest.raises(InputError, match="no synthetic row can obey"):
        made_from(replace(read_table(stays()), facts=Constraints(rules)))


def test_inspect_writes_rules_that_are_read_back_and_registered(cli, tmp_path):
    stays().to_csv(tmp_path / "t.csv", index=False)
    shown = json.loads(
        cli("inspect", tmp_path / "t.csv", "--write-schema", tmp_path / "s.toml", "--json").stdout
    )
    facts = load_schema(tmp_path / "s.toml").facts
    assert set(map(str, facts.rules)) == RULES and len(shown["rules"]) == 4
    assert all(rule.found for rule in facts.rules)
    assert not any(domain.bounds or domain.categories for domain in facts.domains.values())
    home, table = Home.open(), read_table(tmp_path / "t.csv", schema=tmp_path / "s.toml", target="outcome")
    assert load_dataset(home, register(home, table, "stays", "outcome").dataset).whole.facts == facts


@pytest.mark.parametrize(
    ("rule", "setting", "message"),
    [
        ('{kind = "after", columns = ["room", "care"]}', "", "rule 1: set kind"),
        ('{kind = "fixes", columns = ["city"]}', "", "two different columns"),
        ('{kind = "sum", columns = ["bill", "city"]}', "", "needs numbers or dates"),
        ('{kind = "before", columns = ["room", "caer"]}', "", 'lacks "caer"'),
        ("3", "", "write rules as a list"),
        ("", "bounds = [0, 5]", 'column "city": bounds'),
        ("", 'categories = "Rome"', 'column "city": categories'),
    ],
)
def test_a_bad_rule_or_domain_names_its_place(rule, setting, message, tmp_path):
    (tmp_path / "s.toml").write_text(f'rules = [{rule}]\n[columns.city]\nkind = "category"\n{setting}')
    with pytest.raises(InputError, match=message):
        read_table(stays(60), schema=tmp_path / "s.toml")
