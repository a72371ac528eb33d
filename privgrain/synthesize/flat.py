"""A table as a matrix of numbers and category codes with no gaps, and back."""

from dataclasses import dataclass

import numpy as np

from privgrain.prepare.numbers import LARGEST_NUMBER
from privgrain.table.column import Column
from privgrain.table.sets import Flags, Floats
from privgrain.table.table import Table


@dataclass(frozen=True)
class Variable:
    """A category's codes, a number's values, or a number's *state*: 0 if exact, else which set it is."""

    column: str
    role: str

    @property
    def categorical(self) -> bool:
        return self.role != "number"


@dataclass(frozen=True, eq=False)
class Flat:
    """A table as a matrix. A number's gaps are a variable of their own, so a model learns when they occur.

    Variables that never vary are left out, since libraries stumble on them, and are restored afterwards.
    """

    table: Table
    variables: tuple[Variable, ...]
    matrix: Floats
    known: Flags
    """False where a number's cell is a gap. The matrix has a random one of the column's values there."""

    @classmethod
    def of(cls, table: Table, random: np.random.Generator) -> "Flat":
        found: list[tuple[Variable, np.ndarray, np.ndarray]] = []
        everywhere = np.ones(len(table), dtype=bool)
        for column in table:
            if not column.kind.ordered:
                found.append((Variable(column.name, "category"), column.codes, everywhere))
                continue
            found.append((Variable(column.name, "state"), _states(column), everywhere))
            if len(column.values):
                numbers, exact = column.numbers().clip(-LARGEST_NUMBER, LARGEST_NUMBER), column.is_exact
                numbers[~exact] = random.choice(numbers[exact], len(exact) - exact.sum())
                found.append((Variable(column.name, "number"), numbers, exact))
        varying = [entry for entry in found if np.ptp(entry[1])]
        matrix, known = (
            np.array([entry[part] for entry in varying]).reshape(-1, len(table)).T for part in (1, 2)
        )
        return cls(table, tuple(entry[0] for entry in varying), matrix.astype(np.float64), known.astype(bool))

    @property
    def categorical(self) -> Flags:
        return np.array([variable.categorical for variable in self.variables], dtype=bool)

    def of_column(self, name: str | None) -> Flags:
        return np.array([variable.column == name for variable in self.variables], dtype=bool)

    def restore(self, matrix: Floats) -> Table:
        """Numbers are held to their column's range and precision."""
        made = dict(zip(self.variables, matrix.T, strict=True))
        return self.table.with_columns(_restored(column, made, len(matrix)) for column in self.table)


def _states(column: Column) -> np.ndarray:
    return np.maximum(column.codes - len(column.values) + 1, 0)


def _restored(column: Column, made: dict[Variable, Floats], rows: int) -> Column:
    def cells(role: str, constant: float) -> Floats:
        return made.get(Variable(column.name, role), np.full(rows, constant))

    if not column.kind.ordered:
        values, codes = column.values, cells("category", column.codes[0]).astype(int)
    else:
        states, values = cells("state", _states(column)[0]).astype(int), np.zeros(rows)
        if len(ends := column.values.to_numpy()):
            values = column.style.round(cells("number", ends[0])).clip(ends[0], ends[-1])
        codes = np.where(states == 0, np.arange(rows), rows + states - 1)
    return Column.build(column.name, column.kind, values, column.sets, codes, column.style)
