"""Writing an Excel workbook."""

import datetime
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
from openpyxl import Workbook
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from privgrain.errors import InputError
from privgrain.io.casting import in_source_type, python_values
from privgrain.io.sources.raw import matching
from privgrain.table.column import Column
from privgrain.table.style import EXACT_WHOLE_NUMBERS, Kind
from privgrain.table.table import Table

_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_LONGEST_CELL = 32_767
_SHORT_CODE = r"^(0|-?[1-9][0-9]{0,14})$"
# Excel's calendar starts in 1900, and has a 29 February there.
_FIRST_YEAR = 1901


def write_workbook(table: Table, path: Path, shown_as: str) -> None:
    _require_room(len(table), len(table.columns), shown_as)
    cells = [np.array(_entries(column), dtype=object)[column.codes] for column in table]
    write_sheet(table.names, cells, path, shown_as)


def write_sheet(names: Sequence[str], columns: Sequence[Any], path: Path, shown_as: str) -> None:
    """Each column holds text, None, and values that `sheet_values` let through."""
    _require_room(len(columns[0]), len(columns), shown_as)
    for name, cells in zip(names, columns, strict=True):
        texts = {name, *(cell for cell in cells if isinstance(cell, str))}
        if any(len(text) > _LONGEST_CELL or ILLEGAL_CHARACTERS_RE.search(text) for text in texts):
            raise InputError(
                f'{shown_as}, column "{name}": Excel cannot hold control characters, or more than '
                f"{_LONGEST_CELL:,} characters in a cell. Write CSV or Parquet."
            )
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("table")

    def cell(value: Any) -> Cell | None:
        if value is None or value == "":
            return None
        # Left to itself, openpyxl takes text that starts with "=" for a formula, and rounds to 16 digits.
        is_number = type(value) in (int, float, Decimal)
        made = WriteOnlyCell(sheet, str(value) if is_number else value)
        if is_number or isinstance(value, str):
            made.data_type = "n" if is_number else "s"
        if isinstance(value, str) and value[0] in "=+-@":
            made.quotePrefix = True
        return made

    for row in (names, *zip(*columns, strict=True)):
        sheet.append(list(map(cell, row)))
    workbook.save(path)


def sheet_values(values: Iterable[Any], texts: Iterable[str | None]) -> list[Any]:
    """Each value, or its text where Excel has no type for it."""
    return [value if _fits(value) else text for value, text in zip(values, texts, strict=True)]


def _fits(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int | Decimal):
        return math.isfinite(value) and -EXACT_WHOLE_NUMBERS < value < EXACT_WHOLE_NUMBERS
    if isinstance(value, datetime.date | datetime.time):
        return getattr(value, "tzinfo", None) is None and getattr(value, "year", _FIRST_YEAR) >= _FIRST_YEAR
    return isinstance(value, datetime.timedelta) and value >= datetime.timedelta()


def _require_room(rows: int, columns: int, shown_as: str) -> None:
    if rows > _MOST_ROWS or columns > _MOST_COLUMNS:
        raise InputError(f"{shown_as}: the table is larger than an Excel sheet. Write CSV or Parquet.")


def _entries(column: Column) -> list[Any]:
    labels, exact = column.entry_labels(), len(column.values)
    texts = labels.to_pylist()
    # A sheet's cells have a type each, so the exact ones keep theirs beside any others.
    values = Column(column.name, column.kind, column.values, (), np.arange(exact), column.style)
    typed = in_source_type(values)
    if typed is not None:
        return [*sheet_values(python_values(typed), texts[:exact]), *texts[exact:]]
    numeric = (column.kind is Kind.NUMBER and not column.style.time_format) or (
        column.style.code_width == 0 and matching(labels[:exact], _SHORT_CODE).all()
    )
    return [*map(Decimal, texts[:exact]), *texts[exact:]] if numeric else texts
