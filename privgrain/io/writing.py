"""Tables as files for people. What is written reads back as the same sets."""

import gzip
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from privgrain.errors import InputError
from privgrain.files import FilePath, check_output, replacing
from privgrain.io.formulas import guarded
from privgrain.io.relabelling import self_explaining
from privgrain.io.sources.raw import matching
from privgrain.table.column import Column
from privgrain.table.sets import UNKNOWN
from privgrain.table.style import EXACT_WHOLE_NUMBERS, SECONDS_PER_DAY, Kind
from privgrain.table.table import Table

_BATCH_ROWS = 50_000
_BOOLEANS = ({"true", "false"}, {"true"}, {"false"})
_NOT_WRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".arff", ".json", ".zip", ".bz2", ".xz")


def write_table(table: Table, path: FilePath) -> None:
    """Write `.xlsx`, `.parquet`, `.tsv` or else CSV; `.gz` after a text suffix compresses it."""
    path = Path(path)
    write = writer_for(path)
    check_output(path, Path(table.source))
    with replacing(path) as scratch:
        write(self_explaining(table), scratch)


def as_frame(table: Table, like: object = None) -> pd.DataFrame:
    """Numbers, dates and booleans get their types, unless their column has cells such as `[30-39]` or `*`.

    If `like` is a pandas frame with the same rows, its index is kept.
    """
    columns = {}
    for column in self_explaining(table):
        cells, plain = _typed(column), set(column.sets) <= {UNKNOWN}
        if plain and column.kind is Kind.DATE:
            cells = (column.numbers() * SECONDS_PER_DAY).round().astype("datetime64[s]")
        elif plain and not column.kind.ordered and set(column.values.str.lower()) in _BOOLEANS:
            cells = cells.cast(pa.bool_())
        columns[column.name] = cells if isinstance(cells, np.ndarray) else cells.to_pandas()
    frame = pd.DataFrame(columns)
    return frame.set_axis(like.index) if isinstance(like, pd.DataFrame) else frame


def writer_for(path: Path) -> Callable[[Table, Path], None]:
    """Call it before long work, to refuse an output of a format that is not written."""
    name = path.name.lower()
    packed, suffix = name.endswith(".gz"), Path(name.removesuffix(".gz")).suffix
    if suffix in _NOT_WRITTEN or (packed and suffix in (".xlsx", ".parquet")):
        raise InputError(
            f"{path}: this format is not written. End the name in .csv, .csv.gz, .tsv, .xlsx or .parquet."
        )
    if suffix == ".parquet":
        return _write_parquet
    if suffix == ".xlsx":
        from privgrain.io.workbook import write_workbook

        return lambda table, scratch: write_workbook(_with_no_empty_row(table), scratch, str(path))

    def write(table: Table, scratch: Path) -> None:
        with scratch.open("wb") as file:
            if not packed:
                return _write_text(table, file, "\t" if suffix == ".tsv" else ",")
            # No name and no time in the header, so that equal tables give equal files.
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as stream:
                return _write_text(table, stream, "\t" if suffix == ".tsv" else ",")

    return write


def _write_text(table: Table, file: IO[bytes] | gzip.GzipFile, separator: str) -> None:
    table = _with_no_empty_row(table)
    file.write((separator.join(_quoted(pa.array(table.names, pa.string())).to_pylist()) + "\n").encode())
    entries = [_quoted(column.entry_labels()) for column in table]
    for start in range(0, len(table), _BATCH_ROWS):
        cells = [
            labels.take(c.codes[start : start + _BATCH_ROWS])
            for labels, c in zip(entries, table, strict=True)
        ]
        file.write(("\n".join(pc.binary_join_element_wise(*cells, separator).to_pylist()) + "\n").encode())


def _quoted(texts: pa.Array) -> pa.Array:
    """Any usual separator is quoted: a spreadsheet that splits at it would else find a formula behind it."""
    texts = guarded(texts)
    needy = matching(texts, r'[,;|\t\r\n"]')
    if not needy.any():
        return texts
    return pc.if_else(
        needy, pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', ""), texts
    )


def _with_no_empty_row(table: Table) -> Table:
    """Readers pass over empty rows, so a row in which nothing is known says so in its first cell."""
    empty = np.ones(len(table), dtype=bool)
    for column in table:
        empty &= column.codes == (
            len(column.values) + column.sets.index(UNKNOWN) if UNKNOWN in column.sets else -1
        )
    if not empty.any():
        return table
    first, *rest = table.columns
    return table.with_columns(
        [first.with_sets([replace(UNKNOWN, label="NULL")], np.where(empty, 0, -1)), *rest]
    )


def _write_parquet(table: Table, path: Path) -> None:
    pq.write_table(pa.table({column.name: _typed(column) for column in table}), path)


def _typed(column: Column) -> pa.Array:
    """Numbers where every cell is one or is empty; else text."""
    if column.kind is Kind.NUMBER and set(column.sets) <= {UNKNOWN}:
        numbers = pa.array(column.numbers(), mask=~column.is_exact)
        values = column.values.to_numpy()
        whole = np.all((values == np.floor(values)) & (np.abs(values) < EXACT_WHOLE_NUMBERS))
        return numbers.cast(pa.int64()) if whole and column.style.decimals == 0 else numbers
    labels = column.entry_labels()
    labels = pc.if_else(pc.equal(labels, ""), None, labels)
    if (
        column.style.code_width == 0
        and pc.all(pc.match_substring_regex(labels, r"^(0|-?[1-9][0-9]{0,14})$")).as_py()
    ):
        labels = labels.cast(pa.int64())
    return labels.take(column.codes)
