"""Columns of numbers and of dates."""

import re
from collections import Counter
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from privgrain.io.cells import calendars, dates, numbers, times
from privgrain.io.cells.masks import is_mask
from privgrain.io.cells.missing import is_missing_number
from privgrain.io.cells.numbers import Notation
from privgrain.io.cells.percentages import FRACTION, as_fraction
from privgrain.io.cells.ranges import Span, excludes_upper, number_span
from privgrain.io.cells.survey import Survey
from privgrain.io.schema import ColumnSchema
from privgrain.io.sources.raw import among, chosen, matching
from privgrain.table.column import Column
from privgrain.table.labels import split_members
from privgrain.table.sets import CellSet, Floats, Mask, Members, Missing, Unexplained
from privgrain.table.style import Kind, Style, decimals_of, spell_numbers
from privgrain.table.times import fitting_format


@dataclass(frozen=True)
class Spelling:
    """How one column writes its numbers or dates."""

    kind: Kind
    notation: Notation = Notation.POINT
    day_first: bool = True
    unit: str = ""
    alone: bool = False
    """Each label is parsed by itself. Reading in bulk takes short cuts that depend on the others."""
    calendar: dates.Calendar = dates.PLAIN_CALENDAR
    time_format: str = ""
    """Set among times and durations. A plain number is then a count of seconds."""

    def value(self, label: str) -> float | None:
        if self.kind is Kind.DATE:
            return dates.parse_date(label, self.day_first, self.calendar)
        if self.time_format and (seconds := times.parse_time(label, self.time_format)) is not None:
            return seconds
        quantity = numbers.parse_number(label, self.notation)
        if quantity and (quantity.unit, self.unit) == ("%", FRACTION):
            return as_fraction(quantity.number) + 0.0
        return quantity.number + 0.0 if quantity and self._accepts(quantity.unit) else None

    def span(self, label: str) -> Span | None:
        if self.kind is Kind.DATE:
            return dates.date_span(label, self.day_first, self.calendar)
        if self.time_format and (span := times.time_span(label, self.time_format)):
            return span
        span = number_span(label, self.notation)
        if span and (span.unit, self.unit) == ("%", FRACTION):
            return replace(span, low=as_fraction(span.low), high=as_fraction(span.high))
        return span if span and self._accepts(span.unit) else None

    def bulk_values(self, survey: Survey) -> tuple[Floats, str | None]:
        """Each label's value, as far as that can be read in bulk, and the format of dates."""
        if self.kind is Kind.DATE:
            return dates.parse_dates(survey.labels, self.day_first, self.calendar)
        if self.alone:
            return np.full(len(survey.labels), np.nan), None
        if self.time_format:
            return survey.plain.copy(), None
        values, marked = survey.plain.copy(), survey.is_other.copy()
        if self.notation is Notation.COMMA:
            plain = survey.labels.filter(survey.is_plain)
            marked[survey.is_plain] = matching(plain, numbers.POINTED_THOUSANDS)
        if self.notation is not Notation.RANGES and marked.any():
            values[marked] = numbers.marked_numbers(survey.labels.filter(marked), self.notation, self.unit)
        return values, None

    def _accepts(self, unit: str) -> bool:
        return not unit or unit == self.unit or not (self.unit or self.time_format)


def commonest_unit(survey: Survey, notation: Notation, unread: Container[str] = ()) -> str:
    labels = [
        label for label in survey.others if label not in unread and re.search(r"[^-+0-9.,\[\]()~ ]", label)
    ][:30]
    found = (numbers.parse_number(label, notation) or number_span(label, notation) for label in labels)
    units = Counter(item.unit for item in found if item and item.unit)
    return units.most_common(1)[0][0] if units else ""


def read_ordered(
    survey: Survey,
    spelling: Spelling,
    known: ColumnSchema,
    groups: Mapping[str, CellSet],
    require_few: Callable[[int], None],
) -> tuple[Column, list[str]]:
    """The column, and remarks on what was assumed."""
    values, date_format = spelling.bulk_values(survey)
    declared = known.declared_sets()
    absent = [label for label, cell_set in declared.items() if isinstance(cell_set, Missing)]
    if no_values := {*absent, *known.unread_sets()}:
        values[among(survey.labels, list(no_values))] = np.nan
    rest = np.flatnonzero(np.isnan(values))
    encoded = survey.labels.take(rest).dictionary_encode()
    require_few(0 if spelling.alone or spelling.time_format else len(encoded.dictionary))
    labels, which = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()

    stated = {**known.unread_sets(), **groups, **declared}
    late = [None if label in no_values else spelling.value(label) for label in labels]
    values[rest] = np.array(late, dtype=np.float64)[which]
    unread = [label for label, value in zip(labels, late, strict=True) if value is None]
    require_few(0 if spelling.alone else len(unread))
    sets, remarks = interpret(
        [label for label in unread if label not in stated], spelling, known.upper_excluded
    )
    meanings = [stated.get(label) or sets.get(label) or Missing(label) for label in labels]

    entries = np.arange(len(values))
    entries[rest] = np.where(np.isnan(values[rest]), len(values) + which, rest)
    exact = ~np.isnan(values)
    style = _style(chosen(survey.labels, exact), values[exact], spelling, date_format, known.style)
    column = Column.build(known.name, spelling.kind, values, meanings, entries[survey.raw.codes], style)
    if spelling.kind is Kind.DATE and calendars.has_short_years(survey.labels):
        first = spelling.calendar.first_year
        remarks.append(
            f"years of two digits were read as {first} to {first + 99}. If that is wrong, write them in "
            "full, or give the column's bounds in a --schema file."
        )
    if spelling.kind is Kind.DATE and (survey.raw.cut or calendars.has_fractions(survey.labels)):
        remarks.append("its times are read to the second, so their fractions of a second are dropped.")
    return column, remarks


def interpret(
    labels: list[str], spelling: Spelling, upper_excluded: bool | None = None
) -> tuple[dict[str, CellSet], list[str]]:
    """The sets that these labels, none of them a single value, stand for beside one another."""
    spans = {
        label: span for label in labels if not is_missing_number(label) and (span := spelling.span(label))
    }
    remarks, top = [], np.inf
    highs = {span.high for span in spans.values() if not span.high_open and upper_excluded is None}
    if upper_excluded is None and any(span.bare for span in spans.values()):
        upper_excluded = excludes_upper(spans.values())
        # Nothing lies above the highest range to take its upper bound.
        top = max(span.high for span in spans.values())
        if upper_excluded is None:
            remarks.append(
                'ranges like 30-40 were taken to include both ends. If not, set upper_bound = "excluded" in '
                "a --schema file."
            )
    sets: dict[str, CellSet] = {}
    for label in labels:
        if span := spans.get(label):
            # Beside `55-64`, a form's `over 65` is the only box for someone of 65.
            if span.low - 1 in highs and label.lower().startswith(("over ", "above ")):
                span = replace(span, low_open=False)
            sets[label] = span.interval(label, bool(upper_excluded) and span.high != top) or Unexplained(
                label
            )
        else:
            sets[label] = _other_set(label, spelling)
    if any(isinstance(sets[label], Unexplained) for label in spans):
        remarks.append("some intervals end below their start, so they were taken to allow any value.")
    if spelling.notation.mark == "." and _points_may_mark_thousands([x for x in spans if "." in x]):
        remarks.append("a bound like 3.000 was read as a decimal. If it means thousands, give --decimal ,")
    return sets, remarks


def _other_set(label: str, spelling: Spelling) -> CellSet:
    if is_missing_number(label):
        return Missing(label)
    if spelling.kind is Kind.NUMBER and is_mask(label) and re.fullmatch(r"[0-9*]+", label):
        return Mask(label)
    members = [spelling.value(member) for member in split_members(label) or ()]
    if members and None not in members:
        return Members(label, tuple(spell_numbers(np.array(members)).to_pylist()))
    return Unexplained(label)


def _points_may_mark_thousands(labels: list[str]) -> bool:
    pointed = [number for label in labels for number in re.findall(r"[0-9]+\.[0-9]+", label)]
    return bool(pointed) and all(re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{2}0", number) for number in pointed)


def _style(
    labels: pa.Array, values: Floats, spelling: Spelling, date_format: str | None, known: Style | None
) -> Style:
    if known and not len(values):
        return known
    if spelling.time_format:
        fractions = pc.utf8_length(pc.replace_substring_regex(labels, r"^.*:[0-9]+\.([0-9]+).*$|.*", r"\1"))
        style = known or Style(least_decimals=pc.min(fractions).as_py() or 0)
        # Under privacy, one cell with seconds must not change how all are written.
        fitting = spelling.time_format if spelling.alone else fitting_format(spelling.time_format, values)
        return replace(style, decimals=decimals_of(values) if len(values) else None, time_format=fitting)
    if spelling.kind is Kind.NUMBER:
        mark = spelling.notation.mark
        style = known or Style(
            least_decimals=numbers.least_decimals(labels, mark), decimal_mark=mark, unit=spelling.unit
        )
        return replace(style, decimals=decimals_of(values) if len(values) else None)
    whole_days = bool(np.all(values == np.floor(values)))
    calendar = spelling.calendar
    date_format = known.date_format if known else date_format or dates.ISO_DAY
    style = known or Style(
        unpadded=dates.unpadded_fields(labels, date_format), capitals=dates.has_capitals(labels)
    )
    if not known and calendar.in_utc:
        date_format = dates.ISO_DAY + " %H:%M:%S%:z"
    if (
        not whole_days
        and "%S" not in date_format
        and ("%M" not in date_format or np.any(np.round(values * 86_400) % 60))
    ):
        date_format = re.split("[ T]%[HI]", date_format)[0] + " %H:%M:%S" + "%:z" * date_format.endswith("z")
    return replace(
        style,
        decimals=0 if whole_days else None,
        date_format=date_format,
        zone=calendar.zone,
        first_year=calendar.first_year,
    )
