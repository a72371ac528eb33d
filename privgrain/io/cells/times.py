"""Reading times of day and durations as seconds, and finding the format that spells them back."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from privgrain.io.cells.missing import is_missing_number
from privgrain.io.cells.numbers import LONGEST_LABEL
from privgrain.io.cells.ranges import Bound, Span, parse_span
from privgrain.io.cells.survey import Survey
from privgrain.io.sources.raw import spread
from privgrain.table.times import FIELD, SECONDS, spell_times, step_of

# So few labels serve as well as categories, and seldom show that they are times.
_MOST_CATEGORIES = 12
_STRAY_SHARE = 0.01
_FORMAT_LABELS = 2000

_CLOCK = re.compile(
    r"(?:(?P<days>[0-9]{1,6}) days?(?P<joint>,? ))?(?P<lead>[0-9]{1,7}):(?P<next>[0-5][0-9])"
    r"(?::(?P<last>[0-5][0-9]))?(?P<fraction>\.[0-9]+)?(?P<half> ?[AaPp][Mm])?"
)
_AMOUNT = r"([0-9]{1,9}(?:\.[0-9]+)?)"
_ISO = re.compile(rf"P(?=.)(?:{_AMOUNT}D)?(?:T(?=.)(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?)?")
# A capital alone, as in the seat `12D`, is no unit.
_UNITS = ("d|(?i:days?)", "h|(?i:hrs?|hours?)", "m|(?i:mins?|minutes?)", "s|(?i:secs?|seconds?)")
_WORDED = re.compile("(?=.)" + "".join(rf"(?:{_AMOUNT}( ?(?:{unit}))(,? |))?" for unit in _UNITS))
_FIELDS = "dHMS"


def parse_time(label: str, time_format: str = "") -> float | None:
    """Seconds, from any spelling. The format says only whether `12:30` starts with hours or minutes."""
    if len(label) > LONGEST_LABEL:
        return None
    text = label.removeprefix("-")
    if found := _CLOCK.fullmatch(text):
        seconds = _clock_seconds(found, bool(re.match(r"(\[.*\])?%-?M:%S", time_format)))
    elif amounts := _amounts(text):
        seconds = sum(float(amount) * SECONDS[field] for field, amount in amounts.items())
    else:
        return None
    return None if seconds is None else round(seconds if text == label else -seconds, 6) + 0.0


def time_span(label: str, time_format: str = "") -> Span | None:
    return parse_span(label, partial(_bound, time_format))


def is_time_format(text: object) -> bool:
    """Whether what it spells can be read again. `%H%M` would pass for a plain number."""
    if not isinstance(text, str) or not FIELD.search(text):
        return False
    sample = 5.0 * step_of(text)
    return parse_time(spell_times(np.array([sample]), text)[0], text) == sample


def holds_times(survey: Survey) -> bool:
    """Whether the cells can be told from scores, ratios, named slots and numbers with one unit."""
    labels = [label for label in survey.others if not is_missing_number(label)]
    times = [label for label in labels if parse_time(label) is not None]
    if len(times) <= _MOST_CATEGORIES or survey.plain[survey.is_plain].any():
        return False
    strays = sum(survey.others[label] for label in set(labels).difference(times) if not time_span(label))
    if strays > _STRAY_SHARE * sum(survey.others.values()) or not time_format_of(survey):
        return False
    if not all(re.fullmatch(r"[0-9]+:[0-9]+", label) for label in times):
        return True
    # Scores and ratios, such as 21:15, are not filled with zeros.
    filled = any(re.search(r"\b0[0-9]", label) for label in times)
    return survey.heading.time or (filled and not survey.heading.pair)


def time_format_of(survey: Survey) -> str:
    """The format of most of the cells, or "" if they are no times."""
    if not any(parse_time(label) is not None for label in survey.others):
        return ""
    labels = spread(survey.labels.filter(survey.is_other), _FORMAT_LABELS).to_pylist()
    times = [label.removeprefix("-") for label in labels if parse_time(label) is not None]
    if 2 * len(times) * survey.is_other.sum() < survey.is_plain.sum() * len(labels):
        return ""
    clocks, isos, worded = (list(filter(None, map(x.fullmatch, times))) for x in (_CLOCK, _ISO, _WORDED))
    if len(clocks) >= max(len(isos), len(worded)):
        signed = any(label[0] == "-" and parse_time(label) is not None for label in labels)
        return _clock_format(clocks, signed) if clocks else ""
    return _iso_format(isos) if len(isos) > len(worded) else _worded_format(worded)


def _bound(time_format: str, text: str, joint: str) -> Bound | None:
    seconds = parse_time(text, time_format)
    return None if seconds is None else Bound(seconds, seconds)


def _clock_seconds(found: re.Match[str], minutes_first: bool) -> float | None:
    lead, fraction = int(found["lead"]), float(found["fraction"] or 0)
    if found["half"]:
        if not 1 <= lead <= 12:
            return None
        lead = lead % 12 + 12 * ("p" in found["half"].lower())
    elif not found["last"] and not found["days"] and (minutes_first or found["fraction"]):
        return lead * 60 + int(found["next"]) + fraction
    hours = int(found["days"] or 0) * 24 + lead
    return hours * 3600 + int(found["next"]) * 60 + int(found["last"] or 0) + fraction


def _amounts(text: str) -> dict[str, str]:
    if found := _ISO.fullmatch(text):
        amounts = found.groups()
    else:
        amounts = found.groups()[::3] if (found := _WORDED.fullmatch(text)) else ()
    return {field: amount for field, amount in zip(_FIELDS, amounts, strict=False) if amount}


def _clock_format(clocks: Sequence[re.Match[str]], signed: bool) -> str:
    short = [found for found in clocks if not found["last"]]
    seconds = ":%S" * (len(short) < len(clocks))
    flag = "-" * (not any(re.match("0[0-9]", found["lead"]) for found in clocks))
    if halves := Counter(found["half"] for found in clocks if found["half"]):
        half = halves.most_common(1)[0][0]
        return f"%{flag}I:%M{seconds}{half[:-2]}{'%P' if half.islower() else '%p'}"
    if all(len(found["lead"]) > 1 for found in clocks):
        flag = ""
    if dated := [found for found in clocks if found["days"]]:
        singular = any(found[0].startswith("1 days") for found in dated)
        days = f"%-d {'days' if singular else 'day(s)'}{dated[0]['joint']}"
        return f"{days if len(dated) == len(clocks) else f'[{days}]'}%{flag}H:%M{seconds}"
    # Beside 1:02:33, 59:12 is minutes and seconds.
    if any(found["fraction"] or (seconds and int(found["lead"]) > 24) for found in short):
        return "[%-H:]%M:%S" if seconds else f"%{flag}M:%S"
    elapsed = signed or any(int(found["lead"]) >= 24 for found in clocks)
    return f"%{flag}{'h' if elapsed else 'H'}:%M{seconds}"


def _iso_format(isos: Sequence[re.Match[str]]) -> str:
    parts = {}
    for field, amounts in zip(_FIELDS, zip(*(found.groups() for found in isos), strict=True), strict=True):
        parts[field] = _part(field, amounts, field.upper()) if any(amounts) else ""
    return "P{d}T{H}{M}{S}".format(**parts)


def _worded_format(worded: Sequence[re.Match[str]]) -> str:
    parts, groups = [], list(zip(*(found.groups() for found in worded), strict=True))
    joints = Counter(joint for found in worded for joint in [*filter(_is_given, found.groups()[2::3])][:-1])
    joint = joints.most_common(1)[0][0] if joints else " "
    for field, amounts, units in zip(_FIELDS, groups[::3], groups[1::3], strict=True):
        if spellings := Counter(filter(None, units)):
            unit = spellings.most_common(1)[0][0]
            stem = unit.removesuffix("s")
            parts.append(
                _part(field, amounts, (f"{stem}(s)" if {stem, f"{stem}s"} <= {*units} else unit) + joint)
            )
    # With one unit they are numbers, which stay in that unit. Beside `10d` and no hours, `6m` may be months.
    fields = "".join(field for _, field in FIELD.findall("".join(parts)))
    return "".join(parts).rstrip(", ") if len(fields) > 1 and fields in _FIELDS else ""


def _is_given(text: str | None) -> bool:
    return text is not None


def _part(field: str, amounts: Sequence[str | None], unit: str) -> str:
    filled = any(re.match("0[0-9]", amount or "") for amount in amounts)
    part = f"%{'-' * (not filled)}{field}{unit}"
    return part if all(amounts) else f"[{part}]"
