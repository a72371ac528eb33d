"""The facts about a column of text that decisions rest on, each worked out once and only if asked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from privgrain.table.cells.headings import Heading
from privgrain.table.cells.missing import missing_flags
from privgrain.table.cells.numbers import plain_numbers
from privgrain.table.column import Codes
from privgrain.table.sets import Flags, Floats
from privgrain.table.sources.raw import RawColumn, flags, matching

_SAMPLE_LABELS = 300


@dataclass(frozen=True, eq=False)
class Survey:
    """Arrays have one item for each of the raw column's labels."""

    raw: RawColumn

    @property
    def labels(self) -> pa.Array:
        return self.raw.labels

    @cached_property
    def heading(self) -> Heading:
        return Heading.of(self.raw.name)

    @cached_property
    def counts(self) -> Codes:
        return np.bincount(self.raw.codes, minlength=len(self.labels))

    @cached_property
    def plain(self) -> Floats:
        return plain_numbers(self.labels)

    @cached_property
    def is_plain(self) -> Flags:
        return ~np.isnan(self.plain)

    @cached_property
    def is_other(self) -> Flags:
        """Neither a plain number nor missing."""
        other = ~self.is_plain
        other[other] = ~missing_flags(self.labels.filter(other))
        return other

    @cached_property
    def filled_cells(self) -> int:
        return int(self.counts[self.is_plain | self.is_other].sum())

    @cached_property
    def others(self) -> dict[str, int]:
        """A sample of the labels that are neither plain numbers nor missing, with their counts."""
        return self.sample(self.is_other)

    @cached_property
    def distinct_numbers(self) -> Floats:
        return np.unique(self.plain[self.is_plain])

    @cached_property
    def all_whole(self) -> bool:
        numbers = self.plain[self.is_plain]
        return bool(len(numbers)) and bool(np.all(numbers == np.floor(numbers)))

    @cached_property
    def has_leading_zeros(self) -> bool:
        starts = flags(pc.starts_with(self.labels, "0")) & self.is_plain
        return self.all_whole and bool(matching(self.labels.filter(starts), r"^0[0-9]+$").any())

    def sample(self, chosen: Flags) -> dict[str, int]:
        rows = np.flatnonzero(chosen)
        if len(rows) > _SAMPLE_LABELS:
            rows = rows[np.linspace(0, len(rows) - 1, _SAMPLE_LABELS).astype(np.int64)]
        return dict(zip(self.labels.take(rows).to_pylist(), self.counts[rows].tolist(), strict=True))
