"""A released number stands for every real one that rounds to it."""

from dataclasses import replace

import numpy as np

from privgrain.audit.pairing import Pairing
from privgrain.table.sets import Floats

_DECIMALS = range(-9, 13)
_DIGITS = range(1, 16)
_SLACK = 1e-7
# One value alone says nothing about the precision of its column.
_FEWEST_VALUES = 2


def within_rounding(pairing: Pairing) -> Pairing:
    """Widen each exact number by half a unit of the coarser precision, the release's or the original's."""
    entries = np.flatnonzero(pairing.exact & np.isfinite(pairing.numbers))
    if not len(entries) or not pairing.unknown:
        return pairing
    numbers, values = pairing.numbers[entries], pairing.values.to_numpy()
    unit = np.full(len(numbers), _unit(values))
    if len(numbers) >= _FEWEST_VALUES:
        unit = np.maximum(unit, _unit(numbers))
        if (digits := _digits(numbers)) < _digits(values):
            unit = np.maximum(unit, np.where(numbers == 0, 0, _magnitude(numbers) * 10.0 ** (1 - digits)))
    # Single precision is the least that a tool is likely to have stored a number in.
    reach = np.where(unit > 0, unit * 0.500001, np.abs(numbers) * _SLACK)
    first, last = pairing.first.copy(), pairing.last.copy()
    first[entries] = np.minimum(np.searchsorted(values, numbers - reach), pairing.unknown)
    last[entries] = np.searchsorted(values, numbers + reach, side="right") - 1
    return replace(pairing, first=first, last=last)


def _unit(numbers: Floats) -> float:
    """The largest power of ten of which all the numbers are multiples; 0 if there is none."""
    numbers = numbers[np.isfinite(numbers) & (numbers != 0)]
    return next((10.0**-d for d in _DECIMALS if len(numbers) and _whole(numbers * 10.0**d)), 0.0)


def _digits(numbers: Floats) -> int:
    """How many significant digits the numbers need."""
    numbers = numbers[np.isfinite(numbers) & (numbers != 0)]
    scaled = numbers / _magnitude(numbers)
    return next((d for d in _DIGITS if _whole(scaled * 10.0 ** (d - 1))), _DIGITS.stop)


def _magnitude(numbers: Floats) -> Floats:
    return 10.0 ** np.floor(np.log10(np.where(numbers == 0, 1, np.abs(numbers))))


def _whole(numbers: Floats) -> bool:
    return bool(np.all(np.abs(numbers - np.round(numbers)) <= 1e-14 * np.abs(numbers)))
