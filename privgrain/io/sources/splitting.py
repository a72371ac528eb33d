"""Text into cells, by Arrow's CSV parser."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import pyarrow as pa
from pyarrow import csv

from privgrain.errors import InputError
from privgrain.io.sources.layout import ReadRequest

_QUOTED = rb'"(?:[^"]++|"")*+"'


class LongRow(InputError):
    """A row that is longer than the parser's block."""


def unpadded(data: bytes, separator: str) -> bytes:
    """Without the spaces before an opening quote, after which Arrow would take it for part of the text."""
    inside = rb"[^\r\n%b]" % re.escape(separator.encode())
    if separator == " ":
        return re.sub(rb'(?<!%b)(?: +|(?="))(%b)?' % (inside, _QUOTED), rb"\1", data)
    if b' "' in data and re.search(rb' (?<!%b ) *+"' % inside, data):
        return re.sub(rb'(?<!%b) *+(?=")(%b)?' % (inside, _QUOTED), rb"\1", data)
    return data


def require_closed_quotes(data: bytes, start: int, separator: str, source: str) -> None:
    """Arrow would take the rest of the file for the text of a cell whose quote stays open."""
    if (last := data.rfind(b'"', start)) < 0:
        return
    # An inch mark can make the count even. The search is slow, so it needs one of these two signs.
    may_open = data[:last].rstrip(b'"')[-1:] in (b"", b"\r", b"\n", separator.encode())
    if may_open or data.count(b'"', start) % 2:
        closed = rb'(?:[^"]++|(?<=[^\r\n%b])"|%b)*+' % (re.escape(separator.encode()), _QUOTED)
        if (end := next(re.compile(closed).finditer(data, start)).end()) < len(data):
            raise InputError(
                f"{source}, line {line_at(data, end)}: a quote is never closed. Close or remove it."
            )


def blame_quotes(data: bytes, start: int, separator: str, request: ReadRequest) -> None:
    """Where a cell is too long, refuse the stray quote that made it so, if there is one."""
    most = request.options.max_cell_length
    for cell in re.compile(rb"(?<![^\r\n%b])%b" % (re.escape(separator.encode()), _QUOTED)).finditer(
        data, start
    ):
        if len(cell[0]) > most and re.search(rb"[\r\n]", cell[0]) and len(cell[0].decode()) - 2 > most:
            raise InputError(
                f"{request.source}, line {line_at(data, cell.start())}: a quote is not closed until line "
                f"{line_at(data, cell.end())}, which makes a cell of more than {most:,} characters. Close or "
                "remove it. If the cell is meant, raise the limit with --max-cell-length."
            )
    require_closed_quotes(data, start, separator, request.source)


def line_at(data: bytes, position: int) -> int:
    before = data[:position]
    return 1 + before.count(b"\n") + before.count(b"\r") - before.count(b"\r\n")


def lines_of(row: Sequence[str]) -> int:
    text = " ".join(row).encode()
    return line_at(text, len(text))


def split_columns(
    data: bytes | memoryview,
    separator: str,
    length: int,
    request: ReadRequest,
    other_length: Callable[[csv.InvalidRow], None] | None = None,
    *,
    blank_lines: bool = False,
) -> pa.Table:
    """The rows of `length` cells, as columns of text. Every other row is handed to `other_length`."""
    names = [str(position) for position in range(length)]
    block = min(max(1 << 22, 50 * request.options.max_cell_length), 2**31 - 1)
    try:
        # Not the streaming reader: left unfinished, its thread aborts the process at exit.
        return csv.read_csv(
            pa.BufferReader(pa.py_buffer(data or b"\n")),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
            csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=not blank_lines,
                invalid_row_handler=other_length and (lambda row: other_length(row) or "skip"),
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=names[: request.options.max_columns + 1],
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        raise LongRow(
            f"{request.source} has a row of more than {block:,} bytes. Look for a stray quote, or raise the "
            "limit with --max-cell-length."
        ) from None


def split_rows(
    data: bytes, separator: str, request: ReadRequest, most: int | None = None
) -> dict[int, list[str]]:
    """The first `most` rows, of any length and blank ones too, by the line on which each starts."""
    longer: list[csv.InvalidRow] = []
    single = split_columns(unpadded(data, separator), separator, 1, request, longer.append, blank_lines=True)
    longer = [row for row in longer if row.number <= (most or row.number)]
    split = dict(zip((row.number for row in longer), cells_of(longer, separator, request), strict=True))
    lone, rows, line = iter(single[0][:most].to_pylist()), {}, 1
    for number in range(1, len(single) + len(longer) + 1)[:most]:
        rows[line] = split.get(number) or [next(lone)]
        line += lines_of(rows[line])
    return rows


def cells_of(rows: Sequence[csv.InvalidRow], separator: str, request: ReadRequest) -> list[list[str]]:
    """Arrow splits rows of one length at a time, so rows of several lengths are sorted by it first."""
    texts = defaultdict(list)
    for row in rows:
        request.require_shape(columns=filled_length(row, separator))
        texts[row.actual_columns].append(row.text)
    split = {}
    for length, lines in texts.items():
        columns = split_columns("\n".join(lines).encode(), separator, length, request).columns
        split[length] = zip(*(column.to_pylist() for column in columns), strict=True)
    return [list(next(split[row.actual_columns])) for row in rows]


def filled_length(row: csv.InvalidRow, separator: str) -> int:
    """How many cells the row has at least, once the empty ones at its end are left out."""
    kept = row.text.rstrip(f'{separator}" \t')
    return row.actual_columns - row.text.count(separator, len(kept)) if kept else 0
