"""Time zones. A date with a zone counts days on that zone's clock, so that 09:00 is 09:00 all year."""

from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np

from privgrain.table.sets import Floats

SECONDS_PER_DAY = 86_400

_EPOCH = datetime(1970, 1, 1)
# A day inside the calendar's ends, where no offset overflows.
_SECONDS = (datetime(1, 1, 3) - _EPOCH).total_seconds(), (datetime(9999, 12, 29) - _EPOCH).total_seconds()


@cache
def zone_info(zone: str) -> tzinfo:
    """From a name such as `Europe/Paris`, or an offset such as `+01:00`. No zone is UTC."""
    if zone[:1] in ("+", "-"):
        return datetime.strptime(zone, "%z").tzinfo or UTC
    return ZoneInfo(zone) if zone else UTC


def offset_at(instant: float, zone: str) -> float:
    """The zone's offset in seconds, so many seconds after 1970 in UTC."""
    moment = _moment(instant).replace(tzinfo=UTC).astimezone(zone_info(zone))
    return (moment.utcoffset() or timedelta()).total_seconds()


def offsets_of(days: Floats, zone: str) -> Floats:
    """The offset in seconds of each local time. Around a change of the clocks, it is the earlier one."""
    moments = map(_moment, np.round(days * SECONDS_PER_DAY).tolist())
    return np.array([(zone_info(zone).utcoffset(x) or timedelta()).total_seconds() for x in moments])


def moved(days: Floats, source: str, target: str) -> Floats:
    """The same instants on another zone's clock."""
    if source == target:
        return days
    instants = np.round(days * SECONDS_PER_DAY) - offsets_of(days, source)
    return (instants + [offset_at(instant, target) for instant in instants.tolist()]) / SECONDS_PER_DAY


def spell_offset(seconds: float, field: str = "%:z") -> str:
    """As GNU date does: `%z` is `+0100`, `%:z` is `+01:00` and `%:::z` is `+01`."""
    minutes, rest = divmod(round(abs(seconds)), 60)
    parts = [minutes // 60, minutes % 60, rest][: 3 if rest else 2 if minutes % 60 or field != "%:::z" else 1]
    return "+-"[int(seconds < 0)] + ":"[: field != "%z"].join(f"{part:02}" for part in parts)


def _moment(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=min(max(seconds, _SECONDS[0]), _SECONDS[1]))
