"""Columns that point at one person or hold free text, found by their names and their content."""

import re
from collections.abc import Collection

import numpy as np

from privgrain.io.cells.coordinates import holds_points
from privgrain.io.cells.dates import is_dated
from privgrain.io.cells.given_names import holds_given_name, is_named_after_somebody
from privgrain.io.cells.survey import Survey
from privgrain.table.labels import split_members
from privgrain.table.style import Kind

_ENOUGH_ROWS = 20
_NEARLY_ALL = 0.9
_MOST_GROUP_KEYS = 100
_ROWS_OF_A_PLACE = 3

_EMAIL = re.compile(r"[^@\s]{1,64}@[^@\s]+\.[^\W\d]{2,}")
_NUMBERED = re.compile(
    r"\+[0-9]{1,3}[ (./-][0-9 ()./-]{6,20}|\+[0-9]{10,15}"  # international phone numbers
    r"|(\(?[0-9]{3}\)?[ .-]?|1-[0-9]{3}-|001-[0-9]{3}-)[0-9]{3}[ .-][0-9]{4}( ?x[0-9]+)?"  # American ones
    r"|\(?0[0-9]{2,4}\)?[ /][0-9 -]{6,12}|0[0-9]([ .][0-9]{2}){4}"  # national ones with a trunk zero
    r"|[0-9]{3}-[0-9]{2}-[0-9]{4}"  # social security numbers
    r"|([0-9]{4}[ -]){3}[0-9]{4}|[A-Z]{2}[0-9]{2}( ?[0-9A-Z]{4}){3,7} ?[0-9A-Z]{0,3}"  # cards and IBANs
    r"|\{?[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\}?|[0-9a-f]{32,128}"  # UUIDs and hashes
)
_IP_ADDRESS = re.compile(r"([0-9]{1,3}\.){3}[0-9]{1,3}")
_LOCAL_PHONE = re.compile(r"[0-9]{3}-[0-9]{4}")


def is_declared_identifier(survey: Survey) -> bool:
    """By the column's name or the shape of its cells, however often they repeat."""
    heading, labels = survey.heading, survey.others
    if not survey.filled_cells:
        return heading.personal_name or heading.personal_key
    if not labels and not survey.all_whole:
        return False
    if holds_points(survey):
        return True
    if not heading.key and survey.only_comma_numbers:
        return False
    if _mostly(survey, _EMAIL, 0.3) or _mostly(survey, _NUMBERED, 0.5):
        return True
    if _mostly(survey, _IP_ADDRESS, _NEARLY_ALL) and not all(
        re.fullmatch(r"\d+(\.\d{3})+", x) for x in labels
    ):
        return True
    if len(labels) >= 10 and _mostly(survey, _LOCAL_PHONE, _NEARLY_ALL) and _distinct_share(survey) > 0.5:
        return True
    if heading.personal_name and labels:
        return True
    if heading.person and len(labels) >= 5 and _look_like_names(labels):
        return True
    if heading.contact and _are_contacts(survey):
        return True
    if heading.key and (survey.all_whole or labels):
        distinct = survey.distinct_count
        is_flag = distinct <= 2 and survey.filled_cells > 2 * distinct
        return not is_flag and (
            heading.personal_key or distinct > _MOST_GROUP_KEYS or _distinct_share(survey) > 0.5
        )
    return not survey.is_plain.any() and _are_full_names(survey)


def is_row_number(survey: Survey) -> bool:
    """Whole numbers that count or name the rows. Measurements that merely differ in every row do not."""
    heading, cells = survey.heading, survey.filled_cells
    if not survey.all_whole or survey.others or survey.is_plain.sum() < _NEARLY_ALL * cells or cells < 3:
        return False
    if heading.anonymous_feature or _has_repeats(survey):
        return False
    consecutive = np.nanmax(survey.plain) - np.nanmin(survey.plain) + 1 == cells
    if heading.serial:
        return consecutive or cells >= _ENOUGH_ROWS or len(heading.words) == 1
    if heading.nameless:
        rising = np.all(np.diff(survey.plain[survey.is_plain]) > 0)
        if rising and (consecutive or cells >= 10):
            return True
    if heading.measure or heading.code or heading.date or cells < _ENOUGH_ROWS:
        return False
    lengths = {len(label) for label in survey.sample(survey.is_plain)}
    long_codes = len(lengths) == 1 and min(lengths) >= (6 if survey.has_leading_zeros else 9)
    return bool(consecutive or long_codes or survey.has_long_codes)


def kind_of_words(survey: Survey) -> Kind:
    """Labels that seldom repeat are free text if they are long, else identifiers."""
    labels = [label for label in survey.others if not _is_generalized(label)]
    if len(labels) * 2 < len(survey.others) or not labels:
        return Kind.CATEGORY
    share, cells = _distinct_share(survey), survey.filled_cells
    words = np.mean([max(len(label.split()), len(label) / 12) for label in labels])
    if (words >= 5 and share > 0.5 and cells >= 3) or (survey.heading.prose and words >= 2 and share > 0.3):
        return Kind.TEXT
    if words >= 8 and survey.distinct_count > _MOST_GROUP_KEYS:
        return Kind.TEXT
    if cells < _ENOUGH_ROWS or survey.heading.code:
        return Kind.CATEGORY
    return Kind.IDENTIFIER if share >= (0.5 if _look_like_names(labels) else _NEARLY_ALL) else Kind.CATEGORY


def _look_like_names(labels: Collection[str]) -> bool:
    return sum(
        " " in label and label[0].isupper() and label.rpartition(" ")[2][:1].isupper() for label in labels
    ) >= _NEARLY_ALL * len(labels)


def _has_repeats(survey: Survey) -> bool:
    # A repeat among the first few spares sorting them all.
    first = survey.labels[:5000].filter(survey.is_plain[:5000])
    return len(first.unique()) < len(first) or survey.distinct_count < survey.filled_cells


def _is_generalized(label: str) -> bool:
    return label.endswith("*") or (len(label) < 1000 and len(split_members(label) or ()) > 1)


def _distinct_share(survey: Survey) -> float:
    return survey.distinct_count / survey.filled_cells


def _mostly(survey: Survey, shape: re.Pattern[str], share: float) -> bool:
    """Whether that share of the labels has the shape."""
    plain = survey.labels.take(np.flatnonzero(survey.is_plain)[:20]).to_pylist()
    fitting = 0.0
    for labels, count in ((survey.others, survey.is_other.sum()), (plain, survey.is_plain.sum())):
        if labels:
            fitting += count * sum(len(x) < 300 and bool(shape.fullmatch(x)) for x in labels) / len(labels)
    return fitting >= share * (survey.is_other.sum() + survey.is_plain.sum())


def _are_contacts(survey: Survey) -> bool:
    """Whether the cells bear out a name like `phone`, since such a column may hold just yes and no."""
    if survey.others and all(is_dated(x) and not re.fullmatch(r"\d+\D\d+", x) for x in survey.others):
        return False
    labels = [*survey.others, *(survey.sample(survey.is_plain) if survey.all_whole else ())]
    digits = sum(len(re.sub(r"\D", "", label)) >= 7 for label in labels)
    if labels and digits * 2 > len(labels):
        return True
    return len(survey.others) >= 3 and not survey.is_plain.any() and _distinct_share(survey) > 0.5


def _are_full_names(survey: Survey) -> bool:
    """Places bear people's names too, but many rows share a place."""
    shared = _distinct_share(survey) * _ROWS_OF_A_PLACE <= 1
    if shared and survey.heading.place:
        return False
    worded = {x: re.findall(r"[^\W\d_]+", x.casefold()) for x in survey.others if len(x) < 60}
    lengths = [
        len(words)
        for label, words in worded.items()
        if holds_given_name(label, words) and not (shared and is_named_after_somebody(words))
    ]
    known, alone = sum(2 <= length <= 5 for length in lengths), lengths.count(1)
    return max(known, alone) >= max(3, 0.3 * len(survey.others))
