"""Numbers as people write them."""

import math
import re
import unicodedata
from dataclasses import dataclass
from enum import Enum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from privgrain.io.sources.raw import matching
from privgrain.io.units import CURRENCY, UNIT, unit_name
from privgrain.table.sets import PLAIN_NUMBER, Floats

LONGEST_LABEL = 100
"""Longer text is no number, date or range, and is not searched for one."""


class Notation(Enum):
    POINT = "1234.5"
    GROUPED = "1,234.5"
    COMMA = "1.234,5"
    RANGES = "18,20"

    @property
    def mark(self) -> str:
        return "," if self is Notation.COMMA else "."


@dataclass(frozen=True)
class SpelledNumber:
    number: float
    unit: str = ""
    scale: float = 1
    """The factor that a suffix such as `k` has put into `number`."""


DIGITS = {
    ".": r"([0-9]+|[1-9][0-9]{0,2}([,' ’][0-9]{3})+|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3})(\.[0-9]*)?|\.[0-9]+",
    ",": r"([0-9]+|[1-9][0-9]{0,2}([.' ’][0-9]{3})+)(,[0-9]+)?",
}
POINTED_THOUSANDS = r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$"
_DIGITS = {mark: re.compile(pattern) for mark, pattern in DIGITS.items()}
_GROUPING = {".": ",' ’", ",": ".' ’"}
_SCALES = {None: 1, "k": 1e3, "K": 1e3, "M": 1e6}
_QUANTITY = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<before>{CURRENCY}) ?(?P<late_sign>-?))?"
    r"(?P<digits>\.?[0-9](?:[0-9.,' ’]*[0-9])?\.?)"
    rf"(?P<exponent>[eE][-+]?[0-9]{{1,3}})?(?P<scale>[kKM])?? ?(?P<after>(?i:{UNIT}))?"
)


def normalized(label: str) -> str:
    """Full-width digits, typographic minus signs and odd spaces as their plain forms."""
    return label if label.isascii() else unicodedata.normalize("NFKC", label).replace("−", "-")


def parse_quantity(text: str, marks: str) -> SpelledNumber | None:
    """A number and its unit, read with the first of the decimal `marks` that fits the digits."""
    found = _QUANTITY.fullmatch(text)
    mark = found and next((mark for mark in marks if _DIGITS[mark].fullmatch(found["digits"])), None)
    if not found or not mark:
        return None
    digits = "".join(c for c in found["digits"] if c not in _GROUPING[mark]).replace(",", ".")
    scale = _SCALES[found["scale"]]
    number = float(digits + (found["exponent"] or ""))
    number = number if scale == 1 else round(number * scale, 6)
    negative = "-" in (found["sign"], found["late_sign"])
    unit = unit_name(found["before"] or found["after"] or "")
    return SpelledNumber(-number if negative else number, unit, scale) if math.isfinite(number) else None


def marks_of(notation: Notation) -> str:
    return {Notation.COMMA: ",.", Notation.RANGES: "."}.get(notation, ".,")


def parse_number(label: str, notation: Notation) -> SpelledNumber | None:
    """A whole cell, which may also be a negative amount as accountants write it."""
    if len(label) > LONGEST_LABEL or "~" in label or "[" in label:
        return None
    text, negative = normalized(label), False
    if notation is Notation.RANGES and "," in text:
        return None
    if text.startswith("(") and text.endswith(")"):
        # `(1,200)` is an open interval, unless the column puts commas in its numbers.
        if "," in text and notation is Notation.POINT and not re.search(CURRENCY, text):
            return None
        text, negative = text[1:-1], True
    elif re.search(r"[.,][0-9]+-$", text):
        text, negative = text[:-1], True
    quantity = parse_quantity(text, marks_of(notation))
    if quantity is None or (quantity.scale == _SCALES["M"] and not quantity.unit):
        return None
    if negative:
        return None if quantity.number < 0 else SpelledNumber(-quantity.number, quantity.unit)
    return quantity


def plain_numbers(labels: pa.Array) -> Floats:
    """The labels that any program would read as a finite number; NaN for the others."""
    try:
        # Arrow is slow to fail, so a few labels are tried first.
        labels[:50].cast(pa.float64())
        numbers = labels.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        plain = matching(labels, PLAIN_NUMBER)
        numbers = np.full(len(labels), np.nan)
        numbers[plain] = labels.filter(plain).cast(pa.float64()).to_numpy()
    return np.where(np.isfinite(numbers), numbers + 0.0, np.nan)


def marked_numbers(labels: pa.Array, notation: Notation, unit: str) -> Floats:
    """`parse_number` in bulk, for the usual shapes. What stays NaN may still be a number."""
    if unit in ("$", "€", "£", "%"):
        labels = pc.ascii_trim(pc.utf8_trim(labels, unit), " ")
    stored = bytes(labels.buffers()[2] or b"")
    grouping = [character for character in _GROUPING[notation.mark] if character.encode() in stored]
    if not grouping:
        return plain_numbers(pc.replace_substring(labels, ",", "."))
    fits = matching(labels, rf"^-?({DIGITS[notation.mark]})$")
    texts = labels.filter(fits)
    for character in grouping:
        texts = pc.replace_substring(texts, character, "")
    numbers = np.full(len(labels), np.nan)
    numbers[fits] = plain_numbers(pc.replace_substring(texts, ",", "."))
    return numbers


def least_decimals(labels: pa.Array, mark: str) -> int:
    """How many decimals every one of these numbers is padded to; 0 if none is padded."""
    if not len(labels) or not pc.all(pc.match_substring(labels[:50], mark)).as_py():
        return 0
    if not matching(labels[:50], r"^[^eE]*[0-9]$").all():
        labels = pc.replace_substring_regex(labels, r"^.*[0-9][eE][-+]?[0-9]+$|[^0-9]+$", "")
    positions = pc.find_substring(labels, mark).to_numpy()
    if positions.min() < 0 or not pc.any(pc.ends_with(labels, "0")).as_py():
        return 0
    return min(int((pc.binary_length(labels).to_numpy() - positions - 1).min()), 20)
