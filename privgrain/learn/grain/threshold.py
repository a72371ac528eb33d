"""The decision rule with the best macro F1, from calibrated probabilities."""

import numpy as np

from privgrain.table.sets import Floats

FACTORS = np.exp(np.linspace(-3, 3, 49))
MOST_ROWS = 20_000
SWEEPS = 2


def fit_class_weights(probabilities: Floats) -> Floats:
    """What to multiply each class's probability by. With two classes, that is a threshold.

    The F1 maximized is the one that the probabilities expect. It is smooth, where the F1 observed on a
    few hundred validation labels has its peak at a chance place.
    """
    probabilities = probabilities[:: 1 + len(probabilities) // MOST_ROWS]
    classes = probabilities.shape[1]
    weights = np.ones(classes)
    # The nearest to 1 comes first, and so wins a tie.
    factors = FACTORS[np.argsort(np.abs(np.log(FACTORS)), kind="stable")]
    for label in [1] if classes == 2 else list(range(classes)) * SWEEPS:
        weights[label] = 0
        rival = np.argmax(probabilities * weights, axis=1)
        to_beat = np.max(probabilities * weights, axis=1)
        rules = (np.where(probabilities[:, label] * factor > to_beat, label, rival) for factor in factors)
        weights[label] = factors[np.argmax([_expected_f1(probabilities, rule) for rule in rules])]
    return weights


def _expected_f1(probabilities: Floats, predicted: np.ndarray) -> float:
    classes = probabilities.shape[1]
    right = np.bincount(predicted, probabilities[np.arange(len(predicted)), predicted], classes)
    return float(np.mean(2 * right / (np.bincount(predicted, minlength=classes) + probabilities.sum(axis=0))))
