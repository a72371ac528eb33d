"""Each column's effect, as partial dependence: the mean prediction if everybody had one value."""

from dataclasses import dataclass, replace

import numpy as np

from privgrain.learn.explain.calibration import shown_classes
from privgrain.learn.model import Model
from privgrain.learn.target import Labelled
from privgrain.learn.task import Task
from privgrain.table.column import Codes, Column, Grain
from privgrain.table.persons import holders
from privgrain.table.sets import Floats

MOST_POINTS = 9
# A label is shown only if so many people hold it.
FEWEST_HOLDERS = 5
FEWEST_ROWS, MOST_ROWS = 60, 500
CELLS_PER_POINT = 400_000
# A turn counts if it takes back this share of the whole effect.
TURN = 0.25


@dataclass(frozen=True, eq=False)
class Effect:
    column: str
    points: tuple[str, ...]
    """The cells that were tried, from the lowest if the column has an order."""
    ordered: bool
    curves: dict[str, Floats]
    """For each quantity that is explained, its mean at each point."""

    @property
    def most_moved(self) -> str:
        return max(self.curves, key=lambda name: np.ptp(self.curves[name]))

    @property
    def span(self) -> tuple[float, float]:
        curve = self.curves[self.most_moved]
        return float(curve.min()), float(curve.max())

    @property
    def direction(self) -> str:
        curve, (low, high) = self.curves[self.most_moved], self.span
        if np.isclose(low, high, rtol=1e-9, atol=0):
            return "no effect"
        highest, lowest = (self.points[place] for place in (curve.argmax(), curve.argmin()))
        falls = np.max(np.maximum.accumulate(curve) - curve) > TURN * (high - low)
        rises = np.max(curve - np.minimum.accumulate(curve)) > TURN * (high - low)
        if self.ordered and rises != falls:
            return (
                f"{'rises' if rises else 'falls'} with {self.column} ({self.points[0]} to {self.points[-1]})"
            )
        if not self.ordered:
            highest, lowest = f"“{highest}”", f"“{lowest}”"
        return f"highest at {highest}, lowest at {lowest}"


def effects(model: Model, labelled: Labelled, random: np.random.Generator) -> dict[str, Effect]:
    """For each column that has two values to compare. The other cells are those of a sample of the rows."""
    target, features = labelled.as_target(), labelled.features
    size = int(np.clip(CELLS_PER_POINT // len(features.columns) ** 2, FEWEST_ROWS, MOST_ROWS))
    # Evenly along the summed weights of the rows in the target's order, so that the sample has its mean.
    ranked = np.lexsort([random.random(len(target)), target.values])
    reach = np.cumsum(target.weights[ranked])
    sample = ranked[np.searchsorted(reach, (np.arange(size) + 0.5) / size * reach[-1])]
    quantities, found = _quantities(model, labelled), {}
    for column in features:
        if len(points := _points(column, target.strata()[0])) < 2:
            continue
        tried = replace(column, codes=np.repeat(points, size)).take(np.arange(len(points) * size))
        rows = features.take(np.tile(sample, len(points))).replaced(tried)
        means = model.outputs(rows).reshape(len(points), size, -1).mean(axis=1)
        labels = tuple(column.entry_labels().take(points).to_pylist())
        curves = {name: means @ mix for name, mix in quantities.items()}
        found[column.name] = Effect(column.name, labels, column.kind.ordered, curves)
    return found


def _quantities(model: Model, labelled: Labelled) -> dict[str, Floats]:
    """What is explained, each as a weighted sum of the model's outputs."""
    if model.task is Task.NUMBER:
        return {model.target: np.ones(1)}
    if model.task is Task.ORDERED:
        return {"expected step": np.arange(1.0, len(model.labels) + 1)}
    totals = np.bincount(labelled.codes_among(model.labels), labelled.weights)
    return {model.labels[c]: np.eye(len(totals))[c] for c in shown_classes(totals)}


def _points(column: Column, persons: Codes) -> Codes:
    """The entries to try: quantiles of the exact numbers, or else the commonest values, or else groups."""
    held, grains = holders(column.codes, persons, column.entry_count), column.entry_grains()
    exact = held[: len(column.values)]
    if column.kind.ordered and len(exact) > 1 and exact.sum() >= FEWEST_HOLDERS * MOST_POINTS:
        ranks = np.linspace(0.05, 0.95, MOST_POINTS) * exact.sum()
        ranks = ranks.clip(FEWEST_HOLDERS, exact.sum() - FEWEST_HOLDERS)
        if len(points := np.unique(np.searchsorted(np.cumsum(exact), ranks))) > 1:
            return points
        # Nearly everybody has one value, so the tails are all that varies.
        ranks = [FEWEST_HOLDERS, exact.sum() / 2, exact.sum() - FEWEST_HOLDERS + 1]
        return np.unique(np.searchsorted(np.cumsum(exact), ranks))
    usable = (held >= FEWEST_HOLDERS) & (grains != Grain.MISSING)
    if np.sum(usable & (grains == Grain.ORIGINAL)) > 1:
        usable &= grains == Grain.ORIGINAL
    low, high = column.entry_bounds()
    if column.kind.ordered:
        usable &= np.isfinite(low) | np.isfinite(high)
    points = np.flatnonzero(usable)
    points = np.sort(points[np.argsort(-held[points], kind="stable")[:MOST_POINTS]])
    return points[np.lexsort([high[points], low[points]])] if column.kind.ordered else points
