"""Sequential smooth models: each column is drawn from real rows that a sparse regression expects to be alike.

That is predictive mean matching (Little, 1988). A tree first sets apart the groups in which the regression
is clearly wrong. Both take only what is beyond noise, so they learn little of any one person.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import chdtri, ndtri
from sklearn.tree import DecisionTreeRegressor

from privgrain.synthesize.donors import drawing_order, predictors, smoothed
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
from privgrain.synthesize.stepwise import stepwise
from privgrain.table.column import Codes
from privgrain.table.sets import Flags, Floats

MOST_FITTED_ROWS = 20_000
MOST_FLAGS, FEWEST_FLAGGED = 20, 10
MOST_TERMS, MOST_TREE_INPUTS = 40, 40
# A donor lies about this share of its leaf from the match, where the regression explains nothing.
REACH, LEAST_REACH = 0.05, 4.0
SMOOTHING = 0.15
FARTHEST = 4.0


@dataclass(frozen=True, eq=False)
class _Inputs:
    """The columns drawn so far, for the real rows and then the new ones. The first `width` are filled."""

    cells: np.ndarray
    width: int = 0

    @property
    def filled(self) -> np.ndarray:
        return self.cells[:, : self.width]

    def with_block(self, block: np.ndarray) -> "_Inputs":
        cells, width = self.cells, self.width + block.shape[1]
        if width > cells.shape[1]:
            cells = np.empty((len(cells), 2 * width), np.float32, order="F")
            cells[:, : self.width] = self.filled
        cells[:, self.width : width] = block
        return _Inputs(cells, width)


def make(request: SynthesisRequest, sources: Codes, rows: int, settings: SettingValues) -> Synthetic:
    random, people = request.random("smooth"), len(sources)
    flat = Flat.of(request.table.take(sources), random)
    made = np.empty((rows, len(flat.variables)))
    terms = splits = _Inputs(np.empty((people + rows, 0), np.float32))
    for position in drawing_order(flat, request.target):
        known = np.flatnonzero(flat.known[:, position])
        cells, categorical = flat.matrix[known, position], flat.categorical[position]
        used = np.concatenate([known, people + np.arange(rows)])
        outcomes = _encoded(cells, cells, categorical)[:, : None if categorical else 1]
        first, second = _donors(outcomes, categorical, terms.filled, splits.filled, used, settings, random)
        made[:, position] = smoothed(cells, first, second, 0 if categorical else SMOOTHING, random)

        both = np.concatenate([flat.matrix[:, position], made[:, position]])
        present = np.concatenate([flat.known[:, position], _present(flat, position, made)])[:, None]
        terms = terms.with_block(_encoded(both, cells, categorical) * present)
        splits = splits.with_block(np.where(present, predictors(flat, position, both), -1))
    return Synthetic(relabelled(flat.restore(made), flat.table, request, settings))


def _present(flat: Flat, position: int, made: Floats) -> Flags:
    """Where a number is no gap. Its state is the variable before it."""
    return np.ones(len(made), bool) if flat.known[:, position].all() else made[:, position - 1] == 0


def _encoded(cells: Floats, real: Floats, categorical: bool) -> Floats:
    """Standardized: a flag for each common category, or a number's normal score and the number itself."""
    values, counts = np.unique(real, return_counts=True)
    if categorical:
        common = np.argsort(-counts, kind="stable")[: MOST_FLAGS if len(values) > 2 else 1]
        common = common[(counts[common] >= FEWEST_FLAGGED) & (counts[common] < len(real))]
        shares = counts[common] / len(real)
        return ((cells[:, None] == values[common]) - shares) / np.sqrt(shares * (1 - shares))
    if len(values) < 2:
        return np.empty((len(cells), 0))
    scales = [ndtri((np.cumsum(counts) - counts / 2) / len(real)), values / np.abs(values).max()]
    encoded = []
    for scale in scales[: 1 + (len(values) > 2)]:
        scale = scale - np.average(scale, weights=counts)
        encoded.append(np.interp(cells, values, scale / np.sqrt(np.average(scale**2, weights=counts))))
    return np.column_stack(encoded).clip(-FARTHEST, FARTHEST) if len(values) > 2 else np.column_stack(encoded)


def _donors(
    outcomes: Floats,
    categorical: bool,
    terms: np.ndarray,
    splits: np.ndarray,
    used: Codes,
    settings: SettingValues,
    random: np.random.Generator,
) -> tuple[Codes, Codes]:
    """Two donors for each new row. `used` lists the real rows with an outcome, and then the new rows."""
    people = len(outcomes)
    score, leaves, unexplained = np.zeros(len(used)), np.zeros(len(used), int), 1.0
    if outcomes.shape[1] and terms.shape[1]:
        fitted = random.permutation(people)[:MOST_FITTED_ROWS]
        chosen, weights = _regression(terms[used[fitted]], outcomes[fitted], settings["alpha"])
        expected = (terms[:, chosen] @ weights)[used]
        if chosen:
            axis = np.linalg.eigh(expected[fitted].T @ expected[fitted])[1][:, -1]
            score = expected @ axis
            unexplained = max(0.0, 1 - score[fitted].var() / (outcomes[fitted] @ axis).var())
        errors = _errors(outcomes[fitted], score[fitted], categorical)
        inputs = np.hstack([splits[:, _likeliest(splits[used[fitted]], errors)][used], expected])
        leaves = _tree(inputs[fitted], errors, settings, random).apply(inputs)

    # Real and new rows on one line: by leaf, then by score, with ties in random order.
    order = np.lexsort((random.random(len(used)), score, leaves))
    real = order < people
    line, places = order[real], np.empty(len(used))
    places[order] = np.cumsum(real)
    start, stop = (np.searchsorted(leaves[line], leaves[people:], side) for side in ("left", "right"))
    size = stop - start
    reach = np.maximum(LEAST_REACH, REACH * size * np.sqrt(unexplained))
    # Folding back at a leaf's ends keeps every donor equally likely.
    moved = places[people:] - start + reach * random.standard_normal((2, len(size)))
    first, second = line[start + (size - np.abs(moved % (2 * size) - size)).astype(int).clip(max=size - 1)]
    return first, second


def _regression(terms: np.ndarray, outcomes: Floats, alpha: float) -> tuple[list[int], np.ndarray]:
    terms, outcomes = terms - terms.mean(axis=0), (outcomes - outcomes.mean(axis=0)).astype(np.float32)
    rows, width = outcomes.shape
    gram, links = (terms.T @ terms / rows).astype(np.float64), terms.T @ outcomes / rows
    gram += 1e-4 * np.eye(len(gram))
    bar = chdtri(width, min(0.5, alpha / np.sqrt(len(gram))))
    chosen = stepwise(gram, links, bar / width / rows, MOST_TERMS)
    return chosen, np.linalg.solve(gram[np.ix_(chosen, chosen)], links[chosen]).astype(np.float32)


def _errors(outcomes: Floats, score: Floats, categorical: bool) -> Floats:
    """What matching on the score leaves of the outcomes, and for a number also how large that is."""
    order, errors = np.argsort(score, kind="stable"), outcomes.copy()
    errors[order] -= uniform_filter1d(outcomes[order], max(20, len(score) // 25), axis=0, mode="reflect")
    if not categorical:
        errors = np.hstack([errors, np.abs(errors)])
    return (errors - errors.mean(axis=0)) / errors.std(axis=0).clip(min=0.05)


def _likeliest(splits: np.ndarray, errors: Floats) -> Codes:
    """The inputs that go most with the errors. A tree on all of a wide table's is slow."""
    if splits.shape[1] <= MOST_TREE_INPUTS:
        return np.arange(splits.shape[1])
    scaled = (splits - splits.mean(axis=0)) / splits.std(axis=0).clip(min=1e-6)
    errors = errors.astype(np.float32)
    strength = np.sum((scaled.T @ errors) ** 2 + ((scaled**2).clip(max=4).T @ errors) ** 2, axis=1)
    return np.argsort(-strength, kind="stable")[:MOST_TREE_INPUTS]


def _tree(
    inputs: np.ndarray, errors: Floats, settings: SettingValues, random: np.random.Generator
) -> DecisionTreeRegressor:
    rows, width = errors.shape
    # Each input offers about as many independent tests as this.
    bar = chdtri(width, min(0.5, settings["alpha"] / (5 * inputs.shape[1])))
    return DecisionTreeRegressor(
        min_samples_leaf=settings["leaf"],
        min_impurity_decrease=bar / width / rows,
        random_state=library_seed(random),
    ).fit(inputs, errors)


SYNTHESIZER = Synthesizer(
    "Sparse regressions and small trees, then calibration. Fewer moments and a smaller alpha are safer.",
    make,
    {
        "alpha": Setting(0.1, 1e-9, 100),
        "leaf": Setting(20, 1),
        "labels": LABELS,
        "moments": Setting(0.05, 0, 1),
    },
    [
        *grid(moments=(0.05, 0.15)),
        *grid(labels=("own",)),
        *grid(alpha=(0.01,), moments=(0.02,)),
        *grid(alpha=(0.001,), moments=(0,), labels=("own",)),
        *grid(alpha=(0.01,), share=(0.5,)),
        *grid(alpha=(0.01,), share=(0.25,), labels=("own",)),
    ],
)
