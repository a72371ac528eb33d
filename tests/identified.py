"""Made-up tables that keep their record numbers, or have several rows for a person. No name gives it away."""

import numpy as np

from tests.people import people


def registry(rows=1500, seed=0):
    """One row a patient, numbered in `c1` with some numbers skipped."""
    frame = people(rows, seed).assign(hours=lambda f: (f["hours"] / 5).round() * 5)
    return frame.assign(c1=np.sort(np.random.default_rng(seed).permutation(rows + rows // 10)[:rows]) + 1)


def visits(patients=300, seed=0):
    """Up to 16 visits for each patient `c1`, whose age at entry has six decimals."""
    random = np.random.default_rng(seed)
    frame = people(patients, seed).drop(columns="hours")
    frame["c1"] = np.arange(patients) + 1
    frame["age"] = (frame["age"] + random.random(patients)).round(6)
    frame["followed"] = random.integers(40, 5000, patients)
    frame = frame.loc[frame.index.repeat(random.integers(1, 17, patients))]
    days = frame.groupby("c1").cumcount() * 180
    return frame.reset_index(drop=True).assign(
        day=(days + (days > 0) * random.integers(-20, 20, len(frame))).to_numpy(),
        albumin=random.normal(3.4, 0.5, len(frame)).round(1),
    )


def panel(men=200, seed=0):
    """Eight years of each man `c1`, of whom only the schooling stays the same."""
    random, rows = np.random.default_rng(seed), men * 8
    return people(rows, seed)[["hours", "outcome"]].assign(
        c1=np.repeat(np.sort(random.permutation(12_000)[:men]), 8),
        year=np.tile(np.arange(1980, 1988), men),
        schooling=np.repeat(random.integers(8, 17, men), 8),
    )
