"""pandas DataFrames. The index is no part of the table."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from privgrain.io.sources.layout import ReadRequest
from privgrain.io.sources.objects import cell_text, has_fractions
from privgrain.io.sources.raw import RawColumn, RawTable, TypedNumbers, clean
from privgrain.io.types import type_of_series
from privgrain.table.style import EXACT_WHOLE_NUMBERS

_MOST_SAMPLED_FROM = 1000


def read_frame(frame: pd.DataFrame, request: ReadRequest) -> RawTable:
    request.require_shape(*frame.shape)
    columns = [
        replace(read_series(clean(str(name)), series), source_type=type_of_series(series))
        for name, series in frame.items()
    ]
    unread = ("an index",) if len(frame) and not _counts_rows(frame.index) else ()
    return RawTable(columns, unread=unread, cells=[_cells(x) for _, x in frame.items() if request.verbatim])


def _cells(series: pd.Series) -> pa.Array | np.ndarray:
    return pa.array(series) if type_of_series(series).arrow else series.to_numpy(object, na_value="")


def _counts_rows(index: pd.Index) -> bool:
    """Slicing, sampling and joining leave such positions behind."""
    return index.name is None and index.dtype.kind in "iu" and index.max() < _MOST_SAMPLED_FROM * len(index)


def read_series(name: str, series: pd.Series) -> RawColumn | TypedNumbers:
    if series.dtype.kind in "iuf":
        numbers = series.to_numpy(dtype=np.float64, na_value=np.nan)
        if series.dtype.kind == "f" and getattr(series.dtype, "itemsize", 8) == 4:
            # By way of text, 0.1 stays 0.1 and does not become 0.10000000149.
            numbers = pa.array(numbers.astype(np.float32)).cast(pa.string()).cast(pa.float64()).to_numpy()
        if series.dtype.kind == "f" or not np.any(np.abs(numbers) >= EXACT_WHOLE_NUMBERS):
            return TypedNumbers(name, numbers)
    if series.dtype == object and pd.api.types.infer_dtype(series).startswith("mixed"):
        # To pandas, True and 1 are one value, spelled as whichever comes first.
        series = series.map(cell_text)
    try:
        codes, distinct = pd.factorize(series)
    except (TypeError, pa.ArrowNotImplementedError):
        codes, distinct = pd.factorize(np.array([cell_text(cell) for cell in series], dtype=object))
    entries = RawColumn.of(name, [*_texts(distinct), ""])
    nominal = isinstance(series.dtype, pd.CategoricalDtype)
    return replace(entries.take(codes), nominal=nominal, cut=_has_fractions(distinct))


def _has_fractions(distinct: pd.Index | np.ndarray) -> bool:
    if isinstance(distinct, pd.DatetimeIndex):
        return bool(distinct.microsecond.to_numpy().any() or distinct.nanosecond.to_numpy().any())
    return has_fractions(distinct)


def _texts(distinct: pd.Index | np.ndarray) -> list[str]:
    if isinstance(distinct, pd.DatetimeIndex):
        moments = (distinct.tz_convert(None) if distinct.tz else distinct).to_numpy().astype("datetime64[s]")
        days = moments.astype("datetime64[D]")
        return (
            np.char.replace(moments.astype(str), "T", " ").tolist()
            if np.any(days != moments)
            else days.astype(str).tolist()
        )
    # A lone surrogate, left by a lenient decoder, cannot be stored as UTF-8.
    texts = map(cell_text, distinct)
    return [text if text.isascii() else text.encode(errors="replace").decode() for text in texts]
