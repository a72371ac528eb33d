"""Folds for validation."""

import numpy as np

from privgrain.learn.target import Target
from privgrain.table.column import Codes


def assign_folds(target: Target, folds: int, random: np.random.Generator) -> Codes:
    """Each row's fold. Classes, or ranges of a numeric target, are spread evenly."""
    shuffled = random.permutation(len(target))
    assigned = np.empty(len(target), dtype=np.int32)
    assigned[shuffled[np.argsort(target.values[shuffled], kind="stable")]] = np.arange(len(target)) % folds
    return assigned
