"""Dates, and dates cut to a month, a quarter or a year. A date is a count of days since 1970-01-01."""

import math
import re
from collections import Counter
from datetime import UTC, datetime
from functools import cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa

from privgrain.io.cells.numbers import LONGEST_LABEL
from privgrain.io.cells.ranges import Bound, Span, parse_span
from privgrain.io.sources.raw import matching
from privgrain.table.sets import Floats
from privgrain.table.style import SECONDS_PER_DAY

ISO_DAY = "%Y-%m-%d"
COMPACT_DAY = "%Y%m%d"
DAY_AND_MONTH = r"^([0-9]{1,2})[-/.]([0-9]{1,2})[-/.][0-9]{2}"
"""The shape of a date whose order is open."""

_ZONE = r"(Z| ?[-+][0-9]{2}(:?[0-9]{2})?)?"
_ISO = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?" + _ZONE + ")?"
_FIELDS = {
    "%Y": "[0-9]{4}",
    "%y": "[0-9]{2}",
    "%b": "[A-Za-z]{3}",
    "%B": "[A-Za-z]{4,9}",
    "%p": "[AaPp][Mm]",
    **dict.fromkeys(("%d", "%m", "%H", "%I", "%M", "%S"), "[0-9]{1,2}"),
}
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_NAMED = ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%b %d, %Y", "%b %d %Y")
_MONTHS = ("%Y-%m", "%Y/%m", "%m/%Y", "%m.%Y", "%m-%Y", "%b %Y", "%B %Y", "%b-%Y", "%Y-%b")
_YEAR = re.compile(r"(1[6-9]|2[0-2])[0-9]{2}")
_QUARTER = re.compile(
    r"(?P<year>[0-9]{4})[- ]?Q(?P<quarter>[1-4])|Q(?P<quarter_first>[1-4])[- /](?P<year_last>[0-9]{4})"
)
_STARRED_PARTS = re.compile(r"^([*Xx]{1,2}[-/.])+|([-/.][*Xx]{1,2})+$|(?<=/)\*\*/")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def parse_dates(labels: pa.Array, day_first: bool) -> tuple[Floats, str | None]:
    """The dates among the labels, NaN for the rest, and the format that most of them have."""
    days, formats = np.full(len(labels), np.nan), Counter[str]()
    iso = matching(labels, f"^{_ISO}$")
    if iso.any():
        days[iso] = _iso_days(labels.filter(iso))
        formats[_iso_format(labels.filter(iso))] = int(iso.sum())
    rest = np.flatnonzero(~iso)
    for day_format in _day_formats(day_first):
        if not len(rest):
            break
        alike = rest[matching(labels.take(rest), f"^{_shape(day_format)}( |$)")]
        for whole in (day_format + time for time in _TIMES if len(alike)):
            if len(rows := alike[matching(labels.take(alike), f"^{_shape(whole)}$")]):
                days[rows] = _days(labels.take(rows), whole)
                formats[whole] += len(rows)
        rest = np.setdiff1d(rest, alike, assume_unique=True)
    return days, formats.most_common(1)[0][0] if formats else None


def parse_date(label: str, day_first: bool) -> float | None:
    try:
        if re.fullmatch(_ISO, label):
            moment = datetime.fromisoformat(label)
        else:
            shaped = (format for format, shape in _moment_shapes(day_first) if shape.fullmatch(label))
            moment = datetime.strptime(label, next(shaped, ISO_DAY))
        return _day_count(moment.replace(microsecond=0))
    except (ValueError, OverflowError):
        return None


def parse_period(label: str) -> Bound | None:
    """A year, a quarter or a month, also where stars stand for the parts that were cut."""
    text = _STARRED_PARTS.sub("", label)
    if _YEAR.fullmatch(text):
        return _months(int(text), 1, 12)
    if found := _QUARTER.fullmatch(text):
        year, quarter = found["year"] or found["year_last"], found["quarter"] or found["quarter_first"]
        return _months(int(year), int(quarter) * 3 - 2, 3) if _YEAR.fullmatch(year) else None
    for month_format in _MONTHS:
        if re.fullmatch(_shape(month_format), text):
            try:
                month = datetime.strptime(text, month_format)
            except ValueError:
                return None
            return _months(month.year, month.month, 1) if _YEAR.fullmatch(str(month.year)) else None
    return None


def date_span(label: str, day_first: bool) -> Span | None:
    if len(label) > LONGEST_LABEL:
        return None
    if period := parse_period(label):
        return Span(period.start, period.end)
    if found := re.fullmatch(r"([0-9]{3})(\*|0s)", label):
        label = f"{found[1]}0-{found[1]}9"
    return parse_span(label, partial(_date_bound, day_first))


def _date_bound(day_first: bool, text: str, joint: str) -> Bound | None:
    if (day := parse_date(text, day_first)) is None:
        return parse_period(text)
    return Bound(day, day if ":" in text else math.nextafter(day + 1, -math.inf))


def _months(year: int, month: int, count: int) -> Bound:
    first = np.datetime64(f"{year:04}-{month:02}")
    start, end = (float(edge.astype("datetime64[D]").astype(np.int64)) for edge in (first, first + count))
    return Bound(start, math.nextafter(end, -math.inf))


def _day_count(moment: datetime) -> float:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH).total_seconds() / SECONDS_PER_DAY


def _iso_days(labels: pa.Array) -> Floats:
    try:
        labels[:50].cast(pa.timestamp("s"))
        return labels.cast(pa.timestamp("s")).cast(pa.int64()).to_numpy() / SECONDS_PER_DAY
    except pa.ArrowInvalid:
        return _days(labels, "ISO8601")


def _iso_format(labels: pa.Array) -> str:
    timed = labels.filter(matching(labels, ":"))
    if not len(timed):
        return ISO_DAY
    seconds = ":%S" if matching(timed, r"^.{16}:").any() else ""
    zone = "Z" if matching(timed[:1], r"^.{16}.*[-+Z]")[0] else ""
    return f"{ISO_DAY}{timed[0].as_py()[10]}%H:%M{seconds}{zone}"


def _days(labels: pa.Array, date_format: str) -> Floats:
    moments = pd.to_datetime(labels.to_pylist(), format=date_format, errors="coerce", utc=True)
    seconds = moments.tz_convert(None).to_numpy().astype("datetime64[s]")
    return np.where(np.isnat(seconds), np.nan, seconds.astype(np.int64) / SECONDS_PER_DAY)


@cache
def _day_formats(day_first: bool) -> tuple[str, ...]:
    order = ("%d", "%m") if day_first else ("%m", "%d")
    fields = (("%Y", "%m", "%d"), (*order, "%Y"), (*order, "%y"))
    numeric = [joint.join(parts) for parts in fields for joint in "/.-"]
    return (*numeric, *_NAMED, *(named.replace("%b", "%B") for named in _NAMED), COMPACT_DAY)


@cache
def _shape(date_format: str) -> str:
    if date_format.startswith(COMPACT_DAY):
        return "[12][0-9]{7}" + _shape(date_format.removeprefix(COMPACT_DAY))
    pattern = re.sub("%.", lambda field: _FIELDS[field[0]], date_format.replace(".", r"\."))
    # `1.2.10` is a version, so with points a short year needs two digits in every field.
    return pattern.replace("{1,2}", "{2}", 2) if ".%y" in date_format else pattern


@cache
def _moment_shapes(day_first: bool) -> list[tuple[str, re.Pattern[str]]]:
    return [
        (day + time, re.compile(_shape(day + time))) for day in _day_formats(day_first) for time in _TIMES
    ]
