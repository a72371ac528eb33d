"""Columns that say yes or no, and groups of them in which at most one says yes."""

from collections.abc import Iterator, Sequence

import numpy as np

from privgrain.table.column import Column
from privgrain.table.constraints import Rule, RuleKind
from privgrain.table.sets import Flags

_YES, _NO = ("1", "1.0", "y", "yes", "t", "true"), ("0", "0.0", "n", "no", "f", "false")


def answers(column: Column) -> tuple[Flags, Flags]:
    """Which of the column's entries say yes, and which no."""
    labels = [label.casefold() for label in column.entry_labels().to_pylist()]
    return np.isin(labels, _YES), np.isin(labels, _NO)


def is_flag(column: Column) -> bool:
    """Whether it has no gap, and its code 0 is no and its code 1 is yes."""
    return len(column.values) == 2 and not column.sets and (both := answers(column))[0][1] and both[1][0]


def find_one_of(columns: Sequence[Column], surprise: float) -> Iterator[Rule]:
    flags = [column for column in columns if is_flag(column)]
    if len(flags) < 2:
        return
    cells = np.array([flag.codes for flag in flags], dtype=np.float64)
    together, counts, rows = cells @ cells.T, cells.sum(axis=1), cells.shape[1]
    waiting = list(range(len(flags)))
    while waiting:
        group = [waiting.pop(0)]
        for other in waiting:
            # By chance, so many rows would have this flag beside one of the group's.
            expected = counts[other] * counts[group].sum() / rows
            if not together[other, group].any() and (expected > 3 or other == group[-1] + 1):
                group.append(other)
        strict = counts[group].sum() == rows
        clashes = (counts[group].sum() ** 2 - np.sum(counts[group] ** 2)) / 2 / rows
        if len(group) > 1 and clashes > surprise + len(group):
            waiting = [other for other in waiting if other not in group]
            yield Rule(RuleKind.ONE_OF, tuple(flags[j].name for j in group), bool(strict))
