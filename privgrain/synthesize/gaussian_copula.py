"""A Gaussian copula: each column's own distribution, and the correlations of their ranks."""

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from privgrain.synthesize.donors import smoothed
from privgrain.synthesize.flat import Flat
from privgrain.synthesize.interface import (
    Setting,
    SettingValues,
    SynthesisRequest,
    Synthesizer,
    Synthetic,
    grid,
)
from privgrain.synthesize.relabelling import LABELS, relabelled
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

# A smaller class borrows everybody's distribution, since its own would be a few people's values.
SMALLEST_CLASS = 20
RANK_NOISE = 0.02


def make(request: SynthesisRequest, sources: Codes, rows: int, settings: SettingValues) -> Synthetic:
    random = request.random("gaussian_copula")
    flat = Flat.of(request.table.take(sources), random)
    # A small class's own statistics say much of each of its people.
    by_class = flat.of_column(request.target) & request.has_classes & (settings["classes"] == "apart")
    classes = flat.matrix[:, by_class].sum(axis=1)
    drawn = np.resize(random.permutation(classes), rows)
    made = np.empty((rows, len(flat.variables)))
    for label in np.unique(drawn):
        members = classes == label
        real = flat.matrix[members] if members.sum() >= SMALLEST_CLASS else flat.matrix
        made[drawn == label] = _sample(real, flat.categorical, int(np.sum(drawn == label)), settings, random)
    made[:, by_class] = drawn[:, None]
    return Synthetic(relabelled(flat.restore(made), flat.table, request, settings))


def _sample(
    real: Floats, categorical: np.ndarray, rows: int, settings: SettingValues, random: np.random.Generator
) -> Floats:
    count, width = real.shape
    scores = ndtri(rankdata(real, axis=0) / (count + 1))
    scores = (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-9)
    correlations = (1 - settings["shrinkage"]) * scores.T @ scores / count
    np.fill_diagonal(correlations, 1)
    factor = np.linalg.cholesky(correlations + 1e-8 * np.eye(width))
    places = (ndtr(random.standard_normal((rows, width)) @ factor.T) * count).astype(int).clip(max=count - 1)
    nearby = (places + max(2, RANK_NOISE * count) * random.standard_normal(places.shape)).astype(int)
    made, ordered = np.empty((rows, width)), np.sort(real, axis=0)
    for j in range(width):
        made[:, j] = smoothed(
            ordered[:, j], places[:, j], nearby[:, j].clip(0, count - 1), not categorical[j], random
        )
    return made


SYNTHESIZER = Synthesizer(
    "A Gaussian copula, per class or not. More shrinkage weakens the correlations, and is safer.",
    make,
    {
        "shrinkage": Setting(0.0, 0, 1),
        "labels": LABELS,
        "classes": Setting("apart", words=("apart", "together"), implied=True),
    },
    [
        *grid(shrinkage=(0, 0.3), labels=("model", "own")),
        *grid(shrinkage=(0, 0.3, 0.6), classes=("together",)),
    ],
    version="3",
)
