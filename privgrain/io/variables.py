"""A column as a variable of SPSS or Stata: its codes, their labels, its missing codes and its format."""

import math
import re
from dataclasses import dataclass, field
from itertools import count
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd

from privgrain.io.packages import SPSS, STATA, Package, Temporal, months_per_period
from privgrain.table.codebook import Codebook, missing_code
from privgrain.table.column import Column
from privgrain.table.sets import PLAIN_NUMBER, CellSet, Floats, Missing
from privgrain.table.style import SECONDS_PER_DAY, Kind, decimals_of
from privgrain.table.times import is_time_of_day

AS_TEXT = "written as text, since some cells are neither a number nor missing, or the labels do not fit"
EMPTIED = "missing codes are written as empty cells"
RECODED = "missing codes are replaced by others of that format, in the same order and with the same labels"
UNLABELLED = "value labels that the format cannot hold are left out"
NEW_CODES = "values that had no code, such as (other), got new ones"
ZONELESS = "times are written on their zone's clock, without the zone"

_LONGEST_LABEL = {SPSS.name: 120, STATA.name: 32_000}
_LARGEST_LONG = 2_147_483_620
_DISPLAYS = {
    SPSS.name: {Temporal.DATE: "SDATE10", Temporal.MOMENT: "DATETIME20", Temporal.TIME: "TIME8"},
    STATA.name: {Temporal.DATE: "%td", Temporal.MOMENT: "%tc", Temporal.TIME: "%tcHH:MM:SS"},
}
_SHORT_CODE = r"0|-?[1-9][0-9]{0,14}"


@dataclass
class Variable:
    entries: list[Any]
    """For each of the column's entries: a number, text, the letter of a missing value in Stata, or NaN."""
    labels: dict[Any, str] = field(default_factory=dict)
    missing: list[Any] = field(default_factory=list)
    """As pyreadstat takes them for the package."""
    display: str = ""
    is_text: bool = False
    changes: list[str] = field(default_factory=list)

    def cells(self, column: Column) -> pd.Series:
        plain = not self.is_text and all(isinstance(entry, float) for entry in self.entries)
        return pd.Series(np.array(self.entries, dtype=np.float64 if plain else object)[column.codes])


def as_variable(column: Column, package: Package) -> Variable:
    """It holds no label but those of the column's own entries."""
    texts = column.entry_labels().to_pylist()
    book = (column.codebook or Codebook()).showing(set(texts))
    if column.style.source_type.arrow == "bool" and not column.codebook:
        book = Codebook(values=(("0", "False"), ("1", "True")), applied=True).showing(set(texts))
    variable = None
    if not book.textual:
        variable = (
            _coded(column, texts, book, package) if book.applied else _plain(column, texts, book, package)
        )
    if variable is None:
        return _text(column, texts, book, package)
    _add_missing(variable, column, book, package)
    return _fitted(variable, package)


def _is_gap(cell_set: CellSet) -> bool:
    return isinstance(cell_set, Missing) and not cell_set.withheld


def _coded(column: Column, texts: list[str], book: Codebook, package: Package) -> Variable | None:
    """A column of labels as their codes. What has none, such as `(other)` or `*`, gets one beyond them."""
    codes = {label: float(code) for code, label in book.answers.items()}
    gaps = {cell_set.label for cell_set in column.sets if _is_gap(cell_set)} - codes.keys()
    taken = set(codes.values())
    bare = {x: float(x) for x in texts if x not in codes and x not in gaps and re.match(PLAIN_NUMBER, x)}
    bare = {
        x: code for x, code in bare.items() if code not in taken and not book.is_missing(np.array([code]))
    }
    new = [x for x in texts if x not in codes and x not in gaps and x not in bare]
    # Beyond the source's own, so that nobody takes them for codes that the release happens to lack.
    declared = [float(code) for code in (column.codebook or book).answers]
    start = _beyond([*declared, *bare.values()], book)
    codes |= {text: math.copysign(abs(start) + step, start) for step, text in enumerate(new)}
    labels = {code: label for label, code in codes.items()}
    if not all(_can_label(code, label, package) for code, label in labels.items()):
        return None
    entries = [codes.get(text, bare.get(text, np.nan)) for text in texts]
    return Variable(
        entries, labels, display=_display(entries, book, package), changes=[NEW_CODES] * bool(new)
    )


def _beyond(codes: list[float], book: Codebook) -> float:
    """A power of ten above all codes, the missing ones too. It is negative if those have no upper end."""
    ends = [end for pair in book.missing for end in pair]
    largest = max((abs(code) for code in (*codes, *ends) if abs(code) < _LARGEST_LONG), default=0)
    start = 10.0 ** max(3, len(str(int(largest))))
    return -start if book.is_missing(np.array([start]))[0] else start


def _plain(column: Column, texts: list[str], book: Codebook, package: Package) -> Variable | None:
    """Numbers, dates or unlabelled codes."""
    exact, style = texts[: len(column.values)], column.style
    if not all(map(_is_gap, column.sets)) or _was_text(column):
        return None
    if column.kind is Kind.DATE or (column.kind is Kind.NUMBER and style.time_format):
        numbers, display = _counted(column, book, package)
        entries = [*numbers.tolist(), *[np.nan] * len(column.sets)]
        return Variable(entries, display=display, changes=[ZONELESS] * bool(style.zone))
    if column.kind is Kind.NUMBER:
        entries = column.values.tolist()
    elif all(re.fullmatch(PLAIN_NUMBER if column.codebook else _SHORT_CODE, text) for text in exact):
        entries = list(map(float, exact))
    else:
        return None
    labels = {float(code): label for code, label in book.answers.items()}
    entries += [np.nan] * len(column.sets)
    return Variable(entries, labels, display=_display(entries, book, package))


def _was_text(column: Column) -> bool:
    """Its source held it as text by design. A sheet or a SQLite table has no design."""
    source_type = column.style.source_type
    return "string" in source_type.arrow and not source_type.inferred


def _counted(column: Column, book: Codebook, package: Package) -> tuple[Floats, str]:
    """Dates or times in the package's units, and their format."""
    values, own = column.values.to_numpy(), book.display if book.package == package.name else ""
    if column.kind is Kind.NUMBER:
        kind, seconds = Temporal.TIME, values
    else:
        timed = np.any(values % 1) or column.style.source_type.arrow.startswith("timestamp")
        kind = Temporal.MOMENT if timed else Temporal.DATE
        seconds = np.round((values - package.epoch) * SECONDS_PER_DAY)
    if kind is Temporal.DATE and (months := months_per_period(own)):
        days = values.astype("datetime64[D]")
        periods = (days.astype("datetime64[M]").astype(np.int64) + 120) // months
        if np.all((periods * months - 120).astype("datetime64[M]") == days):
            return periods.astype(np.float64), own
    if package.temporal(own) is not kind or "tC" in own:
        is_long = kind is Temporal.TIME and package is SPSS and not is_time_of_day(column.style.time_format)
        own = "TIME12" if is_long else _DISPLAYS[package.name][kind]
    return seconds * package.per_day[kind] / SECONDS_PER_DAY, own


def _display(entries: list[float], book: Codebook, package: Package) -> str:
    if (
        book.package == package.name
        and not package.temporal(book.display)
        and not months_per_period(book.display)
    ):
        return book.display
    if package is STATA:
        return ""
    numbers = np.array([x for x in entries if math.isfinite(x)])
    decimals = decimals_of(numbers)
    decimals = 6 if decimals is None else min(decimals, 6)
    return f"F{min(40, max(8, len(f'{abs(numbers).max(initial=0):.{decimals}f}') + 1))}.{decimals}"


def _add_missing(variable: Variable, column: Column, book: Codebook, package: Package) -> None:
    """Give each missing code its own value again: the same if the package has it and no real value is it."""
    first, labels = len(column.values), dict(book.values)
    found = {
        first + i: _code_of(s) for i, s in enumerate(column.sets) if math.isnan(variable.entries[first + i])
    }
    places = {place: code for place, code in found.items() if code}
    codes = sorted(
        set(places.values()), key=lambda code: (1, 0, code) if _is_tag(code) else (0, float(code), "")
    )
    numbers = np.array(variable.entries, dtype=np.float64)
    values: dict[str, Any]
    if package is STATA:
        values = {code: code[1] for code in codes if re.fullmatch(r"\.[a-z]", code)}
        free = [letter for letter in ascii_lowercase if letter not in values.values()]
        others = [code for code in codes if code not in values]
        values |= dict(zip(others, free, strict=False))
        variable.missing = sorted(values.values())
        variable.changes += [RECODED] * bool(others) + [EMPTIED] * (len(others) > len(free))
    else:
        values, variable.missing = _as_declared(codes, book, numbers)
        if len(values) < len(codes):
            start = 10.0 ** max(3, len(f"{np.nanmax(numbers, initial=0):.0f}"))
            values = dict(zip(codes, count(start), strict=False))
            variable.missing = [{"lo": start, "hi": start + len(codes) - 1}]
            variable.changes.append(RECODED)
    for place, code in places.items():
        variable.entries[place] = values.get(code, np.nan)
    variable.labels |= {value: labels[code] for code, value in values.items() if code in labels}


def _code_of(cell_set: CellSet) -> str | None:
    """A declared code, or a number that a schema file calls missing."""
    code = missing_code(cell_set) or cell_set.label
    return code if re.match(PLAIN_NUMBER, code) or (missing_code(cell_set) and _is_tag(code)) else None


def _is_tag(code: str) -> bool:
    return bool(re.fullmatch(r"\.[a-z_]", code))


def _as_declared(codes: list[str], book: Codebook, numbers: Floats) -> tuple[dict[str, float], list[Any]]:
    """The codes as themselves, and their declaration. Nothing if SPSS has no room for it."""
    if any(map(_is_tag, codes)):
        return {}, []
    values = {code: float(code) for code in codes}
    further = {value for value in values.values() if not book.is_missing(np.array([value]))[0]}
    ranges = (*book.missing, *((value, value) for value in sorted(further)))
    # SPSS has three places, and a range takes two. A synthesizer may have drawn a number that is declared.
    if (
        sum(1 + (low < high) for low, high in ranges) > 3
        or Codebook(missing=ranges).is_missing(numbers).any()
    ):
        return {}, []
    return values, [{"lo": low, "hi": high} for low, high in ranges]


def _can_label(code: Any, label: str, package: Package) -> bool:
    whole = package is SPSS or isinstance(code, str) or (code.is_integer() and abs(code) <= _LARGEST_LONG)
    return whole and len(label.encode()) <= _LONGEST_LABEL[package.name]


def _fitted(variable: Variable, package: Package) -> Variable:
    labels = {code: label for code, label in variable.labels.items() if _can_label(code, label, package)}
    variable.changes += [UNLABELLED] * (len(labels) < len(variable.labels))
    variable.labels = labels
    numbers = [x for x in variable.entries if isinstance(x, float) and not math.isnan(x)]
    whole = numbers and all(x.is_integer() and abs(x) <= _LARGEST_LONG for x in numbers)
    # Stata's moments must be doubles, whatever their size.
    if package is STATA and whole and package.temporal(variable.display) in (None, Temporal.DATE):
        variable.entries = [x if isinstance(x, str) or math.isnan(x) else int(x) for x in variable.entries]
        variable.labels = {c if isinstance(c, str) else int(c): x for c, x in labels.items()}
    return variable


def _text(column: Column, texts: list[str], book: Codebook, package: Package) -> Variable:
    """Only SPSS has labels and missing codes for text."""
    first, variable = len(column.values), Variable(list(texts), is_text=True)
    gaps = {first + i: code for i, cell_set in enumerate(column.sets) if (code := missing_code(cell_set))}
    coded = book.textual and package is SPSS and all(_can_label(*pair, package) for pair in book.values)
    if coded:
        codes = {label: code for code, label in book.answers.items()} if book.applied else {}
        variable.entries, variable.labels = [codes.get(text, text) for text in texts], dict(book.values)
        variable.missing = list(gaps.values())
    elif book.values and not book.applied and book.textual:
        variable.changes.append(UNLABELLED)
    for place, code in gaps.items():
        variable.entries[place] = code if coded else ""
    numeric = column.kind.ordered or (column.codebook is not None and not book.textual)
    variable.changes += [AS_TEXT] * ((numeric and not _was_text(column)) or (book.applied and not coded))
    variable.changes += [EMPTIED] * bool(gaps and not coded)
    return variable
