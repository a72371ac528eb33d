"""How often real people have the very same row, which tells how often new people would repeat one."""

from collections.abc import Sequence

import numpy as np

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.audit.align.people import People
from privgrain.table.column import Codes
from privgrain.table.row_keys import first_rows, row_keys

_COLUMNS_TRIED = 15
_NEGLIGIBLE = 0.01


def duplicate_counts(alignments: Sequence[AlignedColumn], people: People) -> tuple[Codes, Codes]:
    """Each real row's key, and how many persons have a row with that key."""
    keys = row_keys((aligned.people for aligned in alignments), len(people.persons))
    return keys, np.bincount(keys[first_rows(row_keys([keys, people.persons], len(keys)))])[keys]


def unique_repeat_chance(duplicates: Codes, rows: int) -> float:
    """The chance that so many new rows repeat a given unique row, by Good and Turing's estimate."""
    return float(
        -np.expm1(-rows / len(duplicates) * np.sum(duplicates == 2) / max(np.sum(duplicates == 1), 1))
    )


def duplicate_chance(alignments: Sequence[AlignedColumn], people: People, rows: int) -> float:
    """A rough upper bound on the share of real rows that `rows` new people would repeat by chance."""
    duplicates = duplicate_counts(alignments, people)[1]
    lone = deduplicated_repeat_chance(alignments, people, rows) or unique_repeat_chance(duplicates, rows) * (
        rows > len(duplicates)
    )
    return float(np.mean(duplicates > 1) + np.mean(duplicates == 1) * lone)


def deduplicated_repeat_chance(alignments: Sequence[AlignedColumn], people: People, rows: int) -> float:
    """`unique_repeat_chance` for a table whose duplicates were removed, or 0 if it does not look like one.

    Such a table has no duplicates, but many rows that differ in one column, which stand in for them.
    """
    if len(alignments) < 2 or duplicate_counts(alignments, people)[1].max() > 1:
        return 0.0
    others = ([p for p in alignments if p is not left_out] for left_out in alignments[:_COLUMNS_TRIED])
    chance = float(
        np.median([unique_repeat_chance(duplicate_counts(rest, people)[1], rows) for rest in others])
    )
    return chance if chance > _NEGLIGIBLE else 0.0


def recorded_twice(alignments: Sequence[AlignedColumn], people: People) -> bool:
    """Do most rows have a duplicate, although they are far too detailed for two people to share one?"""
    count = len(people.persons)
    detail = sum(-np.log(p.counts[p.people] / count) for p in alignments)
    return bool(np.mean((duplicate_counts(alignments, people)[1] > 1) & (detail > 2.5 * np.log(count))) > 0.5)
