"""What a column holds, and how its exact values are written."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd
import pyarrow as pa

from privgrain.table.sets import Floats

SECONDS_PER_DAY = 86_400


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

    def round(self, numbers: Floats) -> Floats:
        return numbers if self.decimals is None else np.round(numbers, self.decimals) + 0.0

    def spell(self, kind: Kind, values: pd.Index) -> pa.Array:
        """The values as the text that a file would hold."""
        if kind is Kind.DATE:
            seconds = np.round(values.to_numpy() * SECONDS_PER_DAY).astype("datetime64[s]")
            return pa.array(pd.DatetimeIndex(seconds).strftime(self.date_format), pa.string())
        if kind is Kind.NUMBER and self.decimals == 0 and np.all(np.abs(values) < 2**63):
            return pa.array(values.to_numpy().astype(np.int64)).cast(pa.string())
        if kind is Kind.NUMBER:
            return pa.array(values.to_numpy()).cast(pa.string())
        text = pa.array(values.array, pa.string())
        return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
