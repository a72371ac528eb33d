"""One integer per row, equal where rows are equal."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from privgrain.table.column import Codes


def row_keys(columns: Iterable[Codes], rows: int) -> Codes:
    """Dense keys, numbered in order of first appearance. Codes must not be negative."""
    keys, span = np.zeros(rows, dtype=np.int64), 1
    for codes in columns:
        width = int(codes.max(initial=0)) + 1
        if span * width >= 2**62:
            keys, distinct = pd.factorize(keys)
            span = len(distinct)
        keys, span = keys * width + codes, span * width
    return pd.factorize(keys)[0]


def row_hashes(columns: Iterable[Codes], rows: int) -> Codes:
    """Keys that depend on a row's cells alone, so that sorting by them undoes any order of the rows."""
    hashes = np.zeros(rows, dtype=np.uint64)
    for codes in columns:
        hashes = pd.util.hash_array(hashes + codes.astype(np.uint64) + np.uint64(1))
    return hashes


def first_rows(keys: Codes) -> Codes:
    """The first row that holds each key, in the keys' order."""
    return np.unique(keys, return_index=True)[1]
