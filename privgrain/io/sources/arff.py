"""Weka's ARFF, dense or sparse."""

import re
from dataclasses import replace

import arff

from privgrain.errors import InputError
from privgrain.io.sources.layout import ReadRequest
from privgrain.io.sources.raw import RawColumn, RawTable, clean

_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+("[^"]*"|'(?:[^'\\]|\\.)*'|[^\s{]+)\s*(.*)""")
_SPARSE_ROW = re.compile(r"(?m)^[ \t]*\{")
_COMMENT = re.compile(r"(?m)^[ \t]*%+[ \t]*[^%\s]")
# A line that declares nothing, or a comment behind a declaration.
_HEADER_TEXT = re.compile(r"""(?m)^[ \t]*[^@%\s]|^(?:[^%'"\n]|'[^'\n]*'|"[^"\n]*")*+%+[ \t]*[^%\s]""")
_LABEL = re.compile(r"""\s*(?:"[^"]*"|'[^']*'|[^,]+)""")


def read_arff(data: bytes, request: ReadRequest) -> RawTable:
    text = data.decode().replace("\r\n", "\n").replace("\r", "\n")
    lines, sparse, nominal = text.split("\n"), _SPARSE_ROW.search(text), []
    declared: list[set[str]] = []
    for number, line in enumerate(lines):
        if line.lstrip().lower().startswith("@data"):
            break
        if line.lstrip().lower().startswith("@relation"):
            lines[number] = "@relation table"
        elif found := _ATTRIBUTE.fullmatch(line):
            nominal.append(found[2].startswith("{"))
            listed = _LABEL.findall(found[2].strip()[1:-1]) if nominal[-1] else []
            declared.append({clean(label.strip().strip("'\"")) for label in listed} - {""})
            # The parser knows no dates and would respell numbers, so it is asked for text. Only sparse
            # rows need the declared labels: a cell left out stands for the first.
            lines[number] = f"@attribute {found[1]} {found[2] if sparse and nominal[-1] else 'string'}"
    request.require_shape(columns=len(nominal))
    rows = []
    try:
        document = arff.loads("\n".join(lines), return_type=arff.DENSE_GEN)
        for row in document["data"]:
            rows.append(row)
            request.require_shape(len(rows))
            request.options.require_within("max_bytes", len(rows) * len(row), request.source, "cells")
    except InputError:
        raise
    except (arff.ArffException, ValueError, IndexError, KeyError):
        # The parser's own message quotes the row.
        raise InputError(
            f"{request.source} is not valid ARFF: the fault is in its header or in data row {len(rows) + 1}. "
            "Mend it, or save the table as CSV."
        ) from None
    columns = []
    for position, ((name, _), is_nominal) in enumerate(zip(document["attributes"], nominal, strict=False)):
        cells = ["?" if row[position] is None else str(row[position]) for row in rows]
        columns.append(replace(RawColumn.of(clean(name), cells), nominal=is_nominal))
    header = re.split(r"(?im)^\s*@data", text)[0]
    unread = ["comments"] * bool(_COMMENT.search(text) or _HEADER_TEXT.search(header))
    for column, labels in zip(columns, declared, strict=False):
        if not labels <= set(column.labels.to_pylist()):
            unread.append("categories that no row holds")
    return RawTable(columns, unread=tuple(dict.fromkeys(unread)))
