"""Writing some of a source's rows with each cell as the source holds it, whatever it was read to mean."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from privgrain.files import replacing
from privgrain.io.casting import python_values
from privgrain.io.cells.kinds import spells_a_number_twice
from privgrain.io.formulas import unguarded
from privgrain.io.sources.raw import RawTable, matching
from privgrain.io.writing import output_suffix, quoted, text_output, write_arrays, write_lines
from privgrain.table.sets import Flags
from privgrain.table.table import Table


@dataclass(frozen=True, eq=False)
class SourceRows:
    names: Sequence[str]
    cells: Sequence[Any]
    """By column, an Arrow array or, from a sheet or for a type that Arrow lacks, an array of objects."""
    texts: Sequence[pa.Array]
    """By column, the cells as text."""
    separator: str | None
    """Set for a text file. It is "" if that has one column."""
    header: Sequence[str]
    """The names as a text file spells them."""
    backends: Sequence[str]
    """By column, as in `SourceType`."""

    @classmethod
    def of(cls, raw: RawTable, names: Sequence[str]) -> "SourceRows":
        """`raw` is to be read `verbatim`."""
        labels = [(spelled := column.spelled()).labels.take(spelled.codes) for column in raw.columns]
        cells = [x.combine_chunks() if isinstance(x, pa.ChunkedArray) else x for x in raw.cells or labels]
        texts = [_texts(*pair) for pair in zip(cells, labels, strict=True)]
        separator = (raw.separator or "") if raw.is_text else None
        backends = [column.source_type.backend for column in raw.columns]
        return cls(names, cells, texts, separator, raw.header if any(raw.header) else names, backends)

    def typed(self, position: int) -> pa.Array:
        """A column in its own type. Text becomes numbers only if they spell it back."""
        cells, texts = self.cells[position], self.texts[position]
        if self.separator is None and isinstance(cells, pa.Array):
            # Parquet has no dictionaries of pandas' intervals.
            extended = isinstance(getattr(cells.type, "value_type", None), pa.BaseExtensionType)
            return cells.dictionary_decode() if extended and pa.types.is_dictionary(cells.type) else cells
        texts = pc.if_else(pc.equal(texts, ""), None, texts if self.separator is None else unguarded(texts))
        if self.separator is None and len({type(cell) for cell in cells if cell != ""} - {int, float}) == 1:
            with suppress(pa.ArrowException, TypeError):
                return pa.array([None if cell == "" else cell for cell in cells])
        for number in (pa.int64(), pa.float64()):
            with suppress(pa.ArrowInvalid):
                if texts.cast(number).cast(pa.string()).equals(texts):
                    return texts.cast(number)
        return texts

    def beyond_reading(self, table: Table) -> dict[str, pa.Array]:
        """The columns that a frame made from `table` may change: typed ones, and those with 1.1 and 1.10."""
        return {
            column.name: self.typed(position)
            for position, column in enumerate(table)
            if column.style.source_type.arrow
            or (column.kind.ordered and spells_a_number_twice(self.texts[position]))
        }

    def write(self, rows: Flags, path: Path) -> None:
        """The types are those of the whole source, so that all its parts have the same."""
        suffix, columns = output_suffix(path), range(len(self.names))
        with replacing(path) as scratch:
            if suffix == ".parquet":
                arrays = {name: self.typed(i).filter(rows) for i, name in enumerate(self.names)}
                write_arrays(arrays, self.backends, scratch)
            elif suffix == ".xlsx":
                from privgrain.io.workbook import write_sheet

                write_sheet(self.names, [self._for_sheet(i)[rows] for i in columns], scratch, str(path))
            else:
                self._write_text(rows, path, scratch)

    def _for_sheet(self, position: int) -> np.ndarray:
        from privgrain.io.workbook import sheet_values

        cells = self.cells[position]
        texts = self.texts[position] if position else self._filled()[0]
        values = cells if isinstance(cells, np.ndarray) else python_values(self.typed(position))
        plain = texts if self.separator is None else unguarded(texts)
        return np.array(sheet_values(values, plain.to_pylist()), dtype=object)

    def _write_text(self, rows: Flags, path: Path, scratch: Path) -> None:
        # Beside a semicolon, `1,234` is read otherwise than beside a comma.
        swayed = self.separator in (";", "|") and any(matching(x, "[0-9],[0-9]").any() for x in self.texts)
        separator = "\t" if output_suffix(path) == ".tsv" else (swayed and self.separator) or ","
        # A text file's cells are guarded against spreadsheets already, as far as its maker wanted.
        enclose = quoted if self.separator is None else partial(_as_given, separator=separator)
        with text_output(path, scratch) as file:
            write_lines(file, [enclose(pa.array([name])) for name in self.header], separator)
            write_lines(file, [enclose(texts.filter(rows)) for texts in self._filled()], separator)

    def _filled(self) -> list[pa.Array]:
        """Readers pass over empty rows, so a frame's row in which nothing is known says so."""
        empty = np.logical_and.reduce([matching(texts, "^$") for texts in self.texts])
        return [pc.if_else(empty, "NULL", self.texts[0]), *self.texts[1:]]


def _texts(cells: Any, labels: pa.Array) -> pa.Array:
    """The reader's labels, except where they lose something: spaces, a zone or a fraction of a second."""
    values = cells
    if isinstance(cells, pa.Array):
        cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
        if cells.type in (pa.string(), pa.large_string()):
            return cells.cast(pa.string()).fill_null("")
        if not pa.types.is_timestamp(cells.type):
            return labels
        values = cells.to_pylist()
    pairs = zip(values, labels.to_pylist(), strict=True)
    return pa.array([str(value) if _says_more(value) else label for value, label in pairs], pa.string())


def _says_more(value: Any) -> bool:
    if isinstance(value, str):
        return value.isascii() or value.isprintable()
    return any(getattr(value, part, None) for part in ("tzinfo", "microsecond", "nanosecond"))


def _as_given(texts: pa.Array, separator: str) -> pa.Array:
    enclosed = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(matching(texts, rf'[{separator}\r\n"]'), enclosed, texts)
