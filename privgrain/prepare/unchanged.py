"""No preparation: the learner sees the cells as they are."""

from dataclasses import dataclass
from typing import Self

from privgrain.prepare.base import Context, Prepared
from privgrain.table.table import Table


@dataclass(frozen=True)
class Unchanged:
    @classmethod
    def fit(cls, features: Table, context: Context) -> Self:
        return cls()

    def apply(self, features: Table) -> Prepared:
        return Prepared.row_for_row(features)
