import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from privgrain import GrainClassifier, GrainEncoder, GrainRegressor, InputError
from privgrain.anonymize.choices import anonymize
from privgrain.anonymize.distribution import Distribution
from privgrain.table.derive import with_derived_hierarchies
from tests.people import labelled, people

NOT_COUNTS = {"check_sample_weight_equivalence_on_dense_data": "Repeated rows fall in several inner folds."}


@parametrize_with_checks(
    [GrainClassifier(n_jobs=1), GrainRegressor(n_jobs=1), GrainEncoder()],
    expected_failed_checks=lambda estimator: NOT_COUNTS,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def mixed(hierarchies):
    frame = people(600)
    features = with_derived_hierarchies(labelled(frame, hierarchies).features)
    return anonymize(features, Distribution.parse("50-35-15"), 0).to_frame().astype(object), frame


def test_cross_validation_and_grid_search(mixed, hierarchies):
    X, frame = mixed
    grid = GridSearchCV(
        GrainClassifier(hierarchies, n_jobs=1), {"expect": [None, "50-35-15"]}, cv=2, scoring="roc_auc"
    )
    assert grid.fit(X, frame["outcome"]).best_score_ > 0.8
    assert list(grid.best_estimator_.classes_) == ["no", "yes"]


def test_encoder_in_a_pipeline_with_no_hierarchies(mixed):
    X, frame = mixed
    pipeline = make_pipeline(GrainEncoder(), StandardScaler(), LogisticRegression())
    assert cross_val_score(pipeline, X, frame["outcome"], cv=3, scoring="roc_auc").mean() > 0.8


def test_encoder_gives_expected_values():
    X = pd.DataFrame({"age": [30, 30, 39, 60, "[30-39]", None] * 20})
    encoded = GrainEncoder().set_output(transform="pandas").fit_transform(X)
    assert encoded["age"].tolist()[:5] == pytest.approx([30, 30, 39, 60, 33], abs=0.3)
    assert encoded["age_blur"].tolist()[:6] == pytest.approx([0, 0, 0, 0, 0.8, 1], abs=0.02)


def test_regressor_reads_sets(mixed, hierarchies):
    X, frame = mixed
    y = 1000 * frame["age"]
    model = GrainRegressor(hierarchies, n_jobs=1).fit(X, y)
    rows = pd.DataFrame({"age": ["33", "[60-69]", "young"], "country": "*", "hours": "*", "sex": "*"})
    assert model.predict(rows) == pytest.approx([33_000, 64_500, 34_500], abs=3000)


def test_likeliest_class_unless_a_threshold_is_asked_for(mixed):
    X, frame = mixed
    for fit_threshold in (False, True):
        model = GrainClassifier(fit_threshold=fit_threshold, n_jobs=1).fit(X, frame["outcome"])
        assert (model.threshold_ < 0.5) == fit_threshold
        assert np.array_equal(model.predict(X) == "yes", model.predict_proba(X)[:, 1] > model.threshold_)


def test_columns_are_matched_by_name(mixed):
    X, frame = mixed
    model = GrainClassifier(n_jobs=1).fit(X, frame["outcome"])
    assert np.array_equal(model.predict_proba(X.iloc[:, ::-1].assign(extra=1)), model.predict_proba(X))
    with pytest.raises(InputError, match='lacks "hours"'):
        model.predict(X.drop(columns="hours"))
