"""How much likelier each real row is under the release's statistics than under everybody's.

A release that keeps many statistics of few people leans towards those people, though no row is near any of
them. Each function gives a log ratio for each real row, and none knows who is a member.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular

from privgrain.audit.align.features import Feature, Matrix, ModelInputs
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

RIDGE = 0.05
FEWEST_ROWS = 10
ONE_WAY_BINS = 10
TWO_WAY_BINS, FEWEST_TWO_WAY_BINS = 4, 2
MOST_INDICATORS = 1000
# Added to each count, so that an empty cell is no infinite evidence.
PRIOR_COUNT = 2.0


def density_ratio(design: ModelInputs, classes: Feature | None = None) -> Floats:
    """Each row's log density under a Gaussian fitted to the release, minus that for the real people."""
    design = design if classes is None else design.without(classes.name)
    real, released = _classes(classes, len(design.real), len(design.released))
    ratios = np.zeros(len(real))
    for label in np.unique(real):
        people, rows = design.real[real == label], design.released[released == label]
        if min(len(people), len(rows)) >= FEWEST_ROWS and people.shape[1]:
            ratio = _log_density(people, rows) - _log_density(people, people)
            # One threshold must serve all classes.
            ratios[real == label] = ratio - np.median(ratio)
    return ratios


def one_way_ratio(features: Sequence[Feature], classes: Feature | None = None) -> Floats:
    """The sum, over columns, of the log ratio of counts in a person's bin, within their class."""
    real, released = _classes(classes, len(features[0].real), len(features[0].released))
    count = max(real.max(), released.max()) + 1
    ratios = np.zeros(len(real))
    for feature in features:
        bins = feature.bins(ONE_WAY_BINS)
        cells, width = bins[feature.real], bins.max() + 1
        people, rows = (
            np.bincount(labels * width + own, minlength=count * width).reshape(count, width)
            for labels, own in ((real, cells), (released, bins[feature.released]))
        )
        expected = people * rows.sum(axis=1, keepdims=True) / people.sum(axis=1, keepdims=True).clip(min=1)
        ratios += _log_ratio(rows, expected)[real, cells]
    return ratios


def two_way_ratio(features: Sequence[Feature]) -> Floats:
    """As `one_way_ratio`, over all pairs of columns. What the two columns say alone is counted once."""
    count = int(np.clip(MOST_INDICATORS // len(features), FEWEST_TWO_WAY_BINS, TWO_WAY_BINS))
    tables = [feature.indicators(count) for feature in features]
    real = np.hstack([table[feature.real] for table, feature in zip(tables, features, strict=True)])
    released = np.hstack([table[feature.released] for table, feature in zip(tables, features, strict=True)])
    rows, expected = released.T @ released, real.T @ real * (len(released) / len(real))
    alone = np.exp(_log_ratio(np.diag(rows), np.diag(expected)))
    together = _log_ratio(rows, expected * np.outer(alone, alone)).astype(np.float32)
    np.fill_diagonal(together, 2 * np.log(alone))
    return np.einsum("ij,ij->i", real @ together, real).astype(np.float64) / 2


def _classes(classes: Feature | None, people: int, rows: int) -> tuple[Codes, Codes]:
    if classes is None:
        return np.zeros(people, dtype=int), np.zeros(rows, dtype=int)
    return classes.real, classes.released


def _log_ratio(counts: Floats | Codes, expected: Floats) -> Floats:
    return np.log((counts + PRIOR_COUNT) / (expected + PRIOR_COUNT))


def _log_density(points: Matrix, sample: Matrix) -> Floats:
    """The Gaussian log density of each point, up to a constant that is the same for all."""
    mean = sample.mean(axis=0)
    centred = (sample - mean).astype(np.float64)
    factor = np.linalg.cholesky(centred.T @ centred / len(sample) + RIDGE * np.eye(len(mean)))
    whitened = solve_triangular(factor, (points - mean).T, lower=True, check_finite=False)
    return -np.sum(whitened**2, axis=0) / 2
