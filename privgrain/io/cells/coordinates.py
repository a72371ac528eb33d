"""Points on the map. One is a home or a workplace, and `12.8784, 77.5167` looks like an interval."""

import re

import numpy as np

from privgrain.io.cells.survey import Survey

_DEGREES = r"[-+]?[0-9]{1,3}\.[0-9]+"
_PAIR = re.compile(rf"([(\[]?) ?({_DEGREES})°? ?[,;/| ] ?({_DEGREES})°?(?:[, ] ?[-0-9.]+)?? ?([)\]]?)")
_BEARING = r"""[0-9]{1,3}(\.[0-9]+ ?°?| ?°[0-9 .'′’"″”]*) ?"""
# Well-known text, a geo URI, degrees with points of the compass, and named fields.
_UNMISTAKABLE = re.compile(
    rf"(?i)(SRID=[0-9]+;)?POINT ?Z? ?\([-+0-9. ]+\)|geo:{_DEGREES},.*|{_BEARING}[NS][,; ]*{_BEARING}[EW]"
    rf"|[NS] ?{_BEARING}[,; ]*[EW] ?{_BEARING}"
    rf"|(?=.*\blat(itude)?\W+{_DEGREES})(?=.*\b(lng|lon|long|longitude)\W+{_DEGREES}).*"
)
# Three decimals of a degree are a hundred metres.
_FINE_DECIMALS = 3
_ENOUGH_POINTS = 5


def holds_points(survey: Survey) -> bool:
    """Whether most cells hold both a latitude and a longitude."""
    labels = [label for label in survey.others if len(label) < 100]
    least = (len(survey.others) + min(survey.is_plain.sum(), len(survey.others))) / 2
    if sum(bool(_UNMISTAKABLE.fullmatch(label)) for label in labels) > least:
        return True
    pointed = (label if "." in label else re.sub(r"(?<=[0-9]),(?=[0-9])", ".", label) for label in labels)
    pairs = [found for found in map(_PAIR.fullmatch, pointed) if found and _may_be_a_point(found)]
    if len(pairs) <= least:
        return False
    if survey.heading.position:
        return True
    decimals = np.median([len(found[part].partition(".")[2]) for found in pairs for part in (2, 3)])
    if decimals < _FINE_DECIMALS:
        return False
    first, second = np.array([(float(found[2]), float(found[3])) for found in pairs]).T
    if np.mean(first > second) > 0.1:
        return True
    if len(pairs) < 2 or survey.heading.measure or any(found[1] == "[" for found in pairs):
        return False
    # The ends of intervals lie on one scale, and a whole group of rows shares each interval.
    apart = second.min() - first.max() > max(np.ptp(first), np.ptp(second))
    return bool(apart or survey.distinct_count > max(_ENOUGH_POINTS, survey.filled_cells / 2))


def _may_be_a_point(found: re.Match[str]) -> bool:
    smaller, larger = sorted(abs(float(found[part])) for part in (2, 3))
    return found[1] + found[4] in ("", "()", "[]") and smaller <= 90 and larger <= 180
