"""grain as scikit-learn estimators. They take DataFrames of exact, generalized and missing cells."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, is_regressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, check_consistent_length, check_random_state, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from privgrain.anonymize.distribution import Distribution
from privgrain.errors import InputError
from privgrain.io.reading import HierarchySource, SchemaSource
from privgrain.learn.estimator_targets import checked_weights, known_targets
from privgrain.learn.frames import FrameReader
from privgrain.learn.grain.encoding import ColumnEncoding
from privgrain.learn.grain.learner import GrainLearner
from privgrain.learn.target import Target, relative_weights
from privgrain.notes import warn
from privgrain.prepare.base import Context
from privgrain.runtime.compute import Compute
from privgrain.table.sets import Floats
from privgrain.table.table import Table
from privgrain.table.wording import counted


class _ReadsCells(BaseEstimator):
    hierarchies: HierarchySource | None
    schema: SchemaSource | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _read_training(self, X: Any) -> Table:
        self.reader_, table = FrameReader.fit(X, self.hierarchies, self.schema)
        self.n_features_in_ = len(self.reader_.names)
        if self.reader_.named:
            self.feature_names_in_ = np.array(self.reader_.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return table

    def _read(self, X: Any) -> Table:
        check_is_fitted(self)
        return self.reader_.read(X, type(self).__name__)


class _Predictor(_ReadsCells):
    expect: str | None
    device: str
    n_jobs: int | None
    random_state: Any

    def _training_rows(self, X: Any, y: ArrayLike, sample_weight: Any) -> tuple[Table, np.ndarray, Floats]:
        """The rows that have a target, with it and their weights."""
        features, (values, known) = self._read_training(X), known_targets(y, numbers=is_regressor(self))
        check_consistent_length(features.columns[0].codes, known)
        if not known.all():
            warn([f"Set aside {counted(int(np.sum(~known)), 'row')} whose target is withheld as *."])
        return features.take(known), values, checked_weights(sample_weight, len(known))[known]

    def _score(self, metric: Callable[..., float], X: Any, y: ArrayLike, sample_weight: Any) -> float:
        truth, known = known_targets(y, numbers=is_regressor(self))
        predicted, weights = self.predict(X), checked_weights(sample_weight, len(known))
        check_consistent_length(predicted, known)
        return float(metric(truth, predicted[known], sample_weight=weights[known]))

    def _fit(
        self, features: Table, values: np.ndarray, classes: int, weights: Floats, threshold: bool
    ) -> Self:
        if not (rows := weights > 0).any():
            raise InputError("Every row's weight is zero. Give some rows a weight above zero.")
        features, target = features.take(rows), Target(values[rows], classes, relative_weights(weights[rows]))
        if classes and len(np.unique(target.values)) < 2:
            raise InputError("Only one class has any weight. Give rows of at least two classes a weight.")
        if len(target) < 2:
            raise InputError("grain cannot learn from 1 sample. Give it more rows.")
        context = Context(
            int(check_random_state(self.random_state).randint(2**30)),
            {"threshold": "on" if threshold else "off"},
            Distribution.parse(self.expect) if self.expect else None,
            Compute.choose(self.device, self.n_jobs if self.n_jobs and self.n_jobs > 0 else None),
        )
        self.learner_ = GrainLearner.fit(features, target, context)
        return self

    def _predict(self, X: Any) -> Floats:
        features = self._read(X)
        return self.learner_.predict(features)


class GrainClassifier(ClassifierMixin, _Predictor):
    """A classifier with calibrated probabilities, for rows at any grain.

    Parameters
    ----------
    hierarchies : folder or mapping, optional
        What group labels such as ``Europe`` stand for; see `read_table`. Intervals, masks and sets need none.
    expect : str, optional
        How anonymized the rows to predict will be, such as ``"33-33-34"``. By default, any grain.
    fit_threshold : bool
        Predict by the rule with the best macro F1, and not the likeliest class. The rule is in
        ``class_weights_``; with two classes, ``threshold_`` is the probability that the second must pass.
    class_weight : dict or "balanced", optional
        What each label's rows are weighted by, beside ``sample_weight``. ``"balanced"`` makes all classes
        weigh the same. The probabilities are then those of a population with the weighted shares.
    schema : path, optional
        A file from ``privgrain inspect``, which says how to read each column.
    device : "auto", "cpu" or "cuda"
        ``"auto"`` takes a GPU where there is one.
    n_jobs : int, optional
        XGBoost's threads. By default, all cores.
    random_state : int, RandomState or None
        The same number gives the same model.

    Examples
    --------
    >>> X = pd.DataFrame({"age": ["25", "[20-29]", "71", ">=60"] * 25})
    >>> model = privgrain.GrainClassifier().fit(X, ["works", "works", "retired", "retired"] * 25)
    >>> model.predict(pd.DataFrame({"age": ["[70-79]"]})).tolist()
    ['retired']
    """

    # Older pickles lack it.
    class_weight: Mapping[Any, float] | str | None = None

    def __init__(
        self,
        hierarchies: HierarchySource | None = None,
        *,
        expect: str | None = None,
        fit_threshold: bool = False,
        class_weight: Mapping[Any, float] | str | None = None,
        schema: SchemaSource | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.hierarchies = hierarchies
        self.expect = expect
        self.fit_threshold = fit_threshold
        self.class_weight = class_weight
        self.schema = schema
        self.device = device
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A row whose ``y`` is ``*`` is left out. ``sample_weight`` holds survey weights, on any scale."""
        features, labels, row_weights = self._training_rows(X, y, sample_weight)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has one class only. Give rows of at least two.")
        if self.class_weight is not None:
            row_weights = row_weights * self._class_factors(labels, row_weights)[codes]
        self._fit(features, codes, len(self.classes_), row_weights, self.fit_threshold)
        fitted = self.learner_.class_weights
        weights = self.class_weights_ = np.ones(len(self.classes_)) if fitted is None else fitted
        self.threshold_ = float(weights[0] / weights.sum()) if len(weights) == 2 else None
        return self

    def predict_proba(self, X: Any) -> Floats:
        return self._predict(X)

    def predict(self, X: Any) -> np.ndarray:
        weighted = self.predict_proba(X) * self.class_weights_
        return self.classes_[np.argmax(weighted, axis=1)]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy, over the rows whose ``y`` is not ``*``."""
        return self._score(accuracy_score, X, y, sample_weight)

    def _class_factors(self, labels: np.ndarray, weights: Floats) -> Floats:
        given = dict(self.class_weight) if isinstance(self.class_weight, Mapping) else self.class_weight
        # Balancing divides by zero for a class whose rows all weigh nothing, and they stay so.
        with np.errstate(divide="ignore", invalid="ignore"):
            factors = compute_class_weight(given, classes=self.classes_, y=labels, sample_weight=weights)
        if given == "balanced":
            return np.nan_to_num(factors, posinf=0)
        if not np.all(np.isfinite(factors) & (factors >= 0)):
            raise InputError("class_weight takes a finite number of 0 or more for each label.")
        return factors


class GrainRegressor(RegressorMixin, _Predictor):
    """Predicts the target's mean, for rows at any grain.

    Parameters
    ----------
    hierarchies, expect, schema, device, n_jobs, random_state
        As for `GrainClassifier`.

    Examples
    --------
    >>> X = pd.DataFrame({"age": ["25", "[20-29]", "71", ">=60"] * 25})
    >>> model = privgrain.GrainRegressor().fit(X, [40, 38, 0, 2] * 25)
    >>> bool(model.predict(pd.DataFrame({"age": ["[70-79]"]}))[0] < 10)
    True
    """

    def __init__(
        self,
        hierarchies: HierarchySource | None = None,
        *,
        expect: str | None = None,
        schema: SchemaSource | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.hierarchies = hierarchies
        self.expect = expect
        self.schema = schema
        self.device = device
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """As `GrainClassifier.fit`. A bracket in ``y`` counts as its expected value."""
        features, numbers, weights = self._training_rows(X, y, sample_weight)
        return self._fit(features, numbers, 0, weights, threshold=False)

    def predict(self, X: Any) -> Floats:
        return self._predict(X)[:, 0]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R², over the rows whose ``y`` is not ``*``."""
        return self._score(r2_score, X, y, sample_weight)


class GrainEncoder(TransformerMixin, _ReadsCells):
    """Cells as finite numbers, for any other estimator. It never looks at the target.

    A number becomes its expected value, and a category the chance of each of its commonest values. The
    feature ``<column>_blur`` is the share of people whose value the cell allows: 0 if exact, 1 if missing.

    Parameters
    ----------
    hierarchies, schema
        As for `GrainClassifier`.

    Examples
    --------
    >>> X = pd.DataFrame({"age": ["25", "[20-29]", "71", "*"]})
    >>> privgrain.GrainEncoder().fit(X).get_feature_names_out().tolist()
    ['age', 'age_blur']
    """

    def __init__(
        self, hierarchies: HierarchySource | None = None, *, schema: SchemaSource | None = None
    ) -> None:
        self.hierarchies = hierarchies
        self.schema = schema

    def fit(self, X: Any, y: Any = None) -> Self:
        self.encodings_ = tuple(map(ColumnEncoding.fit, self._read_training(X)))
        return self

    def transform(self, X: Any) -> Floats:
        table = self._read(X)
        return np.hstack([e.features(table[e.name])[table[e.name].codes] for e in self.encodings_])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        called = self.reader_.renaming(input_features)
        names = [called[e.name] + suffix for e in self.encodings_ for suffix in e.feature_suffixes()]
        repeats = pd.Series(names).groupby(names).cumcount()
        return np.array(
            [f"{name}_{n}" if n else name for name, n in zip(names, repeats, strict=True)], dtype=object
        )
