"""What a good practitioner would do without a model of sets: boosted trees on midpoints, done with care.

It is `grain`'s rival, so it has the same folds, copies, calibration and threshold, and differs in the models.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import xgboost

from privgrain.learn.boosting import to_outputs, to_probabilities
from privgrain.learn.grain.augmentation import Copies
from privgrain.learn.grain.encoding import ColumnEncoding
from privgrain.learn.grain.splits import copied_splits, of_copies
from privgrain.learn.grain.stacking import Stack
from privgrain.learn.grain.threshold import fit_class_weights
from privgrain.learn.grain.trees import boost, cell_features, centred_margins
from privgrain.learn.grain.weighting import effective_weights, mean_matching_shift
from privgrain.learn.target import Target
from privgrain.prepare.base import Context
from privgrain.prepare.numbers import LARGEST_NUMBER, finite_range, midpoints
from privgrain.seeds import generator
from privgrain.table.column import Column
from privgrain.table.sets import Floats
from privgrain.table.table import Table

# Shallow trees suit weak signals and deep ones interactions. Held-out rows weigh the two.
SETTINGS = tuple(
    {"max_depth": depth, "eta": rate, "colsample_bynode": 0.4, "reg_lambda": 3}
    for depth, rate in ((2, 0.25), (6, 0.1))
)
MOST_TREES = 500
LEAST_GAIN = 0.0005


@dataclass(frozen=True, eq=False)
class Midpoints:
    """One column as numbers. An interval is its middle, and a group is an even share of each member."""

    name: str
    span: tuple[float, float] | None
    """Where open intervals are taken to end. None for categories."""
    categories: pd.Index

    @classmethod
    def fit(cls, column: Column, encoding: ColumnEncoding) -> Self:
        if column.kind.ordered:
            return cls(column.name, finite_range(column), column.values[:0])
        return cls(column.name, None, encoding.landmarks)

    def entries(self, column: Column) -> Floats:
        """Entries × features. What says nothing, such as `*`, is NaN."""
        if self.span:
            middles = midpoints(column, self.span, whole=False).clip(-LARGEST_NUMBER, LARGEST_NUMBER)
            return np.where(np.isfinite(column.entry_bounds()).any(axis=0), middles, np.nan)[:, None]
        exact = self.categories.get_indexer(column.values)[:, None] == np.arange(len(self.categories))
        members = column.membership(self.categories)
        sizes = members.sum(axis=1, keepdims=True)
        shares = np.vstack([exact, np.where(sizes < len(self.categories), members / sizes.clip(1), np.nan)])
        # Of two categories, one's share says everything.
        return shares[:, :1] if len(self.categories) == 2 else shares


@dataclass(frozen=True, eq=False)
class MidpointBoosting:
    takes_numbers: ClassVar[bool] = True

    encodings: tuple[Midpoints, ...]
    boosters: tuple[tuple[xgboost.Booster, ...], ...]
    """For each fold, one for each of `SETTINGS`."""
    stack: Stack
    class_weights: Floats | None
    target_scale: tuple[float, float] | None

    @classmethod
    def fit(cls, features: Table, target: Target, context: Context) -> Self:
        context = replace(context, compute=context.compute.for_rows(len(target)))
        priors = tuple(map(ColumnEncoding.fit, features))
        copies = Copies.plan(
            features, priors, context.expect, augment=context.settings.get("copies") != "off"
        )
        encodings = tuple(map(Midpoints.fit, features, priors))
        tables = [e.entries(a.column) for e, a in zip(encodings, copies.augmentations, strict=True)]

        target, scale = replace(target, ordered=False).standardized()
        learned, shift = effective_weights(target)
        splits = copied_splits(copies, learned, generator(context.seed, "grain"))
        boosters, by_fold = [], []
        for split in splits:
            train, held_out = (
                (cell_features(tables, r.codes), t) for r, t in (split.train, split.validation)
            )
            boosters.append(tuple(boost(train, held_out, SETTINGS, context, MOST_TREES, LEAST_GAIN)))
            by_fold.append(np.stack([centred_margins(booster, held_out[0]) for booster in boosters[-1]]))

        scores, origin = np.hstack(by_fold), np.concatenate([split.origin for split in splits])
        stack = Stack.fit(scores, of_copies(learned, origin, splits[0].copies)).shifted(shift)
        fitted = cls(encodings, tuple(boosters), stack, None, scale)
        if target.is_weighted:
            stack = stack.shifted(mean_matching_shift(fitted._scores(features), target))
        weights = None
        if target.classes:
            weights = fit_class_weights(to_probabilities(stack.combine(scores)), target.weights[origin])
        return replace(fitted, stack=stack, class_weights=weights)

    def predict(self, features: Table) -> Floats:
        return to_outputs(self._scores(features), self.target_scale)

    def _scores(self, features: Table) -> Floats:
        columns = [features[encoding.name] for encoding in self.encodings]
        tables = [e.entries(column) for e, column in zip(self.encodings, columns, strict=True)]
        cells = cell_features(tables, np.column_stack([column.codes for column in columns]))
        scores = [[centred_margins(booster, cells) for booster in fold] for fold in self.boosters]
        return self.stack.combine(np.mean(scores, axis=0))
