"""What is to be learned: a class or a number for each row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from privgrain.errors import InputError, listing
from privgrain.table.column import Codes, Column
from privgrain.table.table import Table

MOST_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Target:
    values: np.ndarray
    """Class codes from 0, or numbers."""
    classes: int
    """How many classes there are; 0 for numbers."""
    weights: np.ndarray

    @classmethod
    def of_classes(cls, codes: Codes, classes: int) -> "Target":
        return cls(codes, classes, np.ones(len(codes)))

    @property
    def outputs(self) -> int:
        """How many scores a model gives for a row: one log-odds for two classes."""
        return self.classes if self.classes > 2 else 1

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray) -> "Target":
        return replace(self, values=self.values[rows], weights=self.weights[rows])


@dataclass(frozen=True, eq=False)
class Labelled:
    """The part of a table that a classifier can learn from."""

    features: Table
    target: Column
    rows: Codes
    """Where each row stands in the table it came from."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, table: Table, target: str, fewest_rows: int = 2) -> "Labelled":
        """Set aside identifiers, free text and rows with no target, and refuse what cannot be learned."""
        column = table[target]
        place = f'{table.source}, target "{column.name}"'
        rows = np.flatnonzero(column.is_exact)
        if len(rows) < fewest_rows:
            raise InputError(
                f"{place}: only {len(rows)} rows have a target. At least {fewest_rows} are needed."
            )
        if len(column.values) < 2:
            raise InputError(f"{place}: every row has the same value. Choose a target that varies.")
        if len(column.values) > min(MOST_CLASSES, max(2, len(rows) // 2)):
            raise InputError(
                f"{place}: {len(column.values)} different values in {len(rows)} rows are too many for "
                f"classes (at most {MOST_CLASSES}, and half the rows). Group them, or choose another target."
            )
        features, notes = learnable_columns(table.drop([column.name]))
        if len(rows) < len(table):
            notes.append(f"Set aside {len(table) - len(rows)} rows with no target.")
        return cls(features.take(rows), column.take(rows), rows, tuple(notes))

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.target.entry_labels().to_pylist())

    @property
    def whole(self) -> Table:
        return self.features.with_columns([*self.features, self.target])

    @property
    def rarest_label(self) -> str:
        """Of two labels that are as frequent, the later: `1` and not `0`."""
        return self.labels[-1 - int(np.argmin(self.target.entry_counts()[::-1]))]

    def take(self, rows: np.ndarray) -> "Labelled":
        return Labelled(self.features.take(rows), self.target.take(rows), self.rows[rows])

    def codes_among(self, labels: tuple[str, ...]) -> Codes:
        """Each row's class as its position in a model's labels; -1 for a class that the model never saw."""
        return pd.Index(labels).get_indexer(self.labels)[self.target.codes]

    def as_target(self) -> Target:
        return Target.of_classes(self.target.codes, len(self.target.values))


def learnable_columns(table: Table) -> tuple[Table, list[str]]:
    """The table without its identifiers and free text, and a note if it had any."""
    unused = [column.name for column in table if not column.kind.learnable]
    if len(unused) == len(table.columns):
        raise InputError(
            f"{table.source} has no column to learn from beside the target. Identifiers and free text do "
            "not count; if one of them is a feature, say so in a schema file."
        )
    return table.drop(unused), [f"Left out: {listing(unused)} (identifiers or free text)."] if unused else []


def select_features(table: Table, features: Sequence[str]) -> Table:
    """A model's columns, under its own names, whatever their order and letter case in the table."""
    present = {name.strip().casefold() for name in table.names}
    if absent := [name for name in features if name.strip().casefold() not in present]:
        raise InputError(
            f"{table.source} lacks {listing(absent)}, which the model was trained on. Add each such "
            "column; fill it with * if its values are not known."
        )
    return table.with_columns(table[name].renamed(name) for name in features)
