"""Whether predictions mean what they say: the mean outcome of rows with like predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from privgrain.learn.scores import Predictions
from privgrain.learn.task import Task
from privgrain.table.sets import Floats

MOST_GROUPS = 10
ROWS_PER_GROUP = 30
MOST_CURVES = 6
Z_95 = 1.96


@dataclass(frozen=True)
class Group:
    rows: int
    predicted: float
    observed: float
    low: float
    high: float
    """A 95% interval of `observed`. For a share it is Wilson's, at the size that its weights leave it."""

    @classmethod
    def of(cls, predicted: Floats, observed: np.ndarray, weights: Floats) -> Self:
        shares = weights / weights.sum()
        mean = float(shares @ observed)
        variance = shares**2 @ (observed - mean) ** 2
        if observed.dtype == bool:
            pull = Z_95**2 * (variance / (mean * (1 - mean)) if 0 < observed.mean() < 1 else shares @ shares)
            centre = (mean + pull / 2) / (1 + pull)
            margin = np.sqrt(max(0, pull * mean * (1 - mean)) + pull**2 / 4) / (1 + pull)
        else:
            centre, margin = mean, Z_95 * np.sqrt(variance)
        return cls(
            len(shares), float(shares @ predicted), mean, float(centre - margin), float(centre + margin)
        )


@dataclass(frozen=True)
class Calibration:
    """Of one quantity: the chance of a label, the chance to be above a step, or the number."""

    name: str
    overall: Group
    groups: tuple[Group, ...]

    @classmethod
    def of(cls, name: str, predicted: Floats, observed: np.ndarray, weights: Floats) -> Self:
        count = int(np.clip(len(predicted) // ROWS_PER_GROUP, 1, MOST_GROUPS))
        # By value, so that rows with one prediction are never parted.
        places = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
        members = (places == place for place in np.unique(places))
        groups = tuple(Group.of(predicted[rows], observed[rows], weights[rows]) for rows in members)
        return cls(name, Group.of(predicted, observed, weights), groups)

    @property
    def groups_off(self) -> int:
        """How many groups have their mean prediction outside the interval of their outcome."""
        return sum(not group.low <= group.predicted <= group.high for group in self.groups)


def calibrations(held_out: Predictions, labels: Sequence[str], target: str) -> list[Calibration]:
    """From rows that the model did not see."""
    truth, outputs, weights = held_out.truth, held_out.outputs, held_out.weights
    if held_out.task is Task.NUMBER:
        return [Calibration.of(target, outputs[:, 0], truth, weights)]
    totals = np.bincount(truth, weights, len(labels))
    if held_out.task is Task.ORDERED:
        below = np.cumsum(totals)[:-1] / totals.sum()
        quartiles = np.abs(below[:, None] - [0.25, 0.5, 0.75]).argmin(axis=0)
        steps = range(len(below)) if len(below) <= 3 else np.unique(quartiles)
        return [
            Calibration.of(labels[step], outputs[:, step + 1 :].sum(axis=1), truth > step, weights)
            for step in steps
        ]
    return [Calibration.of(labels[c], outputs[:, c], truth == c, weights) for c in shown_classes(totals)]


def shown_classes(totals: np.ndarray) -> list[int]:
    """The rarer of two classes, or else the commonest few."""
    commonest = np.argsort(-totals, kind="stable").tolist()
    return commonest[1:] if len(totals) == 2 else sorted(commonest[:MOST_CURVES])
