"""Tables in which a column names each row's person."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from privgrain.errors import InputError
from privgrain.table.column import Codes, Column
from privgrain.table.row_keys import first_rows, row_keys
from privgrain.table.sets import Floats, Missing
from privgrain.table.style import Kind
from privgrain.table.table import Table


def person_codes(column: Column, source: str) -> Codes:
    if blank := int(np.sum(~as_identifier(column).is_exact)):
        raise InputError(
            f'{source}, column "{column.name}": {blank} rows name no person. Fill them in or remove them.'
        )
    return column.codes


def as_identifier(column: Column) -> Column:
    """The column that names people, as one that nothing learns from."""
    gaps = np.array([isinstance(cell_set, Missing) for cell_set in column.sets], dtype=bool)
    if column.kind is Kind.IDENTIFIER and gaps.all():
        return column
    # Among numbers, a name such as `TEMP-1` was read as a group, and `7-12` as a range.
    labels = column.style.spell(column.kind, column.values).to_pylist()
    labels += [cell_set.label for cell_set in compress(column.sets, ~gaps)]
    places = np.argsort(np.argsort(np.append(np.zeros(len(column.values)), gaps), kind="stable"))
    sets = list(compress(column.sets, gaps))
    return replace(
        Column.build(column.name, Kind.IDENTIFIER, labels, sets, places[column.codes]), style=column.style
    )


def holders(codes: Codes, persons: Codes, size: int = 0) -> Codes:
    """How many people hold each code."""
    return np.bincount(codes[once_each(codes, persons)[0]], minlength=size)


def once_each(codes: Codes, persons: Codes) -> tuple[Codes, Codes]:
    """One row for each person and code that they hold; and for every row, which of those stands for it."""
    if np.all(persons[1:] > persons[:-1]):
        return np.arange(len(codes)), np.arange(len(codes))
    keys = row_keys([codes, persons], len(codes))
    return first_rows(keys), keys


def person_sums(figures: Floats, persons: Codes) -> Floats:
    """Rows × figures as people × figures, in the order of the people's numbers."""
    if np.all(persons[1:] > persons[:-1]):
        return figures
    order = np.argsort(persons, kind="stable")
    return np.add.reduceat(figures[order], first_rows(persons[order]))


def one_row_each(
    table: Table, person: str, random: np.random.Generator | None = None
) -> tuple[Table, list[str]]:
    """One row of each person, without the column that names them, and a note that says so.

    Without `random`, a person's name decides which of their rows it is. So the same file gives the same
    rows, and nobody's row depends on who else is in it.
    """
    codes = person_codes(table[person], table.source)
    # Spelled alike whether the column was read as numbers or as text.
    names = np.array([str(name).removesuffix(".0") for name in table[person].values], dtype=object)
    counts = np.bincount(codes)
    draws = random.integers(2**63, size=len(counts)) if random else pd.util.hash_array(names) >> 1
    chosen = np.argsort(codes, kind="stable")[np.cumsum(counts) - counts + draws.astype(np.int64) % counts]
    kept = table.take(np.sort(chosen)).drop([person])
    return kept, [f"Kept one row for each of {len(kept):,} people, of {len(table):,} rows."]
