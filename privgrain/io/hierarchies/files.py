"""One hierarchy file: a value on each line, then its group at each level."""

import io
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from privgrain.errors import InputError
from privgrain.io.cells.missing import is_missing
from privgrain.io.formulas import unguarded
from privgrain.io.options import ReadOptions
from privgrain.io.sources.decoding import as_utf8
from privgrain.io.sources.dialect import find_separator, long_cells_allowed, split_rows
from privgrain.io.sources.layout import used_width
from privgrain.io.sources.opening import read_bytes
from privgrain.io.sources.raw import RawColumn, clean

_MOST_LEVELS = 100
_LEVEL_TITLE = re.compile(r"(?i)(level|lvl|l|gen(eralization)?)[ _-]?[0-9]+")
_HALF_INTERVAL = re.compile(r"[\[(]-?[0-9.]+")
_END = "\x1eend"


@dataclass(frozen=True, eq=False)
class HierarchyFile:
    path: Path
    values: RawColumn
    levels: tuple[RawColumn, ...]
    """Without those that are all stars."""
    lines: tuple[int, ...]

    @cached_property
    def group_labels(self) -> frozenset[str]:
        return frozenset(label for level in self.levels for label in level.labels.to_pylist())


def read_hierarchy_file(path: Path, options: ReadOptions) -> HierarchyFile:
    data = read_bytes(path, options)
    text = as_utf8(data, str(path), None if _is_unicode(data) else options.encoding)[0].decode()
    rows = _rows(text, path, options)
    if rows and _is_header(list(rows.values()), path):
        del rows[next(iter(rows))]
    # `NA` can be a value. The other words for a missing one are in no group.
    rows = {line: row for line, row in rows.items() if row[0] == "NA" or not is_missing(row[0])}
    if not rows:
        raise InputError(f"{path} lists no values. Give it lines like value;group;* or remove it.")
    depth = max(map(len, rows.values()))
    columns = [
        RawColumn.of("", cells) for cells in zip(*(_filled(row, depth) for row in rows.values()), strict=True)
    ]
    values, *levels = (column.relabelled(unguarded(column.labels)) for column in columns)
    levels = [level for level in levels if any(label.strip("*") for label in _distinct(level.labels))]
    return HierarchyFile(path, values, tuple(levels), tuple(rows))


def _distinct(labels: pa.Array) -> list[str]:
    return labels.unique().to_pylist()


def _is_unicode(data: bytes) -> bool:
    """--encoding is about the table, so a hierarchy follows it only if it does not show its own."""
    try:
        return data.startswith((b"\xff\xfe", b"\xfe\xff")) or "\0" not in data.decode()
    except UnicodeDecodeError:
        return False


def _rows(text: str, path: Path, options: ReadOptions) -> dict[int, list[str]]:
    rows = {}
    with long_cells_allowed():
        sample = text[:100_000]
        # ARX's semicolon wins even where lines differ in length.
        semicolons = all(";" in line for line in sample.splitlines()[:-1] if line.strip()) and ";" in sample
        separator = ";" if semicolons and '"' not in sample else find_separator(sample) or ";"
        reader = split_rows([*io.StringIO(text, newline=""), _END], separator)
        for row in reader:
            if row and row[-1].endswith(_END):
                if row != [_END]:
                    raise InputError(f"{path}: a quote is never closed. Close or remove it.")
            elif cells := [clean(cell) for cell in row[: used_width(row)]]:
                _check(cells, f"{path}, line {reader.line_num}", options)
                rows[reader.line_num] = cells
                options.require_within("max_rows", len(rows), str(path), "rows")
    return rows


def _check(cells: list[str], place: str, options: ReadOptions) -> None:
    if len(cells) > _MOST_LEVELS:
        raise InputError(f"{place} has more than {_MOST_LEVELS} levels. Give each value a line of its own.")
    options.require_within("max_cell_length", max(map(len, cells)), place, "characters in a cell")
    if any(cell[:1] in "[(" and _HALF_INTERVAL.fullmatch(cell) for cell in cells):
        raise InputError(f"{place}: an interval is split at its comma. Put quotes around each interval.")


def _is_header(rows: list[list[str]], path: Path) -> bool:
    first, rest = rows[0], rows[1:]
    if len(first) > 1 and all(_LEVEL_TITLE.fullmatch(cell) for cell in first[1:]):
        return all(row[1:2] != first[1:2] for row in rest) and (
            first[0].casefold() in ("value", path.stem.casefold()) or "level" in first[1].casefold()
        )
    named_alike = first[0].casefold() in ("value", "original", path.stem.casefold())
    return bool(rest) and named_alike and all(row[-1] != first[-1] for row in rest)


def _filled(row: list[str], depth: int) -> list[str]:
    """A level that a line leaves empty repeats the one below; past the line's end lies the top."""
    cells = row[:1]
    for cell in row[1:]:
        cells.append(cell or cells[-1])
    return cells + ["*"] * (depth - len(cells))
