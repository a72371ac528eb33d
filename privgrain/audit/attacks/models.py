"""Models that an attacker trains on the release to predict one column from the others that they know."""

from dataclasses import dataclass

import numpy as np
import xgboost
from scipy.special import softmax

from privgrain.audit.align.features import Feature, Matrix, ModelInputs, standardized
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

# The rarer categories of a column share one class.
CLASSES = 8
MOST_TRAINING_ROWS = 20_000
ROUNDS = 25
# Deep and barely penalized: what the attacker wants is what the model memorizes.
TREES = {"max_depth": 6, "eta": 0.3, "max_bin": 32, "colsample_bynode": 0.5, "nthread": 1, "seed": 0}
RIDGE = 0.01


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a model expects of one column, for each real row."""

    secret: Feature
    outputs: Matrix
    """Rows × the share of each class; or one normal score, standardized."""

    @property
    def guesses(self) -> Codes:
        """The commonest value of the likeliest class, or the value nearest to the predicted number."""
        if self.secret.has_classes:
            bins, counts = self.secret.bins(CLASSES), self.secret.aligned.counts
            commonest = [np.argmax(np.where(bins == label, counts, -1)) for label in range(bins.max() + 1)]
            return np.array(commonest)[self.outputs.argmax(axis=1)]
        scores = _outputs(self.secret)[:-1, 0]
        return np.searchsorted((scores[:-1] + scores[1:]) / 2, self.outputs[:, 0])

    @property
    def losses(self) -> Floats:
        """The log loss or the squared error at each row's true value."""
        truth = _outputs(self.secret)[self.secret.real]
        if self.secret.has_classes:
            return -np.log(np.sum(truth * self.outputs, axis=1).clip(min=1e-6))
        return np.sum((truth - self.outputs) ** 2, axis=1) / 2


def boosted(known: ModelInputs, secret: Feature, *, on_real: bool = False) -> Prediction:
    """Boosted trees, trained on the release or, as the reference, on all the real people."""
    known = known.without(secret.name)
    inputs, codes = (known.real, secret.real) if on_real else (known.released, secret.released)
    inputs, truth = inputs[:MOST_TRAINING_ROWS], _outputs(secret)[codes[:MOST_TRAINING_ROWS]]
    if not secret.has_classes:
        return Prediction(secret, _margins({}, inputs, truth[:, 0], known.real))
    present = np.flatnonzero(truth.any(axis=0))
    labels, shares = truth[:, present].argmax(axis=1), np.zeros((len(known.real), truth.shape[1]), np.float32)
    if len(present) > 2:
        margins = _margins(
            {"objective": "multi:softprob", "num_class": len(present)}, inputs, labels, known.real
        )
    else:
        margins = np.pad(
            _margins({"objective": "binary:logistic"}, inputs, labels, known.real), ((0, 0), (1, 0))
        )
    shares[:, present] = softmax(margins[:, : len(present)], axis=1)
    return Prediction(secret, shares)


def linear(known: ModelInputs, secrets: list[Feature]) -> list[Prediction]:
    """A ridge regression of each secret on the other known columns. One inverse serves them all."""
    mean = known.released.mean(axis=0)
    inputs, people = (known.released - mean).astype(np.float64), known.real - mean
    precision = np.linalg.inv(inputs.T @ inputs + RIDGE * len(inputs) * np.eye(len(mean)))
    predictions = []
    for secret in secrets:
        truth, own = _outputs(secret)[secret.released], known.owners == secret.name
        weights = precision @ (inputs.T @ truth)
        # The weights that the regression would have had without the secret's own scores among its inputs.
        weights -= precision[:, own] @ np.linalg.solve(precision[np.ix_(own, own)], weights[own])
        predictions.append(Prediction(secret, people @ weights.astype(np.float32) + truth.mean(axis=0)))
    return predictions


def _outputs(secret: Feature) -> Matrix:
    """Codes × what a model is taught for that value."""
    if secret.has_classes:
        bins = secret.bins(CLASSES)
        return np.eye(bins.max() + 1, dtype=np.float32)[bins]
    return standardized(secret.scores(CLASSES)[:, :1], secret.real)


def _margins(objective: dict[str, object], inputs: Matrix, truth: np.ndarray, people: Matrix) -> Matrix:
    training = xgboost.QuantileDMatrix(inputs, truth, nthread=1, max_bin=TREES["max_bin"])
    trees = xgboost.train(TREES | objective, training, ROUNDS)
    return trees.inplace_predict(people, predict_type="margin").reshape(len(people), -1)
