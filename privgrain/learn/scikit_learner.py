"""Any scikit-learn classifier as the learner of a method. It is stored by skops, and never pickled."""

import base64
import hashlib
import inspect
import re
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import numpy as np
import skops.io
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from privgrain.errors import InputError
from privgrain.learn.boosting import to_probabilities
from privgrain.learn.design_matrix import DesignMatrix
from privgrain.learn.target import Target
from privgrain.prepare.base import Context
from privgrain.table.sets import Floats
from privgrain.table.table import Table

# Harmless, but not on skops's own list.
_PLAIN_TYPES = ("numpy.dtype", "collections.OrderedDict", "collections.defaultdict")


@dataclass(frozen=True, eq=False)
class ScikitLearner:
    """`learner_for` makes a subclass for each classifier."""

    classifier: ClassVar[Any]
    version: ClassVar[str]

    design: DesignMatrix
    classes: int
    stored: str
    """The fitted classifier in skops's format, as base64."""

    @classmethod
    def fit(cls, features: Table, target: Target, context: Context) -> Self:
        design, classifier = DesignMatrix.fit(features), clone(cls.classifier)
        parameters = classifier.get_params().items()
        unseeded = [name for name, value in parameters if name.endswith("random_state") and value is None]
        classifier.set_params(**dict.fromkeys(unseeded, context.seed))
        weights = {_weight_parameter(classifier): target.weights} if target.is_weighted else {}
        classifier.fit(design.encode(features), target.values, **weights)
        return cls(design, target.classes, base64.b64encode(skops.io.dumps(classifier)).decode())

    @property
    def class_weights(self) -> None:
        return None

    def predict(self, features: Table) -> Floats:
        """A classifier without probabilities is ranked by its decision function, or else by its labels."""
        X, fitted = self.design.encode(features), self._fitted
        if hasattr(fitted, "predict_proba"):
            known = fitted.predict_proba(X)
        elif hasattr(fitted, "decision_function"):
            known = to_probabilities(fitted.decision_function(X).reshape(len(X), -1))
        else:
            known = fitted.predict(X)[:, None] == fitted.classes_
        chances = np.zeros((len(X), self.classes))
        chances[:, fitted.classes_] = known
        return chances

    @cached_property
    def _fitted(self) -> Any:
        """A model file may hold classes of scikit-learn and of the classifier's packages, and no other."""
        parts = [self.classifier, *self.classifier.get_params().values()]
        packages = {"sklearn", *(_package(type(part)) for part in parts if hasattr(part, "get_params"))}
        functions = [f"{part.__module__}.{part.__name__}" for part in parts if inspect.isfunction(part)]
        data = base64.b64decode(self.stored)
        needed = skops.io.get_untrusted_types(data=data)
        for name in needed:
            ours = name.partition(".")[0] in packages and _package(resolve_name(name)) in packages
            if not ours and name not in (*_PLAIN_TYPES, *functions):
                raise InputError(f"The model holds a {name}, which is no part of its classifier's package.")
        return skops.io.loads(data, trusted=needed)


def learner_for(found: Any) -> type[ScikitLearner]:
    """`found` is a classifier or its class. Other parameters give another version, so results are redone."""
    classifier = found() if isinstance(found, type) else found
    if not (isinstance(classifier, BaseEstimator) and is_classifier(classifier)):
        raise TypeError("its entry point must name a privgrain.plugins.Method or a scikit-learn classifier")
    described = re.sub(r" at 0x\w+", "", classifier.__repr__(N_CHAR_MAX=10**6))
    version = hashlib.sha256(described.encode()).hexdigest()[:8]
    return type("ScikitLearner", (ScikitLearner,), {"classifier": classifier, "version": version})


def _weight_parameter(classifier: Any) -> str:
    if isinstance(classifier, Pipeline):
        name, last = classifier.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    if not has_fit_parameter(classifier, "sample_weight"):
        raise InputError(f"{type(classifier).__name__} takes no weights. Leave out --weight, or use grain.")
    return "sample_weight"


def _package(found: Any) -> str:
    return getattr(found, "__module__", "").partition(".")[0]
