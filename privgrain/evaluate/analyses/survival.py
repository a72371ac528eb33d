"""Kaplan-Meier curves, at even times so that no step is one person's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from privgrain.evaluate.analyses.design import Design, Sample
from privgrain.table.sets import Flags, Floats
from privgrain.table.table import Table

POINTS, MOST_GROUPS = 25, 4
FEWEST_AT_RISK, FEWEST_IN_GROUP = 20, 50


@dataclass(frozen=True)
class Curve:
    group: str
    times: tuple[float, ...]
    real: tuple[float, ...]
    released: tuple[float, ...]
    """The shares with no event by each time."""


def survival_curves(design: Design, real: Sample, release: Table, released: Sample) -> tuple[Curve, ...]:
    """Everybody's, and those of the groups of the formula's first term that has few."""
    groups = {"everybody": (np.ones(len(real.outcome), bool), np.ones(len(released.outcome), bool))}
    if (ours := design.groups(release, MOST_GROUPS)) and (theirs := design.groups(design.real, MOST_GROUPS)):
        for level in sorted(set(theirs[1]) - {None}):
            groups[f"{theirs[0]} = {level}"] = theirs[1][real.rows] == level, ours[1][released.rows] == level
    curves = []
    for group, (people, rows) in groups.items():
        last = np.sort(pd.Series(real.outcome[people]).groupby(real.persons[people]).max())
        if min(len(last), rows.sum()) >= FEWEST_IN_GROUP:
            times = np.linspace(0, float(f"{last[-FEWEST_AT_RISK]:.2g}"), POINTS)
            shares = _surviving(real, people, times), _surviving(released, rows, times)
            curves.append(Curve(group, tuple(times.tolist()), *shares))
    return tuple(curves)


def _surviving(sample: Sample, rows: Flags, times: Floats) -> tuple[float, ...]:
    from statsmodels.duration.survfunc import SurvfuncRight

    assert sample.events is not None
    with np.errstate(all="ignore"):
        curve = SurvfuncRight(sample.outcome[rows], sample.events[rows], freq_weights=sample.weights[rows])
    return tuple(np.append(1, curve.surv_prob)[np.searchsorted(curve.surv_times, times, "right")].tolist())
