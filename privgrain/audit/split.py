"""Setting a control aside, before a release is made."""

import numpy as np
import pandas as pd

from privgrain.audit.defaults import CONTROL_SHARE
from privgrain.audit.people import person_codes
from privgrain.errors import InputError
from privgrain.seeds import generator
from privgrain.table.table import Table


def split(
    table: Table, control_share: float = CONTROL_SHARE, *, person: str | None = None, seed: int = 0
) -> tuple[Table, Table]:
    """The original and the control: a simple random sample of people, each table in the given row order."""
    if not 0 < control_share < 1:
        raise InputError(f"--control-share is {control_share}. Give a share between 0 and 1, such as 0.2.")
    persons = np.arange(len(table)) if person is None else person_codes(table[person], table.source)
    count = int(persons.max(initial=-1)) + 1
    if count < 2:
        raise InputError(f"{table.source} has fewer than two people, so it cannot be split. Give more rows.")
    size = min(max(round(count * control_share), 1), count - 1)
    in_control = (generator(seed, "split").permutation(count) < size)[persons]
    return table.take(~in_control), table.take(in_control)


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
