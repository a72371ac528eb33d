"""The ways of writing that a value is not there."""

import re
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc
import pytz

from privgrain.io.sources.raw import among, flags
from privgrain.table.sets import Flags

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV")
MISSING_WORDS = frozenset(
    ("", "?", "⊥", "NULL", "Null", "null", "N/A", "n/a", "NA", "<NA>", "NaN", "nan", "NAN", "NaT", r"\N")
).union(_SPREADSHEET_ERRORS)
# Among categories these can be answers.
_AMONG_NUMBERS = re.compile(
    r"(?i)none|nil|n\.?/?[ad]\.?|k\.a\.|[-–—._]+|\?+|x+|unknown|missing|suppressed|redacted|withheld"
    r"|not (available|applicable|known|stated)|prefer not to (say|answer)|0000-00-00( 00:00:00)?"
)
_REGIONS = ("UK", "EU", "AS", "AF", "OC", "SA", "AN", "AP", "EMEA", "APAC", "LATAM", "ASIA", "MEA", "ROW")


def is_missing(label: str) -> bool:
    return label in MISSING_WORDS or not label.strip("*")


def is_missing_number(label: str) -> bool:
    return is_missing(label) or _AMONG_NUMBERS.fullmatch(label) is not None


def missing_flags(labels: pa.Array) -> Flags:
    return among(labels, MISSING_WORDS) | flags(pc.equal(pc.binary_length(pc.ascii_ltrim(labels, "*")), 0))


def are_place_codes(labels: Collection[str]) -> bool:
    """Whether the labels are country or region codes, among which `NA` is a value and not missing."""
    known = sum(label in _REGIONS or (label.isupper() and label in pytz.country_names) for label in labels)
    return bool(labels) and known >= 0.8 * len(labels)
