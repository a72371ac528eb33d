"""Made-up tables of visits and of a weighted survey."""

import numpy as np
import pandas as pd


def clinic(people=300, seed=0, first=1):
    """Patients with a few visits each on working days. A level of their own persists in `marker`."""
    random = np.random.default_rng(seed)
    lengths = 1 + random.binomial(7, 0.5, people)
    who = np.repeat(np.arange(people), lengths)
    position = np.arange(len(who)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    steps = np.where(position, random.integers(20, 120, len(who)), random.integers(0, 700, len(who)))
    days = np.busday_offset("2015-01-05", pd.Series(steps).groupby(who).cumsum().to_numpy())
    level, sex = random.normal(size=people), random.choice(["f", "m"], people)
    moves = (random.random(len(who)) < 0.15) | (position == 0)
    ward = pd.Series(random.choice(list("ABCDE"), len(who))).where(moves).ffill()
    frame = pd.DataFrame(
        {
            "patient": first + who,
            "seen": pd.to_datetime(days),
            "sex": sex[who],
            "height": (165 + 12 * (sex == "m") + random.normal(0, 7, people)).round(1)[who],
            "ward": ward,
            "marker": (50 + 8 * level[who] + position + random.normal(0, 5, len(who))).round(1),
            "pulse": random.normal(75, 10, len(who)).round(),
            "doses": pd.Series(random.poisson(2, len(who))).groupby(who).cumsum(),
        }
    )
    after = pd.to_timedelta(random.integers(1, 90, people)[who], "D")
    return frame.assign(closed=frame.groupby("patient")["seen"].transform("max") + after)


def survey(rows=2000, seed=0):
    """Islanders are sampled five times as often as others, and are poorer."""
    random = np.random.default_rng(seed)
    region = random.choice(["island", "north", "south"], rows, p=[0.4, 0.3, 0.3])
    age = random.integers(18, 80, rows)
    income = 30 + 0.3 * age - 12 * (region == "island") + random.normal(0, 8, rows)
    return pd.DataFrame(
        {
            "region": region,
            "age": age,
            "income": income.round(1),
            "insured": np.where(random.random(rows) < 0.3 + income / 100, "yes", "no"),
            "w": (np.where(region == "island", 200, 1000) * random.lognormal(0, 0.3, rows)).round(1),
        }
    )


def serial(frame, column, person="patient"):
    return frame[column].corr(frame.groupby(person)[column].shift())


def weighted_shares(frame, column):
    return frame.groupby(column)["w"].sum() / frame["w"].sum()
