"""Which columns, and which products of them, each column's model is given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, product

import numpy as np

from privgrain.evaluate.analyses.formula import Formula
from privgrain.infer.conditional import Slopes
from privgrain.infer.features import Features
from privgrain.io.expressions.syntax import Call, Node, names_in
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

# The prior's least spread of a slope: between a formula's columns, between other columns, and of a curve.
NAMED_SPREAD, LEADING_SPREAD, SHAPE_SPREAD = 0.5, 0.25, 0.05
SPREAD_PER_CORRELATION = 3.0
MOST_SLOPES, MOST_NAMED_SLOPES = 100, 400
MOST_PRODUCTS = 60
MOST_AUXILIARIES, LEAST_AUXILIARY_CORRELATION = 6, 0.15
SCREENED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Inputs:
    """What one column's model reads from the features of all columns."""

    plain: Codes
    products: tuple[tuple[int, ...], ...]
    slopes: Slopes

    def gather(self, features: np.ndarray) -> np.ndarray:
        return np.vstack([features[self.plain], *(features[list(p)].prod(axis=0) for p in self.products)])


def uses_of(name: str, formulas: Iterable[Formula]) -> list[Node]:
    """The largest parts of the formulas that are functions of this column alone."""

    def within(node: Node) -> list[Node]:
        if set(names_in(node)) == {name} and not (isinstance(node, Call) and node.function == "Surv"):
            return [node]
        return [use for part in node.arguments for use in within(part)] if isinstance(node, Call) else []

    return list(dict.fromkeys(use for f in formulas for node in f.nodes for use in within(node)))


def with_auxiliaries(columns: Sequence[Features], named: Iterable[str]) -> list[Features]:
    """The named columns, and the few others that say most about the blurred ones among them."""
    names, owners = set(named), _owners(columns)
    is_named = np.array([c.support.column.name in names for c in columns])
    blurred = is_named & [not c.support.column.is_exact.all() for c in columns]
    of_features = _correlations(columns, np.flatnonzero(blurred[owners])).max(axis=0, initial=0)
    worth = np.zeros(len(columns))
    np.maximum.at(worth, owners, of_features * ~is_named[owners])
    best = np.argsort(-worth, kind="stable")[:MOST_AUXILIARIES]
    is_named[best[worth[best] >= LEAST_AUXILIARY_CORRELATION]] = True
    return [column for column, kept in zip(columns, is_named, strict=True) if kept]


def choose_inputs(columns: Sequence[Features], formulas: Sequence[Formula], named: set[str]) -> list[Inputs]:
    """Every pair of a formula's terms has a slope, or its estimate would be drawn towards 0.

    The other pairs compete for the room that is left.
    """
    owners, names = _owners(columns), [column.support.column.name for column in columns]
    leading = np.concatenate([np.arange(column.count) < column.leading for column in columns])
    wanted = leading & np.isin(owners, [j for j, name in enumerate(names) if name in named])
    related = _correlations(columns, np.arange(len(owners)))
    leads = {name: np.flatnonzero(leading & (owners == j)).tolist() for j, name in enumerate(names)}
    groups, chosen = _interacting(formulas), []
    for position, name in enumerate(names):
        own = np.flatnonzero(owners == position)
        needed = wanted[own, None] & wanted
        spreads = np.where(needed, NAMED_SPREAD, SHAPE_SPREAD)
        spreads[leading[own, None] & leading & ~needed] = LEADING_SPREAD
        spreads = (spreads + SPREAD_PER_CORRELATION * related[own]) * (owners != position)
        worth = (spreads + 10 * needed) * (owners != position)
        room = int(np.clip(np.sum(worth > 10) + MOST_SLOPES / 2, MOST_SLOPES, MOST_NAMED_SLOPES))
        best = np.argsort(-worth, axis=None, kind="stable")[: min(room, np.count_nonzero(worth))]
        features, predictors = np.unravel_index(best, worth.shape)
        plain, places = np.unique(predictors, return_inverse=True)

        mates = ([leads.get(other, []) for other in g if other != name] for g in groups if name in g)
        most = MOST_PRODUCTS // max(1, columns[position].leading)
        products = tuple(islice((factors for group in mates for factors in product(*group)), most))
        extra = np.indices((columns[position].leading, len(products))).reshape(2, -1)
        slopes = Slopes(
            np.append(features, extra[0]),
            np.append(places, len(plain) + extra[1]),
            np.append(spreads[features, predictors], np.full(extra.shape[1], NAMED_SPREAD)),
        )
        chosen.append(Inputs(plain, products, slopes))
    return chosen


def _interacting(formulas: Sequence[Formula]) -> list[tuple[str, ...]]:
    """Groups of three or more columns whose joint product an estimate rests on, the outcome's first."""
    groups: list[tuple[str, ...]] = []
    for formula in formulas:
        outcome = set(names_in(formula.outcome))
        terms = [{name for factor in term for name in names_in(factor)} for term in formula.terms]
        for one, other in combinations([outcome, *terms], 2):
            both = sorted(one | other)
            groups += [g for size in range(3, min(len(both), 4) + 1) for g in combinations(both, size)]
            if len(groups) > 50 * MOST_PRODUCTS:
                break
    return list(dict.fromkeys(groups))


def _owners(columns: Sequence[Features]) -> Codes:
    return np.repeat(np.arange(len(columns)), [column.count for column in columns])


def _correlations(columns: Sequence[Features], of: Codes) -> Floats:
    """These features × all, by each cell's expected features: how far a correlation is beyond chance."""
    step = 1 + len(columns[0].support.column) // SCREENED_ROWS
    expected = np.hstack([column.expected()[::step].astype(np.float32) for column in columns])
    expected -= expected.mean(axis=0)
    expected /= np.linalg.norm(expected, axis=0).clip(min=1e-6)
    return (np.abs(expected[:, of].T @ expected) - len(expected) ** -0.5).clip(min=0)
