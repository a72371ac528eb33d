"""Whether a table was blurred group by group, as k-anonymity does, or cell by cell."""

import numpy as np

from privgrain.seeds import generator
from privgrain.table.column import Codes
from privgrain.table.row_keys import row_keys
from privgrain.table.table import Table

# A column with fewer blurred cells may be no quasi-identifier, and only have lost its rare values.
LEAST_BLURRED_SHARE = 0.1
FEWEST_UNIQUE_BY_CHANCE = 10
# Not 0, since a sample of a release, such as a fold, leaves some people alone in their group.
MOST_UNIQUE_OVER_CHANCE = 0.25


def recoded_columns(features: Table) -> list[str]:
    """The blurred columns, if far fewer rows are unique in them than if they were shuffled apart."""
    blurred = {
        c.name: c.codes for c in features if np.mean(~c.is_exact & ~c.is_absent) >= LEAST_BLURRED_SHARE
    }
    if len(blurred) < 2:
        return []
    unique = _unique_rows(list(blurred.values()))
    if unique > MOST_UNIQUE_OVER_CHANCE * len(features):
        return []
    by_chance = _unique_rows(list(map(generator(0, "recoded").permutation, blurred.values())))
    return (
        list(blurred) if by_chance >= max(FEWEST_UNIQUE_BY_CHANCE, unique / MOST_UNIQUE_OVER_CHANCE) else []
    )


def _unique_rows(columns: list[Codes]) -> int:
    return int(np.count_nonzero(np.bincount(row_keys(columns, len(columns[0]))) == 1))
