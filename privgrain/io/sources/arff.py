"""Weka's ARFF, dense or sparse."""

import re
from dataclasses import dataclass, replace

import arff
import pyarrow as pa

from privgrain.errors import InputError
from privgrain.io.sources.java_dates import standard_dates
from privgrain.io.sources.layout import ReadRequest
from privgrain.io.sources.raw import RawColumn, RawTable, clean

WEIGHT_COLUMN = "instance_weight"

# A quote that stays open takes the rest of its line, which the parser then refuses.
_QUOTED = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_DATE = re.compile(r"""(?i)date\s+(["']?)(.+)\1""")
_LABEL = re.compile(rf"\s*(?:{_QUOTED}|[^,\t]+)")
# Programs other than Weka leave 29% unquoted.
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|(?<=[0-9])%(?= *(?:[,\t}}]|$))|[^%])*+")
_WEIGHT = re.compile(r"(?<=[,\s}])\{ *([-+0-9.eE]+) *\}$")
_TABS = re.compile(rf"({_QUOTED})|[ ,]*+\t[\s,]*+|([ ,]+)")
_SPARSE_CELL = re.compile(rf"([0-9]++)\s+({_QUOTED}|[^\s,}}]+)[\s,]*|({_QUOTED}|[0-9]+)")


@dataclass(frozen=True)
class _Attribute:
    name: str
    declaration: str

    @property
    def is_nominal(self) -> bool:
        return self.declaration.startswith("{")

    @property
    def labels(self) -> list[str]:
        listed = _LABEL.findall(self.declaration[1:-1]) if self.is_nominal else []
        return [label.strip() for label in listed if label.strip()]


def read_arff(data: bytes, request: ReadRequest) -> RawTable:
    attributes, lines, commented = _sections(data.decode(), request.source)
    request.require_shape(len(lines), len(attributes))
    request.options.require_within("max_bytes", len(lines) * len(attributes), request.source, "cells")
    weights = [_WEIGHT.search(line) if line.endswith("}") else None for line in lines]
    lines = [line[: x.start()].rstrip(", \t") if x else line for line, x in zip(lines, weights, strict=True)]
    names, rows = _parsed(attributes, lines, request.source)
    columns, notes, unread = [], [], ["comments"] * commented
    for position, (name, attribute) in enumerate(zip(names, attributes, strict=True)):
        column = RawColumn.of(name, ["?" if row[position] is None else str(row[position]) for row in rows])
        if not {clean(x.strip("'\"")) for x in attribute.labels} <= {"", *column.labels.to_pylist()}:
            unread.append("categories that no row holds")
        if declared := _DATE.fullmatch(attribute.declaration):
            column, remarks = _dates(column, declared[2].replace("\\'", "'"))
            notes += [f'{request.source}, column "{name}": {remark}' for remark in remarks]
        columns.append(replace(column, nominal=attribute.is_nominal))
    if any(weights):
        texts = [found[1] if found else "1" for found in weights]
        columns.append(RawColumn.of(WEIGHT_COLUMN, texts))
        notes.append(
            f'{request.source}: the weights of its rows became the column "{WEIGHT_COLUMN}". It is a column '
            "like any other, unless you name it with --weight or --drop."
        )
    return RawTable(columns, tuple(notes), unread=tuple(dict.fromkeys(unread)))


def _sections(text: str, source: str) -> tuple[list[_Attribute], list[str], bool]:
    """The attributes, the rows, and whether there is any other text."""
    attributes, rows, commented, in_data = [], [], False, False
    for line in re.split(r"\r\n?|\n", text):
        if "%" in line:
            end = next(_BEFORE_COMMENT.finditer(line)).end()
            line, commented = line[:end], commented or bool(line[end:].strip("% \t"))
        if not (line := line.strip()):
            continue
        if in_data:
            rows.append(line)
        elif found := _ATTRIBUTE.fullmatch(line):
            attributes.append(_Attribute(found[1], found[2]))
            if found[2].lower() == "relational":
                raise InputError(
                    f"{source}: the attribute {found[1]} is relational, so it holds a table in each cell. "
                    "Flatten it, as Weka's MultiInstanceToPropositional filter does."
                )
        else:
            in_data = line.lower().startswith("@data")
            commented |= line.lower() != "@data" and not line.lower().startswith("@relation")
    return attributes, rows, commented


def _parsed(
    attributes: list[_Attribute], lines: list[str], source: str
) -> tuple[list[str], list[list[object]]]:
    # The parser knows no dates and would respell numbers, so it is asked for text. Only sparse rows need
    # the declared labels: a cell left out stands for the first.
    sparse = any(line.startswith("{") for line in lines)
    header = [
        f"@attribute {x.name} " + ("{" + ",".join(x.labels) + "}" if sparse and x.is_nominal else "string")
        for x in attributes
    ]
    text = "\n".join(["@relation table", *header, "@data", *map(_with_commas, lines)])
    rows: list[list[object]] = []
    try:
        document = arff.loads(text, return_type=arff.DENSE_GEN)
        for row in document["data"]:
            rows.append(row)
    except (arff.ArffException, ValueError, IndexError, KeyError):
        # The parser's own message quotes the row.
        raise InputError(
            f"{source} is not valid ARFF: the fault is in its header or in data row {len(rows) + 1}. "
            "Mend it, or save the table as CSV."
        ) from None
    return [clean(name) for name, _ in document["attributes"]], rows


def _with_commas(line: str) -> str:
    """The format allows tabs between cells, and the parser does not."""
    if "\t" not in line:
        return line
    if line.startswith("{"):
        return _SPARSE_CELL.sub(lambda x: x[3] or f"{x[1]} {x[2]},", line).removesuffix("}").rstrip(",") + "}"
    return _TABS.sub(lambda found: found[1] or found[2] or ",", line)


def _dates(column: RawColumn, pattern: str) -> tuple[RawColumn, list[str]]:
    labels = column.labels.to_pylist()
    known = [label for label in labels if label not in ("?", "")]
    standard = standard_dates(known, pattern)
    if standard is None:
        return column, [
            "its cells could not be read under the declared date format, so they were read as in a CSV file. "
            "Check them with `privgrain inspect`."
        ]
    if standard == known:
        return column, []
    respelled = dict(zip(known, standard, strict=True))
    column = column.relabelled(pa.array([respelled.get(label, label) for label in labels], pa.string()))
    return column, ["its dates were read under the declared format, and are written in a standard one."]
