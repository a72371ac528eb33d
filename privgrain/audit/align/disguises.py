"""Undoing a disguise: other units, shifted dates, standardized numbers, relabelled categories."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.audit.align.column_matching import displacement, unreadable
from privgrain.table.column import Codes

_SAMPLING_NOISE = 1.95
"""Kolmogorov's distance, in its natural unit, that two samples of one population pass once in 1,000."""
_RELABELLED = 0.25


def decoded(alignments: Sequence[AlignedColumn]) -> list[AlignedColumn] | None:
    """Numbers read by their rank and strange labels by their frequency. None if nothing looks disguised."""
    noise = _SAMPLING_NOISE * math.sqrt(1 / len(alignments[0].rows) + 1 / len(alignments[0].people))
    moved = [
        unreadable(p) or displacement(p) > (noise if p.kind.ordered else _RELABELLED + noise)
        for p in alignments
    ]
    if not any(moved):
        return None
    return [
        _by_rank(p) if p.kind.ordered else _by_frequency(p) if is_moved else p
        for p, is_moved in zip(alignments, moved, strict=True)
    ]


def _by_rank(aligned: AlignedColumn) -> AlignedColumn:
    entries, counts = _exact_entries(aligned)
    if not len(entries) or not aligned.unknown:
        return aligned
    real = np.cumsum(aligned.counts[:-1])
    codes = np.searchsorted(real / real[-1], (np.cumsum(counts) - counts / 2) / counts.sum())
    return _recoded(aligned, entries, codes)


def _by_frequency(aligned: AlignedColumn) -> AlignedColumn:
    entries, counts = _exact_entries(aligned)
    codes = np.argsort(-aligned.counts[:-1], kind="stable")[: len(entries)]
    return _recoded(aligned, entries[np.argsort(-counts, kind="stable")][: len(codes)], codes)


def _exact_entries(aligned: AlignedColumn) -> tuple[Codes, Codes]:
    counts = np.bincount(aligned.rows, minlength=len(aligned.exact))
    entries = np.flatnonzero(aligned.exact & (counts > 0))
    return entries, counts[entries]


def _recoded(aligned: AlignedColumn, entries: Codes, codes: Codes) -> AlignedColumn:
    first, last = aligned.first.copy(), aligned.last.copy()
    first[entries] = last[entries] = codes
    return replace(aligned, first=first, last=last)
