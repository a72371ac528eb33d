"""Dates, and dates cut to a month, a quarter or a year. A date is a count of days since 1970-01-01."""

import math
import re
from collections import Counter
from datetime import UTC, datetime
from functools import cache, lru_cache, partial

import numpy as np
import pyarrow as pa

from privgrain.io.cells.numbers import LONGEST_LABEL
from privgrain.io.cells.ranges import Bound, Span, parse_span
from privgrain.io.sources.raw import matching
from privgrain.table.sets import Floats
from privgrain.table.style import SECONDS_PER_DAY

ISO_DAY = "%Y-%m-%d"
COMPACT_DAY = "%Y%m%d"
DAY_AND_MONTH = r"^([0-9]{1,2})[-/.]([0-9]{1,2})[-/.][0-9]{2}"
"""The pattern of a date like 01/02/2024, in which the day or the month may come first."""

_ANY_ISO = "ISO 8601"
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
_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_DIGITS_ALIKE = str.maketrans("0123456789", "0" * 10)


def parse_date(label: str, day_first: bool) -> float | None:
    return _day_count(label, _format_of(label, day_first))


def parse_dates(labels: pa.Array, day_first: bool) -> tuple[Floats, str | None]:
    """What `parse_date` gives for each label, with NaN for None, and the format that most labels have."""
    texts = labels.to_pylist()
    formats = [_format_of(text, day_first) for text in texts]
    days = np.array(list(map(_day_count, texts, formats)), dtype=np.float64)
    found, counts = Counter(formats), Counter[str]()
    for name in filter(found.get, _shapes(day_first)):
        spelled = _iso_format(labels.filter(matching(labels, f"^{_ISO}$"))) if name == _ANY_ISO else name
        counts[spelled] += found[name]
    return days, counts.most_common(1)[0][0] if counts else None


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


def _day_count(label: str, date_format: str | None) -> float | None:
    if date_format is None:
        return None
    try:
        is_iso = date_format == _ANY_ISO
        moment = datetime.fromisoformat(label) if is_iso else datetime.strptime(label, date_format)
    except ValueError:
        return None
    elapsed = moment - (_UTC_EPOCH if moment.tzinfo else _EPOCH)
    return (elapsed.days * SECONDS_PER_DAY + elapsed.seconds) / SECONDS_PER_DAY


def _format_of(label: str, day_first: bool) -> str | None:
    # Labels that differ only in their digits share a format. The first digit tells 20240131 from a number.
    return _format_like(label[:1] + label[1:].translate(_DIGITS_ALIKE), day_first)


@lru_cache(maxsize=1024)
def _format_like(label: str, day_first: bool) -> str | None:
    return next((name for name, shape in _shapes(day_first).items() if shape.fullmatch(label)), None)


def _iso_format(labels: pa.Array) -> str:
    timed = labels.filter(matching(labels, ":"))
    if not len(timed):
        return ISO_DAY
    seconds = ":%S" if matching(timed, r"^.{16}:").any() else ""
    zone = "Z" if matching(timed[:1], r"^.{16}.*[-+Z]")[0] else ""
    return f"{ISO_DAY}{timed[0].as_py()[10]}%H:%M{seconds}{zone}"


@cache
def _shapes(day_first: bool) -> dict[str, re.Pattern[str]]:
    """Every format of a date that is read, and the pattern of the labels that have it."""
    order = ("%d", "%m") if day_first else ("%m", "%d")
    fields = (("%Y", "%m", "%d"), (*order, "%Y"), (*order, "%y"))
    numeric = [joint.join(parts) for parts in fields for joint in "/.-"]
    days = (*numeric, *_NAMED, *(named.replace("%b", "%B") for named in _NAMED), COMPACT_DAY)
    shapes = {day + time: re.compile(_shape(day + time)) for day in days for time in _TIMES}
    return {_ANY_ISO: re.compile(_ISO), **shapes}


@cache
def _shape(date_format: str) -> str:
    if date_format.startswith(COMPACT_DAY):
        return "[12][0-9]{7}" + _shape(date_format.removeprefix(COMPACT_DAY))
    pattern = re.sub("%.", lambda field: _FIELDS[field[0]], date_format.replace(".", r"\."))
    # `1.2.10` is a version, so with points a short year needs two digits in every field.
    return pattern.replace("{1,2}", "{2}", 2) if ".%y" in date_format else pattern
