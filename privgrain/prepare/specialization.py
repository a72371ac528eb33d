"""Each row becomes its few likeliest exact variants (Algorithm 2 of Lange et al.).

A variant's score is the sum of its categories' frequencies. Since the sum runs over columns, keeping the
best partial rows after each column is exact, and no Cartesian product is built. Numbers never branch.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from privgrain.prepare.base import Context, Prepared
from privgrain.prepare.numbers import fill_numbers, finite_range, is_whole, midpoints
from privgrain.table.column import Codes, Column
from privgrain.table.sets import Floats
from privgrain.table.table import Table

LEAVE = -1


@dataclass(frozen=True, eq=False)
class CategoryProfile:
    """The categories seen as originals, most frequent first."""

    values: pd.Index
    shares: Floats

    @classmethod
    def fit(cls, column: Column) -> Self:
        counts = column.entry_counts()[: len(column.values)]
        order = np.argsort(-counts, kind="stable")
        return cls(column.values[order], counts[order] / max(1, counts.sum()))

    def shortlist(self, column: Column, length: int) -> tuple[Codes, Floats]:
        """Each entry's best candidates and their scores, padded with minus infinity.

        An exact cell, or a set with no member among the originals, has one candidate: itself.
        """
        candidates = np.full((column.entry_count, length), LEAVE)
        scores = np.full(candidates.shape, -np.inf)
        scores[:, 0] = 0
        for entry, allowed in enumerate(column.membership(self.values), len(column.values)):
            best = np.flatnonzero(allowed)[:length]
            candidates[entry, : len(best)], scores[entry, : len(best)] = best, self.shares[best]
        return candidates, scores


@dataclass(frozen=True, eq=False)
class NumberProfile:
    span: tuple[float, float]
    whole: bool
    originals: Floats
    """Quantiles of the original cells, when their median is to stand in for the paper's midpoint."""

    @classmethod
    def fit(cls, column: Column, centre: str) -> Self:
        originals = np.empty(0)
        if centre == "median" and len(column.values):
            originals = np.nanquantile(column.numbers(), np.linspace(0, 1, 1001), method="inverted_cdf")
        return cls(finite_range(column), is_whole(column), originals)

    def specialize(self, column: Column) -> Column:
        centres = midpoints(column, self.span, self.whole)
        for entry, allowed in enumerate(column.membership(pd.Index(self.originals)), len(column.values)):
            if allowed.any():
                centres[entry] = self.originals[allowed][allowed.sum() // 2]
        return fill_numbers(column, centres[column.codes], inside_sets=True)


@dataclass(frozen=True)
class Specialization:
    variants: int
    categories: dict[str, CategoryProfile]
    numbers: dict[str, NumberProfile]

    @classmethod
    def fit(cls, features: Table, context: Context) -> Self:
        centre = context.settings["centre"]
        return cls(
            context.settings["variants"],
            {c.name: CategoryProfile.fit(c) for c in features if not c.kind.ordered},
            {c.name: NumberProfile.fit(c, centre) for c in features if c.kind.ordered},
        )

    def apply(self, features: Table) -> Prepared:
        origin, choices = self._best_variants(features)
        return Prepared(
            features.with_columns(
                self.numbers[c.name].specialize(c).take(origin)
                if c.name in self.numbers
                else c.take(origin).with_values(self.categories[c.name].values, choices[c.name])
                for c in features
            ),
            origin,
        )

    def _best_variants(self, features: Table) -> tuple[Codes, dict[str, Codes]]:
        """A beam search over the columns, for all rows at once. Ties go to the earlier candidate."""
        width = self.variants
        beam = np.full((len(features), width), -np.inf)
        beam[:, 0] = 0
        steps = {}
        for name, profile in self.categories.items():
            column = features[name]
            candidates, scores = profile.shortlist(column, width)
            extended = (beam[:, :, None] + scores[column.codes][:, None, :]).reshape(len(beam), width**2)
            best = np.argsort(-extended, axis=1, kind="stable")[:, :width]
            beam = np.take_along_axis(extended, best, axis=1)
            steps[name] = best // width, candidates[column.codes[:, None], best % width]

        origin, place = np.nonzero(np.isfinite(beam))
        choices = {}
        for name, (previous_place, chosen) in reversed(steps.items()):
            choices[name], place = chosen[origin, place], previous_place[origin, place]
        return origin, choices
