"""CSV and its relatives.

Arrow parses a regular file. A file that it cannot take goes through Python's csv module, which reads the
same cells more slowly, passes over footnotes and can name the line at fault.
"""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from privgrain.errors import InputError
from privgrain.io.formulas import unguarded
from privgrain.io.sources.dialect import find_separator, long_cells_allowed, split_rows
from privgrain.io.sources.layout import SAMPLE_ROWS, Layout, ReadRequest, Row, find_layout, used_width
from privgrain.io.sources.raw import RawColumn, RawTable, TypedNumbers
from privgrain.io.sources.tidying import FOOTNOTE, tidy
from privgrain.table.wording import counted

_SAMPLE_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 22
_BATCH_ROWS = 20_000
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n|$)")
_EXCEL_HINT = re.compile(rb'"?sep=([^\r\n"])"?(?:\r\n|\r|\n)', re.IGNORECASE)
_END = "\x1eend"


@dataclass(frozen=True)
class _Body:
    data: bytes
    start: int
    lines_above: int
    separator: str


def read_delimited(data: bytes, request: ReadRequest) -> RawTable:
    options = request.options
    if len(data) > options.max_rows and b'"' not in data:
        # Refuse before parsing where that is safe. The margin is for titles and blank lines.
        request.require_shape((data.count(b"\n") or data.count(b"\r")) // 2 - SAMPLE_ROWS)
    hint = _EXCEL_HINT.match(data)
    lines_above = max(options.skip_rows or 0, bool(hint))
    start = _after_lines(data, 0, lines_above)
    size = max(_SAMPLE_BYTES, 4 * options.max_cell_length, 200 * options.max_columns)
    text = data[start : start + size].decode(errors="ignore")
    with long_cells_allowed():
        separator = options.separator or (hint[1].decode() if hint and hint[1].isascii() else None)
        separator = separator or find_separator(text, spaces_allowed=".csv" not in request.source.lower())
        splitter = separator or _absent_character(data)
        reader = split_rows(io.StringIO(text, newline=""), splitter)
        numbered = [(row, reader.line_num) for row in islice(reader, SAMPLE_ROWS)]
        sample = [row for row, _ in numbered]
        longest = max((len(cell) for row in sample for cell in row), default=0)
        options.require_within("max_cell_length", longest, request.source, "characters in a cell")
        if len(sample) > 1 and len(sample) < SAMPLE_ROWS and len(data) > start + size:
            sample.pop()
        layout = find_layout(sample, request)
        passed = numbered[layout.first_row - 1][1] if layout.first_row else 0
        body = _Body(data, _after_lines(data, start, passed), lines_above + passed, splitter)
        cells = _regular_cells(body, sample[layout.first_row :], layout, request)
        if cells is None:
            cells, layout = _irregular_cells(body, layout, request)
    raw = (RawColumn.of("", texts) for texts in cells)
    table = tidy([column.relabelled(unguarded(column.labels)) for column in raw], layout, request)
    names = unguarded(pa.array([column.name for column in table.columns], pa.string())).to_pylist()
    named = [replace(column, name=name) for column, name in zip(table.columns, names, strict=True)]
    doubts = _swallowed_rows(named, splitter, request.source) if b'"' in data else []
    return replace(table, columns=named, notes=(*table.notes, *doubts), separator=separator)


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
    """The parsers want a separator even for a single column."""
    return next((chr(code) for code in range(1, 9) if code not in data), "\x1f")


def _after_lines(data: bytes, start: int, count: int) -> int:
    for line in islice(_LINE.finditer(data, start), count):
        start = line.end()
    return start


def _regular_cells(
    body: _Body, sample: Sequence[Row], layout: Layout, request: ReadRequest
) -> list[pa.ChunkedArray] | None:
    length = next((len(row) for row in sample if used_width(row)), 0)
    quotes = body.data.count(b'"', body.start) if b'"' in body.data else 0
    # Arrow would keep a padded cell's quotes, and let an open quote swallow the rest of the file.
    padded = quotes and re.compile(re.escape(body.separator.encode()) + b' +"').search(body.data, body.start)
    if not layout.width <= length <= request.options.max_columns or quotes % 2 or padded:
        return None
    if body.separator == " ":
        return None
    names = [str(position) for position in range(length)]
    try:
        # Not the streaming reader: left unfinished, its thread aborts the process at exit.
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(body.data).slice(body.start)),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            arrow_csv.ParseOptions(delimiter=body.separator, newlines_in_values=bool(quotes)),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    request.require_shape(len(table))
    cells = table.columns
    named = max(layout.width, len(layout.header or ()))
    if any(text.strip() for surplus in cells[named:] for text in surplus.unique().to_pylist()):
        return None
    return cells[:named]


def _irregular_cells(
    body: _Body, layout: Layout, request: ReadRequest
) -> tuple[list[pa.ChunkedArray], Layout]:
    stream = io.BytesIO(body.data)
    stream.seek(body.start)
    reader = split_rows(chain(io.TextIOWrapper(stream, "utf-8", newline=""), [_END]), body.separator)
    width = max(layout.width, min(len(layout.header or ()), request.options.max_columns))
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    batch: list[Row] = []
    footnotes: list[int] = []
    count, last_line, after_gap = 0, 0, False

    def flush() -> None:
        for chunk, texts in zip(chunks, zip(*batch, strict=True), strict=False):
            chunk.append(pa.array(texts, pa.string()))
        batch.clear()

    for row in reader:
        line, last_line = body.lines_above + last_line + 1, reader.line_num
        used = used_width(row)
        if row == [_END]:
            break
        if row and row[-1].endswith(_END):
            raise InputError(f"{request.source}, line {line}: a quote is never closed. Close or remove it.")
        if not used and len(row) < max(2, layout.width):
            after_gap = True
        elif len(row) == 1 < layout.width and (after_gap or footnotes or FOOTNOTE.match(row[0])):
            footnotes.append(line)
        elif footnotes and used:
            raise _ragged(request, footnotes[0], 1, layout.width)
        elif used > width or len(row) < layout.width:
            raise _ragged(request, line, len(row), layout.width)
        else:
            count, after_gap = count + 1, False
            request.require_shape(count)
            batch.append(row if len(row) == width else (row + [""] * width)[:width])
            if len(batch) == _BATCH_ROWS:
                flush()
    flush()
    if footnotes:
        note = f"{request.source}: set aside the text below the table, from line {footnotes[0]}."
        layout = replace(layout, notes=(*layout.notes, note), unread=(*layout.unread, "text below the table"))
    return [pa.chunked_array(chunk, pa.string()) for chunk in chunks], layout


def _ragged(request: ReadRequest, line: int, length: int, width: int) -> InputError:
    return InputError(
        f"{request.source}, line {line}: {counted(length, 'cell')}, where the table has {width} columns. "
        "Mend the line, and put quotes around any cell that holds the separator. If the file was split "
        "wrongly, give --separator or --skip-rows."
    )
