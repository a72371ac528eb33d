"""Percentages beside bare numbers, which may be shares of one: `29%` and `0.59`."""

import numpy as np

from privgrain.io.cells.numbers import Notation, parse_number
from privgrain.io.cells.ranges import number_span
from privgrain.io.cells.survey import Survey

FRACTION = "fraction"
"""The unit of a column in which `29%` is 0.29."""


def bare_unit(survey: Survey, notation: Notation) -> str:
    """`FRACTION` or `%`, whichever brings the bare numbers nearer the percentages. "" if it lacks either."""
    sizes: dict[str, list[float]] = {"": [], "%": []}
    for label in (*survey.others, *survey.sample(survey.is_plain)):
        if number := parse_number(label, notation):
            sizes.get(number.unit, []).append(abs(number.number))
        elif span := number_span(label, notation):
            sizes.get(span.unit, []).extend(abs(end) for end in (span.low, span.high) if np.isfinite(end))
    bare, marked = ([size for size in found if size] for found in sizes.values())
    if not bare or not marked:
        return ""
    # Halfway between the two scales lies a factor of ten.
    return FRACTION if 10 * np.median(bare) < np.median(marked) else "%"


def as_fraction(percent: float) -> float:
    return float(f"{percent / 100:.15g}")
