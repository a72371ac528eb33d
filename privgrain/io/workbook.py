"""Writing an Excel workbook."""

from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from privgrain.errors import InputError
from privgrain.io.sources.raw import matching
from privgrain.table.column import Column
from privgrain.table.style import Kind
from privgrain.table.table import Table

_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_LONGEST_CELL = 32_767
_SHORT_CODE = r"^(0|-?[1-9][0-9]{0,14})$"


def write_workbook(table: Table, path: Path, shown_as: str) -> None:
    if len(table) > _MOST_ROWS or len(table.columns) > _MOST_COLUMNS:
        raise InputError(f"{shown_as}: the table is larger than an Excel sheet. Write CSV or Parquet.")
    entries = [_entries(column, shown_as) for column in table]
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("table")

    def cell(text: str, data_type: str) -> WriteOnlyCell:
        # Left to itself, openpyxl takes text that starts with "=" for a formula, and rounds to 16 digits.
        made = WriteOnlyCell(sheet, text)
        made.data_type = data_type
        if data_type == "s" and text[0] in "=+-@":
            made.quotePrefix = True
        return made

    sheet.append([cell(name, "s") if name else None for name in table.names])
    for codes in zip(*(column.codes.tolist() for column in table), strict=True):
        row = (column[code] for column, code in zip(entries, codes, strict=True))
        sheet.append([cell(text, data_type) if text else None for text, data_type in row])
    workbook.save(path)


def _entries(column: Column, shown_as: str) -> list[tuple[str, str]]:
    """Each entry's text, and whether Excel is to hold it as a number ("n") or as text ("s")."""
    labels = column.entry_labels()
    texts = labels.to_pylist()
    if any(len(text) > _LONGEST_CELL or ILLEGAL_CHARACTERS_RE.search(text) for text in [column.name, *texts]):
        raise InputError(
            f'{shown_as}, column "{column.name}": Excel cannot hold control characters, or more than '
            f"{_LONGEST_CELL:,} characters in a cell. Write CSV or Parquet."
        )
    exact = len(column.values)
    numeric = column.kind is Kind.NUMBER or (
        column.style.code_width == 0 and matching(labels[:exact], _SHORT_CODE).all()
    )
    return [(text, "n" if numeric and entry < exact else "s") for entry, text in enumerate(texts)]
