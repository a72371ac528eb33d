"""Which marginals are measured: each column with the target, then a tree of pairs as in MST.

MST is McKenna, Miklau and Sheldon's (arXiv 2108.04978). Here it starts from the marginals with the
target, so that its pairs are those which the target does not explain.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from privgrain.synthesize.dp.budget import PrivacyBudget, noise_for
from privgrain.synthesize.dp.model import MarginalModel
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

TARGET_SHARE, CHOOSING_SHARE, PAIRS_SHARE = 0.55, 0.1, 0.35
MOST_CELLS = 100_000

Binned = tuple[Codes, int]
"""Each row's bin, and how many bins there are."""


def fit_marginals(
    columns: Sequence[Binned], target: Binned, budget: PrivacyBudget, rho: float
) -> MarginalModel:
    """Measure noisy marginals, and fit the model. With no target, pass one that has a single bin."""
    noise = noise_for(rho * TARGET_SHARE / len(columns))
    model = MarginalModel.of([_measured(target, column, budget, noise) for column in columns])
    most = max(1, len(columns) - 1)
    pairs = _chosen_pairs(
        columns, model, budget, rho * CHOOSING_SHARE / most, noise_for(rho * PAIRS_SHARE / most)
    )
    for a, b in pairs:
        noise = noise_for(rho * PAIRS_SHARE / len(pairs))
        model.link(a, b, _measured(columns[a], columns[b], budget, noise), noise)
    return model


def _measured(first: Binned, second: Binned, budget: PrivacyBudget, noise: float) -> Floats:
    return budget.histogram(*_crossed(first, second), noise).reshape(first[1], second[1])


def _crossed(first: Binned, second: Binned) -> Binned:
    return first[0] * second[1] + second[0], first[1] * second[1]


def _chosen_pairs(
    columns: Sequence[Binned], model: MarginalModel, budget: PrivacyBudget, rho_each: float, noise: float
) -> list[tuple[int, int]]:
    """A pair's score is the model's error on it, less what noise would add. One row moves it by at most 1."""
    scores = {}
    for a, b in combinations(range(len(columns)), 2):
        cells, size = _crossed(columns[a], columns[b])
        if size <= MOST_CELLS:
            error = np.abs(np.bincount(cells, minlength=size) - model.expected(a, b).round().ravel()).sum()
            scores[a, b] = int(error) - round(math.sqrt(2 / math.pi) * noise * size)
    chosen, joined = [], DisjointSet(range(len(columns)))
    while open_pairs := [pair for pair in scores if not joined.connected(*pair)]:
        # The last choice, worth 0, is to stop.
        best = budget.highest([*(scores[pair] for pair in open_pairs), 0], rho_each)
        if best == len(open_pairs):
            break
        chosen.append(open_pairs[best])
        joined.merge(*chosen[-1])
    return chosen
