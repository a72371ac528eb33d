"""What a column holds, and how its exact values are written."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privgrain.table.codebook import Codebook
from privgrain.table.sets import Floats
from privgrain.table.times import spell_times, step_of
from privgrain.table.zones import SECONDS_PER_DAY as SECONDS_PER_DAY
from privgrain.table.zones import offsets_of, spell_offset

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
class SourceType:
    """A column's type in a source that has types: Parquet, a frame or a database, for instance."""

    arrow: str = ""
    """Arrow's name for it, or "" if there is none."""
    backend: str = ""
    """pandas' `dtype_backend`, if it is not NumPy: "numpy_nullable" or "pyarrow"."""
    order: tuple[str, ...] = ()
    """The labels of ordered categories, the lowest first."""
    inferred: bool = False
    """The cells decided it, as in a sheet or a column of Python objects."""
    codebook: Codebook | None = None


UNTYPED = SourceType()


@dataclass(frozen=True)
class Style:
    """`decimals` is the precision of an ordered column: 0 for whole numbers or days, None for any."""

    decimals: int | None = None
    date_format: str = "%Y-%m-%d"
    least_decimals: int = 0
    """Numbers are padded with zeros to this many decimals, as in `1.50`."""
    decimal_mark: str = "."
    unit: str = ""
    """What the source put in and beside its numbers. They are written bare, with a point.

    Under "fraction", a percentage is divided by 100.
    """
    code_width: int | None = None
    """Set where categories are whole numbers: the width that zeros fill them to, or 0."""
    time_format: str = ""
    """Set where numbers are times of day or durations, in seconds. See `table/times.py`."""
    zone: str = ""
    """The name or offset of the clock that dates count days on. Without one, an offset is read into UTC."""
    first_year: int = 1969
    """The first of the hundred years that two digits stand for."""
    source_type: SourceType = UNTYPED
    unpadded: str = ""
    """The letters of the fields of `date_format` that have no leading zero: "md" for 1/3/2001."""
    capitals: bool = False
    """Months are written as in 03JAN2001."""

    def round(self, numbers: Floats) -> Floats:
        if self.time_format and (step := step_of(self.time_format)) > 1:
            return np.round(numbers / step) * step + 0.0
        return numbers if self.decimals is None else np.round(numbers, self.decimals) + 0.0

    def spell(self, kind: Kind, values: pd.Index) -> pa.Array:
        """The values as the text that a file would hold."""
        if kind is Kind.DATE:
            return pa.array(self._dates(values.to_numpy()), pa.string())
        if kind is Kind.NUMBER and self.time_format:
            return pa.array(
                spell_times(values.to_numpy(), self.time_format, self.least_decimals), pa.string()
            )
        if kind is Kind.NUMBER:
            return spell_numbers(values.to_numpy(), self.least_decimals)
        text = pa.array(values.array, pa.string())
        return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text

    def _dates(self, days: Floats) -> pd.Index | list[str]:
        moments = pd.DatetimeIndex(np.round(days * SECONDS_PER_DAY).astype("datetime64[s]"))
        date_format, *offset = re.split("(%:*z)$", self.date_format)
        if "%y" in date_format and np.any((moments.year - self.first_year) // 100):
            date_format = date_format.replace("%y", "%Y")
        if self.unpadded and not date_format.startswith(Style.date_format):
            date_format = re.sub(
                "%(.)", lambda x: f"%-{x[1]}" if x[1] in self.unpadded else x[0], date_format
            )
        texts = moments.strftime(date_format)
        texts = texts.str.upper() if self.capitals else texts
        if not offset:
            return texts
        offsets = offsets_of(days, self.zone).tolist()
        return [text + spell_offset(seconds, offset[0]) for text, seconds in zip(texts, offsets, strict=True)]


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
