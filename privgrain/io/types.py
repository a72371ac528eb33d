"""The types of a typed source's columns, which `Style.source_type` keeps."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa

from privgrain.io.sources.objects import cell_text
from privgrain.io.sources.raw import clean
from privgrain.table.style import SourceType
from privgrain.table.zones import zone_info

_DICTIONARY = re.compile(r"dictionary<values=(.+), indices=(\w+), ordered=[01]>")
_DECIMAL = re.compile(r"(decimal(?:32|64|128|256))\(([0-9]+), (-?[0-9]+)\)")
_ZONED = re.compile(r"timestamp\[(\w+), tz=(.+)\]")
_NULLABLE = re.compile(r"(U?Int|Float)[0-9]+|boolean|string")


def arrow_type(name: str) -> pa.DataType | None:
    """None for no name, and for a type that is read as text, such as a list."""
    if found := _DICTIONARY.fullmatch(name):
        return portable(pa.dictionary(pa.type_for_alias(found[2]), arrow_type(found[1]) or pa.string()))
    if found := _DECIMAL.fullmatch(name):
        return getattr(pa, found[1])(int(found[2]), int(found[3]))
    if found := _ZONED.fullmatch(name):
        return pa.timestamp(found[1], found[2])
    try:
        return pa.type_for_alias(name)
    except ValueError:
        return None


def portable(given: pa.DataType) -> pa.DataType:
    """The nearest type that Arrow can filter and hand to pandas, which rules out some that polars makes."""
    if pa.types.is_dictionary(given):
        indices = given.index_type if pa.types.is_signed_integer(given.index_type) else pa.int32()
        return pa.dictionary(indices, portable(given.value_type), given.ordered)
    if pa.types.is_large_list(given) or pa.types.is_list(given):
        return given if (inner := portable(given.value_type)) == given.value_type else pa.large_list(inner)
    if pa.types.is_struct(given):
        return pa.struct([field.with_type(portable(field.type)) for field in given])
    return {"string_view": pa.string(), "binary_view": pa.binary()}.get(str(given), given)


def zone_in(name: str) -> str:
    """The zone of a type of timestamps, or "". One that the time zone database lacks counts as UTC."""
    if not (found := _ZONED.search(name)):
        return ""
    try:
        zone_info(found[2])
    except (LookupError, ValueError, OSError):
        return "UTC"
    return found[2]


def type_of_series(series: pd.Series) -> SourceType:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return SourceType(_name_of(series.iloc[:1]), order=_labels(dtype.categories if dtype.ordered else ()))
    if series.dtype != object:
        return SourceType(_name_of(series.iloc[:0]), _backend(str(dtype)))
    kind = pd.api.types.infer_dtype(series)
    name = "string" if kind == "string" else "" if kind.startswith("mixed") else _name_of(series)
    return SourceType(name, inferred=True)


def types_of_table(table: pa.Table) -> list[SourceType]:
    described = {}
    # Any program may have written pandas' metadata.
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        described = {x["field_name"]: str(x["numpy_type"]) for x in table.schema.pandas_metadata["columns"]}
    return [
        SourceType(str(cells.type), _backend(described.get(name, "")), _order_of(cells))
        for name, cells in zip(table.column_names, table.columns, strict=True)
    ]


def type_of_sheet_cells(cells: Iterable[Any]) -> SourceType:
    """A sheet's columns have no types, so the cells decide. Text among other cells is passed over."""
    found = {type(cell).__name__ for cell in cells if cell != ""}
    others = "+".join(sorted(found - {"str"}))
    names = {"bool": "bool", "date": "date32[day]", "time": "time64[us]", "timedelta": "duration[us]"}
    names |= dict.fromkeys(("datetime", "date+datetime"), "timestamp[us]")
    return SourceType("string" if found == {"str"} else names.get(others, ""), inferred=True)


def _backend(dtype: str) -> str:
    return "pyarrow" if dtype.endswith("[pyarrow]") else "numpy_nullable" * bool(_NULLABLE.fullmatch(dtype))


def _order_of(cells: pa.ChunkedArray) -> tuple[str, ...]:
    is_ordered = pa.types.is_dictionary(cells.type) and cells.type.ordered
    return _labels(x for chunk in cells.chunks for x in chunk.dictionary.to_pylist()) if is_ordered else ()


def _labels(categories: Iterable[Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(clean(cell_text(category)) for category in categories))


def _name_of(series: pd.Series) -> str:
    try:
        return str(pa.array(series, from_pandas=True).type)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return ""
