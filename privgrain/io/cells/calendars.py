"""What a column of dates leaves unsaid: the century of a two-digit year, and the zone behind its offsets."""

from collections import Counter
from contextlib import suppress
from datetime import datetime

import numpy as np
import pyarrow as pa
import pytz

from privgrain.io.cells.dates import WITH_OFFSET, short_year
from privgrain.io.cells.headings import Heading
from privgrain.io.sources.raw import matching, spread
from privgrain.table.style import Style
from privgrain.table.zones import offset_at, spell_offset

# The hundred years may start in any of these, and the first is preferred. None rests on today's date.
_STARTS = (*range(1950, 1920, -1), *range(1951, 1970))
_STARTS_OF_BIRTHS = tuple(range(1930, 1899, -1))
_STARTS_OF_DEADLINES = tuple(range(1969, 2001))
_ZONE_LABELS = 1000
# Many zones share their offsets, and a name that the user knows is the better guess.
_LIKELY_ZONES = ("Europe/London", "Europe/Paris", "Europe/Athens", "America/New_York", "America/Chicago")
_SHORT_YEAR = r"^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{2}( |$)"


def has_short_years(labels: pa.Array) -> bool:
    return bool(matching(labels, _SHORT_YEAR).any())


def first_year_alone(heading: Heading, bounds: tuple[float, float] | None = None) -> int:
    """The first of the hundred years, from what is known without the cells."""
    if bounds is None:
        return _starts(heading)[0]
    low, high = (int(np.datetime64(int(days), "D").astype("datetime64[Y]").astype(int)) for days in bounds)
    return _around(1970 + max(low, high - 99), 1970 + high)


def first_year(labels: pa.Array, heading: Heading) -> int:
    """The first of the hundred years in which the column's two-digit years lie closest together."""
    short = labels.filter(matching(labels, _SHORT_YEAR)).to_pylist()
    years = np.array([*{short_year(label) for label in short}])
    if not len(years):
        return Style.first_year
    closest = min((start + (years - start) % 100 for start in _starts(heading)), key=np.ptp)
    return _around(int(closest.min()), int(closest.max()))


def zone_of(labels: pa.Array) -> tuple[str, bool]:
    """The zone of the labels that have an offset, or "", and whether it gives each its own offset."""
    moments = []
    for label in spread(labels.filter(matching(labels, WITH_OFFSET)), _ZONE_LABELS).to_pylist():
        with suppress(ValueError):
            moments.append(datetime.fromisoformat(label))
    offsets = [
        (moment.timestamp(), x.total_seconds()) for moment in moments if (x := moment.utcoffset()) is not None
    ]
    counts = Counter(offset for _, offset in offsets)
    if not counts or (set(counts) == {0} and not matching(labels, r"[-+]00(:?00)?$").any()):
        return "", True
    if len(counts) > 1:
        for zone in (*_LIKELY_ZONES, *pytz.common_timezones):
            with suppress(LookupError):
                if all(offset_at(instant, zone) == offset for instant, offset in offsets):
                    return zone, True
    return spell_offset(counts.most_common(1)[0][0]), len(counts) == 1


def lacks_offsets(labels: pa.Array) -> bool:
    """Whether any single time has no offset."""
    return bool(np.any(matching(labels, "^[0-9].*:") & ~matching(labels, WITH_OFFSET)))


def has_fractions(labels: pa.Array) -> bool:
    """Whether any time has a fraction of a second."""
    return bool(matching(labels, r":[0-9]{2}:[0-9]{2}\.0*[1-9]").any())


def _starts(heading: Heading) -> tuple[int, ...]:
    return _STARTS_OF_BIRTHS if heading.birth else _STARTS_OF_DEADLINES if heading.deadline else _STARTS


def _around(low: int, high: int) -> int:
    """Room is left on both sides for other rows. A round start does not give away the extremes."""
    start = low - (99 - (high - low)) // 2
    return rounded if high - 99 <= (rounded := round(start, -1)) <= low else start
