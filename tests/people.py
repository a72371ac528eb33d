"""A made-up population, in which the target depends on age, country and hours."""

import numpy as np
import pandas as pd

from privgrain.io.reading import read_table
from privgrain.learn.target import Labelled

CONTINENTS = {
    "Europe": ["France", "Italy", "Poland"],
    "Asia": ["India", "Japan"],
    "America": ["Peru", "Chile"],
}
COUNTRIES = [country for countries in CONTINENTS.values() for country in countries]
BANDS = ("under 35000", "35000-44999", "45000-54999", "55000-64999", "65000+")


def people(rows=400, seed=0, labels=("no", "yes")):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(20, 80, rows),
            "country": random.choice(COUNTRIES, rows, p=[0.3, 0.15, 0.05, 0.2, 0.1, 0.12, 0.08]),
            "hours": random.normal(38, 9, rows).round(1),
            "sex": random.choice(["f", "m"], rows),
        }
    )
    signal = (
        (frame["age"] - 50) / 8 + 2 * frame["country"].isin(CONTINENTS["Asia"]) + (frame["hours"] - 38) / 9
    )
    noisy = signal + random.logistic(size=rows)
    cuts = [2.0] if len(labels) == 2 else np.linspace(-1, 2, len(labels) - 1)
    return frame.assign(outcome=np.array(labels)[np.searchsorted(cuts, noisy)])


def earners(rows, target):
    """The same people with a `pay`, or with its `band`, in place of the outcome."""
    frame = people(rows).drop(columns="outcome")
    noise = np.random.default_rng(1).normal(0, 4000, rows)
    pay = (600 * frame["age"] + 500 * frame["hours"] + noise).round()
    band = np.array(BANDS)[np.searchsorted([35_000, 45_000, 55_000, 65_000], pay, side="right")]
    return frame.assign(**{target: {"pay": pay, "band": band}[target]})


def write_hierarchies(folder):
    folder.mkdir(exist_ok=True)
    ages = [
        f"{a};[{a // 10 * 10}-{a // 10 * 10 + 9}];{'young' if a < 50 else 'old'};*" for a in range(20, 80)
    ]
    (folder / "age.csv").write_text("\n".join(ages))
    countries = [f"{country};{name};*" for name, members in CONTINENTS.items() for country in members]
    (folder / "country.csv").write_text("\n".join(countries))
    (folder / "sex.csv").write_text("f;*\nm;*")
    return folder


def labelled(frame, hierarchies=None):
    return Labelled.of(read_table(frame, target="outcome", hierarchies=hierarchies), "outcome")


def table(hierarchies=None, like=None, **columns):
    return read_table(pd.DataFrame(columns), hierarchies=hierarchies, schema=like)


def cells(table):
    return table.to_frame().to_numpy().tolist()
