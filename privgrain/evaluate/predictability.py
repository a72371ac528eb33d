"""How well each column is predicted from the others, by linear models learned from a release."""

import numpy as np

from privgrain.synthesize.moments import Features
from privgrain.table.sets import Floats
from privgrain.table.table import Table

RIDGE = 0.02
MOST_ROWS = 20_000
# With less to predict than this, on average, the share that is kept is noise.
LEAST_EXPLAINED = 0.05


def predictability(release: Table, real: Table, test: Table) -> float:
    """The share of the columns' mean R² on `test` that is kept when the models learn from the release."""
    features = Features(real)
    unseen, owners = features.of(test)
    if not len(owners):
        return 1.0
    ours, theirs = (
        _explained(features.of(table)[0][:MOST_ROWS], unseen, owners) for table in (release, real)
    )
    return float(1 + (ours - theirs) / max(theirs, LEAST_EXPLAINED))


def _explained(training: Floats, unseen: Floats, owners: np.ndarray) -> float:
    """The inverse of the covariance holds every column's regression on all the others."""
    covariance = np.atleast_2d(np.cov(training, rowvar=False))
    precision = np.linalg.inv(covariance + (RIDGE + len(owners) / len(training)) * np.eye(len(owners)))
    products, shares = (unseen - training.mean(axis=0)) @ precision, []
    for own in (np.flatnonzero(owners == owner) for owner in np.unique(owners)):
        errors = products[:, own] @ np.linalg.inv(precision[np.ix_(own, own)])
        shares.append(1 - np.sum(errors**2) / max(np.sum(unseen[:, own] ** 2), 1e-9))
    return float(np.mean(np.clip(shares, -1, 1)))
