"""CSV and its relatives: the table between a file's titles and its footnotes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import InvalidRow

from privgrain.errors import InputError
from privgrain.io.formulas import unguarded
from privgrain.io.sources import splitting
from privgrain.io.sources.layout import (
    SAMPLE_ROWS,
    Layout,
    ReadRequest,
    find_layout,
    is_one_column,
    used_width,
)
from privgrain.io.sources.raw import RawColumn, RawTable, TypedNumbers
from privgrain.io.sources.tidying import FOOTNOTE, tidy
from privgrain.table.wording import counted

_SAMPLE_BYTES = 1 << 20
# A row can span several lines.
_SAMPLE_LINES = 10 * SAMPLE_ROWS
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n|$)")
_ENDS_IN_BLANK_LINE = re.compile(rb"(?:\n|\r(?!\n))(?:\r\n|\r|\n)\Z")
_EXCEL_HINT = re.compile(rb'"?sep=([^\r\n"\x80-\xff])"?(?:\r\n|\r|\n)', re.IGNORECASE)


def read_delimited(data: bytes, request: ReadRequest) -> RawTable:
    options = request.options
    if len(data) > options.max_rows and b'"' not in data:
        # Refuse before parsing where that is safe. The margin is for titles and blank lines.
        request.require_shape((data.count(b"\n") or data.count(b"\r")) // 2 - SAMPLE_ROWS)
    hint = _EXCEL_HINT.match(data)
    lines_above = max(options.skip_rows or 0, bool(hint))
    start = _after_lines(data, lines_above)
    size = max(_SAMPLE_BYTES, 4 * options.max_cell_length, 200 * options.max_columns)
    size = _after_lines(data[start : start + size], _SAMPLE_LINES)
    head = data[start : start + size].decode(errors="ignore").encode()
    separator = options.separator or (hint[1].decode() if hint else _separator(head, request))
    splitter = separator or _absent_character(data)
    rows, is_cut = splitting.split_rows(head, splitter, request, SAMPLE_ROWS), len(data) > start + size
    sample = list(rows.values())
    data = splitting.unpadded(data, splitter)
    longest = max(len(cell) for row in sample for cell in row)
    if longest > options.max_cell_length:
        splitting.blame_quotes(data, _after_lines(data, lines_above), splitter, request)
    options.require_within("max_cell_length", longest, request.source, "characters in a cell")
    if 1 < len(sample) < SAMPLE_ROWS and is_cut:
        sample.pop()
    # A quote that opens above the body would hide where that starts.
    splitting.require_closed_quotes(data, _after_lines(data, lines_above), splitter, request.source)
    layout = find_layout(sample, request)

    lines_above += sum(map(splitting.lines_of, sample[: layout.first_row]))
    start = _after_lines(data, lines_above)
    length = next((len(row) for row in sample[layout.first_row :] if used_width(row)), 0)
    try:
        cells, footer = _body(data, start, splitter, max(length, layout.width), layout, request)
    except splitting.LongRow:
        splitting.blame_quotes(data, start, splitter, request)
        raise
    if b'"' in data and any(
        (pc.max(pc.binary_length(x)).as_py() or 0) > options.max_cell_length for x in cells
    ):
        splitting.blame_quotes(data, start, splitter, request)
    if footer:
        note = f"{request.source}: set aside the text below the table, from line {footer}."
        layout = replace(layout, notes=(*layout.notes, note), unread=(*layout.unread, "text below the table"))
    raw = (RawColumn.of("", texts) for texts in cells)
    table = tidy([column.relabelled(unguarded(column.labels)) for column in raw], layout, request, cells)
    header = tuple(column.name for column in table.columns)
    names = unguarded(pa.array(header, pa.string())).to_pylist()
    named = [replace(column, name=name) for column, name in zip(table.columns, names, strict=True)]
    doubts = _swallowed_rows(named, splitter, request.source) if b'"' in data else []
    notes = (*table.notes, *doubts)
    return replace(table, columns=named, notes=notes, separator=separator, is_text=True, header=header)


def _separator(head: bytes, request: ReadRequest) -> str | None:
    """The likeliest that makes a table of the rows, or None for a single column."""
    from privgrain.io.sources.dialect import likely_separators

    for separator in likely_separators(head) + " " * (".csv" not in request.source.lower()):
        rows = splitting.split_rows(head, separator, request, SAMPLE_ROWS)
        if not is_one_column(list(rows.values()), separator):
            return separator
    return None


def _body(
    data: bytes, start: int, separator: str, length: int, layout: Layout, request: ReadRequest
) -> tuple[list[pa.ChunkedArray], int | None]:
    """The columns of a table whose rows mostly have `length` cells, and its first line of footnotes."""
    width = max(layout.width, min(len(layout.header or ()), request.options.max_columns))
    odd: list[InvalidRow] = []

    def collect(row: InvalidRow) -> None:
        # One row that is too long or too short is enough to refuse the file.
        filled = splitting.filled_length(odd[-1], separator) if odd else 0
        if not filled or (filled <= width and not 1 < odd[-1].actual_columns < layout.width):
            odd.append(row)

    table = splitting.split_columns(memoryview(data)[start:], separator, length, request, collect)
    request.require_shape(len(table))
    if any(text.strip() for surplus in table.columns[width:] for text in surplus.unique().to_pylist()):
        # Rows with a value beyond the last column are found as those of another length.
        return _body(data, start, separator, width, layout, request)
    if not odd:
        return table.columns[:width], None

    numbers = np.delete(np.arange(1, len(table) + len(odd) + 1), [row.number - 1 for row in odd])
    mended, footer, gap = {}, None, -1
    for row, cells in zip(odd, splitting.cells_of(odd, separator, request), strict=True):
        used = used_width(cells)
        if not used and len(cells) < max(2, layout.width):
            gap = row.number
        elif len(cells) >= layout.width and used <= width and not (footer and used):
            mended[row.number] = (cells + [""] * width)[:width]
        elif footer:
            if len(cells) > 1:
                raise _ragged(request, footer, 1, layout.width)
        else:
            position = _position(data, start, row)
            footer = splitting.line_at(data, position)
            apart = gap == row.number - 1 or _ENDS_IN_BLANK_LINE.search(data[:position][-4:])
            below = table.slice(np.searchsorted(numbers, row.number)).columns
            if (
                len(cells) > 1
                or not (apart or FOOTNOTE.match(cells[0]))
                or any(text.strip() for column in below for text in column.unique().to_pylist())
            ):
                raise _ragged(request, footer, row.actual_columns, layout.width)
    request.require_shape(len(table) + len(mended))
    columns = (table.columns + [pa.chunked_array([pa.repeat("", len(table))])] * width)[:width]
    if mended:
        order = np.argsort([*numbers, *mended])
        more = (pa.array(texts, pa.string()) for texts in zip(*mended.values(), strict=True))
        columns = [pa.chunked_array([*a.chunks, b]).take(order) for a, b in zip(columns, more, strict=True)]
    return columns, footer


def _position(data: bytes, start: int, row: InvalidRow) -> int:
    """Arrow's row numbers leave out blank lines and line breaks in cells, so the row is found by its text."""
    whole_line = re.compile(rb"(?<![^\r\n])(?:\xef\xbb\xbf)?%b(?![^\r\n])" % re.escape(row.text.encode()))
    return next(whole_line.finditer(data, start)).start()


def _swallowed_rows(columns: Sequence[RawColumn | TypedNumbers], separator: str, source: str) -> list[str]:
    """Two stray quotes are valid CSV, and turn all the rows between them into one cell."""
    notes = []
    for column in columns:
        assert isinstance(column, RawColumn)
        labels = column.labels
        broken = labels.filter(pc.or_(pc.match_substring(labels, "\n"), pc.match_substring(labels, "\r")))
        if len(broken) and pc.max(pc.count_substring(broken, separator)).as_py() >= len(columns) - 1:
            notes.append(
                f'{source}, column "{column.name}": a quoted cell spans several lines. If those are rows of '
                "their own, remove the stray quotes."
            )
    return notes


def _absent_character(data: bytes) -> str:
    """The parser wants a separator even for a single column."""
    return next((chr(code) for code in range(1, 9) if code not in data), "\x1f")


def _after_lines(data: bytes, count: int) -> int:
    return max((line.end() for line in islice(_LINE.finditer(data), count)), default=0)


def _ragged(request: ReadRequest, line: int, length: int, width: int) -> InputError:
    return InputError(
        f"{request.source}, line {line}: {counted(length, 'cell')}, where the table has {width} columns. "
        "Mend the line, and put quotes around any cell that holds the separator. If the file was split "
        "wrongly, give --separator or --skip-rows."
    )
