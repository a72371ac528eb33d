"""Where a column would not be written back as its source spells it, and a phrase for what would change."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from privgrain.errors import listing
from privgrain.io.formulas import guarded
from privgrain.io.relabelling import relabelled
from privgrain.io.sources.raw import RawColumn, flags, matching
from privgrain.table.column import Column
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.sets import Flags
from privgrain.table.style import Kind, Style

# These were spelled by us, and go back to their type.
_NEVER_TEXT = ("timestamp", "date", "time", "duration", "double", "float", "halffloat")
# A float holds any 15 digits.
_SAFE_LENGTH = 14
_GROUPED = "numbers lose their thousands separators, and are written with a decimal point"
# Each label falls under the first that fits.
_OF_NUMBERS = {
    r"[1-9](\.?[0-9]){14}[0-9.]*[1-9]": "numbers of more than 15 digits are rounded",
    r"[^-+−0-9.,'’ ()eE]": "numbers are written bare, without units, currencies, % or thousands separators",
    r"[,'’ ]": _GROUPED,
    r"": "numbers are all written in one way, so their zeros, signs and exponents may differ",
}


def changes(raw: RawColumn, column: Column, hierarchy: Hierarchy | None) -> Iterator[str]:
    """`column` is what `raw` was read as."""
    if raw.trimmed:
        yield "spaces around cells are dropped, and accents and non-breaking spaces take their usual form"
    written = relabelled(column, hierarchy)
    if column.kind is Kind.NUMBER and written.sets != column.sets:
        yield "ranges that could be misread in another file are written in full, as in [30, 40)"
    if not raw.source_type.arrow.startswith(_NEVER_TEXT):
        yield from _of_values(raw, column, written.style)
    texts = pa.array([cell_set.label for cell_set in written.sets], pa.string())
    if column.style.time_format or not column.kind.ordered:
        texts = raw.labels
    if not guarded(texts).equals(texts):
        yield "in a CSV file that is written, cells that a spreadsheet would run stand behind an apostrophe"


def notes_on(source: str, found: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
    """One note for each kind of change, from each column's name and its changes."""
    names = defaultdict(list)
    for name, phrases in found:
        for phrase in phrases:
            names[phrase].append(name)
    return [
        f"{source}, column{'s' * (len(held) > 1)} {listing(held, len(held))}: {phrase}."
        for phrase, held in names.items()
    ]


def _of_values(raw: RawColumn, column: Column, style: Style) -> Iterator[str]:
    if not column.kind.learnable or not len(changed := _changed_labels(raw, column, style)):
        return
    if column.kind is Kind.CATEGORY:
        yield "codes are all written in one way, so spellings such as 1, 01 and 1.0 may be one code"
    elif column.kind is Kind.DATE:
        yield f"dates are all written in one format, {style.date_format}"
    elif style.time_format:
        yield f"times are all written in one format, {style.time_format}"
    else:
        yield from dict.fromkeys(_of_numbers(changed, style.decimal_mark))


def _changed_labels(raw: RawColumn, column: Column, style: Style) -> pa.Array:
    entries = np.empty(len(raw.labels), dtype=np.int64)
    entries[raw.codes] = column.codes
    suspects = entries < len(column.values)
    # Spelling a million numbers takes far longer than seeing that they are plain, or that they all change.
    if column.kind is Kind.NUMBER and style.decimal_mark == ",":
        bare = flags(pc.equal(pc.ascii_trim(raw.labels, "-0123456789"), ","))
        alike = np.flatnonzero(suspects & bare & _are_short(raw.labels))
        suspects[alike[1:]] = False
    elif column.kind is Kind.NUMBER and not style.time_format:
        suspects &= ~_are_plain(raw.labels, style.least_decimals)
    labels = raw.labels.filter(suspects)
    if not len(labels):
        return labels
    written = style.spell(column.kind, column.values[entries[suspects]])
    return labels.filter(pc.not_equal(labels, written))


def _are_plain(labels: pa.Array, decimals: int) -> Flags:
    fraction = rf"\.[0-9]{{{decimals}}}([0-9]*[1-9])?" if decimals else r"(\.[0-9]*[1-9])?"
    plain = matching(labels, rf"^(0|-?[1-9][0-9]*){fraction}$|^-0\.[0-9]{{{max(decimals - 1, 0)},}}[1-9]$")
    return plain & _are_short(labels)


def _are_short(labels: pa.Array) -> Flags:
    return flags(pc.less_equal(pc.binary_length(labels), _SAFE_LENGTH))


def _of_numbers(changed: pa.Array, mark: str) -> Iterator[str]:
    if mark == ",":
        yield _GROUPED
        changed = changed.filter(~matching(changed, r"^[-0-9.,]*$"))
    for pattern, phrase in _OF_NUMBERS.items():
        if (fits := matching(changed, pattern)).any():
            yield phrase
        changed = changed.filter(~fits)
