"""What a column holds, and how its exact values are written."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privgrain.table.sets import Floats

SECONDS_PER_DAY = 86_400
EXACT_WHOLE_NUMBERS = 2**53
"""From here on, a float cannot hold every whole number."""

_MOST_DECIMALS = 12


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    TEXT = "text"
    IDENTIFIER = "identifier"

    @property
    def ordered(self) -> bool:
        """Values are floats: the number itself, or days since 1970-01-01."""
        return self in (Kind.NUMBER, Kind.DATE)

    @property
    def learnable(self) -> bool:
        return self not in (Kind.TEXT, Kind.IDENTIFIER)


@dataclass(frozen=True)
class Style:
    """`decimals` is the precision of an ordered column: 0 for whole numbers or days, None for any."""

    decimals: int | None = None
    date_format: str = "%Y-%m-%d"
    least_decimals: int = 0
    """Numbers are padded with zeros to this many decimals, as in `1.50`."""
    decimal_mark: str = "."
    unit: str = ""
    """What the source put in and beside its numbers. They are written bare, with a point."""
    code_width: int | None = None
    """Set where categories are whole numbers: the width that zeros fill them to, or 0."""

    def round(self, numbers: Floats) -> Floats:
        return numbers if self.decimals is None else np.round(numbers, self.decimals) + 0.0

    def spell(self, kind: Kind, values: pd.Index) -> pa.Array:
        """The values as the text that a file would hold."""
        if kind is Kind.DATE:
            seconds = np.round(values.to_numpy() * SECONDS_PER_DAY).astype("datetime64[s]")
            return pa.array(pd.DatetimeIndex(seconds).strftime(self.date_format), pa.string())
        if kind is Kind.NUMBER:
            return spell_numbers(values.to_numpy(), self.least_decimals)
        text = pa.array(values.array, pa.string())
        return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def spell_numbers(numbers: Floats, least_decimals: int = 0) -> pa.Array:
    """The shortest text that reads back as each number, with an exponent only for extreme ones."""
    sizes = np.abs(numbers)
    if np.all(sizes < 2**63) and np.all(numbers == np.floor(numbers)):
        texts = pa.array(numbers.astype(np.int64)).cast(pa.string())
    else:
        texts = pa.array(numbers).cast(pa.string())
        if (odd := ((sizes >= 1e10) & (sizes < 2**63)) | ((sizes < 1e-6) & (sizes >= 1e-12))).any():
            in_full = [np.format_float_positional(number, trim="-") for number in numbers[odd]]
            texts = pc.replace_with_mask(texts, odd, pa.array(in_full, pa.string()))
    if least_decimals:
        texts = pc.replace_substring_regex(texts, r"^(-?[0-9]+)$", r"\1.")
        texts = pc.replace_substring_regex(texts, r"(\.[0-9]*)$", r"\1" + "0" * least_decimals)
        texts = pc.replace_substring_regex(texts, rf"(\.[0-9]{{{least_decimals},}}?)0*$", r"\1")
    return texts


def decimals_of(numbers: Floats) -> int | None:
    """The fewest decimals that hold every number."""
    with np.errstate(over="ignore", invalid="ignore"):
        for decimals in range(_MOST_DECIMALS + 1):
            if all(np.array_equal(np.round(part, decimals), part) for part in (numbers[:100], numbers)):
                return decimals
    return None
