"""Every cell raised to its hierarchy's coarsest level short of `*` (Algorithm 1 of Lange et al.)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from privgrain.prepare.base import Context, Prepared
from privgrain.table.column import Column
from privgrain.table.derive import with_derived_hierarchies
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.sets import CellSet, Missing
from privgrain.table.table import Table


@dataclass(frozen=True)
class ForcedGeneralization:
    hierarchies: dict[str, Hierarchy]

    @classmethod
    def fit(cls, features: Table, context: Context) -> Self:
        hierarchies = with_derived_hierarchies(features).hierarchies
        return cls({name: hierarchy for name, hierarchy in hierarchies.items() if hierarchy.levels})

    def apply(self, features: Table) -> Prepared:
        return Prepared.row_for_row(features.with_columns(map(self._raise, features)))

    def _raise(self, column: Column) -> Column:
        if column.name not in self.hierarchies:
            return column
        hierarchy = self.hierarchies[column.name]
        groups = np.concatenate(
            [hierarchy.locate(-1, column.values), [_top_group(hierarchy, s) for s in column.sets]]
        ).astype(int)
        return column.with_sets(hierarchy.levels[-1].groups, groups[column.codes])


def _top_group(hierarchy: Hierarchy, cell_set: CellSet) -> int:
    """The one coarsest group that holds the whole set, or -1 to leave the cell as it is."""
    if isinstance(cell_set, Missing):
        return -1
    if hierarchy.listed is None:
        probes = pd.Index(cell_set.hull)
    else:
        probes = hierarchy.listed[cell_set.contains(hierarchy.listed)]
    groups = np.unique(hierarchy.locate(-1, probes))
    return int(groups[0]) if len(groups) == 1 else -1
