"""Sequential trees (Reiter, 2005): each column is drawn from real rows that are alike in the earlier ones."""

import numpy as np
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from privgrain.synthesize.donors import MOST_CLASSES, Pools, drawing_order, predictors, smoothed
from privgrain.synthesize.flat import Flat
from privgrain.synthesize.interface import (
    Setting,
    SettingValues,
    SynthesisRequest,
    Synthesizer,
    Synthetic,
    grid,
    library_seed,
)
from privgrain.synthesize.relabelling import LABELS, relabelled
from privgrain.table.column import Codes

MOST_FITTED_ROWS = 50_000


def make(request: SynthesisRequest, sources: Codes, rows: int, settings: SettingValues) -> Synthetic:
    random = request.random("cart")
    flat = Flat.of(request.table.take(sources), random)
    made = np.empty((rows, len(flat.variables)))
    real_inputs, made_inputs = [np.zeros((len(sources), 1), np.float32)], [np.zeros((rows, 1), np.float32)]
    for position in drawing_order(flat, request.target):
        known = flat.known[:, position]
        cells, inputs = flat.matrix[known, position], np.hstack(real_inputs)[known]
        tree = _tree(inputs, cells, flat.categorical[position], settings["leaf"], random)
        leaves = tree.apply(np.hstack(made_inputs))
        pools = Pools.of_leaves(tree.apply(inputs), leaves, leaves)
        smoothing = 0 if flat.categorical[position] else settings["smoothing"]
        made[:, position] = smoothed(cells, pools.draw(random), pools.draw(random), smoothing, random)
        real_inputs.append(predictors(flat, position, flat.matrix[:, position]))
        made_inputs.append(predictors(flat, position, made[:, position]))
    return Synthetic(relabelled(flat.restore(made), flat.table, request, settings))


def _tree(
    inputs: np.ndarray, cells: np.ndarray, categorical: bool, leaf: int, random: np.random.Generator
) -> DecisionTreeClassifier | DecisionTreeRegressor:
    if len(cells) > MOST_FITTED_ROWS:
        sample = random.choice(len(cells), MOST_FITTED_ROWS, replace=False)
        inputs, cells = inputs[sample], cells[sample]
    options = {"min_samples_leaf": leaf, "random_state": library_seed(random)}
    if not categorical:
        return DecisionTreeRegressor(**options).fit(inputs, rankdata(cells))
    places = rankdata(-np.bincount(cells.astype(int)), "ordinal")
    classes = np.minimum(places, min(MOST_CLASSES, max(2, len(cells) // 2)))[cells.astype(int)]
    return DecisionTreeClassifier(**options).fit(inputs, classes)


SYNTHESIZER = Synthesizer(
    "Sequential trees. Larger leaves and more smoothing are safer.",
    make,
    {"leaf": Setting(30, 1), "smoothing": Setting(0.5, 0, 10), "labels": LABELS},
    [
        *grid(leaf=(5, 15, 30, 80), smoothing=(0.5,)),
        *grid(leaf=(30,), smoothing=(0.2, 1.5)),
        *grid(leaf=(30,), labels=("own",)),
    ],
    version="3",
)
