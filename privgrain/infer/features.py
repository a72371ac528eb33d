"""The functions of a column's value by which the other columns depend on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri

from privgrain.evaluate.analyses.formula import AS_CATEGORY
from privgrain.infer.support import Support
from privgrain.io.expressions.syntax import Call, Name, Node
from privgrain.io.expressions.values import evaluate, numbers_of
from privgrain.table.sets import Floats
from privgrain.table.table import Table

# A value that so many rows share, such as 0 hours of work, often means something of its own.
SPIKE = 0.15
# A function adds too little where the earlier ones leave less than this of its spread.
LEAST_NEW_SPREAD = 0.05
# An indicator has the spread 1 at an even share. Scaling a rare one up would make its prior vague.
INDICATOR_SCALE = 2.0
LARGEST_Z = 30.0


@dataclass(frozen=True, eq=False)
class Features:
    support: Support
    of_levels: Floats
    """The support's levels × features, centred."""
    leading: int
    """So many, the first, are those that a regression would use. The rest give curves and spreads."""

    @classmethod
    def of(cls, support: Support, uses: Sequence[Node] = ()) -> Self:
        """`uses` are the functions of this column alone that a formula holds, such as `log(wage)`."""
        levels, exact = support.levels, len(support.column.values)
        numbers = numbers_of(levels)
        named = [
            node
            for node in uses
            if not (isinstance(node, Call) and node.function in AS_CATEGORY)
            and not (isinstance(node, Name) and numbers is None)
        ]
        functions = [evaluate(node, Table((levels,), source="the table")) for node in named]
        for function in functions:
            # Where no exact value breaks log(x), no drawn one should.
            if np.isfinite(function[:exact]).all():
                support = support.avoiding(np.isnan(function[exact:]))
        as_category = len(named) < len(uses) or not (named or levels.kind.ordered)
        blocks = [_indicators(support)] if as_category else []
        if not (functions or as_category) and numbers is not None:
            functions = [numbers]
        shapes = [] if as_category or numbers is None else _shapes(support, numbers)
        smooth, leading = _orthonormal(support, functions, shapes)
        leading += sum(block.shape[1] for block in blocks)
        if numbers is None and not as_category:
            return cls(support, np.hstack([smooth, _indicators(support)]), leading)
        return cls(support, np.hstack([*blocks, smooth]), leading)

    @property
    def count(self) -> int:
        return self.of_levels.shape[1]

    @property
    def of_points(self) -> Floats:
        return self.of_levels[len(self.support.column.values) :]

    @cached_property
    def of_entries(self) -> Floats:
        """The column's entries × features: each one's mean, by the column alone."""
        exact = self.of_levels[: len(self.support.column.values)]
        return np.vstack([exact, self.support.set_means(self.of_points)])

    def expected(self, step: int) -> Floats:
        return self.of_entries[self.support.column.codes[::step]]


def _indicators(support: Support) -> Floats:
    exact = len(support.column.values)
    bins = np.append(support.coverage[:exact].argmax(axis=1), support.bins)
    shares = support.bin_mass / support.bin_mass.sum()
    indicators = INDICATOR_SCALE * ((bins[:, None] == np.arange(len(shares))) - shares)
    return indicators[:, 1:] if len(shares) <= 2 else indicators


def _shapes(support: Support, numbers: Floats) -> list[Floats]:
    points = np.nan_to_num(numbers[len(support.column.values) :])
    order = np.argsort(points)
    mass = support.mass[order] / support.mass.sum()
    scores = ndtri(np.interp(np.nan_to_num(numbers), points[order], np.cumsum(mass) - mass / 2)).clip(-3, 3)
    spikes = [(numbers == points[order][mass.argmax()]).astype(float)] if mass.max() >= SPIKE else []
    return [scores, scores**2, *spikes]


def _orthonormal(support: Support, leading: list[Floats], shapes: list[Floats]) -> tuple[Floats, int]:
    """Gram-Schmidt under the prior, and how many of the `leading` functions are left."""
    mass = np.append(np.zeros(len(support.column.values)), support.mass / support.mass.sum())
    kept: list[Floats] = []
    count = 0
    for position, function in enumerate([*leading, *shapes]):
        if not np.isfinite(function).any():
            continue
        rest = np.nan_to_num(function, nan=np.nanmin(function)) / (np.nanmax(np.abs(function)) or 1)
        rest = rest - mass @ rest
        spread = np.sqrt(mass @ rest**2)
        for earlier in kept:
            rest = rest - earlier * (mass @ (earlier * rest))
        least = 1e-4 if position < len(leading) else LEAST_NEW_SPREAD
        if (left := np.sqrt(mass @ rest**2)) > max(least * spread, 1e-12):
            kept.append(rest / left)
            count += position < len(leading)
    return np.array(kept).reshape(len(kept), len(mass)).T.clip(-LARGEST_Z, LARGEST_Z), count
