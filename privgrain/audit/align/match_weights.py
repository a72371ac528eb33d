"""How strongly a released row suggests a person.

A cell's evidence is the surprise of the match: minus the logarithm of the share of people who fit that
cell at least as well, less a penalty if the cell rules the person out. A rare value counts for much, a
wide interval for little and `*` for nothing, so exact and generalized cells lie on one scale, and vague
rows cannot crowd out telling ones. A row's evidence is the sum over its cells.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.table.column import Codes
from privgrain.table.row_keys import first_rows, row_keys

Weights = NDArray[np.signedinteger[Any]]

STEPS_PER_NAT = 16
_MISMATCH_NATS = 1.0
_MOST_BINS, _FEWEST_BINS = 1024, 64
_MOST_CELLS = 2**27
_MOST_COLUMNS_IN_16_BITS = 128


@dataclass(frozen=True, eq=False)
class MatchWeights:
    """Each released row's match weight for each bin of real values, so a person costs one sum a column."""

    table: Weights
    """Bins of all the columns × released rows."""
    bins: Codes
    """Real rows × columns: where each cell is in `table`."""
    perfect: Weights
    """For each released row, the evidence for somebody who fits all its cells."""

    @classmethod
    def of(
        cls, alignments: Sequence[AlignedColumn], bin_count: int, *, among_people: bool = False
    ) -> "MatchWeights":
        """With `among_people` the rows are the people's own, each scored as if it came from outside."""
        alignments = [_as_outsiders(aligned) for aligned in alignments] if among_people else alignments
        dtype: Any = np.int16 if len(alignments) <= _MOST_COLUMNS_IN_16_BITS else np.int32
        parts = [_tabulate(aligned, bin_count, among_people) for aligned in alignments]
        starts = np.cumsum([0, *(len(evidence) for _, evidence, _, _ in parts)])
        table = np.empty((starts[-1], len(alignments[0].rows)), dtype=dtype)
        perfect = np.zeros(table.shape[1], dtype=dtype)
        for start, (_, evidence, best, entries) in zip(starts, parts, strict=False):
            np.take(evidence.astype(dtype), entries, 1, table[start : start + len(evidence)], mode="clip")
            perfect += best[entries]
        return cls(table, np.column_stack([bins for bins, *_ in parts]) + starts[:-1], perfect)

    def total(self, row: int, columns: Any = slice(None)) -> Weights:
        """Every released row's evidence for one real row."""
        first, *others = self.bins[row, columns].tolist()
        total = self.table[first].copy()
        for position in others:
            total += self.table[position]
        return total


def affordable_bins(alignments: Sequence[AlignedColumn]) -> int:
    """The most bins per column with which `MatchWeights` stays within its memory limit."""
    rows = max(len(alignments[0].rows), len(alignments[0].people))
    count = _MOST_BINS
    while count > _FEWEST_BINS and rows * sum(min(p.unknown + 1, count) for p in alignments) > _MOST_CELLS:
        count //= 2
    return count


def _as_outsiders(aligned: AlignedColumn) -> AlignedColumn:
    """The people's own rows as a release, each number moved to the nearest that another person holds."""
    own = aligned.among_people()
    if not aligned.kind.ordered or aligned.unknown < 2:
        return own
    gaps = np.diff(aligned.values.to_numpy(), prepend=-np.inf, append=np.inf)
    step = np.append(np.where(gaps[:-1] <= gaps[1:], -1, 1), 0)
    codes = own.first + np.where(aligned.counts == 1, step, 0)
    return replace(own, first=codes, last=codes)


def _tabulate(
    aligned: AlignedColumn, bin_count: int, among_people: bool
) -> tuple[Codes, Weights, Weights, Codes]:
    """Each real row's bin; evidence as bins × kinds of entry; each kind's best; each released row's kind."""
    bin_of = np.arange(aligned.unknown + 1)
    if aligned.unknown > bin_count:
        middles = (aligned.below[:-2] + aligned.below[1:-1]) / 2
        known = np.unique((middles * bin_count).astype(int), return_inverse=True)[1]
        bin_of = np.append(known, known[-1] + 1)
    mass = np.bincount(bin_of, aligned.counts) / len(aligned.people)
    below, bins = np.append(0, np.cumsum(mass)), np.arange(len(mass))[:, None]

    first, last = aligned.snapped
    possible = first <= last
    first, last = np.where(possible, bin_of[first], 1), np.where(possible, bin_of[last], 0)
    holds_itself = (first == bin_of).astype(int) if among_people else np.zeros(len(first), dtype=int)
    descriptions = first, last, aligned.listing, holds_itself
    kinds = row_keys((description + 1 for description in descriptions), len(first))
    first, last, listing, holds_itself = np.array(descriptions)[:, first_rows(kinds)]

    inside = (first <= bins) & (bins <= last)
    if len(aligned.listed):
        listed = np.logical_or.reduceat(aligned.listed, first_rows(bin_of), axis=1)
        inside[:, listing >= 0] = listed[listing[listing >= 0]].T
    width = np.maximum(mass @ inside - holds_itself / len(aligned.people), 1 / len(aligned.people))
    best = np.round(-np.log(width) * STEPS_PER_NAT).astype(np.int16)
    outside = np.zeros(inside.shape, dtype=np.float32)
    if aligned.kind.ordered:
        middle = (below[:-1] + mass / 2).astype(np.float32)[:, None]
        gap = np.maximum(
            below[first].astype(np.float32) - middle, middle - below[last + 1].astype(np.float32)
        )
        outside = -np.log(np.minimum(width.astype(np.float32) + 2 * np.abs(gap), 1))
        outside[-1] = outside[:, (first > last) | (first == len(mass) - 1)] = 0
    evidence = np.where(inside, best, np.round((outside - _MISMATCH_NATS) * STEPS_PER_NAT).astype(np.int16))
    return bin_of[aligned.people], evidence, best, kinds[aligned.rows]
