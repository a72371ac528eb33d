"""A column as numbers that a statistical model can take, for the real people and for the released rows.

A released set stands for a value drawn from the real people whom it allows. So a narrow interval tells a
model nearly what the value would, and `*` tells it nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

Matrix = NDArray[np.float32]

MOST_CLASSES = 12
"""A column of numbers with more values than this has no classes."""


@dataclass(frozen=True, eq=False)
class Feature:
    """One column as numbers. Its arrays have an item per code: index them with `real` or `released`."""

    aligned: AlignedColumn
    released: Codes
    """The real value that each released row stands for."""

    @classmethod
    def of(cls, aligned: AlignedColumn, random: np.random.Generator) -> "Feature":
        first, last = (ends[aligned.rows] for ends in aligned.snapped)
        # A label that nobody holds says as little as `*`.
        foreign = last < first
        low = np.where(foreign, 0, aligned.below[first])
        high = np.where(foreign, 1, aligned.below[last + 1])
        drawn = np.searchsorted(aligned.below, random.uniform(low, high), side="right") - 1
        drawn = np.where(first == last, first, drawn.clip(max=aligned.unknown))
        listing = aligned.listing[aligned.rows]
        for number in np.unique(listing[listing >= 0]):
            weights, rows = aligned.listed[number] * np.maximum(aligned.counts, 1), listing == number
            drawn[rows] = random.choice(len(weights), rows.sum(), p=weights / weights.sum())
        return cls(aligned, drawn)

    @property
    def name(self) -> str:
        return self.aligned.name

    @property
    def real(self) -> Codes:
        return self.aligned.people

    @property
    def has_classes(self) -> bool:
        return not self.aligned.kind.ordered or self.aligned.unknown <= MOST_CLASSES

    @cached_property
    def ranks(self) -> Floats:
        """Each known value's place among the people, from 0 to 1."""
        counts = self.aligned.counts[:-1] + 1e-9
        return (np.cumsum(counts) - counts / 2) / counts.sum()

    def bins(self, count: int) -> Codes:
        """Quantiles of a number, or the commonest categories and the rest. Missing cells get one more."""
        if self.aligned.kind.ordered and self.aligned.unknown > count:
            known = (self.ranks * count).astype(int)
        else:
            known = np.argsort(np.argsort(-self.aligned.counts[:-1], kind="stable")).clip(max=count - 1)
        return np.unique(np.append(known, count), return_inverse=True)[1]

    def indicators(self, count: int) -> Matrix:
        """Codes × bins, less the bins that nobody is in."""
        bins = self.bins(count)
        return (bins[:, None] == np.unique(bins[self.real])).astype(np.float32)

    def scores(self, categories: int) -> Matrix:
        """A number's normal score and whether it is missing, or indicators of so many categories."""
        if not self.aligned.kind.ordered:
            indicators = self.indicators(categories)
            return indicators[:, :1] if indicators.shape[1] == 2 else indicators
        normal = np.append(ndtri(self.ranks), 0)
        missing = np.arange(len(normal)) == self.aligned.unknown
        return np.column_stack([normal, missing] if self.aligned.counts[-1] else [normal]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class ModelInputs:
    """Several columns' scores side by side, standardized on the real people."""

    real: Matrix
    released: Matrix
    owners: NDArray[np.str_]
    """The name of the column that each score is of."""

    @classmethod
    def of(cls, features: list[Feature], categories: int) -> "ModelInputs":
        tables = [standardized(feature.scores(categories), feature.real) for feature in features]
        return cls(
            np.hstack([table[feature.real] for table, feature in zip(tables, features, strict=True)]),
            np.hstack([table[feature.released] for table, feature in zip(tables, features, strict=True)]),
            np.repeat([feature.name for feature in features], [table.shape[1] for table in tables]),
        )

    def without(self, name: str) -> "ModelInputs":
        kept = self.owners != name
        return ModelInputs(self.real[:, kept], self.released[:, kept], self.owners[kept])


def standardized(table: Matrix, codes: Codes) -> Matrix:
    cells = table[codes]
    return (table - cells.mean(axis=0)) / np.maximum(cells.std(axis=0), 1e-6)
