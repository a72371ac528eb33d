"""What each column's model is given: the other columns, and products of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, product

import numpy as np

from privgrain.evaluate.analyses.formula import Formula
from privgrain.infer.association import Association
from privgrain.infer.conditional import Slopes
from privgrain.io.expressions.syntax import Call, Node, names_in
from privgrain.table.column import Codes, Grain
from privgrain.table.sets import Floats

# The prior's least spread of a slope: between a formula's columns, between other columns, and of a curve.
NAMED_SPREAD, LEADING_SPREAD, SHAPE_SPREAD = 0.5, 0.25, 0.05
SPREAD_PER_CORRELATION, HIGHEST_CORRELATION = 3.0, 0.9
# From this correlation on, it matters to a column's spread whether the other's cell is known.
CLOSE = 0.4
MOST_SLOPES, MOST_NAMED_SLOPES = 100, 400
MOST_PRODUCTS = 60
TELLING_GRAINS = (Grain.ORIGINAL, Grain.GENERALIZED)
DRAWN, CELL_ITSELF = -1, -1


@dataclass(frozen=True, eq=False)
class Inputs:
    """What one column's model reads."""

    drawn: Codes
    """Features of completed columns, of its own stage or an earlier one."""
    observed: np.ndarray
    """Of later columns it sees only the cells as they are given, with exact ones and sets apart."""
    products: tuple[tuple[int, ...], ...]
    slopes: Slopes

    def gather(self, features: np.ndarray) -> np.ndarray:
        products = (features[list(factors)].prod(axis=0) for factors in self.products)
        return np.vstack([features[self.drawn], self.observed, *products])


def uses_of(name: str, formulas: Iterable[Formula]) -> list[Node]:
    """The largest parts of the formulas that are functions of this column alone."""

    def within(node: Node) -> list[Node]:
        if set(names_in(node)) == {name} and not (isinstance(node, Call) and node.function == "Surv"):
            return [node]
        return [use for part in node.arguments for use in within(part)] if isinstance(node, Call) else []

    return list(dict.fromkeys(use for f in formulas for node in f.nodes for use in within(node)))


def choose_inputs(
    position: int, association: Association, stages: Floats, formulas: Sequence[Formula], named: set[str]
) -> Inputs:
    """Every pair of a formula's terms has a slope, or its estimate would be drawn towards 0.

    The other pairs compete for the room that is left.
    """
    owners, leading, names = association.owners, association.leading, association.names
    own, later = np.flatnonzero(owners == position), stages > stages[position]
    wanted = leading & np.isin(names, list(named))[owners]
    related = np.abs(association.correlations[own]).clip(max=HIGHEST_CORRELATION)
    # Where a slope depends on a partner, so does the spread that the outcome leaves. That takes curves.
    is_partner = np.isin(names, _partners(names[position], formulas))[owners]
    needed = (wanted[own, None] & wanted) | (is_partner & (leading[own, None] | leading))
    spreads = np.select([needed, leading[own, None] & leading], [NAMED_SPREAD, LEADING_SPREAD], SHAPE_SPREAD)
    spreads = spreads + SPREAD_PER_CORRELATION * related / (1 - related**2)

    # A candidate is a feature and a grain, with the spread and the need of its slope for each own feature.
    others = np.flatnonzero(owners != position)
    candidates = [(owners[f], f, DRAWN, spreads[:, f], needed[:, f]) for f in others if not later[owners[f]]]
    for j in np.flatnonzero(later):
        its, counts = np.flatnonzero(owners == j), association.columns[j].support.column.grain_counts()
        for grain in (grain for grain in TELLING_GRAINS if counts[grain.name.lower()]):
            candidates += [(j, f, grain, spreads[:, f], needed[:, f]) for f in its]
            if related[:, its].max(initial=0) >= CLOSE:
                widest = np.full(len(own), spreads[:, its].max() / 2)
                candidates.append((j, CELL_ITSELF, grain, widest, np.zeros(len(own), bool)))
    spreads, needed = (
        np.reshape([c[part] for c in candidates], (len(candidates), len(own))) for part in (3, 4)
    )
    room = int(np.clip(needed.sum() + MOST_SLOPES / 2, MOST_SLOPES, MOST_NAMED_SLOPES))
    best = np.lexsort([-spreads.ravel(), needed.ravel() == 0])[:room]
    chosen, features = np.divmod(best[spreads.ravel()[best] > SHAPE_SPREAD], len(own) or 1)
    kept, places = np.unique(chosen, return_inverse=True)
    inputs = [candidates[k][:3] for k in kept]

    leads = {names[j]: np.flatnonzero(leading & (owners == j)).tolist() for j in np.flatnonzero(~later)}
    groups = (group for group in _interacting(formulas) if names[position] in group)
    mates = ([leads.get(other, []) for other in group if other != names[position]] for group in groups)
    count = association.columns[position].leading
    products = tuple(
        islice((each for group in mates for each in product(*group)), MOST_PRODUCTS // (count or 1))
    )
    extra = np.indices((count, len(products))).reshape(2, -1)
    observed = [_observed(association, *each) for each in inputs if each[2] != DRAWN]
    return Inputs(
        np.array([feature for _, feature, grain in inputs if grain == DRAWN], int),
        np.array(observed, np.float32).reshape(len(observed), len(association.columns[0].support.column)),
        products,
        Slopes(
            np.append(features, extra[0]),
            np.append(places, len(inputs) + extra[1]),
            np.append(spreads[chosen, features], np.full(extra.shape[1], NAMED_SPREAD)),
        ),
    )


def _observed(association: Association, position: int, feature: int, grain: int) -> Floats:
    features = association.columns[position]
    column = features.support.column
    cells = (column.entry_grains() == grain).astype(np.float64)
    if feature == CELL_ITSELF:
        return cells[column.codes] - cells[column.codes].mean()
    return (cells * features.of_entries[:, feature - np.searchsorted(association.owners, position)])[
        column.codes
    ]


def _partners(name: str, formulas: Sequence[Formula]) -> list[str]:
    """The columns that share a term with this one."""
    terms = ([n for factor in term for n in names_in(factor)] for f in formulas for term in f.terms)
    return [other for term in terms if name in term for other in term]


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
