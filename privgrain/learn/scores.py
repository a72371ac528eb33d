"""How good predictions are."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from privgrain.table.column import Codes
from privgrain.table.sets import Floats


@dataclass(frozen=True)
class Scores:
    f1_macro: float
    precision_macro: float
    recall_macro: float
    auc: float | None
    """The mean over the classes present of one against the rest. None when only one is present."""


def score(truth: Codes, probabilities: Floats, predicted: Codes) -> Scores:
    precision, recall, f1, _ = precision_recall_fscore_support(
        truth, predicted, average="macro", zero_division=0
    )
    return Scores(float(f1), float(precision), float(recall), ranking_auc(truth, probabilities))


def ranking_auc(truth: Codes, scores: Floats) -> float | None:
    """From rows × classes of scores: the mean, over the classes present, of one against the rest."""
    present = np.unique(truth[truth >= 0])
    ranked = present[1:] if scores.shape[1] == 2 else present
    return (
        float(np.mean([roc_auc_score(truth == c, scores[:, c]) for c in ranked]))
        if len(present) > 1
        else None
    )
