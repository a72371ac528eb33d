"""Folds for validation."""

import numpy as np

from privgrain.learn.target import Target
from privgrain.table.column import Codes


def assign_folds(target: Target, folds: int, random: np.random.Generator) -> Codes:
    """Each row's fold, which is its person's. Classes, or ranges of a numeric target, are spread evenly."""
    persons, strata = target.strata()
    shuffled = random.permutation(len(strata))
    assigned = np.empty(len(strata), dtype=np.int32)
    assigned[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % folds
    return assigned[persons]
