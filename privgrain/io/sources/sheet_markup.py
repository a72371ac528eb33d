"""What a sheet's markup says beside its values: merged cells, hidden ones, and formulas with no result."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from openpyxl.utils.cell import column_index_from_string

_TRUE = ("1", "true")
# Parsing takes longer than reading the values did, so it is spared where there is nothing to find.
_OF_INTEREST = re.compile(rb"""hidden=.[1t]|<(\w+:)?f[ >/]|\st=.e["']""")
_RECALCULATED = re.compile(rb"fullCalcOnLoad=.[1t]")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"

Area = tuple[range, range]
"""Rows and columns, counted from 0."""


@dataclass
class Markup:
    merged: list[Area] = field(default_factory=list)
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    uncalculated: list[Area] = field(default_factory=list)
    """Formulas with no stored result."""
    zeroed: list[Area] = field(default_factory=list)
    """Formulas for which a program that cannot calculate has stored 0."""
    errors: list[Area] = field(default_factory=list)


def read_markup(data: bytes, sheet: str) -> Markup | None:
    """None for the binary formats, .xls and .xlsb. Excel's merged cells are left to the parser of values."""
    if not data.startswith(b"PK"):
        return None
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        if "content.xml" in names:
            return _open_document(archive.read(names["content.xml"]), sheet)
        if "xl/workbook.xml" not in names:
            return None
        workbook = archive.read(names["xl/workbook.xml"])
        part = _part_of(sheet, workbook, archive.read(names["xl/_rels/workbook.xml.rels"]))
        if part not in names:
            return None
        return _excel(archive.read(names[part]), bool(_RECALCULATED.search(workbook)))


def _part_of(sheet: str, workbook: bytes, relations: bytes) -> str:
    keys = [
        value
        for entry in ElementTree.fromstring(workbook).iterfind("{*}sheets/{*}sheet")
        for key, value in entry.items()
        if entry.get("name") == sheet and key.endswith("}id")
    ]
    target = next((x.get("Target", "") for x in ElementTree.fromstring(relations) if x.get("Id") in keys), "")
    return "xl/" + target.lower().removeprefix("/").removeprefix("xl/")


def _excel(markup: bytes, recalculated: bool) -> Markup:
    found, row, results = Markup(), -1, set()
    for _, element in ElementTree.iterparse(io.BytesIO(markup)) if _OF_INTEREST.search(markup) else ():
        tag, hidden = element.tag.rpartition("}")[2], element.get("hidden") in _TRUE
        if tag == "col" and hidden:
            found.hidden_columns.append(range(int(element.get("min", 1)) - 1, int(element.get("max", 1))))
        if tag != "row":
            continue
        # A row or a cell that does not give its place follows the one before.
        row, column = int(element.get("r", row + 2)) - 1, -1
        found.hidden_rows += [range(row, row + 1)] * hidden
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789")
            column = column_index_from_string(letters) - 1 if letters else column + 1
            area = range(row, row + 1), range(column, column + 1)
            if cell.get("t") == "e":
                found.errors.append(area)
            elif cell.find("{*}f") is not None:
                result = cell.findtext("{*}v")
                # An empty result is a real one only as text.
                if result or cell.get("t") == "inlineStr" or (result == "" and cell.get("t") == "str"):
                    results.add(result == "0")
                    found.zeroed += [area] * (recalculated and False not in results)
                else:
                    found.uncalculated.append(area)
        element.clear()
    if False in results:
        found.zeroed.clear()
    return found


def _open_document(markup: bytes, sheet: str) -> Markup:
    found, row, column, is_ours = Markup(), 0, 0, False
    for event, element in ElementTree.iterparse(io.BytesIO(markup), ("start", "end")):
        hidden = element.get(f"{_TABLE}visibility", "visible") != "visible"
        if event == "start":
            is_ours = element.get(f"{_TABLE}name") == sheet if element.tag == f"{_TABLE}table" else is_ours
        elif element.tag == f"{_TABLE}table-column" and is_ours:
            columns = _repeated(element, "columns", column)
            found.hidden_columns += [columns] * hidden
            column = columns.stop
        elif element.tag == f"{_TABLE}table-row":
            if is_ours:
                rows = _repeated(element, "rows", row)
                found.hidden_rows += [rows] * hidden
                row = rows.stop
                _add_cells(found, element, rows)
            element.clear()
    return found


def _add_cells(found: Markup, row: ElementTree.Element, rows: range) -> None:
    for cell, columns in _placed(row):
        down, across = (int(cell.get(f"{_TABLE}number-{x}-spanned", 1)) for x in ("rows", "columns"))
        if down * across > 1:
            found.merged.append((range(rows[0], rows[0] + down), range(columns[0], columns[0] + across)))
        if cell.get(f"{_CALC}value-type") == "error":
            found.errors.append((rows, columns))
        elif cell.get(f"{_TABLE}formula") and not cell.get(f"{_OFFICE}value-type") and not len(cell):
            found.uncalculated.append((rows, columns))


def _placed(row: ElementTree.Element) -> Iterator[tuple[ElementTree.Element, range]]:
    columns = range(0)
    for cell in row:
        columns = _repeated(cell, "columns", columns.stop)
        yield cell, columns


def _repeated(element: ElementTree.Element, what: str, start: int) -> range:
    return range(start, start + max(1, int(element.get(f"{_TABLE}number-{what}-repeated", 1))))
