"""Labels that training never showed. A model can make nothing of them, so many of them are worth a note."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from privgrain.table.column import Column, value_index
from privgrain.table.sets import Members, Missing, Unexplained
from privgrain.table.style import Kind
from privgrain.table.table import Table

# A note is given when this share of a column's cells is new, beyond twice what its rare labels promise.
MANY = 0.05


@dataclass(frozen=True, eq=False)
class SeenLabels:
    """Of one column of categories."""

    labels: pd.Index
    expected_new: float
    """The share of cells whose label occurs once: Good and Turing's estimate of the share of new ones."""

    @classmethod
    def fit(cls, column: Column) -> Self:
        members = [member for s in column.sets if isinstance(s, Members) for member in s.members]
        others = value_index(column.kind, [*members, *(s.label for s in column.sets)])
        lone = np.sum(column.entry_counts() == 1)
        return cls(column.values.append(others).unique(), float(lone / max(1, len(column))))

    def note(self, column: Column, source: str) -> str | None:
        labels = value_index(Kind.CATEGORY, column.entry_labels().to_pylist())
        new = ~labels.isin(self.labels)
        for entry, cell_set in enumerate(column.sets, len(column.values)):
            # A new group of known labels is as good as a known one.
            telling = not isinstance(cell_set, Unexplained) and cell_set.contains(self.labels).any()
            new[entry] &= not (telling or isinstance(cell_set, Missing))
        counts = column.entry_counts()
        if (cells := int(counts[new].sum())) <= (MANY + 2 * self.expected_new) * len(column):
            return None
        alike = int(counts[new & _folded(labels).isin(_folded(self.labels))].sum())
        cause = f" {alike:,} differ from a known label only in capitals, spaces or marks." if alike else ""
        return (
            f'{source}, column "{column.name}": {cells:,} of {len(column):,} cells '
            f"({cells / len(column):.0%}) are labels that the model never saw, and tell it nothing.{cause} "
            "Spell them as the training table does, or train on rows that have them."
        )


def seen_labels(features: Table) -> dict[str, SeenLabels]:
    return {column.name: SeenLabels.fit(column) for column in features if column.kind is Kind.CATEGORY}


def unseen_notes(features: Table, seen: Mapping[str, SeenLabels]) -> list[str]:
    notes = (seen[c.name].note(c, features.source) for c in features if c.name in seen)
    return list(filter(None, notes))


def _folded(labels: pd.Index) -> pd.Index:
    return pd.Index(
        ["".join(filter(str.isalnum, label.casefold())) or label for label in labels], dtype=object
    )
