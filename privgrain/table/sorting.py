"""`np.unique` for long columns of measurements, where sorting is most of the time that reading takes."""

import numpy as np
from numpy.typing import NDArray

from privgrain.table.sets import Floats


def sorted_distinct(numbers: Floats) -> tuple[NDArray[np.int32], Floats]:
    """Each number's rank among the distinct ones, and those in order. None may be NaN."""
    order = _nearly_in_order(numbers)
    nearly = numbers[order]
    finish = nearly.argsort(kind="stable")
    in_order = nearly[finish]
    is_new = np.ones(len(numbers), dtype=bool)
    is_new[1:] = in_order[1:] != in_order[:-1]
    ranks = np.empty(len(numbers), dtype=np.int32)
    ranks[order[finish]] = is_new.astype(np.int32).cumsum(dtype=np.int32) - 1
    return ranks, in_order[is_new]


def _nearly_in_order(numbers: Floats) -> NDArray[np.intp]:
    """By their single-precision bits, in two passes: NumPy sorts 16-bit keys in linear time."""
    with np.errstate(over="ignore"):
        bits = numbers.astype(np.float32).view(np.int32)
    keys = (bits ^ ((bits >> 31) | np.int32(-(2**31)))).view(np.uint32)
    order = keys.astype(np.uint16).argsort(kind="stable")
    return order[(keys >> 16).astype(np.uint16)[order].argsort(kind="stable")]
