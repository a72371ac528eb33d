"""What scikit-learn passes as y and as weights, checked as it checks them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_array, column_or_1d

from privgrain.errors import InputError
from privgrain.learn.target import expected_numbers, has_number
from privgrain.learn.target_reading import parse_numbers
from privgrain.table.column import Column
from privgrain.table.sets import Flags, Floats
from privgrain.table.style import Kind


def known_targets(y: ArrayLike | None, *, numbers: bool) -> tuple[np.ndarray, Flags]:
    """The targets that are not withheld as `*`, and which rows have them."""
    if y is None:
        raise InputError("grain requires y to be passed, but the target y is None.")
    # NumPy would turn the numbers of a list such as [0, 1, "*"] into text.
    mixed = isinstance(y, list | tuple) and len({isinstance(cell, str) for cell in y}) > 1
    values = column_or_1d(np.array(y, dtype=object) if mixed else y, warn=True)
    if pd.isna(values).any():
        raise InputError("Input y contains NaN. Leave out the rows that have no target, or write * in them.")
    known = np.ones(len(values), dtype=bool)
    if values.dtype.kind in "OU":
        known = ~pd.Series(values).astype(str).str.fullmatch(r"\s*\*+\s*").to_numpy(dtype=bool)
    if not known.all():
        if not known.any():
            raise InputError("Every target in y is withheld as *. Give rows that have one.")
        values = (
            pd.Series(values[known]).infer_objects().to_numpy() if values.dtype == object else values[known]
        )
    if numbers and values.dtype.kind in "OU":
        values = _numbers(values)
    return check_array(values, ensure_2d=False, dtype=np.float64 if numbers else None, input_name="y"), known


def checked_weights(sample_weight: Any, rows: int) -> Floats:
    given = 1.0 if sample_weight is None else sample_weight
    given = np.full(rows, given) if np.isscalar(given) else given
    weights = check_array(given, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(
            f"sample_weight has the shape {weights.shape}. Give one weight for each of {rows} rows."
        )
    if np.any(weights < 0):
        raise InputError("Negative values in sample_weight mean nothing. Give weights of 0 or more.")
    return weights


def _numbers(values: np.ndarray) -> Floats:
    """A bracket counts as its expected value."""
    try:
        return values.astype(np.float64)
    except ValueError:
        column = parse_numbers(Column.exact("y", Kind.CATEGORY, values.astype(str)))
    if unread := int(np.sum(~has_number(column))):
        raise InputError(f"y has {unread:,} cells that are neither numbers nor brackets. Write * in them.")
    return expected_numbers(column)
