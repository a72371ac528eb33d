"""Which character separates the cells of a text file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING

from privgrain.io.sources.layout import SAMPLE_ROWS

if TYPE_CHECKING:
    from _csv import Reader

# On a tie the earlier wins: commas and bars also occur inside cells.
SEPARATORS = "\t;,|"


@contextmanager
def long_cells_allowed() -> Iterator[None]:
    """The csv module's own limit is global, and would refuse cells that ours allows."""
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def split_rows(lines: Iterable[str], separator: str) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_separator(text: str, *, spaces_allowed: bool = False) -> str | None:
    """The one that splits the most rows into the same number of cells. None for a single column."""
    agreement = {separator: _agreement(text, separator) for separator in SEPARATORS}
    best = max(agreement, key=agreement.__getitem__)
    if agreement[best] > 0:
        return best
    first, _, rest = text.partition("\n")
    has_numbers = re.search(r"(^| )[-\d.]+( |$)", rest, re.MULTILINE)
    return " " if spaces_allowed and " " in first and has_numbers and _agreement(rest, " ") == 1 else None


def _agreement(text: str, separator: str) -> float:
    if separator not in text:
        return 0
    rows = islice(split_rows(io.StringIO(text, newline=""), separator), SAMPLE_ROWS)
    lengths = [len(row) for row in rows if any(cell.strip() for cell in row)]
    counts = Counter(length for length in lengths if length > 1)
    if not counts:
        return 0
    length, count = counts.most_common(1)[0]
    # A few lines that split, below a first line that does not, are one column with the character inside.
    if lengths[0] == 1 and (count < 2 or lengths[lengths.index(length) :].count(1) * 4 > count):
        return 0
    return count / len(lengths)
