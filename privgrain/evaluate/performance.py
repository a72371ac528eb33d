"""How well a model trained on a table predicts real rows that were set aside."""

from dataclasses import dataclass

import numpy as np
import xgboost
from sklearn.metrics import r2_score

from privgrain.anonymize.distribution import UNTOUCHED
from privgrain.errors import InputError, listing
from privgrain.learn.boosting import base_parameters, margins, on_cpu, to_probabilities
from privgrain.learn.design_matrix import DesignMatrix
from privgrain.learn.grain.learner import GrainLearner
from privgrain.learn.scores import score
from privgrain.learn.target import Target
from privgrain.prepare.base import Context
from privgrain.runtime.compute import Compute
from privgrain.runtime.stopwatch import Stopwatch
from privgrain.table.column import Codes, Column, Grain
from privgrain.table.sets import Floats
from privgrain.table.table import Table

QUICK = {
    "max_depth": 4,
    "eta": 0.1,
    "min_child_weight": 2,
    "subsample": 0.8,
    "colsample_bynode": 0.5,
    "max_bin": 128,
}
FEW_GENERALIZED = 0.05
SEARCH_NAMES = ("halving", "grid", "random", "bayesian", "hyperband")


@dataclass(frozen=True)
class Profile:
    """`quick` is one fixed XGBoost. `paper` searches AUTOPRIV's four learners, and links by Anonymeter."""

    name: str = "quick"
    search: str = "none"

    @classmethod
    def of(cls, name: str, search: str = "halving") -> "Profile":
        if name not in ("quick", "paper"):
            raise InputError(f'There is no profile "{name}". Choose quick or paper.')
        if search not in SEARCH_NAMES:
            raise InputError(f'There is no search "{search}". Choose among {listing(SEARCH_NAMES)}.')
        return cls(name, search if name == "paper" else "none")


@dataclass(frozen=True)
class Performance:
    score: float | None
    """ROC AUC for classes, R² for a number. None when the test rows are all alike."""
    learner: str
    validation: float | None
    seconds: float
    f1_macro: float | None = None
    """Of predicting each row's likeliest class."""


def measure_performance(
    train: Table,
    test: Table,
    target: str,
    profile: Profile,
    seed: int,
    compute: Compute,
    origin: Codes | None = None,
) -> Performance:
    """Train on `train` and score on `test`. A generalized release is learned by grain under any profile."""
    watch, context = Stopwatch(), Context(seed, {"threshold": "off"}, UNTOUCHED, compute.for_rows(len(train)))
    origin = None if origin is None else origin[train[target].is_exact]
    train, test = train.take(train[target].is_exact), test.take(test[target].is_exact)
    unlearned = {target, train.roles.person, train.roles.weight}
    features = train.with_columns(column for column in train if column.name not in unlearned)
    labels, validation = train[target], None
    classes = 0 if labels.kind.ordered else len(labels.values)
    learned = Target(labels.codes if classes else labels.numbers(), classes, np.ones(len(train)))
    if len(labels.values) < 2 or not features.columns:
        learner, predicted = "constant", np.full((len(test), 1), 1.0 if classes else np.sum(labels.values))
    elif any(_was_generalized(column, test[column.name]) for column in features):
        learner, predicted = "grain", GrainLearner.fit(features, learned, context).predict(test)
    else:
        design = DesignMatrix.fit(features)
        X, unseen = design.encode(features), design.encode(test)
        if profile.name == "paper" and classes:
            learner, validation, predicted = _searched(X, learned, origin, unseen, profile.search, context)
        else:
            learner, predicted = "xgboost", _quick(X, learned, unseen, context)
    measured, f1_macro = _scores(predicted, labels, test[target])
    return Performance(measured, learner, validation, watch.seconds, f1_macro)


def _was_generalized(column: Column, real: Column) -> bool:
    """Brackets that the real rows have too are ordinary answers, and need no special learner."""
    ours, theirs = (np.mean(c.grains() == Grain.GENERALIZED) for c in (column, real))
    return bool(ours > 2 * theirs + FEW_GENERALIZED)


def _quick(X: np.ndarray, target: Target, unseen: np.ndarray, context: Context) -> Floats:
    trees = int(np.clip(1.5 * np.sqrt(len(X)), 40, 250))
    matrix = xgboost.DMatrix(X, target.values, nthread=context.compute.threads)
    scores = margins(on_cpu(xgboost.train(base_parameters(target, context) | QUICK, matrix, trees)), unseen)
    return to_probabilities(scores) if target.classes else scores


def _searched(
    X: np.ndarray, target: Target, origin: Codes | None, unseen: np.ndarray, name: str, context: Context
) -> tuple[str, float, Floats]:
    from privgrain.evaluate import paper_learners, tuning

    grid = paper_learners.learner_grid(X.shape[1], context)
    problem = tuning.Problem.of(X, target.values, origin, grid, context.seed)
    setting, validation = tuning.tune(name, problem)
    model = problem.pipeline(setting).fit(X, target.values)
    return paper_learners.describe(setting), validation, tuning.class_scores(model, unseen, target.classes)


def _scores(predicted: Floats, learned: Column, truth: Column) -> tuple[float | None, float | None]:
    """AUC and macro F1 for classes; R² alone for a number."""
    if len(truth.values) < 2:
        return None, None
    if truth.kind.ordered:
        return float(r2_score(truth.numbers(), predicted[:, 0])), None
    # A class that training lacked gets the column of zeros, and so an AUC of one half.
    chances = np.pad(predicted, ((0, 0), (0, 1)))[:, learned.values.get_indexer(truth.values)]
    found = score(truth.codes, chances, truth.values.get_indexer(learned.values)[predicted.argmax(axis=1)])
    return found.auc, found.f1_macro
