"""How often real people have the very same row, which tells how often new people would repeat one."""

from collections.abc import Sequence

import numpy as np

from privgrain.audit.keys import first_rows, row_keys
from privgrain.audit.pairing import Pairing
from privgrain.audit.people import People
from privgrain.table.column import Codes

_COLUMNS_TRIED = 15
_NEGLIGIBLE = 0.01


def twin_counts(pairings: Sequence[Pairing], people: People) -> tuple[Codes, Codes]:
    """Each real row's key, and how many persons have a row with that key."""
    keys = row_keys((pairing.people for pairing in pairings), len(people.persons))
    return keys, np.bincount(keys[first_rows(row_keys([keys, people.persons], len(keys)))])[keys]


def lone_chance(twins: Codes, rows: int) -> float:
    """The chance that so many new rows repeat a given row that has no twin (Good and Turing's estimate)."""
    return float(-np.expm1(-rows / len(twins) * np.sum(twins == 2) / max(np.sum(twins == 1), 1)))


def twin_chance(pairings: Sequence[Pairing], people: People, rows: int) -> float:
    """About the most of the real rows that so many new rows would repeat."""
    twins = twin_counts(pairings, people)[1]
    lone = removed_twin_chance(pairings, people, rows) or lone_chance(twins, rows) * (rows > len(twins))
    return float(np.mean(twins > 1) + np.mean(twins == 1) * lone)


def removed_twin_chance(pairings: Sequence[Pairing], people: People, rows: int) -> float:
    """`lone_chance` for a table whose duplicates were removed, or 0 if it does not look like one.

    Such a table has no twins, but many rows that differ in one column, which stand in for them.
    """
    if len(pairings) < 2 or twin_counts(pairings, people)[1].max() > 1:
        return 0.0
    others = ([p for p in pairings if p is not left_out] for left_out in pairings[:_COLUMNS_TRIED])
    chance = float(np.median([lone_chance(twin_counts(rest, people)[1], rows) for rest in others]))
    return chance if chance > _NEGLIGIBLE else 0.0


def recorded_twice(pairings: Sequence[Pairing], people: People) -> bool:
    """Do most rows have a twin, although they are far too detailed for two people to share one?"""
    count = len(people.persons)
    detail = sum(-np.log(p.counts[p.people] / count) for p in pairings)
    return bool(np.mean((twin_counts(pairings, people)[1] > 1) & (detail > 2.5 * np.log(count))) > 0.5)
