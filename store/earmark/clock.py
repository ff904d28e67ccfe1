"""Times. Everywhere in earmark a time is a whole number of milliseconds since the Unix epoch."""

import time
from datetime import datetime

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
MONTH = 30 * DAY
YEAR = 365 * DAY
# The end of JavaScript's dates, and so of the times that agents write.
LATEST = 8_640_000_000_000_000
# Two machines' clocks may differ by this much without either being wrong.
_SLACK = 10 * MINUTE

# The age from which a unit is used, its length and its name.
_AGE_UNITS = (
    (YEAR, YEAR, "y"),
    (2 * MONTH, MONTH, "mo"),
    (WEEK, WEEK, "w"),
    (DAY, DAY, "d"),
    (HOUR, HOUR, "h"),
    (MINUTE, MINUTE, "m"),
)


def now() -> int:
    return time.time_ns() // 1_000_000


def is_ahead(moment: int) -> bool:
    """Whether a clock that ran ahead must have given it."""
    return moment > latest_believable()


def latest_believable() -> int:
    return now() + _SLACK


def to_iso(moment: int) -> str:
    """JavaScript's form, `2026-08-04T12:34:56.000Z`, including its six-digit years past 9999."""
    seconds, millis = divmod(moment, SECOND)
    utc = time.gmtime(seconds)
    year = f"{utc.tm_year:04d}" if utc.tm_year <= 9999 else f"+{utc.tm_year:06d}"
    return (
        f"{year}-{utc.tm_mon:02d}-{utc.tm_mday:02d}"
        f"T{utc.tm_hour:02d}:{utc.tm_min:02d}:{utc.tm_sec:02d}.{millis:03d}Z"
    )


def to_local(moment: int) -> str:
    """`2026-08-04 14:34` in the user's time zone."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment // SECOND))


def parse(value: object) -> int | None:
    """The time in epoch milliseconds or an ISO 8601 string (local if it has no zone), else None."""
    if isinstance(value, str):
        try:
            value = round(datetime.fromisoformat(value.strip()).timestamp() * SECOND)
        except (ValueError, OverflowError, OSError):
            return None
    elif not isinstance(value, int | float) or isinstance(value, bool):
        return None
    return int(value) if 0 <= value <= LATEST else None


def age(moment: int) -> str:
    """How long ago, in at most four characters: `now`, `5m`, `2d`, `11mo`."""
    elapsed = now() - moment
    for threshold, length, unit in _AGE_UNITS:
        if elapsed >= threshold:
            return f"{elapsed // length}{unit}"
    return "now"
