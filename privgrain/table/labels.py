"""Spelling sets and intervals so that they read back as they were."""

import csv
import re
from collections.abc import Iterable

_NEEDS_QUOTES = re.compile(r"""[,;|{}"\r\n]|^[\s']|\s$|^$""")
_JSON_OBJECT = re.compile(r'\{\s*"[^"]*"\s*:')


def members_label(members: Iterable[str]) -> str:
    """`{a, b}`. A member that holds a comma, a brace or a quote is quoted as in CSV."""
    quoted = ('"' + m.replace('"', '""') + '"' if _NEEDS_QUOTES.search(m) else m for m in members)
    return "{" + ", ".join(quoted) + "}"


def interval_label(
    low: str | None, high: str | None, *, low_open: bool = False, high_open: bool = False
) -> str:
    """`[30, 40)`, or `<30` and `>=40` where a bound is None. The bounds are numbers or dates as text."""
    if low is None:
        return "(-inf, inf)" if high is None else f"{'<' if high_open else '<='}{high}"
    if high is None:
        return f"{'>' if low_open else '>='}{low}"
    return f"{'(' if low_open else '['}{low}, {high}{')' if high_open else ']'}"


def split_members(label: str) -> tuple[str, ...] | None:
    """The members of `{a, b}`, `['a', 'b']`, `a|b` or `a~b`; None for any other label."""
    if (label.startswith("{") and label.endswith("}")) or (label.startswith("['") and label.endswith("']")):
        return None if _JSON_OBJECT.match(label) else _listed(label[1:-1].strip())
    for joint in "|~":
        parts = tuple(part.strip() for part in label.split(joint))
        if len(parts) > 1 and all(parts):
            return parts
    return None


def _listed(inner: str) -> tuple[str, ...] | None:
    quote = "'" if inner.startswith("'") else '"'
    separator = "," if quote in inner else next((mark for mark in ",;|" if mark in inner), ",")
    try:
        parts = next(csv.reader([inner], delimiter=separator, quotechar=quote, skipinitialspace=True))
    except csv.Error:
        return None
    return tuple(part.strip() for part in parts) or None
