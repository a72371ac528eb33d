"""pandas DataFrames. The index is no part of the table."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from privgrain.table.sources.layout import Request
from privgrain.table.sources.objects import cell_text
from privgrain.table.sources.raw import RawColumn, RawTable, TypedNumbers, clean
from privgrain.table.style import EXACT_WHOLE_NUMBERS


def read_frame(frame: pd.DataFrame, request: Request) -> RawTable:
    request.require_shape(*frame.shape)
    columns = [read_series(clean(str(name)), series) for name, series in frame.items()]
    labelled = frame.index.dtype.kind not in "iu" or frame.index.name is not None
    return RawTable(columns, unread=("an index",) if labelled and len(frame) else ())


def read_series(name: str, series: pd.Series) -> RawColumn | TypedNumbers:
    if series.dtype.kind in "iuf":
        numbers = series.to_numpy(dtype=np.float64, na_value=np.nan)
        if series.dtype.kind == "f" and getattr(series.dtype, "itemsize", 8) == 4:
            # By way of text, 0.1 stays 0.1 and does not become 0.10000000149.
            numbers = pa.array(numbers.astype(np.float32)).cast(pa.string()).cast(pa.float64()).to_numpy()
        if series.dtype.kind == "f" or not np.any(np.abs(numbers) >= EXACT_WHOLE_NUMBERS):
            return TypedNumbers(name, numbers)
    try:
        codes, distinct = pd.factorize(series)
    except (TypeError, pa.ArrowNotImplementedError):
        codes, distinct = pd.factorize(np.array([cell_text(cell) for cell in series], dtype=object))
    entries = RawColumn.of(name, [*_texts(distinct), ""])
    return replace(entries.take(codes), nominal=isinstance(series.dtype, pd.CategoricalDtype))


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
