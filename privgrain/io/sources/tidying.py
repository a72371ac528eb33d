"""Setting aside the rows and columns of a text file or a sheet that are no part of the table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from privgrain.io.sources.layout import Layout, ReadRequest
from privgrain.io.sources.raw import RawColumn, RawTable
from privgrain.io.units import UNIT
from privgrain.table.sets import Flags
from privgrain.table.wording import counted

FOOTNOTE = re.compile(r"(?i)(sources?|notes?|quelle)\s*:|(exported|generated) |©|# |```|\(?\d+ rows?\b")

_TOTAL = re.compile(r"(?i)(grand |sub)?totals?:?|sum:?|summe:?|gesamt:?")
_UNIT = re.compile(rf"(?i)[(\[]?({UNIT}|units?|-)[)\]]?|[(\[][^\d,]{{1,20}}[)\]]")


def tidy(
    columns: Sequence[RawColumn], layout: Layout, request: ReadRequest, cells: Sequence[Any] = ()
) -> RawTable:
    """The columns under their names, and notes on what was set aside. `cells` are what they came from."""
    header = list(layout.header or ())
    header += [""] * (len(columns) - len(header))
    columns = [replace(column, name=name) for column, name in zip(columns, header, strict=False)]
    in_use = [bool(column.name) or not column.holds("").all() for column in columns]
    if layout.header is None:
        # Columns are known by position here, so only those at the end can go.
        in_use = list(np.logical_or.accumulate(in_use[::-1])[::-1])
    columns = [column for column, used in zip(columns, in_use, strict=True) if used]
    if not columns or not len(columns[0]):
        return RawTable(columns, layout.notes, unread=layout.unread)

    empty = _rows_holding(columns, [""] * len(columns))
    filled = np.flatnonzero(~empty)
    if request.keep_empty_rows:
        empty[: filled[-1] if len(filled) else len(empty)] = False
    aside = {"empty": np.flatnonzero(empty)}
    if layout.header is not None and len(columns) > 1:
        aside["header repeated"] = np.flatnonzero(_rows_holding(columns, [c.name for c in columns]))
    if layout.header is not None and len(columns) > 1 and not request.private:
        aside["units"] = filled[: int(len(filled) > 1 and _is_units_row(columns, filled[0]))]
        aside["totals or footnotes"] = filled[_end_of_data(columns, filled) :]
    dropped = np.concatenate(list(aside.values()))
    kept = np.delete(np.arange(len(empty)), dropped)
    cells = [x.take(kept) for x in compress(cells, in_use)] if request.verbatim else ()
    if len(dropped):
        columns = [column.take(kept) for column in columns]
    notes = [
        f"{request.source}: set aside {counted(len(rows), 'row')} ({what})."
        for what, rows in aside.items()
        if len(rows)
    ]
    unread = [f"rows of {what}" for what in ("units", "totals or footnotes") if len(aside.get(what, ()))]
    return RawTable(
        columns, (*layout.notes, *notes), unread=(*layout.unread, *unread), swayed=bool(unread), cells=cells
    )


def _rows_holding(columns: Sequence[RawColumn], labels: Sequence[str]) -> Flags:
    alike = np.ones(len(columns[0]), dtype=bool)
    for column, label in zip(columns, labels, strict=True):
        alike &= column.holds(label)
        if not alike.any():
            break
    return alike


def _is_units_row(columns: Sequence[RawColumn], row: int) -> bool:
    cells = [(column, cell) for column in columns if (cell := column.cell(row))]
    return all(_UNIT.fullmatch(cell) for _, cell in cells) and any(
        cell != "-" and column.holds(cell).sum() == 1 and re.search(r"\d", column.cell(-1))
        for column, cell in cells
    )


def _end_of_data(columns: Sequence[RawColumn], filled: np.ndarray) -> int:
    end = len(filled)
    while end > max(1, len(filled) - 10):
        cells = [(column, cell) for column in columns if (cell := column.cell(filled[end - 1]))]
        column, first = cells[0]
        is_total = (
            _TOTAL.fullmatch(first)
            and column.holds(first).sum() == 1
            and not any(re.search(r"[^\W\d]{4}", cell) for _, cell in cells[1:])
        )
        if not is_total and not (len(cells) == 1 and column is columns[0] and FOOTNOTE.match(first)):
            break
        end -= 1
    return end
