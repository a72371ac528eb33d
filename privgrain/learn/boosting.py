"""XGBoost as every learner here calls and stores it."""

import json
from typing import Any

import numpy as np
import xgboost
from scipy.special import softmax

from privgrain.io.plain import converter
from privgrain.learn.target import Target
from privgrain.prepare.base import Context
from privgrain.table.sets import Floats


def base_parameters(target: Target, context: Context) -> dict[str, Any]:
    if target.classes > 2:
        objective = {"objective": "multi:softprob", "num_class": target.classes}
    else:
        objective = {"objective": "binary:logistic" if target.classes else "reg:squarederror"}
    compute = context.compute
    return objective | {
        "tree_method": "hist",
        "device": compute.device,
        "nthread": compute.threads,
        "seed": context.seed,
    }


def margins(booster: xgboost.Booster, features: np.ndarray, start: np.ndarray | None = None) -> Floats:
    """Raw scores, rows × outputs."""
    scores = booster.inplace_predict(features, predict_type="margin", base_margin=start)
    return np.asarray(scores, dtype=np.float64).reshape(len(features), -1)


def to_probabilities(scores: Floats) -> Floats:
    """Rows × classes, from one log-odds or from one score a class."""
    return softmax(np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores, axis=1)


def to_outputs(scores: Floats, target_scale: tuple[float, float] | None) -> Floats:
    """Probabilities; or numbers, given the scale from `Target.standardized`."""
    return to_probabilities(scores) if target_scale is None else target_scale[0] + target_scale[1] * scores


def on_cpu(booster: xgboost.Booster) -> xgboost.Booster:
    """Move a booster to the CPU, so that a stored model opens on a machine with no GPU."""
    booster.set_param({"device": "cpu"})
    return booster


converter.register_unstructure_hook(xgboost.Booster, lambda booster: json.loads(booster.save_raw("json")))
converter.register_structure_hook(
    xgboost.Booster, lambda plain, _: xgboost.Booster(model_file=bytearray(json.dumps(plain).encode()))
)
