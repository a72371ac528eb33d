"""A column's bins. They rest on the schema and on noisy counts, and on nothing else of the column."""

from dataclasses import dataclass

import numpy as np

from privgrain.synthesize.dp.budget import PrivacyBudget
from privgrain.table.column import Codes, Column, value_index
from privgrain.table.constraints import Domain
from privgrain.table.sets import UNKNOWN, WITHHELD, Floats
from privgrain.table.style import Kind, Style

CLEAR = 3.0
"""Standard deviations of noise that a count must pass to be believed."""


@dataclass(frozen=True, eq=False)
class Binning:
    name: str
    kind: Kind
    counts: Floats
    """Noisy, one for each bin of values."""
    gaps: float
    """The noisy count of missing cells, which then have the last bin. Or 0, if none showed."""
    categories: tuple[str, ...] = ()
    edges: Floats | None = None
    """In units of the last decimal. A bin holds its lower edge and not its upper."""
    decimals: int = 0

    @property
    def size(self) -> int:
        return len(self.counts) + bool(self.gaps)

    def encode(self, column: Column, random: np.random.Generator) -> Codes:
        """Row by row, so one person changes one row. A cell with no bin gets one at random."""
        if self.edges is None:
            bins = value_index(self.kind, list(self.categories)).get_indexer(column.values)
        else:
            bins = located(in_units(column, self.decimals), self.edges)
        cells = np.append(bins, np.full(len(column.sets), self.size - 1 if self.gaps else -1))[column.codes]
        shares = np.append(self.counts, self.gaps)[: self.size].clip(min=1)
        return np.where(cells < 0, random.choice(self.size, len(cells), p=shares / shares.sum()), cells)

    def decode(self, bins: Codes, random: np.random.Generator) -> Column:
        if not len(self.counts):
            return Column.build(self.name, self.kind, [], [UNKNOWN if self.gaps else WITHHELD], 0 * bins)
        if self.edges is None:
            return Column.build(self.name, self.kind, list(self.categories), [UNKNOWN], bins)
        exact, edges = bins < len(self.counts), np.append(self.edges, self.edges[-1])
        units = np.floor(edges[bins] + random.random(len(bins)) * (edges[bins + 1] - edges[bins]))
        style = Style(self.decimals)
        numbers = np.where(exact, style.round(units / 10.0**self.decimals), np.nan)
        return Column.exact(self.name, self.kind, numbers, style)


def in_units(column: Column, decimals: int) -> Floats:
    values = column.values.to_numpy()
    with np.errstate(over="ignore"):
        return np.floor(values) if column.kind is Kind.DATE else np.round(values * 10.0**decimals)


def located(units: Floats, edges: Floats) -> Codes:
    """What lies beyond the edges is in the outer bins."""
    return np.searchsorted(edges[1:-1], units, side="right")


def category_bins(
    column: Column, domain: Domain, budget: PrivacyBudget, noise: float, delta: float
) -> Binning:
    if domain.categories is not None:
        size = len(domain.categories)
        bins = value_index(column.kind, list(domain.categories)).get_indexer(column.values)
        cells = np.append(np.where(bins < 0, size + 1, bins), np.full(len(column.sets), size))[column.codes]
        counts = budget.histogram(cells, size + 2, noise)
        gaps = counts[size] * (counts[size] > CLEAR * noise)
        return Binning(column.name, column.kind, counts[:size], gaps, domain.categories)
    # A code only stands in for its label, which is looked up once it has cleared the threshold.
    found = budget.frequent(np.where(column.is_exact, column.codes, -1), noise, delta)
    gaps = found.pop(-1, 0)
    labelled = dict(sorted((column.values[code], count) for code, count in found.items()))
    return Binning(column.name, column.kind, np.array([*labelled.values()], float), gaps, tuple(labelled))
