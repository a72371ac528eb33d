"""Columns of whole numbers, which may number records or people."""

import numpy as np

from privgrain.table.column import Codes, Column
from privgrain.table.style import EXACT_WHOLE_NUMBERS, Kind

FEWEST_VALUES = 20
"""A column with fewer different values is not taken to number either."""


def whole_numbers(column: Column) -> Codes | None:
    """Each value as a whole number. Codes such as `P-0017` count by their digits."""
    if not column.kind.ordered:
        parts = column.values.str.extract(r"^(\D*)([0-9]{1,15})$")
        if parts[1].isna().any() or parts[0].nunique() > 1:
            return None
        return parts[1].astype("int64").to_numpy()
    if column.kind is not Kind.NUMBER:
        return None
    values = column.values.to_numpy()
    whole = np.all((values == np.floor(values)) & (np.abs(values) < EXACT_WHOLE_NUMBERS))
    return values.astype(np.int64) if whole else None
