"""Drawing a variable from real rows that a sparse regression expects to be alike.

That is predictive mean matching (Little, 1988). A tree first sets apart the groups in which the regression
is clearly wrong. Both take only what is beyond noise, so they learn little of any one person.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import chdtri
from sklearn.tree import DecisionTreeRegressor

from privgrain.synthesize.interface import SettingValues, library_seed
from privgrain.synthesize.stepwise import stepwise
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

MOST_FITTED_ROWS = 20_000
MOST_TERMS, MOST_TREE_INPUTS = 40, 40
# A donor lies about this share of its leaf from the match, where the regression explains nothing.
REACH, LEAST_REACH = 0.05, 4.0
# Rows with equal inputs must tie, whichever way their products were summed.
SCORE_DECIMALS = 8


@dataclass(frozen=True, eq=False)
class _Expectation:
    """What the regression and the tree expect of a row. Without a tree, all rows are alike."""

    terms: list[int]
    weights: Floats
    axis: Floats
    splits: Codes
    tree: DecisionTreeRegressor | None

    def of(self, terms: np.ndarray, splits: np.ndarray) -> tuple[Floats, Codes]:
        """Each row's score and leaf."""
        if self.tree is None:
            return np.zeros(len(terms)), np.zeros(len(terms), int)
        expected = terms[:, self.terms] @ self.weights
        inputs = np.hstack([splits[:, self.splits], expected], dtype=np.float32)
        return np.round(expected @ self.axis, SCORE_DECIMALS), self.tree.apply(inputs, check_input=False)


@dataclass(frozen=True, eq=False)
class Matching:
    expectation: _Expectation
    unexplained: float
    scores: Floats
    """The real rows' distinct scores."""
    line: Codes
    keys: Codes
    """The real rows by leaf and then by score, with ties in random order; and a key that rises so."""

    @classmethod
    def fit(
        cls,
        outcomes: Floats,
        categorical: bool,
        terms: np.ndarray,
        splits: np.ndarray,
        rows: Codes,
        settings: SettingValues,
        random: np.random.Generator,
    ) -> "Matching":
        """`terms` are the regression's inputs and `splits` the tree's. Only their `rows` have `outcomes`."""
        expectation = _Expectation([], np.empty((0, 0)), np.empty(0), np.empty(0, int), None)
        unexplained = 1.0
        if outcomes.shape[1] and terms.shape[1]:
            fitted = random.permutation(len(rows))[:MOST_FITTED_ROWS]
            inputs, outcomes, others = terms[rows[fitted]], outcomes[fitted], splits[rows[fitted]]
            chosen, weights = _regression(inputs, outcomes, settings["alpha"])
            expected = inputs[:, chosen] @ weights
            axis = np.linalg.eigh(expected.T @ expected)[1][:, -1]
            if chosen:
                unexplained = max(0.0, 1 - np.var(expected @ axis) / np.var(outcomes @ axis))
            errors = _errors(outcomes, expected @ axis, categorical)
            likeliest = _likeliest(others, errors)
            tree = _tree(np.hstack([others[:, likeliest], expected]), errors, settings, random)
            expectation = _Expectation(chosen, weights, axis, likeliest, tree)
        score, leaves = (part[rows] for part in expectation.of(terms, splits))
        scores, places = np.unique(score, return_inverse=True)
        keys, shuffled = leaves * (len(scores) + 1) + places, random.permutation(len(rows))
        line = shuffled[np.argsort(keys[shuffled], kind="stable")]
        return cls(expectation, float(unexplained), scores, line, keys[line])

    def donors(self, terms: np.ndarray, splits: np.ndarray, random: np.random.Generator) -> Codes:
        """Two donors for each new row, as positions among the outcomes."""
        score, leaves = self.expectation.of(terms, splits)
        base = leaves * (width := len(self.scores) + 1)
        start, stop = np.searchsorted(self.keys, [base, base + width])
        tied = [base + np.searchsorted(self.scores, score, side) for side in ("left", "right")]
        first, last = np.searchsorted(self.keys, tied)
        places, size = random.integers(first, last + 1), stop - start
        reach = np.maximum(LEAST_REACH, REACH * size * np.sqrt(self.unexplained))
        # Folding back at a leaf's ends keeps every donor equally likely.
        moved = places - start + reach * random.standard_normal((2, len(size)))
        return self.line[start + (size - np.abs(moved % (2 * size) - size)).astype(int).clip(max=size - 1)]


def _regression(terms: np.ndarray, outcomes: Floats, alpha: float) -> tuple[list[int], np.ndarray]:
    terms, outcomes = terms - terms.mean(axis=0), (outcomes - outcomes.mean(axis=0)).astype(np.float32)
    rows, width = outcomes.shape
    gram, links = (terms.T @ terms / rows).astype(np.float64), terms.T @ outcomes / rows
    gram += 1e-4 * np.eye(len(gram))
    bar = chdtri(width, min(0.5, alpha / np.sqrt(len(gram))))
    chosen = stepwise(gram, links, bar / width / rows, MOST_TERMS)
    return chosen, np.linalg.solve(gram[np.ix_(chosen, chosen)], links[chosen])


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
