"""The facts about a column of text that decisions rest on, each worked out once and only if asked for."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from privgrain.io.cells.headings import Heading
from privgrain.io.cells.missing import missing_flags
from privgrain.io.cells.numbers import plain_numbers
from privgrain.io.sources.raw import RawColumn, flags, matching
from privgrain.table.column import Codes
from privgrain.table.sets import Flags, Floats
from privgrain.table.style import EXACT_WHOLE_NUMBERS

_SAMPLE_LABELS = 200
_COMMA_NUMBER = re.compile(r"-?[0-9]+,[0-9]+")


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
        filled = self.is_plain | self.is_other
        return len(self.raw) if filled.all() else int(self.counts[filled].sum())

    @cached_property
    def others(self) -> dict[str, int]:
        """A sample of the labels that are neither plain numbers nor missing, with their counts."""
        return self.sample(self.is_other)

    @cached_property
    def only_comma_numbers(self) -> bool:
        """The other labels are all like `18,20`, which is numeric whatever the comma means."""
        return bool(self.others) and all(map(_COMMA_NUMBER.fullmatch, self.others))

    @cached_property
    def distinct_numbers(self) -> Floats:
        return np.unique(self.plain[self.is_plain])

    @cached_property
    def all_whole(self) -> bool:
        fractions = (np.any(part > np.floor(part)) for part in (self.plain[:100], self.plain))
        return bool(self.is_plain.any()) and not any(fractions)

    @cached_property
    def has_leading_zeros(self) -> bool:
        if not self.all_whole:
            return False
        starts = flags(pc.starts_with(self.labels, "0")) & self.is_plain
        return bool(matching(self.labels.filter(starts), r"^0[0-9]+$").any())

    @cached_property
    def has_long_codes(self) -> bool:
        """Whether it holds more digits than a float keeps, under a name that suggests no measurement."""
        long = np.abs(self.plain) >= EXACT_WHOLE_NUMBERS
        return not self.heading.measure and bool(matching(self.labels.filter(long), r"^[0-9]+$").any())

    @cached_property
    def distinct_count(self) -> int:
        numbers = self.labels.filter(self.is_plain).unique() if self.has_long_codes else self.distinct_numbers
        return len(numbers) + int(self.is_other.sum())

    def sample(self, chosen: Flags) -> dict[str, int]:
        rows = np.flatnonzero(chosen)
        if not len(rows):
            return {}
        if len(rows) > _SAMPLE_LABELS:
            rows = rows[np.linspace(0, len(rows) - 1, _SAMPLE_LABELS).astype(np.int64)]
        return dict(zip(self.labels.take(rows).to_pylist(), self.counts[rows].tolist(), strict=True))
