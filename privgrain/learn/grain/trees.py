"""Boosted trees over each cell's expected value and how much the cell leaves open."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import xgboost

from privgrain.learn.boosting import base_parameters, margins, on_cpu
from privgrain.learn.grain.additive import Additive
from privgrain.learn.grain.loss import mean_loss
from privgrain.learn.grain.rows import Rows
from privgrain.learn.target import Target
from privgrain.prepare.base import Context
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

PARAMETERS = {"max_depth": 6, "eta": 0.18, "colsample_bynode": 0.4, "reg_lambda": 3, "min_child_weight": 0.5}
MOST_TREES = 200
TREES_PER_LOOK = 10
LEAST_GAIN = 0.001
MOST_EFFECTS = 4


@dataclass(frozen=True, eq=False)
class Trees:
    booster: xgboost.Booster

    @classmethod
    def fit(
        cls,
        train: tuple[Rows, Target],
        validation: tuple[Rows, Target],
        additive: Additive,
        context: Context,
    ) -> Self:
        fitted, held_out = ((_features(rows, additive), target) for rows, target in (train, validation))
        (booster,) = boost(fitted, held_out, [PARAMETERS], context)
        return cls(booster)

    def scores(self, rows: Rows, additive: Additive) -> Floats:
        return centred_margins(self.booster, _features(rows, additive))


def boost(
    train: tuple[np.ndarray, Target],
    validation: tuple[np.ndarray, Target],
    settings: Sequence[Mapping[str, float]],
    context: Context,
    most_trees: int = MOST_TREES,
    least_gain: float = LEAST_GAIN,
) -> Iterator[xgboost.Booster]:
    """A booster for each setting, grown until the validation loss stops falling by the share `least_gain`."""
    (features, target), threads = train, context.compute.threads
    matrix = xgboost.QuantileDMatrix(features, target.values, weight=target.weights, nthread=threads)
    held_out = xgboost.DMatrix(validation[0], nthread=threads)
    for setting in settings:
        parameters = {**base_parameters(target, context), **setting, "seed": context.seed + len(target)}
        booster, best, kept = xgboost.Booster(parameters, [matrix, held_out]), np.inf, most_trees
        for count in range(1, most_trees + 1):
            booster.update(matrix, count - 1)
            if count % TREES_PER_LOOK == 0:
                scores = booster.predict(held_out, output_margin=True).reshape(held_out.num_row(), -1)
                loss = mean_loss(scores.astype(np.float64), validation[1])
                if loss > best * (1 - least_gain):
                    kept = count if loss < best else count - TREES_PER_LOOK
                    break
                best = loss
        yield on_cpu(booster[:kept])


def centred_margins(booster: xgboost.Booster, features: np.ndarray) -> Floats:
    scores = margins(booster, features)
    return scores - scores.mean(axis=1, keepdims=True) if scores.shape[1] > 1 else scores


def cell_features(tables: Sequence[np.ndarray], codes: Codes) -> np.ndarray:
    """Rows × features, from each column's entries × features."""
    cells = [
        table.astype(np.float32).take(column, axis=0) for table, column in zip(tables, codes.T, strict=True)
    ]
    # XGBoost needs one feature, even when no column says anything.
    return np.hstack(
        cells if any(table.size for table in tables) else [np.zeros((len(codes), 1), np.float32)]
    )


def _features(rows: Rows, additive: Additive) -> np.ndarray:
    tables = [
        np.hstack([entries.summary, effects[:, :MOST_EFFECTS]]) if entries.ranked else entries.summary
        for entries, effects in zip(rows.entries, additive.effects(rows), strict=True)
    ]
    return cell_features(tables, rows.codes)
