"""Which real people each released row could be: those whose every value its cells allow.

Every row is held against every person. Rows of exact values are looked up by key. The others are split
like a k-d tree, dropping the people that a branch rules out, and then matched as bitsets.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.table.column import Codes
from privgrain.table.row_keys import first_rows, row_keys
from privgrain.table.sets import Floats

Bitsets = NDArray[np.uint64]

_PAIRS_PER_LEAF = 2**23
_WORD = 64


@dataclass(frozen=True, eq=False)
class CompatibleCounts:
    sizes: Codes
    """For each distinct released row, how many people fit it."""
    by_class: Codes
    """Distinct released rows × classes: how many real rows of each class fit."""
    smallest: Floats
    """For each real row, the size of the smallest group that a released row puts it in; infinite if none."""


def count_compatible(
    alignments: Sequence[AlignedColumn], classes: Codes | None = None, persons: Codes | None = None
) -> CompatibleCounts:
    """Count the real people who fit each released row. `classes` and `persons` have a code per real row."""
    people_count = len(alignments[0].people)
    classes = np.zeros(people_count, dtype=np.int32) if classes is None else classes
    meanings = (np.where(p.says_nothing[p.rows], 0, p.rows + 1) for p in alignments)
    rows = first_rows(row_keys(meanings, len(alignments[0].rows)))
    alignments = sorted((p.with_rows(rows) for p in alignments), key=lambda p: p.shares[p.rows].sum())
    fits = CompatibleCounts(
        sizes=np.zeros(len(rows), dtype=np.int64),
        by_class=np.zeros((len(rows), classes.max(initial=0) + 1), dtype=np.int32),
        smallest=np.full(people_count, np.inf),
    )
    possible = np.all([(p.first <= p.last)[p.rows] for p in alignments], axis=0)
    single = np.all([(p.first == p.last)[p.rows] for p in alignments], axis=0)
    _match_by_key(alignments, np.flatnonzero(single), classes, persons, fits)
    by_class = np.argsort(classes, kind="stable")
    for leaf_rows, people in _leaves(alignments, np.flatnonzero(possible & ~single), by_class):
        _match_by_bits(alignments, leaf_rows, people, classes, persons, fits)
    return fits


def _match_by_key(
    alignments: Sequence[AlignedColumn],
    rows: Codes,
    classes: Codes,
    persons: Codes | None,
    fits: CompatibleCounts,
) -> None:
    keys = row_keys(
        (np.append(p.people, p.first[p.rows[rows]]) for p in alignments), len(classes) + len(rows)
    )
    real, released = keys[: len(classes)], keys[len(classes) :]
    counted = real if persons is None else real[first_rows(row_keys([real, persons], len(real)))]
    sizes = np.bincount(counted, minlength=len(keys))
    fits.sizes[rows] = sizes[released]
    for code in range(fits.by_class.shape[1]):
        fits.by_class[rows, code] = np.bincount(real[classes == code], minlength=len(keys))[released]
    found = np.isin(real, released)
    fits.smallest[found] = sizes[real[found]]


def _leaves(alignments: Sequence[AlignedColumn], rows: Codes, people: Codes) -> Iterator[tuple[Codes, Codes]]:
    """Groups of rows, each with all the people who might fit one of them, in the order given."""
    pending = [(rows, people, 0)]
    while pending:
        rows, people, depth = pending.pop()
        if len(rows) == 0 or len(people) == 0:
            continue
        if len(rows) == 1 or len(rows) * len(people) <= _PAIRS_PER_LEAF:
            yield rows, people
            continue
        aligned = alignments[depth % len(alignments)]
        entries, codes = aligned.rows[rows], aligned.people[people]
        first, last = aligned.first[entries], aligned.last[entries]
        open_ended = aligned.says_nothing[entries]
        pending.append((rows[open_ended], people, depth + 1))
        if open_ended.all():
            continue
        # The entry breaks ties, so that distinct rows always part in the end.
        position = (first + last).astype(np.int64) * len(aligned.first) + entries
        middle = np.median(position[~open_ended])
        lower = position <= middle if middle < position[~open_ended].max() else position < middle
        for side in (lower & ~open_ended, ~lower & ~open_ended):
            if side.any():
                inside = (first[side].min() <= codes) & (codes <= last[side].max())
                pending.append((rows[side], people[inside], depth + 1))


def _match_by_bits(
    alignments: Sequence[AlignedColumn],
    rows: Codes,
    people: Codes,
    classes: Codes,
    persons: Codes | None,
    fits: CompatibleCounts,
) -> None:
    # Each class starts on a word of its own, so that it is counted by summing words.
    present, class_sizes = np.unique(classes[people], return_counts=True)
    words = -(-class_sizes // _WORD)
    starts = np.cumsum(words) - words
    seats = np.repeat(starts * _WORD - (np.cumsum(class_sizes) - class_sizes), class_sizes)
    seats += np.arange(len(people))
    seated = np.full(words.sum() * _WORD, -1)
    seated[seats] = people

    bits = np.tile(_pack(seated >= 0), (len(rows), 1))
    for aligned in alignments:
        entries, which = np.unique(aligned.rows[rows], return_inverse=True)
        if not aligned.says_nothing[entries].all():
            bits &= _pack(_allowed(aligned, entries, aligned.people[seated]))[which]

    counts = np.add.reduceat(_count_bits(bits), starts, axis=1)
    fits.by_class[rows[:, None], present] = counts
    sizes = counts.sum(axis=1) if persons is None else _count_persons(bits, seats, persons[people])
    fits.sizes[rows] = sizes

    order = np.argsort(sizes, kind="stable")
    seen = np.bitwise_or.accumulate(bits[order], axis=0)
    seen[1:] ^= seen[:-1].copy()
    row, word = np.divmod(np.flatnonzero(seen != 0), seen.shape[1])
    hit, bit = np.nonzero(_unpack(seen[row, word][:, None]))
    found = seated[word[hit] * _WORD + bit]
    fits.smallest[found] = np.minimum(fits.smallest[found], sizes[order][row[hit]])


def _allowed(aligned: AlignedColumn, entries: Codes, codes: Codes) -> NDArray[np.bool_]:
    """Entries × people: whether the entry allows the person's value."""
    if 2 * aligned.unknown > len(codes):
        return aligned.allows(entries[:, None], codes)
    return aligned.allows(entries[:, None], np.arange(aligned.unknown + 1)).take(codes, axis=1)


def _count_persons(bits: Bitsets, seats: Codes, persons: Codes) -> Codes:
    order = np.argsort(persons, kind="stable")
    starts = first_rows(persons[order])
    return np.logical_or.reduceat(_unpack(bits)[:, seats[order]], starts, axis=1).sum(axis=1)


def _pack(flags: NDArray[np.bool_]) -> Bitsets:
    return np.ascontiguousarray(np.packbits(flags, axis=-1)).view(np.uint64)


def _unpack(bits: Bitsets) -> NDArray[np.bool_]:
    return np.unpackbits(bits.view(np.uint8), axis=-1).view(bool)


def _count_bits(bits: Bitsets) -> Codes:
    """The population count of each word, which NumPy has only from version 2."""
    word = np.uint64
    bits = bits - ((bits >> word(1)) & word(0x5555555555555555))
    bits = (bits & word(0x3333333333333333)) + ((bits >> word(2)) & word(0x3333333333333333))
    bits = (bits + (bits >> word(4))) & word(0x0F0F0F0F0F0F0F0F)
    return ((bits * word(0x0101010101010101)) >> word(56)).view(np.int64)
