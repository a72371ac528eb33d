"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from privgrain.errors import InputError, listing
from privgrain.io.sources.layout import SAMPLE_ROWS, ReadRequest, find_layout
from privgrain.io.sources.objects import cell_text, has_fractions
from privgrain.io.sources.raw import RawColumn, RawTable
from privgrain.io.sources.sheet_markup import Markup, read_markup
from privgrain.io.sources.sheet_notes import fill_merged, sheet_notes
from privgrain.io.sources.tidying import tidy
from privgrain.io.sources.workbook_parts import unread_parts
from privgrain.io.types import type_of_sheet_cells

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})([0-9]{1,9})"[^<>]*(?<!/)>')
_BYTES_PER_CELL = 32
_DAMAGE = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError),
    *(EOFError, KeyError, RuntimeError, ValueError),
)


def read_workbook(data: bytes, request: ReadRequest) -> RawTable:
    try:
        if data.startswith(b"PK"):
            _require_small(data, request)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            sheet, notes = _choose_sheet(workbook, request)
            request.require_shape(sheet.height - SAMPLE_ROWS, sheet.width)
            rows = sheet.to_python(skip_empty_area=False)
            others = [name for name in workbook.sheet_names if name != sheet.name]
            unread = ["other sheets"] * any(workbook.get_sheet_by_name(name).height for name in others)
            unread += unread_parts(
                data, None if unread else {c for row in rows for c in row if isinstance(c, str)}
            )
            markup, doubts = _markup(data, sheet, request.source)
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            f"{request.source} is not a workbook that can be read: it is damaged, has a password or is some "
            "other archive. Save the table as .xlsx or CSV."
        ) from None
    margin = sheet.start[1] if sheet.start else 0
    grid, skipped = np.array(rows, dtype=object, ndmin=2), request.options.skip_rows or 0
    fill_merged(grid, markup.merged)
    layout = find_layout(
        [list(map(cell_text, row)) for row in grid[skipped:, margin:][:SAMPLE_ROWS]], request
    )
    first_row, header = skipped + layout.first_row, [""] * margin + list(layout.header or ())
    doubts += sheet_notes(markup, grid != "", first_row, header, request.source)
    cells = grid[first_row:, margin:].T
    table = tidy(list(map(_column, cells)), layout, request, list(cells))
    return replace(table, notes=(*notes, *table.notes, *doubts), unread=(*unread, *table.unread))


def _markup(data: bytes, sheet: CalamineSheet, source: str) -> tuple[Markup, list[str]]:
    found = read_markup(data, sheet.name)
    markup = found or Markup()
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        markup.merged.append((range(top, bottom + 1), range(left, right + 1)))
    unseen = "hidden rows and columns" if sheet.merged_cell_ranges is not None else "merged and hidden cells"
    note = (
        f"{source}: in this format, {unseen}, errors and formulas with no result cannot be told from other "
        "cells. Save it as .xlsx to have them pointed out."
    )
    return markup, [] if found else [note]


def _column(cells: np.ndarray) -> RawColumn:
    column = RawColumn.of("", list(map(cell_text, cells)))
    return replace(column, source_type=type_of_sheet_cells(cells), cut=has_fractions(cells))


def _require_small(data: bytes, request: ReadRequest) -> None:
    """The parser holds a sheet as a full grid, so one far cell in a tiny file could exhaust the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        request.options.require_within("max_bytes", size, request.source, "bytes after decompression")
        for name in archive.namelist():
            if "worksheets/" in name and (cells := _FILLED_CELL.findall(archive.read(name))):
                letters = max({letters for letters, _ in cells}, key=lambda text: (len(text), text))
                columns = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
                grid = columns * max(int(row) for _, row in cells) * _BYTES_PER_CELL
                request.options.require_within("max_bytes", grid, request.source, "bytes in a sheet's grid")


def _choose_sheet(workbook: CalamineWorkbook, request: ReadRequest) -> tuple[CalamineSheet, tuple[str, ...]]:
    worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in worksheets]
    if request.options.sheet is not None:
        wanted = str(request.options.sheet).strip().casefold()
        by_key = {str(number): name for number, name in enumerate(names, 1)}
        by_key |= {name.strip().casefold(): name for name in names}
        if wanted not in by_key:
            raise InputError(
                f'{request.source} has no sheet "{request.options.sheet}". '
                f"Give --sheet one of {listing(names)}."
            )
        return workbook.get_sheet_by_name(by_key[wanted]), ()
    visible = [
        workbook.get_sheet_by_name(s.name) for s in worksheets if s.visible == SheetVisibleEnum.Visible
    ]
    filled = [sheet for sheet in visible if sheet.height]
    tables = [sheet for sheet in filled if sheet.height > 1 and sheet.width > 1] or filled
    if not tables:
        raise InputError(f"{request.source} is empty. Give a file that holds a table.")
    if len(tables) > 1:
        raise InputError(
            f"{request.source} has tables on the sheets {listing(sheet.name for sheet in tables)}. "
            "Choose one with --sheet."
        )
    note = f'{request.source}: read the sheet "{tables[0].name}". Choose another with --sheet.'
    return tables[0], (note,) if len(filled) > 1 else ()
