"""Our dataclasses as JSON and back. Loading follows type annotations alone, so it runs no stored code."""

import json
from typing import Any, TypeVar, get_origin

import numpy as np
import pandas as pd
from cattrs.preconf.json import make_converter
from cattrs.strategies import configure_tagged_union

from privgrain.table.column import TEXT_DTYPE
from privgrain.table.sets import CellSet

T = TypeVar("T")

converter = make_converter()
configure_tagged_union(CellSet, converter, tag_name="type")


def dumps(value: object, declared: Any = None) -> str:
    return json.dumps(converter.unstructure(value, declared), separators=(",", ":"))


def loads(text: str | bytes, declared: type[T]) -> T:
    return converter.structure(json.loads(text), declared)


def _is_array(declared: Any) -> bool:
    return declared is np.ndarray or get_origin(declared) is np.ndarray


def _array_to_plain(array: np.ndarray) -> dict[str, Any]:
    return {"dtype": array.dtype.name, "shape": list(array.shape), "items": array.ravel().tolist()}


def _array_from_plain(plain: dict[str, Any], _: Any) -> np.ndarray:
    dtype = np.dtype(plain["dtype"])
    if dtype.kind not in "biuf":
        raise ValueError("Only arrays of numbers are stored.")
    return np.array(plain["items"], dtype=dtype).reshape(plain["shape"])


def _index_to_plain(index: pd.Index) -> dict[str, Any]:
    return {"numbers" if index.dtype == np.float64 else "texts": index.tolist()}


def _index_from_plain(plain: dict[str, Any], _: Any) -> pd.Index:
    if "numbers" in plain:
        return pd.Index(plain["numbers"], dtype=np.float64)
    return pd.Index(plain["texts"], dtype=TEXT_DTYPE)


converter.register_unstructure_hook_func(_is_array, _array_to_plain)
converter.register_structure_hook_func(_is_array, _array_from_plain)
converter.register_unstructure_hook(pd.Index, _index_to_plain)
converter.register_structure_hook(pd.Index, _index_from_plain)
