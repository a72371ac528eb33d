"""How each column was understood, so that other rows can be read the same way."""

from dataclasses import dataclass

from privgrain.table.sets import CellSet
from privgrain.table.style import Kind, Style
from privgrain.table.table import Table

FORMAT_VERSION = 1


@dataclass(frozen=True)
class ColumnSchema:
    name: str
    kind: Kind
    style: Style
    sets: tuple[CellSet, ...] = ()


@dataclass(frozen=True)
class Schema:
    columns: tuple[ColumnSchema, ...]
    format_version: int = FORMAT_VERSION

    @classmethod
    def of(cls, table: Table) -> "Schema":
        return cls(tuple(ColumnSchema(c.name, c.kind, c.style, c.sets) for c in table))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)
