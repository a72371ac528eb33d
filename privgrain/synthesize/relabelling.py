"""Drawing a synthetic row's class from a model of the real table.

A synthesizer that treats all columns alike blurs how the class depends on the others. Drawing the class
last, from a smooth classifier, restores that. The audit attacks the result like any other.
"""

from dataclasses import replace

import numpy as np

from privgrain.anonymize.distribution import UNTOUCHED
from privgrain.io.digest import digest
from privgrain.learn.grain.learner import GrainLearner
from privgrain.learn.target import MOST_CLASSES, Target
from privgrain.prepare.base import Context
from privgrain.synthesize.interface import Setting, SettingValues, SynthesisRequest, library_seed
from privgrain.table.table import Table

LABELS = Setting("model", words=("model", "own"))
BALANCING_ROUNDS = 30

# A search makes many variants of the same few subsets, and they can share each one's classifier.
KEPT_CLASSIFIERS = 10
_latest: dict[str, GrainLearner] = {}


def relabelled(made: Table, real: Table, request: SynthesisRequest, settings: SettingValues) -> Table:
    """With `labels=own`, or with no classes to draw, the synthesizer's own target stays."""
    if settings["labels"] == "own" or request.target is None or not request.has_classes:
        return made
    target, random = real[request.target], request.random("labels")
    if not 2 <= target.entry_count <= MOST_CLASSES or len(real.columns) < 2:
        return made
    chances = _classifier(real, target.name, request).predict(made)
    shares = target.entry_counts() / len(target)
    for _ in range(BALANCING_ROUNDS):
        chances *= shares / chances.mean(axis=0)
        chances /= chances.sum(axis=1, keepdims=True)
    codes = np.sum(np.cumsum(chances, axis=1)[:, :-1] < random.random((len(made), 1)), axis=1)
    drawn = replace(target, codes=codes).take(np.arange(len(made)))
    return made.with_columns(drawn if column.name == target.name else column for column in made)


def _classifier(real: Table, target: str, request: SynthesisRequest) -> GrainLearner:
    key = digest(real, target, request.seed)
    if (learner := _latest.get(key)) is None:
        context = Context(
            library_seed(request.random("classifier")), {"threshold": "off"}, UNTOUCHED, request.compute
        )
        classes = Target.of_classes(real[target].codes, real[target].entry_count)
        learner = GrainLearner.fit(real.drop([target]), classes, context)
        if len(_latest) == KEPT_CLASSIFIERS:
            del _latest[next(iter(_latest))]
        _latest[key] = learner
    return learner
