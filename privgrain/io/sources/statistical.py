"""SPSS, Stata and SAS files, through pyreadstat. Cells come as codes, each column with its codebook."""

import io
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat

from privgrain.errors import InputError
from privgrain.io.packages import SAS, SPSS, STATA, Package, Temporal, months_per_period
from privgrain.io.sources.arrow import columns_of
from privgrain.io.sources.layout import ReadRequest
from privgrain.io.sources.raw import RawColumn, RawTable, TypedNumbers, clean
from privgrain.table.codebook import Codebook, declared_missing
from privgrain.table.sets import Floats
from privgrain.table.style import SECONDS_PER_DAY, SourceType, spell_numbers

_READERS: dict[str, tuple[Package, Any]] = {
    "sav": (SPSS, pyreadstat.read_sav),
    "dta": (STATA, pyreadstat.read_dta),
    "sas7bdat": (SAS, pyreadstat.read_sas7bdat),
    "xpt": (SAS, pyreadstat.read_xport),
}
_FAILURES = (
    pyreadstat.ReadstatError,
    pyreadstat.PyreadstatError,
    ValueError,
    TypeError,
    LookupError,
    ArithmeticError,
    OSError,
)
_TRIAL = """
import contextlib, io, sys, pyreadstat
with contextlib.suppress(Exception):
    file, encoding = io.BytesIO(sys.stdin.buffer.read()), sys.argv[1] or None
    pyreadstat.read_sav(file, metadataonly=True, user_missing=True, encoding=encoding, output_format="dict")
"""
_XPORT_RECORD = 80
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_897
# The head of an SPSS record of attributes, which ends in their length.
_ATTRIBUTES = re.compile(rb"(?s)\x07\0\0\0[\x11\x12]\0\0\0\x01\0\0\0(....)")


def read_statistical(data: bytes, form: str, request: ReadRequest) -> RawTable:
    """`form` is the suffix that the content calls for."""
    package = _READERS[form][0]
    frame, about = _parsed(data, form, request)
    labels, notes = _from_catalog(about, request) if package is SAS else (about.variable_value_labels, [])
    columns, gaps = [], {}
    for position, (name, cells) in enumerate(frame.items()):
        book = _codebook(name, labels.get(name, {}), about, package)
        place = f'{request.source}, column "{name}"'
        values, codes = _without_missing(cells, book)
        if about.readstat_variable_types[name] == "float":
            # By way of text, 0.1 stays 0.1 and does not become 0.10000000149.
            values = pa.array(values.astype(np.float32)).cast(pa.string()).cast(pa.float64()).to_numpy()
        column = _column(
            _known_name(name, frame.columns, package, request), values, book, package, place, request
        )
        columns.append(replace(column, source_type=replace(column.source_type, codebook=book)))
        if codes is not None:
            gaps[position] = codes
        if remark := _remark(book.display):
            notes.append(f"{place}: {remark}")
    return RawTable(columns, tuple(notes), unread=tuple(_unread(data, form, about)), gaps=gaps)


def _parsed(data: bytes, form: str, request: ReadRequest) -> tuple[pd.DataFrame, Any]:
    (package, read), options = _READERS[form], request.options
    if form == "xpt" and len(re.findall(rb"HEADER RECORD\*{7}MEMB(ER|V8)", data)) > 1:
        raise InputError(f"{request.source} holds several SAS data sets. Export the one that is wanted.")
    # The library knows only some formats of dates, and would also take missing codes for dates.
    settings = {"encoding": options.encoding, "disable_datetime_conversion": True}
    try:
        # A transport file does not count its rows, so only its length shows that some are lost.
        if form == "xpt" and len(data) % _XPORT_RECORD:
            raise ValueError
        if form == "sav" and _would_crash(data, options.encoding):
            raise UnicodeError
        _, about = read(io.BytesIO(data), metadataonly=True, **settings)
        if None in about.column_names:
            raise ValueError
        request.require_shape(about.number_rows or 0, about.number_columns)
        # A small file can unpack to a huge table.
        width = sum(max(8, stored) for stored in about.variable_storage_width.values()) or 1
        most = min(options.max_rows, options.max_bytes // width) + 1
        missing = {} if form == "xpt" else {"user_missing": True}
        frame, about = read(io.BytesIO(data), row_limit=most, **settings, **missing)
    except InputError:
        raise
    except _FAILURES as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise InputError(
                f"{request.source} is damaged, or has text that is not in the encoding that it declares or "
                "was given. Name the right one with --encoding, such as utf-8 or cp1252."
            ) from None
        raise InputError(f"{request.source} is a damaged {package.name} file. Export it again.") from None
    request.require_shape(len(frame))
    options.require_within("max_bytes", len(frame) * width, request.source, "bytes after decompression")
    return frame, about


def _would_crash(data: bytes, encoding: str | None) -> bool:
    """pyreadstat ends its whole process on an SPSS value label that does not decode, so another one tries."""
    command = [sys.executable, "-P", "-c", _TRIAL, encoding or ""]
    return subprocess.run(command, input=data, capture_output=True).returncode not in (0, 1)


def _from_catalog(about: Any, request: ReadRequest) -> tuple[dict[str, dict[Any, str]], list[str]]:
    """SAS keeps value labels in a file of their own, and a column names its set of them as its format."""
    beside = Path(request.source).with_suffix(".sas7bcat"), Path(request.source).with_name("formats.sas7bcat")
    if not (catalog := next((path for path in beside if path.is_file()), None)):
        return {}, []
    try:
        _, listed = pyreadstat.read_sas7bcat(catalog, encoding=request.options.encoding)
    except _FAILURES:
        raise InputError(
            f"{catalog} cannot be read. Export it again, or move it away to read codes."
        ) from None
    sets = {name.upper().rstrip("."): labels for name, labels in listed.value_labels.items()}
    formats = {name: re.sub(r"[0-9.]+$", "", x or "") for name, x in about.original_variable_types.items()}
    labels = {name: sets[x.upper()] for name, x in formats.items() if x.upper() in sets}
    return labels, [f"{request.source}: its value labels were taken from {catalog}."] * bool(labels)


def _codebook(name: str, labels: dict[Any, str], about: Any, package: Package) -> Codebook:
    textual = about.readstat_variable_types[name] == "string"
    ranges = [(x["lo"], x["hi"]) for x in about.missing_ranges.get(name, ())]
    # LOWEST and HIGHEST may come as NaN.
    numeric = [(np.fmax(low, -np.inf), np.fmin(high, np.inf)) for low, high in ranges if not textual]
    book = Codebook(
        clean(about.column_names_to_labels[name] or ""),
        tuple(
            (_spelled(code, textual), clean(label))
            for code, label in labels.items()
            if clean(label) and _fits(code, textual)
        ),
        tuple((float(low), float(high)) for low, high in numeric),
        tuple(clean(code) for code, _ in ranges if textual and clean(code)),
        textual,
        package=package.name,
        display=about.original_variable_types[name] or "",
        measure=about.variable_measure[name],
    )
    # Two codes stay two categories, though they share a label.
    answers = book.answers
    counts = Counter(answers.values())
    told_apart = ((c, f"{x} ({c})" if c in answers and counts[x] > 1 else x) for c, x in book.values)
    return replace(book, values=tuple(told_apart))


def _fits(code: Any, textual: bool) -> bool:
    """Whether a cell of the column can hold it. An empty one is missing, whatever its label."""
    if isinstance(code, str):
        return bool(clean(code)) if textual else len(code) == 1
    return not textual and bool(np.isfinite(code))


def _spelled(code: Any, textual: bool) -> str:
    if isinstance(code, str):
        return clean(code) if textual else f".{code.lower()}"
    return spell_numbers(np.array([code + 0.0]))[0].as_py()


def _without_missing(cells: pd.Series, book: Codebook) -> tuple[np.ndarray, RawColumn | None]:
    """The cells with gaps in place of missing codes; and, if it has any, a column of just those."""
    positions, distinct = pd.factorize(cells)
    if book.textual:
        values = np.array([*distinct, ""], dtype=object)
        missing = np.array([clean(text) in book.missing_texts for text in values])
    else:
        values = np.append(pd.to_numeric(distinct, errors="coerce").to_numpy(np.float64), np.nan)
        missing = np.append(np.isnan(values[:-1]), False) | book.is_missing(values)
    if not missing.any():
        return values[positions], None
    labels = np.full(len(values), "", dtype=object)
    labels[missing] = [declared_missing(_spelled(x, book.textual)).label for x in distinct[missing[:-1]]]
    values[missing] = "" if book.textual else np.nan
    return values[positions], RawColumn.of("", list(labels)).take(positions)


def _column(
    name: str, values: np.ndarray, book: Codebook, package: Package, place: str, request: ReadRequest
) -> RawColumn | TypedNumbers:
    if book.textual:
        return replace(RawColumn.of(name, pa.array(values, pa.string())), source_type=SourceType("string"))
    if (cells := _in_time(values, book.display, package, place, request)) is not None:
        return columns_of(pa.table({name: cells}))[0]
    return TypedNumbers(name, values)


def _in_time(
    numbers: Floats, display: str, package: Package, place: str, request: ReadRequest
) -> pa.Array | None:
    """Dates, moments or times, if the format says that the numbers count such."""
    kind, gaps = package.temporal(display), np.isnan(numbers)
    if months := months_per_period(display):
        firsts = np.floor(np.nan_to_num(numbers).clip(-1e6, 1e6)).astype(np.int64) * months - 120
        days = firsts.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
        kind, numbers = Temporal.DATE, days - package.epoch
    if kind is None:
        return None
    seconds = np.where(gaps, 0, numbers) * (SECONDS_PER_DAY / package.per_day[kind])
    # Under privacy the format alone decides the type.
    if kind is Temporal.TIME and package is STATA and not request.private:
        # Stata has no type for times, and may show no more than the hour of a moment.
        kind = Temporal.MOMENT if np.any(abs(seconds) > 366 * SECONDS_PER_DAY) else kind
    if kind is not Temporal.TIME:
        seconds = np.where(gaps, 0, seconds + package.epoch * SECONDS_PER_DAY)
    if np.any((seconds < _FIRST_DAY * SECONDS_PER_DAY) | (seconds >= _LAST_DAY * SECONDS_PER_DAY)):
        raise InputError(
            f"{place}: it has dates beyond the years 1 to 9999. Declare them missing, or change its format."
        )
    if kind is Temporal.DATE and (request.private or not np.any(seconds % SECONDS_PER_DAY)):
        return pa.array((seconds // SECONDS_PER_DAY).astype(np.int32), pa.date32(), mask=gaps)
    wanted = pa.timestamp("us")
    if kind is Temporal.TIME:
        # A duration is read in seconds, whatever format an earlier table's times had.
        within_a_day = np.all((seconds >= 0) & (seconds < SECONDS_PER_DAY))
        is_clock = within_a_day and not request.private and not request.keep_empty_rows
        wanted = pa.time64("us") if is_clock else pa.duration("us")
    return pa.array(np.round(seconds * 1e6).astype(np.int64), wanted, mask=gaps)


def _remark(display: str) -> str:
    if months_per_period(display):
        return "its months, quarters or half years are read as their first days."
    if re.match("%-?t[wb]", display):
        return "its weeks or business days are read as the numbers that Stata counts them by."
    return "its leap seconds are not taken off, so times are up to 27 seconds late." * ("tC" in display)


def _known_name(name: str, names: pd.Index, package: Package, request: ReadRequest) -> str:
    """The name that a column had before it was written under one that the package allows."""
    if name not in request.expected:
        for wanted in request.expected:
            if wanted not in names:
                plain, marked = package.spellings(wanted)
                if name == (marked if marked in names else plain):
                    return wanted
    return clean(name)


def _unread(data: bytes, form: str, about: Any) -> Iterator[str]:
    if (about.file_label or "").strip():
        yield "a file label"
    if about.notes or about.mr_sets or _has_attributes(data, form):
        yield "notes or attributes"
    if about.value_labels.keys() - about.variable_to_label.values():
        yield "value labels that belong to no column"


def _has_attributes(data: bytes, form: str) -> bool:
    """Free text that the library passes over. The role that SPSS gives every column is none."""
    if form != "sav":
        return b"<characteristics><ch>" in data
    texts = (data[x.end() : x.end() + int.from_bytes(x[1], "little")] for x in _ATTRIBUTES.finditer(data))
    return any(re.search(rb"(?<!\$@Role)\('", text) for text in texts)
