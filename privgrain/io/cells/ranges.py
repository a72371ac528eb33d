"""Ranges as anonymization tools, statistics packages and survey forms write them."""

import math
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial

from privgrain.io.cells.numbers import LONGEST_LABEL, Notation, marks_of, normalized, parse_quantity
from privgrain.io.units import UNIT, unit_name
from privgrain.table.sets import Interval


@dataclass(frozen=True)
class Bound:
    """One end of a range. A number starts and ends at once; a month does not."""

    start: float
    end: float
    unit: str = ""
    scale: float = 1


@dataclass(frozen=True)
class Span:
    low: float
    high: float
    low_open: bool = False
    high_open: bool = False
    bare: bool = False
    """The label, such as `30-40`, does not say whether its ends are included."""
    unit: str = ""

    def interval(self, label: str, upper_excluded: bool = False) -> Interval | None:
        """None where no value could lie inside."""
        high_open = self.high_open or (self.bare and upper_excluded and self.low < self.high)
        interval = Interval.between(label, self.low, self.high, low_open=self.low_open, high_open=high_open)
        return (
            interval
            if interval.low <= interval.high and interval.low < math.inf and interval.high > -math.inf
            else None
        )


ReadBound = Callable[[str, str], Bound | None]
"""Parses one end of a range, given its text and what stood between the ends, such as `-`."""

# A shortcut for the commonest shapes: Mondrian can write thousands of ranges in a column.
_WHOLE_BOUNDS = re.compile(r"([\[\](])([0-9]{1,15}), ([0-9]{1,15})([\[\])])|([0-9]{1,15})~([0-9]{1,15})")
_BRACKETED = re.compile(r"([\[\](])\s*(.+?)\s*([\[\])])")
_JOINTS = (";", ", ", " to ", " and ", " bis ", " à ", " through ", "~", "–", "—", "..", "-")
_LEAD = re.compile(r"(?i)^(between|from|age[sd]?) ")
_TRAILING_UNIT = re.compile(rf"(?i)(?<=[\[\])+]) ?({UNIT})$")
_BELOW = r"<|lt\.? |under |below |less than |fewer than |younger than |before |unter "
# Each with whether it is an upper bound, and whether the bound itself is left out.
_ONE_SIDED = tuple(
    (re.compile(pattern, re.IGNORECASE), upper, is_open)
    for pattern, upper, is_open in (
        (r"(?:<=|=<|≤|le |lte |no more than |up to |at most |until |bis )\s*(.+)", True, False),
        (rf"(?:{_BELOW})\s*(.+)", True, True),
        (r"(?:>=|=>|≥|ge |gte |no less than |at least |since |ab )\s*(.+)", False, False),
        (r"(?:>|gt\.? |over |above |more than |greater than |older than |after |über )\s*(.+)", False, True),
        (
            r"(.+?) ?(?:\+|plus| (?:or|and|&) (?:more|over|older|above|up|higher|greater|later))(?: (.+))?",
            False,
            False,
        ),
        (r"(.+?) (?:or|and|&) (?:less|under|younger|below|fewer|lower|earlier)(?: (.+))?", True, False),
    )
)
_OPEN_HIGH = re.compile(rf"(?i)(?:{_BELOW})\s*")
_INFINITY = re.compile(r"(?i)([-+]?)(inf|infinity|∞)")
_DECADE = re.compile(r"([1-9]|1[89][0-9]|20[0-9])0'?s")
SHORT_YEARS = re.compile(r"(1[89]|20)([0-9]{2})[-–]([0-9]{2})")
_ZIP_PLUS_FOUR = re.compile(r"0[0-9]{4}-[0-9]{4}")


def number_span(label: str, notation: Notation) -> Span | None:
    if found := _WHOLE_BOUNDS.fullmatch(label):
        return _whole_span(*found.groups())
    if found := _DECADE.fullmatch(label):
        return Span(int(found[1]) * 10, int(found[1]) * 10 + 10, high_open=True)
    if _ZIP_PLUS_FOUR.fullmatch(label):
        return None
    if found := SHORT_YEARS.fullmatch(label):
        century, first, last = map(int, found.groups())
        years = (last - first) % 100
        return Span(century * 100 + first, century * 100 + first + years, bare=True) if years <= 50 else None
    return parse_span(label, partial(_number_bound, marks_of(notation)), notation is Notation.RANGES)


def parse_span(label: str, read_bound: ReadBound, commas_join: bool = False) -> Span | None:
    if len(label) > LONGEST_LABEL:
        return None
    text = _LEAD.sub("", normalized(label))
    unit = _TRAILING_UNIT.search(text)
    text = text[: unit.start()] if unit else text
    if found := _BRACKETED.fullmatch(text):
        span = _bracketed(*found.groups(), read_bound=read_bound)
    else:
        spans = list(_two_sided(text, read_bound, (*_JOINTS, ",") if commas_join else _JOINTS))
        span = next((span for span in spans if span.low <= span.high), None) or _one_sided(text, read_bound)
    return replace(span, unit=unit_name(unit[1])) if span and unit else span


def excludes_upper(spans: Collection[Span]) -> bool | None:
    """Whether neighbours show that `30-40` leaves 40 out. None where they do not show it."""
    bare = sorted({(span.low, -span.high) for span in spans if span.bare})
    enclosing: list[float] = []
    for low, negated_high in bare:
        enclosing = [high for high in enclosing if high > low][-20:]
        if enclosing and enclosing[-1] < -negated_high:
            # Overlapping ranges are the least and greatest of groups of rows, as Mondrian writes them.
            return False
        enclosing.append(-negated_high)
    lows = {span.low for span in spans if span.low < span.high and not span.low_open}
    highs = {-high for low, high in bare if low < -high}
    if any(span.low_open and span.low in highs for span in spans):
        return False
    touching = len(highs & lows)
    following = sum(any(round(high + step, 9) in lows for step in (1, 0.1, 0.01)) for high in highs - lows)
    return touching > following if touching or following else None


def _whole_span(*parts: str | None) -> Span | None:
    opening, low, high, closing, bare_low, bare_high = parts
    if low and high:
        return Span(float(low), float(high), opening != "[", closing != "]")
    span = Span(float(bare_low or 0), float(bare_high or 0), bare=True)
    return span if span.low <= span.high else None


def _number_bound(marks: str, text: str, joint: str) -> Bound | None:
    if found := _INFINITY.fullmatch(text):
        infinity = -math.inf if found[1] == "-" else math.inf
        return Bound(infinity, infinity)
    quantity = parse_quantity(text, "." if joint == "," else marks)
    return Bound(quantity.number, quantity.number, quantity.unit, quantity.scale) if quantity else None


def _bracketed(opening: str, inner: str, closing: str, *, read_bound: ReadBound) -> Span | None:
    # Round brackets around `30-39` only set it off; they do not leave out its ends.
    if opening + closing == "()" and not re.search("[,;]", inner):
        opening, closing = "[]"
    spans = list(_two_sided(inner, read_bound, (*_JOINTS, ","), high_open=closing != "]"))
    if not spans:
        return _one_sided(inner, read_bound)
    span = next((span for span in spans if span.low <= span.high), spans[0])
    return replace(span, low_open=span.low_open or opening != "[", bare=False)


def _two_sided(
    text: str, read_bound: ReadBound, joints: tuple[str, ...], high_open: bool = False
) -> Iterator[Span]:
    for joint in joints:
        for found in re.finditer(re.escape(joint), text, re.IGNORECASE) if joint in text.lower() else ():
            left, right = text[: found.start()].strip(), text[found.end() :].strip()
            below = _OPEN_HIGH.match(right)
            low = read_bound(left.removeprefix(">").strip(), joint)
            high = low and read_bound(right[below.end() :] if below else right, joint)
            if low is None or high is None or (low.unit and high.unit and low.unit != high.unit):
                continue
            # In `10-20k` the suffix serves both ends.
            scale = high.scale if low.scale == 1 and low.start * high.scale <= high.end else 1
            above = left.startswith(">")
            bare = not below and not above and joint not in (",", ", ", ";")
            short = high_open or bool(below)
            end = high.start if short else high.end
            yield Span(low.start * scale, end, above, short, bare, low.unit or high.unit)


def _one_sided(text: str, read_bound: ReadBound) -> Span | None:
    for pattern, upper, is_open in _ONE_SIDED:
        found = pattern.fullmatch(text)
        if found and (bound := read_bound(" ".join(filter(None, found.groups())), "")):
            if upper:
                return Span(-math.inf, bound.start if is_open else bound.end, False, is_open, unit=bound.unit)
            return Span(bound.end if is_open else bound.start, math.inf, is_open, unit=bound.unit)
    return None
