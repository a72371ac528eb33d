"""One column's hierarchy as a caller gives it in Python: a file's path, a DataFrame or a dict."""

import os
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from privgrain.errors import InputError
from privgrain.io.cells.missing import is_missing
from privgrain.io.hierarchies.files import HierarchyRows, hierarchy_rows, read_hierarchy_file
from privgrain.io.options import ReadOptions
from privgrain.io.sources.arrow import is_frame, read_any_frame
from privgrain.io.sources.layout import ReadRequest
from privgrain.io.sources.objects import cell_text
from privgrain.io.sources.raw import RawColumn, TypedNumbers, clean
from privgrain.table.hierarchy import Hierarchy


def given_hierarchy(
    given: object, column: RawColumn | TypedNumbers, options: ReadOptions, private: bool
) -> HierarchyRows | Hierarchy:
    source = f'the hierarchy of "{column.name}"'
    if isinstance(given, Hierarchy):
        return given
    if isinstance(given, str | os.PathLike):
        return read_hierarchy_file(Path(given), options)
    if isinstance(given, Mapping):
        return _from_dict(given, column.spelled().labels, source, options, private)
    if is_frame(given):
        levels = [level.spelled() for level in read_any_frame(given, ReadRequest(source, options)).columns]
        rows = zip(*(level.labels.take(level.codes).to_pylist() for level in levels), strict=True)
        return hierarchy_rows(enumerate(rows, 1), source, "row", options, title=column.name)
    raise InputError(f"{source} is a {type(given).__name__}. Give a file's path, a DataFrame or a dict.")


def _from_dict(
    given: Mapping[Any, Any], labels: pa.Array, source: str, options: ReadOptions, private: bool
) -> HierarchyRows:
    """Either `{value: group}` and `{value: [group, wider group]}`, or `{group: [member, member]}`."""
    if any(isinstance(held, Mapping) for held in given.values()):
        raise InputError(f"{source} holds dicts. Map each value to the list of its groups, finest first.")
    entries = [
        (clean(cell_text(key)), [clean(cell_text(x)) for x in (held if _is_list(held) else [held])])
        for key, held in given.items()
    ]
    cells = _comparable(label for label in labels.to_pylist() if label == "NA" or not is_missing(label))
    among_keys = len(cells & _comparable(key for key, _ in entries))
    among_held = len(cells & _comparable(label for _, held in entries for label in held))
    if entries and cells and not among_keys and not among_held:
        raise InputError(
            f"{source} holds none of the column's values, as keys or under them. Map each value to its "
            'group, as in {"France": "Europe"}, or each group to its members, as in {"Europe": ["France"]}.'
        )
    keys_are_values, doubtful = True, False
    if any(map(_is_list, given.values())):
        # A generalized column holds groups too, so the dict's shape is a second witness: values share
        # their groups, while groups share no members.
        keys_are_values = _shares_labels([held for _, held in entries])
        doubtful = among_keys != among_held and keys_are_values != (among_keys > among_held)
    if doubtful and private:
        raise InputError(
            f"{source}: under --epsilon, the cells must not decide whether a dict's keys are values or "
            "groups. Give the hierarchy as a DataFrame or a file."
        )
    if doubtful:
        # Every value has one group at each level, in order. Groups come in any size.
        is_even = len({len(held) for _, held in entries}) == 1
        keys_are_values = is_even and not any(isinstance(held, Set | range) for held in given.values())
    rows = [
        (number, row)
        for number, (key, held) in enumerate(entries, 1)
        for row in ([[key, *held]] if keys_are_values else [[member, key] for member in held])
    ]
    meaning = "values, each with its groups" if keys_are_values else "groups, each with its members"
    note = f"{source}: the dict's keys were taken for {meaning}. If they are not, give it as a DataFrame."
    return replace(hierarchy_rows(rows, source, "entry", options), notes=(note,) * doubtful)


def _is_list(held: object) -> bool:
    return isinstance(held, Iterable) and not isinstance(held, str | bytes)


def _shares_labels(lists: Sequence[Sequence[str]]) -> bool:
    return sum(len(set(labels)) for labels in lists) > len({label for labels in lists for label in labels})


def _comparable(labels: Iterable[str]) -> set[str | float]:
    """The labels, with numbers as numbers, so that 18, 18.0 and 018 are one."""
    return {float(x) if x.removeprefix("-").replace(".", "", 1).isdecimal() else x for x in labels}
