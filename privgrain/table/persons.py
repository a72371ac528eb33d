"""Tables in which a column names each row's person."""

import numpy as np
import pandas as pd

from privgrain.errors import InputError
from privgrain.table.column import Codes, Column
from privgrain.table.table import Table


def person_codes(column: Column, source: str) -> Codes:
    if blank := int(np.sum(~column.is_exact)):
        raise InputError(
            f'{source}, column "{column.name}": {blank} rows name no person. Fill them in or remove them.'
        )
    return column.codes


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
