"""How good predictions are. Each task has its own scores, and all of them take weights."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from privgrain.learn.task import Task
from privgrain.table.column import Codes
from privgrain.table.sets import Floats


@dataclass(frozen=True)
class Scores:
    f1_macro: float
    precision_macro: float
    recall_macro: float
    auc: float | None
    """The mean over the classes present of one against the rest. None when only one is present."""


def score(truth: Codes, probabilities: Floats, predicted: Codes, weights: Floats | None = None) -> Scores:
    precision, recall, f1, _ = precision_recall_fscore_support(
        truth, predicted, average="macro", zero_division=0, sample_weight=weights
    )
    return Scores(float(f1), float(precision), float(recall), ranking_auc(truth, probabilities, weights))


def ranking_auc(truth: Codes, scores: Floats, weights: Floats | None = None) -> float | None:
    """From rows × classes of scores: the mean, over the classes present, of one against the rest."""
    present = np.unique(truth[truth >= 0])
    if len(present) < 2:
        return None
    ranked = present[1:] if scores.shape[1] == 2 else present
    return float(np.mean([roc_auc_score(truth == c, scores[:, c], sample_weight=weights) for c in ranked]))


@dataclass(frozen=True, eq=False)
class Predictions:
    """Rows whose target is known, beside what a model said of them."""

    task: Task
    truth: np.ndarray
    """Numbers, or positions among the labels."""
    outputs: Floats
    """Rows × labels of probabilities, or one column of numbers."""
    decided: np.ndarray
    """What was predicted, in the form of `truth`."""
    weights: Floats

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        arrays = zip(*((part.truth, part.outputs, part.decided, part.weights) for part in parts), strict=True)
        return cls(parts[0].task, *map(np.concatenate, arrays))

    def scores(self) -> dict[str, float | None]:
        """By their names in SQL. A score is None where the rows cannot give it, as when all are alike."""
        if self.task is Task.NUMBER:
            errors = self.decided - self.truth
            rmse = float(np.sqrt(self._mean(errors**2)))
            return {"r2": self.importance_score(), "rmse": rmse, "mae": self._mean(np.abs(errors))}
        of_classes = asdict(score(self.truth, self.outputs, self.decided, self.weights))
        if self.task is Task.CLASSES:
            return of_classes
        steps = self._mean(np.abs(self.decided - self.truth))
        return {
            "rps_skill": self.importance_score(),
            "mae_steps": steps,
            "kappa": self._kappa(),
            **of_classes,
        }

    def importance_score(self) -> float | None:
        """AUC, RPS skill or R²."""
        if self.task is Task.CLASSES:
            return ranking_auc(self.truth, self.outputs, self.weights)
        if self.task is Task.NUMBER:
            return self._skill(self.truth[:, None], self.outputs)
        # The ranked probability score is the squared error of the chances to be at or below each step.
        at_or_below = self.truth[:, None] <= np.arange(self.outputs.shape[1])
        return self._skill(at_or_below.astype(np.float64), np.cumsum(self.outputs, axis=1))

    def _skill(self, observed: Floats, predicted: Floats) -> float | None:
        """The share of squared error that is saved, against giving every row the mean of these rows."""
        if np.ptp(self.truth) == 0:
            return None
        usual = np.average(observed, axis=0, weights=self.weights)
        ours, theirs = (self._mean(np.sum((observed - guess) ** 2, axis=1)) for guess in (predicted, usual))
        return 1 - ours / theirs

    def _kappa(self) -> float | None:
        """Cohen's, with quadratic weights."""
        centre = self._mean(self.decided)
        by_chance = self._mean((self.truth - centre) ** 2) + self._mean((self.decided - centre) ** 2)
        return 1 - self._mean((self.truth - self.decided) ** 2) / by_chance if by_chance > 1e-12 else None

    def _mean(self, figures: np.ndarray) -> float:
        return float(np.average(figures, weights=self.weights))
