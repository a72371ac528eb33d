"""Where the table starts among a text file's or a sheet's first rows, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from privgrain.errors import InputError, listing
from privgrain.io.options import ReadOptions
from privgrain.io.sources.raw import clean
from privgrain.table.wording import counted

SAMPLE_ROWS = 200

Row = Sequence[str]

_MOST_TITLE_ROWS = 50
_VALUE = re.compile(r"[\W_]*\d[\d\W_eETZ]*[kK]?|\*+|\?|⊥|NULL|N/A|NaN")


@dataclass(frozen=True)
class ReadRequest:
    """The source's name for messages, the user's options, and what a schema expects of the table."""

    source: str
    options: ReadOptions
    expected: tuple[str, ...] = ()
    """Names that the header is likely to hold."""
    keep_empty_rows: bool = False
    private: bool = False
    """No row may change how another is read."""
    verbatim: bool = False
    """`RawTable.cells` are wanted."""

    def require_shape(self, rows: int = 0, columns: int = 0) -> None:
        self.options.require_within("max_rows", rows, self.source, "rows")
        self.options.require_within("max_columns", columns, self.source, "columns")


@dataclass(frozen=True)
class Layout:
    first_row: int
    """The first row that holds data."""
    header: Row | None
    width: int
    """The columns up to the last one that has a name or a value."""
    notes: tuple[str, ...]
    unread: tuple[str, ...] = ()


def find_layout(sample: Sequence[Row], request: ReadRequest) -> Layout:
    source, options = request.source, request.options
    request.require_shape(columns=max(map(used_width, sample), default=0))
    rows = {number: [clean(cell) for cell in row] for number, row in enumerate(sample)}
    numbers = [number for number, row in rows.items() if any(row)]
    if not numbers:
        raise InputError(f"{source} is empty. Give a file that holds a table.")
    filled = [rows[number] for number in numbers]
    start = _title_length(filled, numbers, request) if options.skip_rows is None else 0
    first, body = filled[start], filled[start + 1 :]
    has_header = _is_header(first, body, request) if options.header is None else options.header
    if start and not has_header:
        raise InputError(
            f"{source}: it is unclear where the table starts, as its first rows have fewer cells than the "
            "rest. Count any rows above it with --skip-rows N, and add --no-header if it has no header. If "
            "it was split wrongly, give --separator; for a single column, --separator tab."
        )
    notes = (
        [f"{source}: passed over {counted(start, 'row')} above the header (see --skip-rows)."]
        if start
        else []
    )
    unread = ("lines above the table",) if start or options.skip_rows else ()
    if not has_header:
        if options.header is None:
            notes.append(
                f"{source} seems to have no header, so its columns are called column_1, column_2 and so on. "
                "If the first row does name them, give --header."
            )
        return Layout(numbers[start], None, _usual_length(filled), tuple(notes), unread)
    if _has_row_names(first, body):
        first = ["", *first]
    width = max(used_width(first), min(len(first), max(map(used_width, body), default=0)))
    return Layout(numbers[start] + 1, first, width, tuple(notes), unread)


def is_one_column(sample: Sequence[Row], separator: str) -> bool:
    """Whether the separator only occurs inside the cells of a single column, as in `a|b` or `New York`."""
    rows = [row for row in sample if used_width(row)]
    lengths = [len(row) for row in rows]
    split = Counter(length for length in lengths if length > 1)
    if not split:
        return True
    if separator == " ":
        has_numbers = any(re.fullmatch(r"[-\d.]+", cell) for row in rows[1:] for cell in row)
        return 1 in lengths or len(set(lengths[1:])) > 1 or not has_numbers
    # A first line of one cell is a title if the lines below split alike, and else the column's name.
    length, count = split.most_common(1)[0]
    return lengths[0] == 1 and (count < 2 or lengths[lengths.index(length) :].count(1) * 4 > count)


def distinct_names(names: Sequence[str], source: str) -> tuple[list[str], tuple[str, ...]]:
    """A name for every column, and a note if some had to be told apart."""
    taken, seen, result, renamed = set(names), set(), [], []
    for position, name in enumerate(names, 1):
        chosen = name
        if not name or name in seen:
            chosen = f"{name or 'column'}_{position}"
            while chosen in taken:
                chosen += "_"
            taken.add(chosen)
            renamed += [chosen] if name else []
        seen.add(name)
        result.append(chosen)
    notes = (f"{source}: column names repeat, so the later ones are called {listing(renamed)}.",)
    return result, notes if renamed else ()


def used_width(row: Row) -> int:
    return next((position for position in range(len(row), 0, -1) if row[position - 1].strip()), 0)


def _usual_length(rows: Sequence[Row]) -> int:
    lengths = Counter(map(len, rows))
    return max(lengths, key=lambda length: (lengths[length], length))


def _has_row_names(header: Row, body: Sequence[Row]) -> bool:
    """R's write.table gives the column of row numbers no cell in the header."""
    firsts = {row[0] for row in body}
    return (
        len(header) > 1
        and len(firsts) == len(body) > 1
        and all(len(row) == len(header) + 1 and row[0].isdigit() for row in body)
        and any(row[-1] for row in body)
        and all(int(a[0]) < int(b[0]) for a, b in pairwise(body) if len(a[0] + b[0]) < 30)
    )


def _title_length(rows: Sequence[Row], numbers: Sequence[int], request: ReadRequest) -> int:
    in_use = len({position for row in rows for position, cell in enumerate(row) if cell})
    for position, row in enumerate(rows[: min(_MOST_TITLE_ROWS, len(rows) - 1)]):
        following, rest = rows[position + 1], rows[position + 2 :]
        count = sum(map(bool, row))
        if row[0].endswith(":") and count <= min(2, _filled(following)) and not row[-1].endswith(":"):
            continue
        if count == 1 < in_use and (row[0] or in_use > 2) and _filled(following) >= count:
            continue
        # Export details and rows of group names are followed by a fuller header, or by a gap and a header.
        stands_apart = numbers[position + 1] > numbers[position] + 1
        if (stands_apart or _filled(following) > count) and _outranks(following, row, rest, request):
            continue
        if count * 2 <= in_use and any(
            _filled(later) > count and _outranks(later, row, rows[index + 1 :], request)
            for index, later in enumerate(rows[position + 1 : _MOST_TITLE_ROWS], position + 1)
        ):
            continue
        return position
    return min(_MOST_TITLE_ROWS, len(rows) - 1) if len(rows) > 1 and _filled(rows[-1]) > 1 else 0


def _outranks(later: Row, earlier: Row, body: Sequence[Row], request: ReadRequest) -> bool:
    if (known := _expected_count(later, request)) != (before := _expected_count(earlier, request)):
        return known > before
    votes = _header_votes(later, body)
    return bool(body) and votes > 0 and votes >= _header_votes(earlier, body)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _expected_count(row: Row, request: ReadRequest) -> int:
    expected = {name.casefold() for name in request.expected if not _VALUE.fullmatch(name)}
    return len(expected.intersection(cell.casefold() for cell in row))


def _is_header(row: Row, body: Sequence[Row], request: ReadRequest) -> bool:
    names = [cell for cell in row if cell]
    if _expected_count(row, request) or set(names) <= set(request.expected):
        return True
    if request.expected and set(request.expected) <= {f"column_{n}" for n in range(1, len(row) + 1)}:
        return _header_votes(row, body) > 0
    # pandas numbers the columns of an array.
    counts_up = len(names) > 2 and names[:-1] == [str(number) for number in range(len(names) - 1)]
    return counts_up or _header_votes(row, body) >= 0


def _header_votes(row: Row, body: Sequence[Row]) -> float:
    """Positive where the row's cells are unlike those below them, negative where they are alike."""
    years = {int(cell) for cell in row if re.fullmatch(r"(19|20)[0-9]{2}", cell)}
    votes = 0.0
    for position, cell in enumerate(row):
        if not cell or (len(cell) == 4 and cell.isdecimal() and {int(cell) - 1, int(cell) + 1} & years):
            continue
        below = [other[position] for other in body[:60] if position < len(other) and other[position]]
        numeric = sum(bool(_VALUE.fullmatch(other)) for other in below[:12]) * 2 > len(below[:12])
        if _VALUE.fullmatch(cell):
            votes += -1 if numeric or not below or cell in below else 0
        elif below.count(cell) > 1 or (cell in below and row not in body):
            votes -= 1
        elif numeric:
            votes += 2
        elif len(set(below)) * 3 <= len(below):
            votes += 0.5
    return votes
