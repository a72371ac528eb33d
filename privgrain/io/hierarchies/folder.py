"""Which file in a folder belongs to which column."""

import re
from collections.abc import Mapping
from pathlib import Path

from privgrain.errors import InputError, listing
from privgrain.io.hierarchies.files import HierarchyRows, read_hierarchy_file
from privgrain.io.options import ReadOptions
from privgrain.io.sources.raw import RawColumn, TypedNumbers, among, clean

_SUFFIX = re.compile(r"(?i)\.(csv|tsv|txt)(\.gz)?$")
# ARX ships `adult_hierarchy_age.csv`.
_DECORATION = re.compile(r"(?i)^.*hierarch(y|ies)[ _.-]+|[ _.-]+hierarchy$")


def match_files(
    folder: Path, columns: Mapping[str, RawColumn | TypedNumbers], source: str, options: ReadOptions
) -> tuple[dict[str, HierarchyRows], list[str]]:
    """Each column's file: the one of its name, or else one with a part of its name that lists its labels."""
    if not folder.is_dir():
        raise InputError(
            f"{folder} is not a folder. Give --hierarchies a folder with a CSV file for each column."
        )
    paths = [
        p for p in sorted(folder.iterdir()) if _SUFFIX.search(p.name) and p.name[0] != "." and p.is_file()
    ]
    stems = {path: clean(_SUFFIX.sub("", path.name)) for path in paths if str(path) != source}
    found: dict[str, HierarchyRows] = {}
    for key in (str, _squeezed, lambda stem: _squeezed(_DECORATION.sub("", stem))):
        for name in (name for name in columns if name not in found):
            claims = [
                path for path, stem in stems.items() if key(stem) == (name if key is str else _squeezed(name))
            ]
            if len(claims) > 1:
                raise InputError(
                    f'{folder}: {listing(path.name for path in claims)} all fit "{name}". Keep one.'
                )
            if claims:
                found[name] = read_hierarchy_file(claims[0], options)
                del stems[claims[0]]
    notes = []
    for path, stem in list(stems.items()):
        part = _squeezed(_DECORATION.sub("", stem))
        alike = [
            n
            for n in columns
            if n not in found
            and len(part) > 2
            and len(whole := _squeezed(n)) > 2
            and (part in whole or whole in part)
        ]
        file = read_hierarchy_file(path, options) if alike else None
        fitting = [name for name in alike if file and _covers(file, columns[name])]
        if file and len(fitting) == 1:
            found[fitting[0]] = file
            notes.append(f'{path} was taken as the hierarchy of "{fitting[0]}".')
            del stems[path]
    if not found:
        raise InputError(
            f"{folder} has no file for any column of {source}. Name each file after its column, such as "
            f'"{next(iter(columns))}.csv".'
        )
    if stems:
        notes.append(
            f"{folder}: no column fits {listing(path.name for path in stems)}. Name files after columns."
        )
    return found, notes


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def _covers(file: HierarchyRows, column: RawColumn | TypedNumbers) -> bool:
    raw = column.spelled()
    stated = ~among(raw.labels, ["", "*", "?"])
    known = among(raw.labels, [*file.values.labels.to_pylist(), *file.group_labels])
    return known[stated].sum() >= 0.8 * stated.sum()
