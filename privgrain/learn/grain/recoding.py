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


def is_recoded(features: Table) -> bool:
    """Whether far fewer rows are unique in the blurred columns than if those were shuffled apart."""
    blurred = [c.codes for c in features if np.mean(~c.is_exact & ~c.is_absent) >= LEAST_BLURRED_SHARE]
    if len(blurred) < 2:
        return False
    unique = _unique_rows(blurred)
    if unique > MOST_UNIQUE_OVER_CHANCE * len(features):
        return False
    by_chance = _unique_rows(list(map(generator(0, "recoded").permutation, blurred)))
    return by_chance >= FEWEST_UNIQUE_BY_CHANCE and unique <= MOST_UNIQUE_OVER_CHANCE * by_chance


def _unique_rows(columns: list[Codes]) -> int:
    return int(np.count_nonzero(np.bincount(row_keys(columns, len(columns[0]))) == 1))
