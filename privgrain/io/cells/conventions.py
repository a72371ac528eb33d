"""What commas, points and the order of day and month mean in a column.

The user's flag decides; then the column's own cells; then the schema and the file's other columns. What is
still open is assumed aloud, or refused.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

import pyarrow.compute as pc

from privgrain.errors import InputError
from privgrain.io.cells.dates import DAY_AND_MONTH
from privgrain.io.cells.numbers import POINTED_THOUSANDS, Notation, normalized, parse_quantity
from privgrain.io.cells.survey import Survey
from privgrain.io.schema import ColumnSchema
from privgrain.io.sources.raw import matching, spread
from privgrain.io.units import CURRENCY

_PAIR = re.compile(r"(-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?),(-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?)")
_DATE_INSIDE = re.compile(r"(?<![0-9/.-])" + DAY_AND_MONTH[1:])
_READINGS = {
    Notation.GROUPED: "commas were read as thousands separators. If they mark decimals, give --decimal ,",
    Notation.RANGES: "cells like a,b were read as ranges from a to b. If they are decimals, give --decimal ,",
    Notation.COMMA: "commas were read as decimal marks, and points as thousands separators. If not, give "
    "--decimal .",
}


@dataclass(frozen=True)
class Clues:
    """The notations under which most of a column's cells make sense."""

    possible: frozenset[Notation]
    commas: bool
    pairs: bool = False
    """Every cell with a comma could be a range."""

    @classmethod
    def of(cls, survey: Survey) -> "Clues":
        if not survey.others:
            return cls(_plain_notations(survey), False)
        others = [normalized(label) for label in survey.others if len(label) < 50]
        others = others[:: len(others) // 70 + 1]
        commas = [x for x in others if "," in x and (parse_quantity(x, ".,") or _pair(x))]
        points = [x for x in others if "." in x and "," not in x and parse_quantity(x, ".,")]
        points += [x for x in survey.sample(survey.is_plain) if "." in x][:100]
        if not commas and not points:
            return cls(frozenset(), False)
        as_points = sum(parse_quantity(x, ".") is not None for x in points)
        scores = {
            Notation.GROUPED if commas else Notation.POINT: as_points
            + sum(bool(parse_quantity(x, ".")) for x in commas),
            Notation.COMMA: sum(parse_quantity(x, ",") is not None for x in commas + points),
        }
        # A tool that writes decimals in its single values writes them in its ranges too.
        if commas and (not points or any("." in x for x in commas)):
            scores[Notation.RANGES] = as_points + sum(_pair(x) is not None for x in commas)
        best = max(scores.values())
        possible = frozenset(notation for notation, score in scores.items() if score == best)
        return cls(possible, bool(commas), bool(commas) and all(map(_pair, commas)))

    @property
    def certain(self) -> Notation | None:
        return next(iter(self.possible)) if len(self.possible) == 1 else None


@dataclass(frozen=True)
class FileHabits:
    """What the file as a whole shows."""

    separator: str | None = None
    notations: frozenset[Notation | None] = frozenset()
    day_orders: frozenset[bool | None] = frozenset()

    @property
    def decimal_commas(self) -> bool:
        return self.notations - {None} == {Notation.COMMA} and self.separator not in (",", None)


def settle_notation(
    survey: Survey, clues: Clues, told: str | None, known: ColumnSchema | None, habits: FileHabits, place: str
) -> tuple[Notation, list[str]]:
    possible = clues.possible
    if clues.pairs and known and known.style and known.style.decimals == 0:
        grouped = any("," in label and parse_quantity(label, ".") for label in survey.others)
        possible = possible | {Notation.RANGES} if grouped else frozenset((Notation.RANGES, Notation.COMMA))
    if told == ",":
        return Notation.COMMA, []
    if told == ".":
        possible -= {Notation.COMMA}
        if not possible or not clues.commas:
            return Notation.POINT, []
    if len(possible) == 1:
        return next(iter(possible)), []
    expected = known.decimal if known else None
    if not clues.commas:
        european = habits.decimal_commas or (expected == "," and habits.separator not in (",", None))
        if european and expected != ".":
            return Notation.COMMA, [f"{place}: {_READINGS[Notation.COMMA]}"] if possible else []
        if possible and habits.separator == ";" and not known and Notation.POINT not in habits.notations:
            return Notation.POINT, [
                f"{place}: points were read as decimal marks. If they mark thousands, give --decimal ,"
            ]
        return Notation.POINT, []
    if expected == "," and Notation.COMMA in possible:
        return Notation.COMMA, []
    if expected == "." and len(possible - {Notation.COMMA}) == 1:
        return next(iter(possible - {Notation.COMMA})), []
    notation = _likeliest(survey, possible - {Notation.COMMA} if expected == "." else possible, known, habits)
    if notation is None:
        raise InputError(
            f"{place}: in numbers like 1,234 the comma may mark thousands or decimals. Give --decimal . for "
            "thousands, or --decimal , for decimals."
        )
    return notation, [f"{place}: {_READINGS[notation]}"]


def day_order(survey: Survey) -> frozenset[bool]:
    """The orders of day and month that fit the cells (True is day first); empty if it never matters."""
    leading = survey.labels.filter(matching(survey.labels, DAY_AND_MONTH))
    heads = pc.utf8_slice_codeunits(leading, 0, 8).unique().to_pylist()
    pairs = [(int(a), int(b)) for label in [*heads, *survey.others] for a, b in _DATE_INSIDE.findall(label)]
    day_first, month_first = sum(a > 12 >= b for a, b in pairs), sum(b > 12 >= a for a, b in pairs)
    if day_first and month_first:
        return frozenset((True, False))
    if day_first or month_first:
        return frozenset((bool(day_first),))
    return frozenset((True, False) if any(a != b for a, b in pairs) else ())


def settle_day_order(
    survey: Survey,
    possible: frozenset[bool],
    told: bool | None,
    known: ColumnSchema | None,
    habits: FileHabits,
    place: str,
) -> bool:
    if told is not None or len(possible) < 2:
        return told if told is not None else possible != {False}
    if known and known.day_first is not None:
        return known.day_first
    if len(shown := habits.day_orders - {None}) == 1:
        return bool(next(iter(shown)))
    # No country puts the month first between points.
    if not matching(survey.labels, r"[0-9][-/][0-9]{1,2}[-/][0-9]").any():
        return True
    raise InputError(
        f"{place}: its dates do not show whether the day or the month comes first, as in 01/02/2024. "
        "Give --day-first or --month-first."
    )


def _plain_notations(survey: Survey) -> frozenset[Notation]:
    labels = spread(survey.labels, 1000)
    pointed = matching(labels, r"[0-9]\.|\.[0-9]")
    if (pointed & ~matching(labels, POINTED_THOUSANDS)).any():
        return frozenset((Notation.POINT,))
    return frozenset((Notation.POINT, Notation.COMMA) if pointed.any() else ())


def _pair(label: str) -> tuple[float, float] | None:
    found = _PAIR.fullmatch(label)
    return (float(found[1]), float(found[2])) if found and float(found[1]) < float(found[2]) else None


def _likeliest(
    survey: Survey, possible: Collection[Notation], known: ColumnSchema | None, habits: FileHabits
) -> Notation | None:
    if known and Notation.RANGES in possible and any(_pair(cell_set.label) for cell_set in known.sets):
        return Notation.RANGES
    if known and known.style and known.style.decimals == 0:
        return Notation.GROUPED if Notation.GROUPED in possible else Notation.RANGES
    if len(shown := habits.notations.intersection(possible)) == 1:
        return next(iter(shown))
    if Notation.GROUPED not in possible:
        return Notation.RANGES if _look_like_ranges(survey) else Notation.COMMA
    has_currency = any(re.search(CURRENCY, label) for label in survey.others)
    points_elsewhere = Notation.POINT in habits.notations
    if habits.separator == "," or has_currency or points_elsewhere or survey.is_plain.any():
        return Notation.GROUPED
    return None if Notation.COMMA in possible else Notation.GROUPED


def _look_like_ranges(survey: Survey) -> bool:
    """Whether cells like `18,20` are ranges: their second parts are as large as the other numbers."""
    pairs = [pair for label in survey.others if (pair := _pair(label))]
    highs = {high for _, high in pairs}
    if highs <= {5, 25, 75}:
        return len(pairs) == 1 and pairs[0][0] >= 10
    # Decimals of varying length do not end in a zero.
    if len({len(f"{high:.0f}") for high in highs}) > 1 and any(high % 10 == 0 for high in highs):
        return True
    largest = max([low for low, _ in pairs] + survey.plain[survey.is_plain].tolist())
    return max(highs) <= 4 * largest
