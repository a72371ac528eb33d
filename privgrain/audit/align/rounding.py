"""A released number stands for every real one that rounds to it."""

from dataclasses import replace

import numpy as np

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.table.column import Codes
from privgrain.table.sets import Flags, Floats

_DECIMALS = np.arange(-9, 13)
_MOST_DIGITS = 15
_SLACK = 1e-7
# One value alone says nothing about the precision of its column.
_FEWEST_VALUES = 2


def within_rounding(aligned: AlignedColumn) -> AlignedColumn:
    """Widen each exact number by half a unit of the coarser precision, the release's or the original's."""
    entries = np.flatnonzero(aligned.exact & np.isfinite(aligned.numbers))
    if not len(entries) or not aligned.unknown:
        return aligned
    numbers, values = aligned.numbers[entries], aligned.values.to_numpy()
    unit = np.full(len(numbers), _unit(values))
    if len(numbers) >= _FEWEST_VALUES:
        unit = np.maximum(unit, _unit(numbers))
        if (digits := _digits(numbers)) < _digits(values):
            unit = np.maximum(unit, np.where(numbers == 0, 0, _magnitude(numbers) * 10.0 ** (1 - digits)))
    # Single precision is the least that a tool is likely to have stored a number in.
    reach = np.where(unit > 0, unit * 0.500001, np.abs(numbers) * _SLACK)
    first, last = aligned.first.copy(), aligned.last.copy()
    first[entries] = np.minimum(np.searchsorted(values, numbers - reach), aligned.unknown)
    last[entries] = np.searchsorted(values, numbers + reach, side="right") - 1
    return replace(aligned, first=first, last=last)


def _unit(numbers: Floats) -> float:
    """The largest power of ten of which all the numbers are multiples; 0 if there is none."""
    decimals = _first_whole(numbers[np.isfinite(numbers) & (numbers != 0)], _DECIMALS)
    return 0.0 if decimals is None else 10.0**-decimals


def _digits(numbers: Floats) -> int:
    """How many significant digits the numbers need."""
    numbers = numbers[np.isfinite(numbers) & (numbers != 0)]
    decimals = _first_whole(numbers / _magnitude(numbers), np.arange(_MOST_DIGITS))
    return 1 + (_MOST_DIGITS if decimals is None else decimals)


def _magnitude(numbers: Floats) -> Floats:
    return 10.0 ** np.floor(np.log10(np.where(numbers == 0, 1, np.abs(numbers))))


def _first_whole(numbers: Floats, powers: Codes) -> int | None:
    """The first power of ten that makes all the numbers whole. A few of them rule most powers out."""
    if not len(numbers):
        return None
    likely = powers[_whole(numbers[:: len(numbers) // 16 + 1] * 10.0 ** powers[:, None])]
    return next((int(power) for power in likely if _whole(numbers * 10.0**power)), None)


def _whole(numbers: Floats) -> Flags:
    return np.all(np.abs(numbers - np.round(numbers)) <= 1e-14 * np.abs(numbers), axis=-1)
