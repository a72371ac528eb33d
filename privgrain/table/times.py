"""Spelling times of day and durations. Both are counts of seconds.

A format has `strftime`'s fields, and the largest one takes all that is above it, as in `36:10:00`. `%h` is
`%H` for a duration, which need not lie within a day. A part in square brackets is left out where it is zero,
and `(s)` makes a plural.
"""

import re

import numpy as np

from privgrain.table.sets import Floats

SECONDS = {"d": 86_400, "h": 3600, "H": 3600, "I": 3600, "M": 60, "S": 1}
ELAPSED = "%-h:%M:%S"
FIELD = re.compile(r"%(-?)([dhHIMS])")

_OPTIONAL = re.compile(r"\[([^][]*)\]")
_MICROSECONDS = 1_000_000


def is_time_of_day(time_format: str) -> bool:
    return bool(re.fullmatch(r"%-?[HI]:%M(:%S)?( ?%[pP])?", time_format))


def step_of(time_format: str) -> int:
    """The seconds in the format's smallest field."""
    return min(SECONDS[field] for _, field in FIELD.findall(time_format))


def fitting_format(time_format: str, seconds: Floats) -> str:
    """The format, or one with seconds if it would round any of these."""
    step = step_of(time_format)
    return ELAPSED if step > 1 and np.any(seconds % step) else time_format


def spell_times(seconds: Floats, time_format: str, least_decimals: int = 0) -> list[str]:
    fields = sorted({field for _, field in FIELD.findall(time_format)}, key=lambda field: -SECONDS[field])
    step = step_of(time_format)
    rounded = seconds if step == 1 else np.round(seconds / step) * step
    return [_spelled(value, time_format, fields, least_decimals) for value in rounded.tolist()]


def _spelled(seconds: float, time_format: str, fields: list[str], least_decimals: int) -> str:
    rest, counts = round(abs(seconds) * _MICROSECONDS), {}
    for field in fields:
        counts[field], rest = divmod(rest, SECONDS[field] * _MICROSECONDS)
    fraction = f"{rest:06}".rstrip("0").ljust(least_decimals, "0")
    half = "PM" if counts.get("I", 0) % 24 >= 12 else "AM"
    if "I" in counts:
        counts["I"] = counts["I"] % 12 or 12
    shown = {field for field in fields if counts[field] or (field == "S" and rest)} or {fields[-1]}

    def optional(part: re.Match[str]) -> str:
        return part[1] if any(field in shown for _, field in FIELD.findall(part[1])) else ""

    def filled(found: re.Match[str]) -> str:
        number = str(counts[found[2]]).zfill(1 if found[1] else 2)
        return f"{number}.{fraction}" if found[2] == "S" and fraction else number

    text = FIELD.sub(filled, _OPTIONAL.sub(optional, time_format))
    text = re.sub(r"((?<![0-9.])0?1 ?[A-Za-z]+)\(s\)", r"\1", text).replace("(s)", "s")
    # ISO 8601 has no T where no time follows the days.
    return "-" * (seconds < 0) + text.replace("%p", half).replace("%P", half.lower()).rstrip(", T")
