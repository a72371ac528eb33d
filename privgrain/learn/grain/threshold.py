"""The decision rule with the best macro F1, from calibrated probabilities."""

import numpy as np

from privgrain.table.sets import Floats

FACTORS = np.exp(np.linspace(-3, 3, 49))
MOST_ROWS = 20_000
SWEEPS = 2


def fit_class_weights(probabilities: Floats, row_weights: Floats | None = None) -> Floats:
    """What to multiply each class's probability by. With two classes, that is a threshold.

    The F1 maximized is the one that the probabilities expect. It is smooth, where the F1 observed on a
    few hundred validation labels has its peak at a chance place.
    """
    rows = slice(None, None, 1 + len(probabilities) // MOST_ROWS)
    probabilities, classes = probabilities[rows], probabilities.shape[1]
    mass = np.ones(len(probabilities)) if row_weights is None else row_weights[rows]
    everybody, totals, weights = np.arange(len(mass)), mass @ probabilities, np.ones(classes)

    def expected_f1(predicted: np.ndarray) -> float:
        right = np.bincount(predicted, mass * probabilities[everybody, predicted], classes)
        return float(np.mean(2 * right / (np.bincount(predicted, mass, classes) + totals)))

    # The nearest to 1 comes first, and so wins a tie.
    factors = FACTORS[np.argsort(np.abs(np.log(FACTORS)), kind="stable")]
    for label in [1] if classes == 2 else list(range(classes)) * SWEEPS:
        weights[label] = 0
        rival = np.argmax(probabilities * weights, axis=1)
        own, to_beat = probabilities[:, label].copy(), probabilities[everybody, rival] * weights[rival]
        rules = (np.where(own * factor > to_beat, label, rival) for factor in factors)
        weights[label] = factors[np.argmax([expected_f1(rule) for rule in rules])]
    return weights
