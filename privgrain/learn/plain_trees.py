"""The study's common learner: XGBoost with native categories and the paper's settings."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import xgboost

from privgrain.learn.boosting import base_parameters, margins, on_cpu, to_outputs
from privgrain.learn.target import Target
from privgrain.prepare.base import Context
from privgrain.prepare.numbers import LARGEST_NUMBER, finite_range, midpoints
from privgrain.table.column import TEXT_DTYPE, Column, Grain
from privgrain.table.sets import Floats
from privgrain.table.table import Table

TREES = 40
DEPTH = 5


@dataclass(frozen=True, eq=False)
class PlainEncoding:
    """One encoding for training and test rows. An interval is its midpoint; a group is its own category."""

    spans: dict[str, tuple[float, float]]
    categories: dict[str, pd.Index]

    @classmethod
    def fit(cls, features: Table) -> Self:
        return cls(
            {c.name: finite_range(c) for c in features if c.kind.ordered},
            {
                c.name: _labels(c)[c.entry_grains() != Grain.MISSING].unique()
                for c in features
                if not c.kind.ordered
            },
        )

    @property
    def types(self) -> list[str]:
        return ["q"] * len(self.spans) + ["c" if len(known) else "q" for known in self.categories.values()]

    def encode(self, features: Table) -> np.ndarray:
        encoded = np.empty((len(features), len(self.types)), np.float32)
        for position, name in enumerate([*self.spans, *self.categories]):
            column = features[name]
            encoded[:, position] = self._entries(column)[column.codes]
        return encoded

    def _entries(self, column: Column) -> Floats:
        if column.name in self.spans:
            middles = midpoints(column, self.spans[column.name], whole=False)
            bounded = np.isfinite(column.entry_bounds()).any(axis=0)
            return np.where(bounded, middles.clip(-LARGEST_NUMBER, LARGEST_NUMBER), np.nan)
        codes = self.categories[column.name].get_indexer(_labels(column))
        return np.where((codes < 0) | (column.entry_grains() == Grain.MISSING), np.nan, codes)


@dataclass(frozen=True, eq=False)
class PlainTrees:
    takes_numbers: ClassVar[bool] = True

    encoding: PlainEncoding
    booster: xgboost.Booster
    target_scale: tuple[float, float] | None = None
    """The mean and the spread of a numeric target, which single precision may not hold as it is."""

    @classmethod
    def fit(cls, features: Table, target: Target, context: Context) -> Self:
        context = replace(context, compute=context.compute.for_rows(len(target)))
        encoding, (target, scale) = PlainEncoding.fit(features), target.standardized()
        rows = xgboost.QuantileDMatrix(
            encoding.encode(features),
            target.values,
            weight=target.weights,
            feature_types=encoding.types,
            enable_categorical=True,
            nthread=context.compute.threads,
        )
        parameters = base_parameters(target, context) | {"max_depth": DEPTH}
        return cls(encoding, on_cpu(xgboost.train(parameters, rows, TREES)), scale)

    @property
    def class_weights(self) -> None:
        return None

    def predict(self, features: Table) -> Floats:
        return to_outputs(margins(self.booster, self.encoding.encode(features)), self.target_scale)


def _labels(column: Column) -> pd.Index:
    return pd.Index(pd.array(column.entry_labels(), dtype=TEXT_DTYPE))
