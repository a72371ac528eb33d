"""Tables as files for people. What is written reads back as the same sets."""

import gzip
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from privgrain.errors import InputError, listing
from privgrain.files import FilePath, check_output, replacing
from privgrain.io.casting import as_series, in_source_type, text_entries, timestamps
from privgrain.io.codebooks import without_missing_codes
from privgrain.io.formulas import guarded
from privgrain.io.relabelling import self_explaining
from privgrain.io.sources.raw import matching
from privgrain.notes import warn
from privgrain.table.column import Column
from privgrain.table.sets import UNKNOWN
from privgrain.table.style import EXACT_WHOLE_NUMBERS, Kind
from privgrain.table.table import Table

STATISTICAL = (".sav", ".zsav", ".dta")

_BATCH_ROWS = 50_000
_BOOLEANS = ({"true", "false"}, {"true"}, {"false"})
_NOT_WRITTEN: tuple[str, ...] = (".xls", ".xlsm", ".xlsb", ".ods", ".arff", ".json", ".zip", ".bz2", ".xz")
_NOT_WRITTEN += (".duckdb", ".ddb", ".db", ".sqlite", ".sqlite3", ".sas7bdat", ".xpt", ".por")


def write_table(table: Table, path: FilePath) -> None:
    """Write the format that the suffix names, or else CSV. `.gz` after a text suffix compresses it."""
    path = Path(path)
    write = writer_for(path)
    check_output(path, table.source)
    if output_suffix(path) not in STATISTICAL:
        table, coded = without_missing_codes(table)
        warn(
            [f"Missing codes are written as empty cells, in {listing(coded, 20)}. .sav and .dta keep them."]
            * bool(coded)
        )
    with replacing(path) as scratch:
        write(self_explaining(table), scratch)


def as_frame(table: Table, like: object = None) -> pd.DataFrame:
    """Numbers, dates and booleans get their types, unless their column has cells such as `[30-39]` or `*`.

    They are the source's types, if it had any. If `like` is a pandas frame with the same rows, its index is
    kept.
    """
    table = self_explaining(without_missing_codes(table)[0])
    frame = pd.DataFrame({column.name: _series(column) for column in table})
    return frame.set_axis(like.index) if isinstance(like, pd.DataFrame) else frame


def _series(column: Column) -> pd.Series:
    if (cells := in_source_type(column)) is not None:
        return as_series(cells, column.style.source_type.backend)
    plain = set(column.sets) <= {UNKNOWN}
    if plain and column.kind is Kind.DATE:
        return timestamps(column).take(pa.array(column.codes, mask=~column.is_exact)).to_pandas()
    if plain and not column.kind.ordered and set(column.values.str.lower()) in _BOOLEANS:
        return _typed(column).cast(pa.bool_()).to_pandas()
    return _typed(column).to_pandas()


def output_suffix(path: Path) -> str:
    """The suffix that chooses the format. One that is not written is refused."""
    name = path.name.lower()
    packed, suffix = name.endswith(".gz"), Path(name.removesuffix(".gz")).suffix
    if suffix in _NOT_WRITTEN or (packed and suffix in (".xlsx", ".parquet", *STATISTICAL)):
        raise InputError(
            f"{path}: this format is not written. End the name in .csv, .csv.gz, .tsv, .xlsx, .parquet, .sav "
            "or .dta."
        )
    return suffix


def writer_for(path: Path) -> Callable[[Table, Path], None]:
    """Call it before long work, to refuse an output of a format that is not written."""
    suffix = output_suffix(path)
    if suffix == ".parquet":
        return _write_parquet
    if suffix in STATISTICAL:
        from privgrain.io.statistical_file import write_statistical

        return lambda table, scratch: warn(write_statistical(table, scratch, suffix, str(path)))
    if suffix == ".xlsx":
        from privgrain.io.workbook import write_workbook

        return lambda table, scratch: write_workbook(_with_no_empty_row(table), scratch, str(path))

    def write(table: Table, scratch: Path) -> None:
        with text_output(path, scratch) as file:
            _write_text(table, file, "\t" if suffix == ".tsv" else ",")

    return write


@contextmanager
def text_output(path: Path, scratch: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    """`scratch`, compressed if the name of `path` asks for that."""
    with scratch.open("wb") as file:
        packed = path.name.lower().endswith(".gz")
        # No name and no time in the header, so that equal tables give equal files.
        with gzip.GzipFile("", "wb", 6, file, mtime=0) if packed else nullcontext(file) as stream:
            yield stream


def write_lines(file: IO[bytes] | gzip.GzipFile, cells: Sequence[pa.Array], separator: str) -> None:
    for start in range(0, len(cells[0]), _BATCH_ROWS):
        lines = pc.binary_join_element_wise(*(x.slice(start, _BATCH_ROWS) for x in cells), separator)
        file.write(("\n".join(lines.to_pylist()) + "\n").encode())


def _write_text(table: Table, file: IO[bytes] | gzip.GzipFile, separator: str) -> None:
    table = _with_no_empty_row(table)
    file.write((separator.join(quoted(pa.array(table.names, pa.string())).to_pylist()) + "\n").encode())
    entries = [quoted(column.entry_labels()) for column in table]
    for start in range(0, len(table), _BATCH_ROWS):
        batch = (x.take(c.codes[start : start + _BATCH_ROWS]) for x, c in zip(entries, table, strict=True))
        write_lines(file, list(batch), separator)


def quoted(texts: pa.Array) -> pa.Array:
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
    typed = {column.name: in_source_type(column) for column in table}
    cells = {name: _typed(table[name]) if cells is None else cells for name, cells in typed.items()}
    write_arrays(cells, [column.style.source_type.backend for column in table], path)


def write_arrays(columns: Mapping[str, pa.Array], backends: Sequence[str], path: Path) -> None:
    """A Parquet file, with the metadata that pandas needs to give each column its `dtype_backend`."""
    pairs = zip(columns.items(), backends, strict=True)
    empty = {name: as_series(cells[:0], backend) for (name, cells), backend in pairs if backend}
    described = pa.Schema.from_pandas(pd.DataFrame(empty), preserve_index=False).metadata if empty else None
    pq.write_table(pa.table(dict(columns), metadata=described), path)


def _typed(column: Column) -> pa.Array:
    """Numbers where every cell is one or is empty; else text."""
    if column.kind is Kind.NUMBER and not column.style.time_format and set(column.sets) <= {UNKNOWN}:
        numbers = pa.array(column.numbers(), mask=~column.is_exact)
        values = column.values.to_numpy()
        whole = np.all((values == np.floor(values)) & (np.abs(values) < EXACT_WHOLE_NUMBERS))
        return numbers.cast(pa.int64()) if whole and column.style.decimals == 0 else numbers
    labels = text_entries(column)
    if (
        column.style.code_width == 0
        and pc.all(pc.match_substring_regex(labels, r"^(0|-?[1-9][0-9]{0,14})$")).as_py()
    ):
        labels = labels.cast(pa.int64())
    return labels.take(column.codes)
