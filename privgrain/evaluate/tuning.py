"""Five ways to search the learners' settings, each by 2×5 cross-validation of ROC AUC."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    ParameterGrid,
    RandomizedSearchCV,
    StratifiedGroupKFold,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from privgrain.errors import InputError
from privgrain.evaluate.paper_learners import Grid
from privgrain.learn.scores import ranking_auc
from privgrain.seeds import generator
from privgrain.table.column import Codes

REPEATS, FOLDS = 2, 5
TRIALS = 50
FACTOR = 3
# The smallest sample of a halving search is expected to hold this many rows of the rarest class.
RARE_ROWS = 25

Found = tuple[dict[str, Any], float]


@dataclass(frozen=True, eq=False)
class Problem:
    X: np.ndarray
    y: Codes
    folds: list[tuple[Codes, Codes]]
    grid: Grid
    seed: int

    @classmethod
    def of(cls, X: np.ndarray, y: Codes, origin: Codes | None, grid: Grid, seed: int) -> "Problem":
        """Make the folds. Rows made from one real row share a fold, so that none is tested on its sibling."""
        if np.sort(np.bincount(y))[-2] < FOLDS:
            raise InputError(f"The paper's profile needs two classes of at least {FOLDS} rows. Use quick.")
        splitter = StratifiedKFold if origin is None else StratifiedGroupKFold
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            splits = [
                splitter(FOLDS, shuffle=True, random_state=seed + n).split(X, y, origin)
                for n in range(REPEATS)
            ]
            return cls(X, y, [fold for split in splits for fold in split], grid, seed)

    @property
    def fewest_rows(self) -> int:
        counts = np.bincount(self.y)
        needed = RARE_ROWS * len(self.y) / counts[counts > 0].min()
        return int(min(len(self.y), max(len(self.y) / FACTOR**3, needed)))

    def pipeline(self, setting: dict[str, Any] | None = None) -> Pipeline:
        steps = Pipeline([("scale", StandardScaler()), ("model", self.grid[0]["model"][0])])
        return steps.set_params(**clone(setting or {}, safe=False))

    def validate(self, setting: dict[str, Any], rows: int) -> float:
        """The mean AUC when each fold trains on its part of a sample of so many rows."""
        sampled = generator(self.seed, "sample").permutation(len(self.y)) < rows
        folds = [(train[sampled[train]], test) for train, test in self.folds]
        try:
            areas = cross_val_score(
                self.pipeline(setting), self.X, self.y, cv=folds, scoring=fold_auc, error_score=0
            )
        except ValueError:
            return 0.0  # It could be fitted on no fold.
        return float(areas.mean())


def tune(name: str, problem: Problem) -> Found:
    """The best setting and its validation AUC. One that cannot be fitted on a fold scores 0 there."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitFailedWarning)
        return SEARCHES[name](problem)


def class_scores(model: Pipeline, X: np.ndarray, classes: int) -> np.ndarray:
    """Rows × classes. A class that the model never saw scores the same in every row."""
    known = model.predict_proba(X) if hasattr(model, "predict_proba") else model.decision_function(X)
    scores = np.zeros((len(X), max(classes, model.classes_.max() + 1)))
    scores[:, model.classes_] = (known if known.ndim == 2 else np.column_stack([-known, known]))[
        :, : len(model.classes_)
    ]
    return scores


def fold_auc(model: Pipeline, X: np.ndarray, y: Codes) -> float:
    """The AUC on one fold. A fold of one class gives 0.5, and so favours no setting."""
    area = ranking_auc(y, class_scores(model, X, y.max() + 1))
    return 0.5 if area is None else area


def _by_scikit_learn(problem: Problem, kind: type, **options: Any) -> Found:
    found = kind(
        problem.pipeline(),
        problem.grid,
        scoring=fold_auc,
        cv=problem.folds,
        refit=False,
        error_score=0,
        return_train_score=False,
        **options,
    )
    found.fit(problem.X, problem.y)
    return found.best_params_, float(found.best_score_)


def _by_optuna(problem: Problem, sampler: optuna.samplers.BaseSampler, hyperband: bool) -> Found:
    total, scores = len(problem.y), {}
    rungs = int(np.log(total / problem.fewest_rows) / np.log(FACTOR) + 1e-9) if hyperband else 0
    settings = {}

    def objective(trial: optuna.Trial) -> float:
        learner = trial.suggest_categorical("learner", range(len(problem.grid)))
        places = {
            key: trial.suggest_int(f"{learner} {key}", 0, len(values) - 1)
            for key, values in problem.grid[learner].items()
        }
        setting = settings[trial.number] = {
            key: problem.grid[learner][key][place] for key, place in places.items()
        }
        for rung in range(rungs + 1):
            key = (learner, *places.values(), rung)
            if key not in scores:
                scores[key] = problem.validate(setting, total // FACTOR ** (rungs - rung))
            trial.report(scores[key], FACTOR**rung)
            if rung < rungs and trial.should_prune():
                raise optuna.TrialPruned
        return scores[key]

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    pruner = (
        optuna.pruners.HyperbandPruner(1, FACTOR**rungs, FACTOR) if hyperband else optuna.pruners.NopPruner()
    )
    # Hyperband assigns trials to brackets by the study's name.
    study = optuna.create_study(
        sampler=sampler, pruner=pruner, direction="maximize", study_name=str(problem.seed)
    )
    study.optimize(objective, TRIALS)
    return settings[study.best_trial.number], study.best_value


SEARCHES: dict[str, Callable[[Problem], Found]] = {
    "halving": lambda p: _by_scikit_learn(
        p, HalvingGridSearchCV, factor=FACTOR, min_resources=p.fewest_rows, random_state=p.seed
    ),
    "grid": lambda p: _by_scikit_learn(p, GridSearchCV),
    "random": lambda p: _by_scikit_learn(
        p, RandomizedSearchCV, n_iter=min(TRIALS, len(ParameterGrid(p.grid))), random_state=p.seed
    ),
    "bayesian": lambda p: _by_optuna(p, optuna.samplers.TPESampler(seed=p.seed), hyperband=False),
    "hyperband": lambda p: _by_optuna(p, optuna.samplers.RandomSampler(p.seed), hyperband=True),
}
