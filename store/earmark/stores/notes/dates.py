"""Dates and times as people spell them."""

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
    """In UTC, as punched-memory dates its entries."""
    return clock.to_iso(clock.now())[:10]


def readings(text: str) -> list[str]:
    """The ISO dates that the text can stand for: none, one, or two for the likes of 01/02/2026."""
    if not re.fullmatch(DATE, text):
        return []
    numbers = re.findall(r"\d+", text)
    orders: list[tuple[object, object, object]]
    if word := re.search(_WORD, text):
        name = word[0].lower()
        months = [at for at, names in enumerate(_MONTH_NAMES, 1) if f" {name}" in f" {names}"]
        orders = [(numbers[1], month, numbers[0]) for month in months]
    elif len(numbers) == 1:
        orders = [(text[:4], text[4:6], text[6:])]
    elif len(numbers[0]) == 4:
        orders = [(numbers[0], numbers[1], numbers[2])]
    else:
        year = numbers[2] if len(numbers[2]) == 4 else f"20{numbers[2]}"
        # Only countries that put the day first use dots.
        orders = [(year, numbers[1], numbers[0]), (year, numbers[0], numbers[1])][: 1 if "." in text else 2]
    return sorted({found for order in orders if (found := _iso(*order))})


def read_date(text: str) -> str | None:
    found = readings(text)
    return found[0] if len(found) == 1 else None


def checked_date(text: str | None) -> str:
    """The date that a caller gave for a new entry; today if none."""
    if not text or not text.strip():
        return today()
    found = readings(text.strip()) or readings(text.strip()[:10])
    if len(found) != 1:
        cause = f"could be {' or '.join(found)}" if found else "is not a date"
        raise Refused(f"{preview(text, 40)!r} {cause}. Write it as YYYY-MM-DD.")
    return found[0]


def start_of_day(day: str | None) -> int | None:
    return clock.parse(f"{day}T00:00Z") if day else None


def read_local_time(text: str, same_day_as: int | None = None) -> int | None:
    """A date with or without a time, or a time alone if `same_day_as` gives the day."""
    found = re.fullmatch(rf"({DATE})?[ ,T]*(?:{TIME})?", text.strip())
    if not found or not (found[1] or found[2]):
        return None
    if found[1] and (exact := clock.parse(text)) is not None:
        return exact
    known_day = None if same_day_as is None else clock.to_local(same_day_as)[:10]
    day = read_date(found[1]) if found[1] else known_day
    hour = int(found[2] or 0)
    if found[4]:
        hour = hour % 12 + (12 if found[4] in "Pp" else 0)
    moment = clock.parse(f"{day}T{hour:02d}:{found[3] or '00'}")
    if moment is not None and not found[1] and same_day_as and moment + clock.MINUTE <= same_day_as:
        return moment + clock.DAY
    return moment


def _iso(year: object, month: object, day: object) -> str | None:
    try:
        return date(int(str(year)), int(str(month)), int(str(day))).isoformat()
    except ValueError:
        return None
