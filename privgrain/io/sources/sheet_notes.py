"""Notes on where a sheet's stored values differ from what a spreadsheet program shows."""

from collections.abc import Iterator, Sequence

import numpy as np
from openpyxl.utils.cell import get_column_letter

from privgrain.errors import listing
from privgrain.io.sources.sheet_markup import Area, Markup
from privgrain.table.sets import Flags
from privgrain.table.wording import counted

_CALCULATE = "Open the workbook in a spreadsheet program, recalculate it and save it."


def fill_merged(grid: np.ndarray, merged: Sequence[Area]) -> None:
    """A cell that is merged over several rows holds for each. Other columns have meanings of their own."""
    for rows, columns in merged:
        if rows and rows.start < len(grid) and columns.start < grid.shape[1]:
            cells = grid[rows.start : rows.stop, columns.start]
            cells[cells == ""] = cells[0]


def sheet_notes(
    markup: Markup, filled: Flags, first_row: int, header: Sequence[str], source: str
) -> Iterator[str]:
    """`filled` tells which cells of the whole sheet hold a value, and `header` starts in its column A."""

    def in_table(areas: Sequence[Area]) -> list[Area]:
        return [(rows, columns) for rows, columns in areas if rows.stop > first_row]

    def place(columns: set[int]) -> str:
        names = [(header[x] if x < len(header) else "") or get_column_letter(x + 1) for x in sorted(columns)]
        return f"{source}, column{'s' * (len(names) > 1)} {listing(names, len(names))}"

    width = filled.shape[1]
    merged = [
        (rows, columns)
        for rows, columns in in_table(markup.merged)
        if rows.start < len(filled) and columns.start < width and filled[rows.start, columns.start]
    ]
    if down := {columns.start for rows, columns in merged if len(rows) > 1}:
        yield f"{place(down)}: the value of a merged cell was given to each of its rows."
    if across := {x for _, columns in merged for x in columns[1:width] if x < width}:
        yield (
            f"{place(across)}: cells that are merged with one to their left were read as missing. Unmerge "
            "and fill them if they hold that value too."
        )
    for areas, cell, what in (
        (markup.uncalculated, "formula", f"with no stored result, read as missing. {_CALCULATE}"),
        (markup.zeroed, "formula", f"stored as 0 and marked as not calculated, read as 0. {_CALCULATE}"),
        (markup.errors, "cell", "with an error such as #N/A, read as missing."),
    ):
        if areas := in_table(areas):
            count = sum(len(rows) * len(columns) for rows, columns in areas)
            named = {x for _, columns in areas for x in columns[: max(width, 1)]}
            yield f"{place(named)}: {counted(count, cell)} {what}"
    body = filled[first_row:]
    if columns := set(np.flatnonzero(_among(markup.hidden_columns, width) & body.any(axis=0)).tolist()):
        yield f"{place(columns)}: hidden in the sheet, and read all the same. Delete what is not wanted."
    if count := int((_among(markup.hidden_rows, len(filled))[first_row:] & body.any(axis=1)).sum()):
        yield (
            f"{source}: {counted(count, 'row')} hidden or filtered out in the sheet, and read all the same. "
            "Delete what is not wanted."
        )


def _among(spans: Sequence[range], length: int) -> Flags:
    chosen = np.zeros(length, dtype=bool)
    for span in spans:
        chosen[span.start : span.stop] = True
    return chosen
