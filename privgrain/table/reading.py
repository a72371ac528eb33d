"""The one way from a file or a DataFrame to a table."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from privgrain.errors import InputError
from privgrain.table.column import Column, value_index
from privgrain.table.hierarchy import Hierarchy, Level
from privgrain.table.options import ReadOptions
from privgrain.table.schema import Schema
from privgrain.table.sets import CellSet, Interval, Members, Missing, Unexplained, as_numbers
from privgrain.table.style import Kind, Style
from privgrain.table.table import Table, resolve_name

__all__ = ["ReadOptions", "read_table", "require_listed"]

_N = r"(-?[\d.]+)"


def read_table(
    source: str | Path | pd.DataFrame,
    *,
    target: str | None = None,
    hierarchies: str | Path | Mapping[str, Hierarchy] | None = None,
    schema: str | Path | Schema | None = None,
    options: ReadOptions | None = None,
) -> Table:
    if isinstance(source, pd.DataFrame):
        name, frame = (
            "the DataFrame",
            source.astype(object).where(source.notna(), "").astype(str).rename(columns=str),
        )
    else:
        name, frame = str(source), pd.read_csv(source, dtype=str, na_filter=False)
    target = None if target is None else resolve_name(str(target), list(frame), name)
    known = {c.name: c for c in schema.columns} if isinstance(schema, Schema) else {}
    columns, found = [], {}
    for column in frame:
        codes, labels = frame[column].factorize()
        numbers = as_numbers(labels)
        absent = labels.isin(["", "*", "?"])
        ordered = ~np.isnan(numbers) | [_interval(x) is not None for x in labels]
        kind = (
            Kind.NUMBER if column != target and ordered.sum() > (~ordered & ~absent).sum() else Kind.CATEGORY
        )
        kind = known[column].kind if column in known else kind
        if isinstance(hierarchies, Mapping) and column in hierarchies:
            found[column] = hierarchies[column]
        elif isinstance(hierarchies, str | Path) and (Path(hierarchies) / f"{column}.csv").exists():
            found[column] = _hierarchy(Path(hierarchies) / f"{column}.csv", kind)
        groups = {s.label: s for s in known[column].sets} if column in known else {}
        if column in found:
            groups |= {g.label: g for level in found[column].levels for g in level.groups}
        sets: list[CellSet] = []
        entry = np.arange(len(labels))
        for i in np.flatnonzero(np.isnan(numbers)):
            x = labels[i]
            cell = Missing(x) if absent[i] else groups.get(x)
            if cell is None and kind is Kind.NUMBER:
                cell = _interval(x) or Unexplained(x)
            if cell is None and x.startswith("{") and x.endswith("}"):
                cell = Members(x, tuple(x[1:-1].split(", ")))
            if cell is not None:
                entry[i] = len(labels) + len(sets)
                sets.append(cell)
        style = Style(0 if np.all(np.nan_to_num(numbers) % 1 == 0) else None)
        columns.append(
            Column.build(column, kind, numbers if kind.ordered else labels, sets, entry[codes], style)
        )
    return Table(tuple(columns), found, name)


def require_listed(table: Table) -> None:
    for name, hierarchy in table.hierarchies.items():
        if count := int(hierarchy.lacks(table[name].values).sum()):
            raise InputError(
                f'{table.source}, column "{name}": {count} values are not in its hierarchy. Add them.'
            )


def _interval(label: str) -> Interval | None:
    if m := re.fullmatch(rf"\[?{_N}(?:-|, ){_N}([\])]?)", label):
        return Interval.between(label, float(m[1]), float(m[2]), high_open=m[3] == ")")
    if m := re.fullmatch(rf"(<|>=){_N}", label):
        if m[1] == "<":
            return Interval.between(label, -np.inf, float(m[2]), high_open=True)
        return Interval(label, float(m[2]), np.inf)
    return None


def _hierarchy(path: Path, kind: Kind) -> Hierarchy:
    rows = pd.read_csv(path, sep=";", header=None, dtype=str, na_filter=False)
    listed = value_index(kind, rows[0].astype(float) if kind.ordered else rows[0])
    levels = []
    for level in rows.columns[1:-1]:
        parents, labels = rows[level].factorize()
        groups: list[CellSet] = []
        for i, x in enumerate(labels):
            own = listed[parents == i]
            if kind.ordered and ((listed >= own.min()) & (listed <= own.max())).sum() == len(own):
                groups.append(_interval(x) or Interval(x, float(own.min()), float(own.max())))
            else:
                groups.append(Members(x, tuple(rows[0][parents == i])))
        levels.append(Level(tuple(groups), parents))
    return Hierarchy(tuple(levels), listed)
