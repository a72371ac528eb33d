"""How each column is to be read, so that other rows are read the same way."""

from dataclasses import dataclass, replace
from typing import Any

from privgrain.errors import InputError, listing
from privgrain.io.cells.missing import MISSING_WORDS
from privgrain.io.cells.numbers import Notation
from privgrain.io.cells.ranges import number_span
from privgrain.io.sources.raw import among, matching
from privgrain.table.codebook import Codebook
from privgrain.table.column import Column
from privgrain.table.constraints import Constraints
from privgrain.table.sets import CellSet, Interval, Missing, Unexplained
from privgrain.table.style import UNTYPED, Kind, Style
from privgrain.table.table import Table

FORMAT_VERSION = 2

SET_LIKE = r"[*|~]|^\{|^\['"
"""Labels that might spell a set."""


@dataclass(frozen=True)
class ColumnSchema:
    """What is None is left to the cells."""

    name: str
    kind: Kind
    style: Style | None = None
    """Set where the schema was taken from a table. Cells are then read without their neighbours."""
    sets: tuple[CellSet, ...] = ()
    values: tuple[str, ...] = ()
    """Labels that are exact values, though they look like something else."""
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    day_first: bool | None = None
    upper_excluded: bool | None = None
    """Whether `30-40` leaves 40 out."""
    time_format: str | None = None
    """That numbers are times of day or durations, and how they are written."""
    codebook: Codebook | None = None
    """The missing codes, and the labels in use, so that rows which come as bare codes are read alike."""

    @classmethod
    def of(cls, column: Column) -> "ColumnSchema":
        date_format = column.style.date_format
        return cls(
            column.name,
            column.kind,
            # Other rows bring their own type, and this one may name rare categories.
            replace(column.style, source_type=UNTYPED),
            column.sets,
            _lookalikes(column),
            decimal="," if column.style.decimal_mark == "," else None,
            day_first=date_format.startswith("%d")
            if date_format[:2] in ("%d", "%m") and "%m" in date_format
            else None,
            upper_excluded=any(map(_leaves_out_its_bound, column.sets)),
            time_format=column.style.time_format or None,
            codebook=_codes_in_use(column),
        )

    def declared_sets(self) -> dict[str, CellSet]:
        """By label. A label that had no explanation is left open, as a hierarchy may now give one."""
        sets = (*self.sets, *map(Missing, self.missing))
        return {cell_set.label: cell_set for cell_set in sets if not isinstance(cell_set, Unexplained)}

    def unread_sets(self) -> dict[str, CellSet]:
        """By label, what the first table left unexplained. A model that learned it so must meet it so."""
        return {s.label: s for s in self.sets if isinstance(s, Unexplained)} if self.style else {}


@dataclass(frozen=True)
class Schema:
    """How each column of a table is read. `Schema.of(table)` reads other rows as that table's were."""

    columns: tuple[ColumnSchema, ...]
    format_version: int = FORMAT_VERSION
    facts: Constraints | None = None
    """Only a user's file has them."""

    def __repr__(self) -> str:
        return f"<Schema of {listing(self.names)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A privgrain that looks at no pickle's version lacks this function, so it cannot misread one."""
        return unpickle_schema_of_format_2_or_later, (vars(self),)

    @classmethod
    def of(cls, table: Table) -> "Schema":
        return cls(tuple(ColumnSchema.of(column) for column in table))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def is_fitted(self) -> bool:
        """Whether it was taken from a table, and not from a user's file."""
        return any(column.style for column in self.columns)

    def completed_by(self, other: "Schema") -> "Schema":
        ours = {name.casefold() for name in self.names}
        return Schema((*self.columns, *(c for c in other.columns if c.name.casefold() not in ours)))


def unpickle_schema_of_format_2_or_later(fields: dict[str, Any]) -> Schema:
    """Pickled estimators name this function, so it must keep its name and its place."""
    if fields["format_version"] > FORMAT_VERSION:
        raise InputError("This estimator was pickled by a newer privgrain. Upgrade to read it.")
    return Schema(**fields)


def _codes_in_use(column: Column) -> Codebook | None:
    if not (book := column.codebook) or not column.kind.learnable:
        return None
    shown = book.showing(set(column.entry_labels().to_pylist()) if book.applied or book.textual else ())
    labels = tuple(shown.answers.items()) if book.applied else ()
    return Codebook("", labels, book.missing, shown.missing_texts, book.textual, book.applied)


def _lookalikes(column: Column) -> tuple[str, ...]:
    if column.kind is not Kind.CATEGORY:
        return ()
    labels = column.style.spell(column.kind, column.values)
    odd = matching(labels, f"{SET_LIKE}|^(?i:true|false)$") | among(labels, MISSING_WORDS)
    return tuple(labels.filter(odd).to_pylist())


def _leaves_out_its_bound(cell_set: CellSet) -> bool:
    if not isinstance(cell_set, Interval):
        return False
    span = number_span(cell_set.label, Notation.POINT)
    return (
        span is not None
        and span.bare
        and span.low < span.high
        and span.interval(cell_set.label, True) == cell_set
    )
