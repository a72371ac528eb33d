"""Undoing a disguise: other units, shifted dates, standardized numbers, relabelled categories."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from privgrain.audit.matching import displacement, unreadable
from privgrain.audit.pairing import Pairing
from privgrain.table.column import Codes

_SAMPLING_NOISE = 1.95
"""Kolmogorov's distance, in its natural unit, that two samples of one population pass once in 1,000."""
_RELABELLED = 0.25


def decoded(pairings: Sequence[Pairing]) -> list[Pairing] | None:
    """Numbers read by their rank and strange labels by their frequency. None if nothing looks disguised."""
    noise = _SAMPLING_NOISE * math.sqrt(1 / len(pairings[0].rows) + 1 / len(pairings[0].people))
    moved = [
        unreadable(p) or displacement(p) > (noise if p.kind.ordered else _RELABELLED + noise)
        for p in pairings
    ]
    if not any(moved):
        return None
    return [
        _by_rank(p) if p.kind.ordered else _by_frequency(p) if is_moved else p
        for p, is_moved in zip(pairings, moved, strict=True)
    ]


def _by_rank(pairing: Pairing) -> Pairing:
    entries, counts = _exact_entries(pairing)
    if not len(entries) or not pairing.unknown:
        return pairing
    real = np.cumsum(pairing.counts[:-1])
    codes = np.searchsorted(real / real[-1], (np.cumsum(counts) - counts / 2) / counts.sum())
    return _recoded(pairing, entries, codes)


def _by_frequency(pairing: Pairing) -> Pairing:
    entries, counts = _exact_entries(pairing)
    codes = np.argsort(-pairing.counts[:-1], kind="stable")[: len(entries)]
    return _recoded(pairing, entries[np.argsort(-counts, kind="stable")][: len(codes)], codes)


def _exact_entries(pairing: Pairing) -> tuple[Codes, Codes]:
    counts = np.bincount(pairing.rows, minlength=len(pairing.exact))
    entries = np.flatnonzero(pairing.exact & (counts > 0))
    return entries, counts[entries]


def _recoded(pairing: Pairing, entries: Codes, codes: Codes) -> Pairing:
    first, last = pairing.first.copy(), pairing.last.copy()
    first[entries] = last[entries] = codes
    return replace(pairing, first=first, last=last)
