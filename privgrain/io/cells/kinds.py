"""Deciding what a column holds."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from privgrain.io.cells.dates import is_dated
from privgrain.io.cells.identifiers import is_declared_identifier, is_row_number, kind_of_words
from privgrain.io.cells.masks import is_mask
from privgrain.io.cells.missing import is_missing_number
from privgrain.io.cells.numbers import Notation, parse_number
from privgrain.io.cells.ranges import SHORT_YEARS, number_span
from privgrain.io.cells.stars import star_ratings
from privgrain.io.cells.survey import Survey
from privgrain.io.cells.times import holds_times
from privgrain.io.sources.raw import matching
from privgrain.table.labels import split_members
from privgrain.table.style import Kind

_MOST_CODES = 10
_ENOUGH_FOR_A_FLAG = 20
_MOST_GROUP_NAMES = 12
_STRAY_SHARE = 0.01
_ENOUGH_DATES = {8: 20, 12: 20, 14: 3}
"""By their digits, how many different numbers must all be dates before that is no chance."""
# `<=50K` and `>50K` name two classes.
_CLASS_LIMIT = re.compile(r"[<>]=? ?\$?[0-9]+[kK]\.?")


@dataclass
class _Tally:
    """The sampled labels that are not plain numbers, by what they would be in a column of numbers."""

    numbers: dict[str, int] = field(default_factory=dict)
    ranges: dict[str, int] = field(default_factory=dict)
    masks: dict[str, int] = field(default_factory=dict)
    words: dict[str, int] = field(default_factory=dict)
    units: Counter[str] = field(default_factory=Counter)


def infer_kind(survey: Survey, groups: Collection[str] = ()) -> Kind:
    """The column's kind. A hierarchy's `groups`, such as `young`, do not count against numbers."""
    if is_declared_identifier(survey):
        return Kind.IDENTIFIER
    if _holds_compact_dates(survey, groups):
        return Kind.DATE
    if is_row_number(survey):
        return Kind.IDENTIFIER
    if star_ratings(survey):
        return Kind.CATEGORY
    if not survey.filled_cells:
        return Kind.NUMBER if survey.heading.measure else Kind.CATEGORY
    if mixes_months_and_years(survey):
        return Kind.CATEGORY
    if _holds_dates(survey, groups):
        return Kind.DATE
    if (survey.only_comma_numbers and not survey.heading.code) or holds_times(survey):
        return Kind.NUMBER
    tally = _tally(survey, groups)
    if not _holds_numbers(survey, tally):
        return kind_of_words(survey)
    return Kind.CATEGORY if _holds_codes(survey, tally) else Kind.NUMBER


def mixes_months_and_years(survey: Survey) -> bool:
    """Beside `2020-24`, `2020-01` may be a month or the start of other spans of years."""
    endings = [int(found[3]) for label in survey.others if (found := SHORT_YEARS.fullmatch(label))]
    return len({1 <= ending <= 12 for ending in endings}) == 2


def spells_a_number_twice(labels: pa.Array) -> bool:
    """Whether labels such as `1.1` and `1.10` would be one number. `1` and `1.0` are one code anyway."""
    fractions = labels.filter(matching(labels, r"^[-+]?[0-9]*[.,][0-9]*[1-9]0*$")).unique()
    return len(pc.ascii_rtrim(fractions, "0").unique()) < len(fractions)


def _holds_compact_dates(survey: Survey, groups: Collection[str]) -> bool:
    """Digits alone, as in 20240131 and 20240131093000, with perhaps periods and ranges among them."""
    heading = survey.heading
    if not survey.all_whole or (largest := np.nanmax(survey.plain)) < 1e7:
        return False
    labels = (*survey.sample(survey.is_plain), *survey.others)
    if not all(is_dated(label) or is_missing_number(label) or label in groups for label in labels):
        return False
    if heading.date:
        return True
    distinct = survey.distinct_numbers
    # Record numbers often start with a date, and then count up.
    if heading.serial or heading.code or heading.key or np.ptp(distinct) < 2 * len(distinct):
        return False
    return heading.time or survey.distinct_count >= _ENOUGH_DATES.get(len(f"{largest:.0f}"), np.inf)


def _holds_dates(survey: Survey, groups: Collection[str]) -> bool:
    numbers = survey.plain[survey.is_plain]
    if not survey.others:
        return False
    if np.any((numbers < 1600) | (numbers > 2300)) and len(numbers) * 10 > survey.is_other.sum():
        return False
    sampled = list(survey.others)[:: len(survey.others) // 40 + 1]
    labels = [label for label in sampled if not is_missing_number(label) and label not in groups]
    dated = [label for label in labels if is_dated(label)]
    # Spans of whole years are numbers too, so they alone do not make a column of dates.
    telling = [
        x
        for x in dated
        if SHORT_YEARS.fullmatch(x) or not (number_span(x, Notation.POINT) or re.fullmatch(r"\d+\*", x))
    ]
    return bool(telling) and len(dated) * 2 > len(labels)


def _tally(survey: Survey, groups: Collection[str]) -> _Tally:
    tally = _Tally()
    for label, count in survey.others.items():
        if is_missing_number(label):
            continue
        if not re.search(r"\d", label):
            if label not in groups and not re.fullmatch(r"(?i)[-+]?inf(inity)?", label):
                tally.words[label] = count
        elif quantity := parse_number(label, Notation.GROUPED):
            tally.numbers[label] = count
            tally.units[quantity.unit] += 1
        elif span := number_span(label, Notation.GROUPED) or number_span(label, Notation.RANGES):
            tally.ranges[label] = count
            tally.units[span.unit] += 1
        elif (members := split_members(label)) and all(parse_number(m, Notation.POINT) for m in members):
            tally.numbers[label] = count
        elif is_mask(label) and re.fullmatch(r"[0-9*]+", label):
            tally.masks[label] = count
        elif label not in groups:
            tally.words[label] = count
    return tally


def _holds_numbers(survey: Survey, tally: _Tally) -> bool:
    if len(tally.units.keys() - {""}) > 1:
        return False
    plain = int(survey.is_plain.sum())
    if not plain and all(_CLASS_LIMIT.fullmatch(label) for label in survey.others):
        return False
    scale = survey.is_other.sum() / max(1, len(survey.others))
    numeric = plain + scale * (len(tally.numbers) + len(tally.ranges) + len(tally.masks))
    words, word_cells = scale * len(tally.words), scale * sum(tally.words.values())
    if not words:
        return numeric > 0
    if numeric > words and word_cells <= _STRAY_SHARE * survey.filled_cells:
        return True
    # Codes such as `V45` among `250` and `428` are no names of groups.
    lettered = scale * sum(bool(re.search(r"\d", label)) for label in tally.words)
    if words > _MOST_GROUP_NAMES or lettered > min(5, max(1, numeric / 5)):
        return False
    if numeric > words or (len(tally.ranges) >= 2 and not lettered and 2 * numeric >= words):
        return True
    return numeric == words > 1 and word_cells * 2 < survey.filled_cells


def _holds_codes(survey: Survey, tally: _Tally) -> bool:
    heading = survey.heading
    if survey.has_leading_zeros and not heading.measure:
        return True
    if tally.masks:
        return not heading.measure and (heading.code or max(map(len, tally.masks)) > 2)
    if not survey.all_whole:
        # Diagnoses such as 250.1 and 250.10.
        pointed = survey.is_plain.any() and not tally.ranges and all(map(split_members, tally.numbers))
        return bool(
            pointed and (heading.ends_in_code or (heading.code and spells_a_number_twice(survey.labels)))
        )
    if heading.code or heading.key or survey.has_long_codes:
        return not tally.numbers or all(split_members(label) for label in tally.numbers)
    if tally.ranges or tally.words or any(not split_members(label) for label in tally.numbers):
        return False
    if survey.raw.nominal:
        return True
    if (
        heading.count
        or heading.anonymous_feature
        or np.nanmax(survey.plain) > 99
        or np.nanmin(survey.plain) < -1
    ):
        return False
    codes = survey.distinct_numbers
    if heading.measure:
        return codes.tolist() == [0, 1] and survey.filled_cells >= _ENOUGH_FOR_A_FLAG
    if len(codes) <= 2:
        return codes[-1] <= 2
    if len(codes) > _MOST_CODES or survey.filled_cells < 5 * len(codes):
        return False
    # Codes count up from 0 or 1, with perhaps a 9 or a 99 for "no answer".
    usual = codes[~np.isin(codes, (7, 8, 9, 77, 88, 97, 98, 99))]
    return len(usual) > 1 and usual[-1] <= len(codes) and not _falls_off_like_a_count(survey)


def _falls_off_like_a_count(survey: Survey) -> bool:
    numbers = survey.plain[survey.is_plain].astype(np.int64)
    if numbers.min() != 0 or numbers.max() < 3:
        return False
    frequencies = np.bincount(numbers, survey.counts[survey.is_plain])
    return bool(frequencies.argmax() <= 1 and frequencies[-1] * 5 < frequencies.max())
