"""Parquet's INT96 timestamps, which Hive, Impala and Spark write. They reach further than nanoseconds do."""

import numpy as np
import pyarrow as pa

_WRAP = 2**64 // 1000
"""In microseconds, the 584 years after which a count of nanoseconds starts again."""


def mended(nanos: pa.ChunkedArray, micros: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column in nanoseconds if they hold it, else in microseconds. The arguments are its two readings."""
    if not pa.types.is_timestamp(nanos.type):
        return micros
    fine, coarse = (cells.cast(pa.int64()).fill_null(0).to_numpy() for cells in (nanos, micros))
    # Arrow writes a moment before 1970 with a negative time of day, and in microseconds reads that one
    # wrap too late. A wrap is no whole number of microseconds, so the two readings then differ.
    late = (np.abs(coarse) > _WRAP // 2) & (coarse < _WRAP) & (coarse * 1000 != fine)
    coarse = coarse - late * _WRAP
    if np.all(np.abs(coarse) < _WRAP // 2):
        return nanos
    return pa.chunked_array([pa.array(coarse, micros.type, mask=micros.is_null().to_numpy())])
