"""A hierarchy as ARX lists it: in each row a value, then its group at each level."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from privgrain.errors import InputError
from privgrain.io.cells.missing import is_missing
from privgrain.io.formulas import unguarded
from privgrain.io.options import ReadOptions
from privgrain.io.sources.decoding import as_utf8, is_utf8
from privgrain.io.sources.layout import ReadRequest, Row, used_width
from privgrain.io.sources.opening import read_bytes
from privgrain.io.sources.raw import RawColumn, clean
from privgrain.io.sources.splitting import require_closed_quotes, split_rows, unpadded

_MOST_LEVELS = 100
_LEVEL_TITLE = re.compile(r"(?i)(level|lvl|l|gen(eralization)?)[ _-]?[0-9]+")
_HALF_INTERVAL = re.compile(r"[\[(]-?[0-9.]+")


@dataclass(frozen=True, eq=False)
class HierarchyRows:
    """Values and their groups as text, before the column's kind gives them a meaning."""

    source: str
    values: RawColumn
    levels: tuple[RawColumn, ...]
    """Without those that are all stars."""
    unit: str
    """What messages call a row: a file's line, a DataFrame's row or a dict's entry."""
    numbers: tuple[int, ...]
    notes: tuple[str, ...] = ()

    @cached_property
    def group_labels(self) -> frozenset[str]:
        return frozenset(label for level in self.levels for label in level.labels.to_pylist())

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.numbers[row]}"


def read_hierarchy_file(path: Path, options: ReadOptions) -> HierarchyRows:
    from privgrain.io.sources.dialect import likely_separators

    data, source = read_bytes(path, options), str(path)
    # --encoding is about the table, so a hierarchy follows it only if it does not show its own.
    is_unicode = data.startswith((b"\xff\xfe", b"\xfe\xff")) or is_utf8(data)
    data, notes = as_utf8(data, source, None if is_unicode else options.encoding)
    # ARX itself writes semicolons and no quotes, however many commas its labels hold.
    as_arx = b'"' not in data and all(
        b";" in line for line in data.splitlines()[:-1] or [data] if line.strip()
    )
    separator = ";" if as_arx else likely_separators(data)[0]
    require_closed_quotes(unpadded(data, separator), 0, separator, source)
    rows = split_rows(
        data, separator, ReadRequest(source, ReadOptions(max_cell_length=options.max_cell_length))
    )
    for line, row in rows.items():
        if any(_HALF_INTERVAL.fullmatch(cell.strip()) for cell in row):
            raise InputError(
                f"{path}, line {line}: an interval is split at its comma. Put quotes around each interval."
            )
    found = hierarchy_rows(rows.items(), source, "line", options, title=path.stem)
    values, *levels = (
        column.relabelled(unguarded(column.labels)) for column in (found.values, *found.levels)
    )
    return replace(found, values=values, levels=tuple(levels), notes=notes)


def hierarchy_rows(
    numbered: Iterable[tuple[int, Row]],
    source: str,
    unit: str,
    options: ReadOptions,
    title: str | None = None,
) -> HierarchyRows:
    """With a `title`, which a header would give the values, a first row that is a header is left out."""
    rows = []
    for number, row in numbered:
        if cells := [clean(cell) for cell in row[: used_width(row)]]:
            place = f"{source}, {unit} {number}"
            if len(cells) > _MOST_LEVELS:
                raise InputError(f"{place} has more than {_MOST_LEVELS} levels. List each value by itself.")
            options.require_within("max_cell_length", max(map(len, cells)), place, "characters in a cell")
            rows.append((number, cells))
            options.require_within("max_rows", len(rows), source, "rows")
    if rows and title is not None and _is_header([row for _, row in rows], title):
        del rows[0]
    # `NA` can be a value. The other words for a missing one are in no group.
    rows = [(number, row) for number, row in rows if row[0] == "NA" or not is_missing(row[0])]
    if not rows:
        raise InputError(f"{source} lists no values. List each with its groups, as in value;group;*")
    depth = max(len(row) for _, row in rows)
    columns = zip(*(_filled(row, depth) for _, row in rows), strict=True)
    values, *levels = (RawColumn.of("", cells) for cells in columns)
    levels = [level for level in levels if any(label.strip("*") for label in level.labels.to_pylist())]
    return HierarchyRows(source, values, tuple(levels), unit, tuple(number for number, _ in rows))


def _is_header(rows: list[list[str]], title: str) -> bool:
    first, rest = rows[0], rows[1:]
    if len(first) > 1 and all(_LEVEL_TITLE.fullmatch(cell) for cell in first[1:]):
        return all(row[1:2] != first[1:2] for row in rest) and (
            first[0].casefold() in ("value", title.casefold()) or "level" in first[1].casefold()
        )
    named_alike = first[0].casefold() in ("value", "original", title.casefold())
    return bool(rest) and named_alike and all(row[-1] != first[-1] for row in rest)


def _filled(row: list[str], depth: int) -> list[str]:
    """A level that a line leaves empty repeats the one below; past the line's end lies the top."""
    cells = row[:1]
    for cell in row[1:]:
        cells.append(cell or cells[-1])
    return cells + ["*"] * (depth - len(cells))
