"""What is to be learned: a class or a number for each row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privgrain.errors import InputError, listing
from privgrain.table.column import Codes, Column
from privgrain.table.persons import holders
from privgrain.table.table import Table

MOST_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Target:
    values: np.ndarray
    """Class codes from 0, or numbers."""
    classes: int
    """How many classes there are; 0 for numbers."""
    weights: np.ndarray
    persons: Codes | None = None
    """Rows of one number are one person's, and no split may part them. None if each row is another."""

    @classmethod
    def of_classes(cls, codes: Codes, classes: int, persons: Codes | None = None) -> "Target":
        return cls(codes, classes, np.ones(len(codes)), persons)

    @property
    def outputs(self) -> int:
        """How many scores a model gives for a row: one log-odds for two classes."""
        return self.classes if self.classes > 2 else 1

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray) -> "Target":
        return Target(self.values[rows], self.classes, self.weights[rows], _taken(self.persons, rows))

    def strata(self) -> tuple[Codes, np.ndarray]:
        """Each row's person, numbered from 0; and for each person, the rarest value that they have."""
        if self.persons is None:
            return np.arange(len(self)), self.values
        persons = np.unique(self.persons, return_inverse=True)[1]
        codes = np.unique(self.values, return_inverse=True)[1]
        order = np.lexsort([codes, holders(codes, persons)[codes]])
        return persons, self.values[order[np.unique(persons[order], return_index=True)[1]]]


@dataclass(frozen=True, eq=False)
class Labelled:
    """The part of a table that a classifier can learn from."""

    features: Table
    target: Column
    rows: Codes
    """Where each row stands in the table it came from."""
    notes: tuple[str, ...] = ()
    persons: Codes | None = None
    """As in `Target`. They are numbers of our own, and not the table's identifiers."""

    @classmethod
    def of(cls, table: Table, target: str, fewest_rows: int = 2) -> "Labelled":
        """Set aside identifiers, free text and rows with no target, and refuse what cannot be learned.

        Of the table's roles, the sequence is a feature, and the person and the weight are not.
        """
        column, roles = table[target], table.roles
        place = f'{table.source}, target "{column.name}"'
        if column.name in roles.names:
            raise InputError(f"{place}: it names, orders or weighs the rows. Choose another target.")
        rows = np.flatnonzero(column.is_exact)
        if len(rows) < fewest_rows:
            raise InputError(
                f"{place}: only {len(rows)} rows have a target. At least {fewest_rows} are needed."
            )
        persons = None if roles.person is None else table.persons[rows]
        if persons is not None and (people := len(np.unique(persons))) < fewest_rows:
            raise InputError(
                f'{table.source}, column "{roles.person}": only {people} people have a target, and at least '
                f"{fewest_rows} are needed. Give --person the column that names people."
            )
        if len(column.values) < 2:
            raise InputError(f"{place}: every row has the same value. Choose a target that varies.")
        if len(column.values) > min(MOST_CLASSES, max(2, len(rows) // 2)):
            raise InputError(
                f"{place}: {len(column.values)} different values in {len(rows)} rows are too many for "
                f"classes (at most {MOST_CLASSES}, and half the rows). Group them, or choose another target."
            )
        features, notes = learnable_columns(
            table.drop(filter(None, [column.name, roles.person, roles.weight]))
        )
        if len(rows) < len(table):
            notes.append(f"Set aside {len(table) - len(rows)} rows with no target.")
        return cls(features.take(rows), column.take(rows), rows, tuple(notes), persons)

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
        persons = _taken(self.persons, rows)
        return Labelled(self.features.take(rows), self.target.take(rows), self.rows[rows], persons=persons)

    def codes_among(self, labels: tuple[str, ...]) -> Codes:
        """Each row's class as its position in a model's labels; -1 for a class that the model never saw."""
        return pd.Index(labels).get_indexer(self.labels)[self.target.codes]

    def as_target(self) -> Target:
        return Target.of_classes(self.target.codes, len(self.target.values), self.persons)


def _taken(persons: Codes | None, rows: np.ndarray) -> Codes | None:
    return None if persons is None else persons[rows]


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
