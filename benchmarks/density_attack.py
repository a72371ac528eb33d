"""A plain membership attack on a release's statistics. It shares no code with the audit that it checks.

Numbers become normal scores by rank and categories become indicators. Within each class of the target, one
Gaussian is fitted to the release and one to the pool of real people. A person's score is the log ratio.
"""

import numpy as np
import pandas as pd
from scipy.stats import multivariate_normal, norm
from sklearn.metrics import roc_curve

RIDGE = 0.1


def advantage(release: pd.DataFrame, members: pd.DataFrame, control: pd.DataFrame, target: str) -> float:
    """The largest true-positive rate less the false-positive rate. Cells are text, as in a file."""
    rows = pd.concat([members, control, release], ignore_index=True)
    classes, pool = rows.pop(target).to_numpy(object), len(members) + len(control)
    features = np.hstack([_encoded(rows[name]) for name in rows])
    real, scores = np.arange(len(rows)) < pool, np.zeros(len(rows))
    for label in set(classes[real]):
        people, released = features[real & (classes == label)], features[~real & (classes == label)]
        if min(len(people), len(released)) > 1:
            scores[real & (classes == label)] = _log_density(people, released) - _log_density(people, people)
    false_positives, true_positives, _ = roc_curve(np.arange(pool) < len(members), scores[real])
    return float(np.max(true_positives - false_positives))


def _encoded(cells: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    if numbers.nunique() < cells.nunique() / 2:
        return pd.get_dummies(cells).to_numpy(float)
    scores = norm.ppf(numbers.rank() / (numbers.count() + 1))
    return np.column_stack([np.nan_to_num(scores), numbers.isna()])


def _log_density(points: np.ndarray, sample: np.ndarray) -> np.ndarray:
    covariance = np.cov(sample, rowvar=False) + RIDGE * np.eye(sample.shape[1])
    return multivariate_normal(sample.mean(axis=0), covariance).logpdf(points)
