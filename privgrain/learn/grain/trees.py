"""Boosted trees over each cell's expected value and how much the cell leaves open."""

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
        """Trees are added until the validation loss stops falling by a share of `LEAST_GAIN`."""
        rows, target = train
        matrix = xgboost.QuantileDMatrix(
            _features(rows, additive), target.values, weight=target.weights, nthread=context.compute.threads
        )
        held_out = xgboost.DMatrix(_features(validation[0], additive), nthread=context.compute.threads)
        parameters = base_parameters(target, context) | PARAMETERS | {"seed": context.seed + len(rows)}
        booster, best = xgboost.Booster(parameters, [matrix, held_out]), np.inf
        for count in range(1, MOST_TREES + 1):
            booster.update(matrix, count - 1)
            if count % TREES_PER_LOOK == 0:
                scores = booster.predict(held_out, output_margin=True).reshape(held_out.num_row(), -1)
                loss = mean_loss(scores.astype(np.float64), validation[1])
                if loss > best * (1 - LEAST_GAIN):
                    return cls(on_cpu(booster[: count if loss < best else count - TREES_PER_LOOK]))
                best = loss
        return cls(on_cpu(booster[:MOST_TREES]))

    def scores(self, rows: Rows, additive: Additive) -> Floats:
        scores = margins(self.booster, _features(rows, additive))
        return scores - scores.mean(axis=1, keepdims=True) if scores.shape[1] > 1 else scores


def _features(rows: Rows, additive: Additive) -> np.ndarray:
    tables = [
        np.hstack([entries.summary, effects[:, :MOST_EFFECTS]]) if entries.ranked else entries.summary
        for entries, effects in zip(rows.entries, additive.effects(rows), strict=True)
    ]
    cells = [
        table.astype(np.float32).take(codes, axis=0)
        for table, codes in zip(tables, rows.codes.T, strict=True)
    ]
    # XGBoost needs one feature, even when no column says anything.
    return np.hstack(cells if any(table.size for table in tables) else [np.zeros((len(rows), 1), np.float32)])
