"""What is to be learned: a class, an ordered class or a number for each row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from privgrain.errors import InputError, listing
from privgrain.learn.grain.encoding import ColumnEncoding
from privgrain.learn.task import Task
from privgrain.table.column import Codes, Column
from privgrain.table.persons import holders
from privgrain.table.sets import Flags, Floats
from privgrain.table.special_codes import coded_rows
from privgrain.table.table import Table
from privgrain.table.wording import counted

MOST_CLASSES = 100
NUMBER_STRATA = 10
# Learners square the target, and trees hold it in single precision.
LARGEST_TARGET = 1e18


@dataclass(frozen=True, eq=False)
class Target:
    values: np.ndarray
    """Class codes from 0, or numbers."""
    classes: int
    """How many classes there are; 0 for numbers."""
    weights: np.ndarray
    persons: Codes | None = None
    """Rows of one number are one person's, and no split may part them. None if each row is another."""
    ordered: bool = False
    """Whether the codes of the classes are their ranks."""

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
        persons = _taken(self.persons, rows)
        return replace(self, values=self.values[rows], weights=self.weights[rows], persons=persons)

    @property
    def is_weighted(self) -> bool:
        return bool(np.ptp(self.weights) > 0)

    def standardized(self) -> tuple["Target", tuple[float, float] | None]:
        """Numbers as z-scores, with their mean and spread. Classes stay as they are."""
        if self.classes:
            return self, None
        mean = float(np.average(self.values, weights=self.weights))
        spread = float(np.sqrt(np.average((self.values - mean) ** 2, weights=self.weights))) or 1.0
        return replace(self, values=(self.values - mean) / spread), (mean, spread)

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
    """The part of a table that a model can learn from."""

    features: Table
    target: Column
    """For an ordered task, its `source_type` holds the order."""
    rows: Codes
    """Where each row stands in the table it came from."""
    notes: tuple[str, ...] = ()
    persons: Codes | None = None
    """As in `Target`. They are numbers of our own, and not the table's identifiers."""
    task: Task = Task.CLASSES
    weights: Floats | None = None
    """All above 0, on any scale. None if rows count alike."""

    @classmethod
    def of(
        cls,
        table: Table,
        target: str,
        fewest_rows: int = 2,
        task: Task = Task.CLASSES,
        weighted: bool = False,
    ) -> "Labelled":
        """Set aside identifiers, free text and rows with no target, and refuse what cannot be learned.

        Of the table's roles, the sequence is a feature, and the person and the weight are not. The weights
        count only if `weighted`. `read_for_task` makes a target fit for its task.
        """
        column, roles = table[target], table.roles
        place = f'{table.source}, target "{column.name}"'
        if column.name in roles.names:
            raise InputError(f"{place}: it names, orders or weighs the rows. Choose another target.")
        known = has_number(column) if task is Task.NUMBER else column.is_exact
        weights = table.weights if weighted and roles.weight else None
        rows = np.flatnonzero(known if weights is None else known & (weights > 0))
        if len(rows) < fewest_rows:
            what = "a target" if weights is None else "a target and a weight above 0"
            raise InputError(
                f"{place}: only {len(rows)} rows have {what}. At least {fewest_rows} are needed."
            )
        persons = None if roles.person is None else table.persons[rows]
        if persons is not None and (people := len(np.unique(persons))) < fewest_rows:
            raise InputError(
                f'{table.source}, column "{roles.person}": only {people} people have a target, and at least '
                f"{fewest_rows} are needed. Give --person the column that names people."
            )
        _require_learnable(column := column.take(rows), task, place)
        features, notes = learnable_columns(
            table.drop(filter(None, [column.name, roles.person, roles.weight]))
        )
        if not known.all():
            notes.append(f"Set aside {np.sum(~known)} rows with no target.")
        if len(rows) < known.sum():
            notes.append(f"Set aside {counted(int(known.sum()) - len(rows), 'row')} of weight 0.")
        if column.sets:
            notes.append(
                f"{place}: in {counted(int(np.sum(~column.is_exact)), 'row')} it is a bracket, which counts "
                "as its expected value. The scores leave out the spread inside those brackets."
            )
        if task is Task.NUMBER and (coded := coded_rows(column)):
            notes.append(
                f"{place}: {coded:,} rows hold what looks like a code for no answer, such as 9999 or -99, "
                "and it is learned as a number. If it is one, list it under `missing` in a --schema file."
            )
        return cls(features.take(rows), column, rows, tuple(notes), persons, task, _taken(weights, rows))

    @property
    def labels(self) -> tuple[str, ...]:
        """Ordered ones from the lowest, even those that these rows lack. A number has none."""
        if self.task is Task.CLASSES:
            return tuple(self.target.entry_labels().to_pylist())
        return self.target.style.source_type.order if self.task is Task.ORDERED else ()

    @property
    def whole(self) -> Table:
        return self.features.with_columns([*self.features, self.target])

    @property
    def rarest_label(self) -> str:
        """Of two labels that are as frequent, the later: `1` and not `0`."""
        counts = np.bincount(self.codes_among(self.labels), self.weights, len(self.labels))
        return self.labels[-1 - int(np.argmin(counts[::-1]))]

    def take(self, rows: np.ndarray) -> "Labelled":
        features, target, persons = (
            self.features.take(rows),
            self.target.take(rows),
            _taken(self.persons, rows),
        )
        return Labelled(features, target, self.rows[rows], (), persons, self.task, _taken(self.weights, rows))

    def codes_among(self, labels: tuple[str, ...]) -> Codes:
        """Each row's class as its position in a model's labels; -1 for a class that the model never saw."""
        return pd.Index(labels).get_indexer(self.target.entry_labels().to_pylist())[self.target.codes]

    def as_target(self) -> Target:
        weights = np.ones(len(self.rows)) if self.weights is None else relative_weights(self.weights)
        if self.task is Task.NUMBER:
            return Target(expected_numbers(self.target), 0, weights, self.persons)
        codes = self.codes_among(self.labels) if self.task is Task.ORDERED else self.target.codes
        return Target(codes, len(self.labels), weights, self.persons, self.task is Task.ORDERED)

    def strata(self) -> tuple[Codes, Codes]:
        """As `Target.strata`, with a number in up to ten ranges of ten rows or more."""
        target = self.as_target()
        if not target.classes:
            ranges = np.clip(len(target) // NUMBER_STRATA, 1, NUMBER_STRATA)
            cuts = np.quantile(target.values, np.arange(1, ranges) / ranges)
            target = replace(target, values=np.searchsorted(cuts, target.values))
        return target.strata()


def relative_weights(weights: Floats) -> Floats:
    """With a mean of 1, and in single precision, so that their scale changes no digit of a model."""
    scaled = weights / weights.max()
    return np.maximum(scaled / scaled.mean(), 1e-30).astype(np.float32).astype(np.float64)


def has_number(column: Column) -> Flags:
    """Which cells are a number, or a bracket with at least one end."""
    return np.isfinite(column.entry_bounds()).any(axis=0)[column.codes]


def expected_numbers(column: Column) -> Floats:
    """Each cell's number, or the mean of its bracket under the column's own distribution."""
    if not column.sets:
        return column.numbers()
    return ColumnEncoding.fit(column).features(column)[column.codes, 0]


def fits_classes(column: Column) -> bool:
    return len(column.values) <= min(MOST_CLASSES, max(2, int(column.is_exact.sum()) // 2))


def _require_learnable(column: Column, task: Task, place: str) -> None:
    if column.entry_count < 2:
        raise InputError(f"{place}: every row has the same value. Choose a target that varies.")
    if task is not Task.NUMBER and not fits_classes(column):
        raise InputError(
            f"{place}: {len(column.values)} different values in {len(column)} rows are too many for classes "
            f"(at most {MOST_CLASSES}, and half the rows). Group them, choose another target, or give "
            "--task number if they are numbers."
        )
    if task is Task.NUMBER and np.abs(expected_numbers(column)).max() > LARGEST_TARGET:
        raise InputError(f"{place}: it has numbers beyond {LARGEST_TARGET:g}. Give them in a larger unit.")


def _taken(figures: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if figures is None else figures[rows]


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
