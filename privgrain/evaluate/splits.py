"""Setting a control aside, before a release is made."""

import numpy as np

from privgrain.audit.defaults import CONTROL_SHARE
from privgrain.errors import InputError
from privgrain.seeds import generator
from privgrain.table.persons import person_codes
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
