"""A column in the type that its source had, wherever its cells fit that type."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privgrain.io.cells.times import parse_time
from privgrain.io.types import arrow_type
from privgrain.table.column import Column
from privgrain.table.sets import UNKNOWN
from privgrain.table.style import SECONDS_PER_DAY, Kind
from privgrain.table.zones import moved

_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def in_source_type(column: Column) -> pa.Array | None:
    """The cells. None if the source had no type, or if a cell such as `[30-39]` does not fit it."""
    wanted = arrow_type(column.style.source_type.arrow)
    if wanted is None:
        return None
    inner = wanted.value_type if pa.types.is_dictionary(wanted) else wanted
    try:
        if inner in _TEXTS:
            entries = text_entries(column)
        elif set(column.sets) <= {UNKNOWN}:
            entries = pa.concat_arrays([_values(column, inner), pa.nulls(len(column.sets), inner)])
        else:
            return None
        if pa.types.is_dictionary(wanted):
            return _as_dictionary(entries, column, wanted)
        return entries.take(column.codes).cast(wanted)
    except (pa.ArrowException, ValueError):
        return None


def as_series(cells: pa.Array, backend: str = "") -> pd.Series:
    """Beside a gap, whole numbers and booleans take pandas' nullable types, and so stay what they are."""
    if backend == "pyarrow":
        return cells.to_pandas(types_mapper=pd.ArrowDtype)
    if backend and cells.type in _TEXTS:
        return cells.to_pandas().astype("string")
    whole = pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type)
    if (whole and (backend or cells.null_count)) or (backend and cells.type in (pa.float32(), pa.float64())):
        nullable = pd.array(np.empty(0, cells.type.to_pandas_dtype())).dtype
        return cells.to_pandas(types_mapper={cells.type: nullable}.get)
    return cells.to_pandas()


def text_entries(column: Column) -> pa.Array:
    labels = column.entry_labels()
    return pc.if_else(pc.equal(labels, ""), None, labels)


def timestamps(column: Column) -> pa.Array:
    """The exact dates, in their zone if they have one."""
    seconds = np.round(moved(column.values.to_numpy(), column.style.zone, "") * SECONDS_PER_DAY)
    return pa.array(seconds.astype(np.int64), pa.timestamp("s", column.style.zone or None))


def python_values(cells: pa.Array) -> list[Any]:
    # By way of text, 0.1 stays 0.1 and does not become 0.10000000149.
    return (cells.cast(pa.string()).cast(pa.float64()) if cells.type == pa.float32() else cells).to_pylist()


def _values(column: Column, wanted: pa.DataType) -> pa.Array:
    """Arrow's casts are safe: they raise where a value would change."""
    if pa.types.is_time(wanted) or pa.types.is_duration(wanted):
        return _times(column, wanted)
    if column.kind is Kind.DATE and pa.types.is_temporal(wanted):
        if pa.types.is_date(wanted) and np.any(column.values.to_numpy() % 1):
            raise ValueError("A date has no time of day.")
        return timestamps(column).cast(wanted)
    if column.kind is Kind.NUMBER and pa.types.is_floating(wanted):
        with np.errstate(over="raise", under="ignore"):
            try:
                return pa.array(column.values.to_numpy().astype(wanted.to_pandas_dtype()))
            except FloatingPointError:
                raise ValueError("A number is too large.") from None
    labels = column.style.spell(column.kind, column.values)
    # The labels of timestamps that were read as categories are in UTC.
    return (labels.cast(pa.timestamp("s")) if pa.types.is_timestamp(wanted) else labels).cast(wanted)


def _times(column: Column, wanted: pa.DataType) -> pa.Array:
    if column.kind is Kind.NUMBER:
        seconds = column.style.round(column.values.to_numpy())
    else:
        seconds = np.array([parse_time(x) if ":" in x else float(x) for x in column.values], dtype=float)
    if pa.types.is_time(wanted) and not np.all((seconds >= 0) & (seconds < SECONDS_PER_DAY)):
        raise ValueError("A time lies outside the day.")
    ticks = pa.array(np.round(seconds * _PER_SECOND[wanted.unit]))
    return ticks.cast(pa.int32() if pa.types.is_time32(wanted) else pa.int64(), safe=False).cast(wanted)


def _as_dictionary(entries: pa.Array, column: Column, wanted: pa.DictionaryType) -> pa.Array:
    """It lists only what some cell holds."""
    order = pa.array(column.style.source_type.order, pa.string())
    places = pc.index_in(column.entry_labels().cast(pa.string()), order)
    values = entries.take(pc.sort_indices(places)).drop_null().unique()
    indices = pc.index_in(entries, values).take(column.codes)
    narrow = len(values) < 2 ** (wanted.index_type.bit_width - 1)
    indices = indices.cast(wanted.index_type) if narrow else indices
    return pa.DictionaryArray.from_arrays(indices, values, ordered=bool(len(order)))
