"""The four learners of AUTOPRIV's Table II and their 56 settings. All stop after ten rounds without gain."""

from typing import Any, Self

import numpy as np
import xgboost
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.neural_network import MLPClassifier

from privgrain.learn.boosting import base_parameters, margins, on_cpu, to_probabilities
from privgrain.learn.folds import assign_folds
from privgrain.learn.target import Target
from privgrain.prepare.base import Context
from privgrain.seeds import generator
from privgrain.table.sets import Floats

PATIENCE = 10

Grid = list[dict[str, list[Any]]]


class EarlyStoppingXGBoost(ClassifierMixin, BaseEstimator):
    """XGBoost that sets its own validation rows aside, since a parameter search cannot hand it any."""

    def __init__(
        self, context: Context, n_estimators: int = 100, max_depth: int = 4, learning_rate: float = 0.1
    ) -> None:
        self.context = context
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        target = Target.of_classes(codes, max(2, len(self.classes_)))
        held = assign_folds(target, 10, generator(self.context.seed, "stopping")) == 0
        train, check = (xgboost.DMatrix(X[rows], codes[rows], nthread=1) for rows in (~held, held))
        parameters = base_parameters(target, self.context) | {
            "max_depth": self.max_depth,
            "eta": self.learning_rate,
        }
        stopping = xgboost.callback.EarlyStopping(rounds=PATIENCE, save_best=True)
        self.booster_ = on_cpu(
            xgboost.train(
                parameters,
                train,
                self.n_estimators,
                evals=[(check, "check")],
                callbacks=[stopping],
                verbose_eval=False,
            )
        )
        return self

    def predict_proba(self, X: np.ndarray) -> Floats:
        return to_probabilities(margins(self.booster_, X))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[np.argmax(self.predict_proba(X), axis=1)]


def learner_grid(width: int, context: Context) -> Grid:
    """The learners and their settings, as scikit-learn's searches take them for a step called `model`.

    The paper prints 100, 250 and 500 for SGD's alpha, at which it learns nothing; its code uses these.
    SGD and the network stop on their training loss: their validation measure is accuracy, which stands
    still on unbalanced classes, so they would stop before learning anything.
    """
    stopping = {"n_iter_no_change": PATIENCE, "random_state": context.seed}
    trees = {"n_estimators": [100, 250, 500], "max_depth": [4, 7, 10], "learning_rate": [0.01, 0.1]}
    iterative = {"alpha": [0.01, 0.1], "max_iter": [10_000, 100_000]}
    layers = [max(1, units) for units in (width // 2, 2 * width // 3, width)]
    learners: list[tuple[Any, dict[str, Any]]] = [
        (EarlyStoppingXGBoost(context), trees),
        (GradientBoostingClassifier(**stopping), trees),
        (SGDClassifier(**stopping), iterative | {"eta0": [0.01, 0.1]}),
        (
            MLPClassifier(tol=1e-3, learning_rate_init=0.01, **stopping),
            iterative | {"hidden_layer_sizes": layers},
        ),
    ]
    return [{"model": [model]} | {f"model__{k}": v for k, v in values.items()} for model, values in learners]


def describe(setting: dict[str, Any]) -> str:
    names = {"EarlyStoppingXGBoost": "xgboost", "GradientBoostingClassifier": "gradient_boosting"}
    name = type(setting["model"]).__name__
    values = ",".join(
        f"{key.removeprefix('model__')}={value}" for key, value in sorted(setting.items()) if key != "model"
    )
    return f"{names.get(name, name.removesuffix('Classifier').lower())}:{values}"
