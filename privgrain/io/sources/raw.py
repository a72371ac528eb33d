"""Columns as a source holds them."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from privgrain.table.column import Codes
from privgrain.table.sets import PLAIN_NUMBER, Flags, Floats
from privgrain.table.style import UNTYPED, SourceType, spell_numbers

PADDING = " \t\r\n\v\f\0\u00a0\u2009\u200b\u202f\u3000\ufeff"

_PROBE_CELLS = 20_000


@dataclass(frozen=True, eq=False)
class RawColumn:
    """A column of text: `codes` gives each cell's position in `labels`, which are trimmed and all in use."""

    name: str
    labels: pa.Array
    """Distinct, except in a long column of measurements, where finding repeats would gain nothing."""
    codes: Codes
    nominal: bool = False
    """The source declares it to hold categories."""
    source_type: SourceType = UNTYPED
    """Durations are labelled in seconds, and timestamps with a zone in UTC."""
    cut: bool = False
    """Its timestamps had fractions of a second, which the labels lack."""
    trimmed: bool = False
    """Some cells lost spaces, or were normalized."""

    @classmethod
    def of(cls, name: str, texts: pa.Array | pa.ChunkedArray | Sequence[str | None]) -> "RawColumn":
        cells = texts if isinstance(texts, pa.Array | pa.ChunkedArray) else pa.array(texts, pa.string())
        cells = cells.fill_null("") if cells.null_count else cells
        cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        if _is_measured(cells):
            labels = _cleaned(cells)
            return cls(name, labels, np.arange(len(cells), dtype=np.int32), trimmed=not labels.equals(cells))
        encoded = cells.dictionary_encode()
        column = cls(name, encoded.dictionary, encoded.indices.to_numpy())
        labels = _cleaned(column.labels)
        return replace(column.relabelled(labels), trimmed=not labels.equals(column.labels))

    def __len__(self) -> int:
        return len(self.codes)

    def relabelled(self, labels: pa.Array) -> "RawColumn":
        if labels.equals(self.labels):
            return self
        encoded = labels.dictionary_encode()
        return replace(self, labels=encoded.dictionary, codes=encoded.indices.to_numpy()[self.codes])

    def take(self, rows: NDArray[Any]) -> "RawColumn":
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.labels)) > 0
        return replace(self, labels=self.labels.filter(used), codes=(np.cumsum(used) - 1)[codes])

    def spelled(self) -> "RawColumn":
        """The column as text, which it is already. `TypedNumbers` has the same method."""
        return self

    def cell(self, row: int) -> str:
        return self.labels[self.codes[row]].as_py()

    def holds(self, label: str) -> Flags:
        return flags(pc.equal(self.labels, label))[self.codes]


@dataclass(frozen=True, eq=False)
class TypedNumbers:
    """A column that came as numbers, so that there is no text to parse. NaN is a value never known."""

    name: str
    numbers: Floats
    source_type: SourceType = UNTYPED

    def __len__(self) -> int:
        return len(self.numbers)

    def spelled(self) -> RawColumn:
        encoded = pa.array(self.numbers + 0.0, from_pandas=True).dictionary_encode(null_encoding="encode")
        distinct = encoded.dictionary.to_numpy(zero_copy_only=False)
        labels = pc.if_else(np.isnan(distinct), "", spell_numbers(distinct))
        return RawColumn(self.name, labels, encoded.indices.to_numpy(), source_type=self.source_type)


@dataclass(frozen=True, eq=False)
class RawTable:
    columns: Sequence[RawColumn | TypedNumbers]
    notes: tuple[str, ...] = ()
    separator: str | None = None
    unread: tuple[str, ...] = ()
    """What the source holds beside the columns."""
    swayed: bool = False
    """Some rows affected how others were read: the encoding was guessed, or units or totals set aside."""
    cells: Sequence[Any] = ()
    """If asked for, each column untrimmed and in its own type, as an Arrow array or an array of objects."""
    is_text: bool = False
    header: tuple[str, ...] = ()
    """The names as a text file spells them."""
    name: str = ""
    """What to call it, if that is not what its source is called: a database holds several tables."""
    gaps: Mapping[int, RawColumn] = field(default_factory=dict)
    """By a column's position, its declared missing codes. In the column itself, those cells are empty."""


def flags(answers: pa.Array) -> Flags:
    return answers.to_numpy(zero_copy_only=False)


def matching(labels: pa.Array, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(labels, pattern))


def among(labels: pa.Array, words: Any) -> Flags:
    return flags(pc.is_in(labels, pa.array(list(words), pa.string())))


def chosen(labels: pa.Array, wanted: Flags) -> pa.Array:
    return labels if wanted.all() else labels.filter(wanted)


def spread(labels: pa.Array, count: int) -> pa.Array:
    """At most `count` labels from all over the array."""
    if len(labels) <= count:
        return labels
    return labels.take(np.linspace(0, len(labels) - 1, count).astype(np.int64))


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip(PADDING).replace("\u00a0", " "))


def _cleaned(labels: pa.Array) -> pa.Array:
    stored = np.frombuffer(labels.buffers()[2] or b"", dtype=np.int8)
    # As signed bytes, all that is not ASCII is negative.
    lowest = stored.min(initial=127)
    if lowest > ord(" "):
        return labels
    if lowest >= 0:
        return pc.ascii_trim(labels, PADDING.encode("ascii", "ignore").decode())
    # Arrow's own normalization splits accents off, and does not join them again.
    return pa.array([clean(label) for label in labels.to_pylist()], pa.string())


def _is_measured(cells: pa.Array) -> bool:
    if len(cells) < _PROBE_CELLS:
        return False
    probe = spread(cells, _PROBE_CELLS)
    return matching(probe[:200], PLAIN_NUMBER).mean() > 0.8 and len(probe.unique()) > 0.8 * len(probe)
