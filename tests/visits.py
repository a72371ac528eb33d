"""Made-up tables of visits and of a weighted survey."""

import numpy as np
import pandas as pd


def clinic(people=300, seed=0, first=1):
    """Patients with a few visits each on working days. A level of their own persists in `marker`."""
    random = np.random.default_rng(seed)
    lengths = 1 + random.binomial(7, 0.5, people)
    who, position = _layout(lengths)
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


def _layout(lengths):
    who = np.repeat(np.arange(len(lengths)), lengths)
    return who, np.arange(len(who)) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def stays(people=200, seed=0, between=(1, 200)):
    """Stays in hospital, so many days apart. The age is in whole years, and no column has the birthday."""
    random = np.random.default_rng(seed)
    who, position = _layout(lengths := random.integers(1, 9, people))
    nights = random.geometric(0.1, len(who))
    waits = np.where(position, random.integers(*between, len(who)), random.integers(0, 1500, len(who)))
    days = pd.Series(waits + nights).groupby(who).cumsum() - nights
    return pd.DataFrame(
        {
            "patient": 1 + who,
            "seen": pd.Timestamp("2018-01-01") + pd.to_timedelta(days, "D"),
            "left": pd.Timestamp("2018-01-01") + pd.to_timedelta(days + nights, "D"),
            "age": np.floor(random.uniform(20, 80, people)[who] + days / 365.25),
            "stay": position + 1,
            "stays": lengths[who],
        }
    )


def waves(people=300, seed=0, count=6, flags=1):
    """A panel with missed waves. Nobody is seen after they died, and what was ever so stays so."""
    random = np.random.default_rng(seed)
    who, position = _layout(np.full(people, count))
    frame = pd.DataFrame({"patient": 1 + who, "seen": 2000 + 2 * position})
    frame["income"] = (random.normal(50, 10, people)[who] + random.normal(0, 5, len(who))).round()
    for number in range(flags):
        ever = pd.Series(random.random(len(who)) < 0.8 / count).groupby(who).cummax()
        frame[f"ever{number}"] = np.where(ever, "yes", "no")
    frame = frame[random.random(len(who)) < 0.85]
    died = pd.Series(random.random(len(frame)) < 0.4 / count, frame.index)
    frame = frame.assign(died=np.where(died, "yes", "no"))
    return frame[died.groupby(frame["patient"]).cumsum() == died].reset_index(drop=True)


def labs(people=200, seed=0):
    """Long format. Blood is drawn in opening hours, for two tests and at times for a third."""
    random = np.random.default_rng(seed)
    who, _ = _layout(random.integers(1, 6, people))
    days = pd.Series(random.integers(1, 90, len(who))).groupby(who).cumsum()
    minutes = pd.to_timedelta(1440 * days + random.integers(480, 960, len(who)), "min")
    visits = pd.DataFrame({"patient": 1 + who, "seen": pd.Timestamp("2022-01-01") + minutes})
    tests = []
    for test, unit, usual, share in (("Na", "mM", 140, 1), ("Hb", "g/dl", 13, 1), ("Crea", "mg/dl", 1, 0.5)):
        values = usual * (random.normal(1, 0.04, people)[who] + random.normal(0, 0.02, len(who)))
        tests.append(
            visits.assign(test=test, unit=unit, value=values.round(2))[random.random(len(who)) < share]
        )
    return pd.concat(tests).sample(frac=1, random_state=0).sort_values(["patient", "seen"], ignore_index=True)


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
