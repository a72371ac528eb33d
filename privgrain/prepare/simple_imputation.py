"""The mean or the mode of a column's original cells, in place of every other cell."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from privgrain.prepare.base import Context, Prepared
from privgrain.prepare.numbers import fill_numbers
from privgrain.table.column import Column
from privgrain.table.sets import WITHHELD
from privgrain.table.table import Table


@dataclass(frozen=True)
class SimpleImputation:
    means: dict[str, float]
    modes: dict[str, str]

    @classmethod
    def fit(cls, features: Table, context: Context) -> Self:
        means, modes = {}, {}
        for column in features:
            counts = column.entry_counts()[: len(column.values)]
            if len(counts) and column.kind.ordered:
                means[column.name] = float(np.average(column.values, weights=counts))
            elif len(counts):
                modes[column.name] = column.values[np.argmax(counts)]
        return cls(means, modes)

    def apply(self, features: Table) -> Prepared:
        return Prepared.row_for_row(features.with_columns(map(self._impute, features)))

    def _impute(self, column: Column) -> Column:
        if column.name in self.means:
            return fill_numbers(column, np.full(len(column), self.means[column.name]))
        others = np.where(column.is_exact, -1, 0)
        if column.name in self.modes:
            return column.with_values([self.modes[column.name]], others)
        return column.with_sets([WITHHELD], others)
