"""Cross-validation of a method, and which columns it leans on."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from privgrain.anonymize.choices import blur_towards
from privgrain.learn.folds import assign_folds
from privgrain.learn.methods import MethodChoice
from privgrain.learn.model import Model
from privgrain.learn.scores import Scores, score
from privgrain.learn.target import Labelled
from privgrain.prepare.base import Context
from privgrain.seeds import generator
from privgrain.table.derive import with_derived_hierarchies
from privgrain.table.persons import holders
from privgrain.table.table import concat_tables

FOLDS = 5
FEWEST_ROWS = 2 * FOLDS
# So many held-out rows fix a score to about ±.005, so a large table needs only some of its folds.
ENOUGH_ROWS = 20_000
CELLS_TO_SHUFFLE = 1_000_000


@dataclass(frozen=True)
class Fold:
    rows: int
    scores: Scores
    auc_lost: dict[str, float]


@dataclass(frozen=True)
class Validation:
    """A method's scores in cross-validation, and the columns that it leans on."""

    rows: int
    folds: int
    scores: dict[str, tuple[float, float]]
    """Each score's mean and standard deviation over the folds."""
    importance: dict[str, float]
    """The AUC lost when a column is shuffled, the greatest first."""

    @classmethod
    def of(cls, folds: Sequence[Fold]) -> "Validation":
        scores = {}
        for name in asdict(folds[0].scores):
            if known := [value for fold in folds if (value := getattr(fold.scores, name)) is not None]:
                scores[name] = float(np.mean(known)), float(np.std(known))
        ranked = [fold.auc_lost for fold in folds if fold.auc_lost]
        lost = {
            name: float(np.mean([fold[name] for fold in ranked])) for name in (ranked[0] if ranked else ())
        }
        importance = dict(sorted(lost.items(), key=lambda item: -item[1]))
        return cls(sum(fold.rows for fold in folds), len(folds), scores, importance)


def validate_folds(labelled: Labelled, method: MethodChoice, context: Context) -> list[Callable[[], Fold]]:
    """One piece of work per fold. Everything, the threshold too, is fitted without the fold's rows."""
    target = labelled.as_target()
    folds = assign_folds(target, FOLDS, generator(context.seed, "validation"))
    # The only person of a class stays in training.
    persons = target.strata()[0]
    folds[np.isin(persons, persons[holders(target.values, persons)[target.values] == 1])] = -1
    count = int(np.clip(np.ceil(ENOUGH_ROWS * FOLDS / len(target)), 2, FOLDS))
    held_out = [folds == fold for fold in range(count)]
    return [partial(_validate, labelled, rows, method, context) for rows in held_out if rows.any()]


def _validate(labelled: Labelled, held_out: np.ndarray, method: MethodChoice, context: Context) -> Fold:
    train, test = labelled.take(~held_out), labelled.take(held_out)
    model = Model.fit(train, method, context)
    if context.expect:
        features = test.features.with_hierarchies(with_derived_hierarchies(train.features).hierarchies)
        test = replace(test, features=blur_towards(features, context.expect, context.seed))
    probabilities = model.probabilities(test.features)
    scores = score(test.codes_among(model.labels), probabilities, model.decide(probabilities))
    return Fold(len(test.features), scores, _auc_lost(model, test, generator(context.seed, "shuffle")))


def _auc_lost(model: Model, test: Labelled, random: np.random.Generator) -> dict[str, float]:
    """The AUC lost by shuffling each column. All are predicted in one call, as encoding is the cost."""
    names = test.features.names
    test = test.take(random.permutation(len(test.features))[: max(200, CELLS_TO_SHUFFLE // len(names) ** 2)])
    features, truth = test.features, test.codes_among(model.labels)
    shuffled = features.take(random.permutation(len(features)))
    tables = [
        features.with_columns(shuffled[name] if c.name == name else c for c in features) for name in names
    ]
    parts = np.split(model.probabilities(concat_tables([features, *tables])), len(names) + 1)
    whole, *rest = (score(truth, part, model.decide(part)).auc for part in parts)
    return {
        name: whole - auc
        for name, auc in zip(names, rest, strict=True)
        if whole is not None and auc is not None
    }
