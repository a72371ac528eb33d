"""Dates under a pattern of Java's SimpleDateFormat, as ARFF declares them."""

import re
from contextlib import suppress
from datetime import datetime

_TOKEN = re.compile(r"'((?:[^']|'')*)'|([A-Za-z])\2*|.")
# By how often the letter stands. The last serves for any more.
_FIELDS = {
    "y": ("%y", "%y", "%Y"),
    "Y": ("%y", "%y", "%Y"),
    "M": ("%m", "%m", "%b", "%B"),
    "E": ("%a", "%a", "%a", "%A"),
    **{java: (f"%{python}",) for java, python in zip("dDHhmsSaZXz", "djHIMSfpzzz", strict=True)},
}


def standard_dates(labels: list[str], pattern: str) -> list[str] | None:
    """The labels in a spelling that leaves no doubt. None if any does not fit, or the pattern is unknown."""
    date_format = _strptime_format(pattern)
    if date_format is None or not (standard := _standard_format(date_format)):
        return None
    texts = []
    for label in labels:
        text = _respelled(label, date_format, standard)
        # Java takes a year of four digits as it stands, whatever the pattern.
        text = text or _respelled(label, date_format.replace("%y", "%Y"), _with_full_year(date_format))
        if text is None:
            return None
        texts.append(text)
    return texts


def _strptime_format(pattern: str) -> str | None:
    parts = []
    for token in _TOKEN.finditer(pattern):
        if token[2] and token[2] not in _FIELDS:
            return None
        if token[2]:
            parts.append(_FIELDS[token[2]][: len(token[0])][-1])
        else:
            text = token[0] if token[1] is None else token[1].replace("''", "'") or "'"
            parts.append(text.replace("%", "%%"))
    return "".join(parts)


def _standard_format(date_format: str) -> str:
    """Just the fields that the pattern has, or "" if they make no date, period or time."""
    fields = set(re.findall("%(.)", date_format))
    has_month, has_hour = bool(fields & set("mbB")), bool(fields & set("HI"))
    time = "%H:%M" + ":%S" * ("S" in fields) if has_hour else ""
    if not fields & set("yY"):
        return "" if has_month or fields & set("dj") else time or "%H:%M:%S" * (fields == {"M", "S"})
    if "j" not in fields and not (has_month and "d" in fields):
        return {frozenset("Y"): "%Y"}.get(frozenset(fields), "%Y-%m" * (has_month and len(fields) == 2))
    if "y" in fields and not fields & set("fz"):
        # The century is left to the column, as in any other file.
        return f"%d-%b-%y {time}".strip()
    return f"%Y-%m-%d {time}".strip() + (".%f" * ("f" in fields) + "%z" * ("z" in fields)) * has_hour


def _with_full_year(date_format: str) -> str:
    return _standard_format(date_format.replace("%y", "%Y"))


def _respelled(label: str, date_format: str, standard: str) -> str | None:
    with suppress(ValueError, re.error):
        text = re.sub(r"(GMT|UTC)(?=[-+])", "", label) if "%z" in date_format else label
        text = re.sub("GMT|UTC", "Z", text) if "%z" in date_format else text
        moment = datetime.strptime(text, date_format)
        return moment.strftime(standard.replace("%Y", f"{moment.year:04}"))
    return None
