"""Dates and times as people spell them."""

import contextlib
import re
from datetime import date

from earmark import clock
from earmark.errors import Refused
from earmark.text.clean import preview

_MONTH_NAMES = (
    "january enero janvier januar gennaio janeiro",
    "february febrero février februar febbraio fevereiro",
    "march marzo mars märz março",
    "april abril avril aprile",
    "may mayo mai maggio maio",
    "june junio juin juni giugno junho",
    "july julio juillet juli luglio julho",
    "august agosto août",
    "september septiembre septembre settembre setembro",
    "october octubre octobre oktober ottobre outubro",
    "november noviembre novembre novembro",
    "december diciembre décembre dezember dicembre dezembro",
)
_WORD = r"[^\W\d_]{3,10}"
_DAY = r"\d{1,2}(?:st|nd|rd|th|er)?"
# The shapes of a date; `read_date` says whether one is real.
DATE = (
    r"(?:\d{4}[-/.年]\d{1,2}[-/.月]\d{1,2}日?|\d{1,2}[-/.]\d{1,2}[-/.](?:\d{4}|\d\d)"
    rf"|{_DAY}\.?[- ](?:de )?{_WORD}\.?,?[- ](?:de )?\d{{4}}|{_WORD}\.? {_DAY},? \d{{4}}|20\d{{6}})(?!\d)"
)
TIME = r"(\d{1,2}):(\d\d)(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d| ?([AaPp])[Mm]\b)?"


def today() -> str:
    """Return the date in UTC, as punched-memory dates its entries."""
    return clock.to_iso(clock.now())[:10]


def readings(text: str) -> list[str]:
    """Return the ISO dates that the text can stand for: none, one, or two for the likes of 01/02/2026."""
    if not re.fullmatch(DATE, text):
        return []
    found = set()
    for year, month, day in _candidates(text):
        with contextlib.suppress(ValueError):
            found.add(date(int(year), int(month), int(day)).isoformat())
    return sorted(found)


def _candidates(text: str) -> list[tuple[str, str, str]]:
    """Return each year, month and day that a text in the shape of a date may mean, real or not."""
    numbers = re.findall(r"\d+", text)
    if word := re.search(_WORD, text):
        day, year = numbers
        start = word[0].lower()
        months = [month for month, names in enumerate(_MONTH_NAMES, 1) if f" {start}" in f" {names}"]
        return [(year, str(month), day) for month in months]
    if len(numbers) == 1:
        return [(text[:4], text[4:6], text[6:])]
    first, second, last = numbers
    if len(first) == 4:
        return [(first, second, last)]
    year = last if len(last) == 4 else f"20{last}"
    # Only countries that put the day first use dots.
    if "." in text:
        return [(year, second, first)]
    return [(year, second, first), (year, first, second)]


def read_date(text: str) -> str | None:
    """Return the ISO date, or None if the text is no date or could be two."""
    found = readings(text)
    return found[0] if len(found) == 1 else None


def checked_date(text: str | None) -> str:
    """Return the date that a caller gave for a new entry in ISO form, or today if none was given."""
    if not text or not text.strip():
        return today()
    found = readings(text.strip()) or readings(text.strip()[:10])
    if len(found) != 1:
        cause = f"could be {' or '.join(found)}" if found else "is not a date"
        raise Refused(f"{preview(text, 40)!r} {cause}. Write it as YYYY-MM-DD.")
    return found[0]


def start_of_day(day: str | None) -> int | None:
    return clock.parse(f"{day}T00:00Z") if day else None


def read_local_time(text: str, after: int | None = None) -> int | None:
    """Read a date with or without a time. A time alone is the next such time from `after` on."""
    found = re.fullmatch(rf"({DATE})?[ ,T]*(?:{TIME})?", text.strip())
    if not found:
        return None
    day, hour, minute, half_of_day = found.groups()
    hours = int(hour or 0)
    if half_of_day:
        hours %= 12
        if half_of_day in "Pp":
            hours += 12
    time = f"{hours:02d}:{minute or '00'}"
    if day:
        exact = clock.parse(text)
        if exact is not None:
            return exact
        iso_day = read_date(day)
        return clock.parse(f"{iso_day}T{time}") if iso_day else None
    if not hour or after is None:
        return None
    moment = clock.parse(f"{clock.to_local(after)[:10]}T{time}")
    if moment is not None and moment + clock.MINUTE <= after:
        return moment + clock.DAY
    return moment
