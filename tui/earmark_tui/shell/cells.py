"""Styled text, measured in terminal cells. A style is a few names from the theme, such as "dim italic"."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, takewhile
from operator import itemgetter

Fragment = tuple[str, str]
Line = list[Fragment]
_text_of = itemgetter(1)

# Terminals disagree on the width of joined emoji, skin tones and presentation selectors, but not on the
# first emoji alone. Showing only that keeps columns aligned everywhere.
_UNSTEADY = "\u200d[\u2190-\u2bff\U0001f000-\U0001faff]?|[\ufe0e\ufe0f\u20e3\xad\U0001f3fb-\U0001f3ff]"


def steady(text: str) -> str:
    return text if text.isascii() else re.sub(_UNSTEADY, "", text)


def _rough_width(char: str) -> int:
    if unicodedata.combining(char):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1


_measure: Callable[[str], int] = _rough_width


def measure_with(wcwidth: Callable[[str], int]) -> None:
    """Only the early frame does without wcwidth, which takes as long to import as that frame may."""
    global _measure
    _measure = wcwidth
    char_width.cache_clear()
    text_width.cache_clear()


@lru_cache(maxsize=8192)
def char_width(char: str) -> int:
    return max(0, _measure(char))


@lru_cache(maxsize=1024)
def text_width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(char_width, steady(text)))


def width(line: Line) -> int:
    return sum(map(text_width, map(_text_of, line)))


def plain(line: Line) -> str:
    return "".join(map(_text_of, line))


def fitting(text: str, room: int) -> int:
    """How many of the first characters fit."""
    if text[: room + 1].isascii():
        return max(0, min(len(text), room))
    return len(list(takewhile(room.__ge__, accumulate(map(char_width, text)))))


def part(line: Line, start: int, end: int) -> Line:
    """The characters from `start` to `end`, with their styles."""
    kept = []
    for style, text in line:
        if end <= 0:
            break
        if start < len(text):
            kept.append((style, text[max(start, 0) : end]))
        start, end = start - len(text), end - len(text)
    return kept


def cut(line: Line, room: int) -> Line:
    """At most `room` cells, ending in an ellipsis if anything was left out."""
    if width(line) <= room:
        return line
    line = [(style, steady(text)) for style, text in line]
    return [*part(line, 0, fitting(plain(line), room - 1)), ("dim", "…")] if room > 0 else []


def fit(line: Line, room: int) -> Line:
    """Exactly `room` cells."""
    line = cut(line, room)
    return [*line, ("", " " * (room - width(line)))]


def spread(left: Line, right: Line, room: int) -> Line:
    """`left` and `right` at the two ends of `room` cells; `left` gives way first."""
    right = cut(right, room)
    return [*fit(left, room - width(right)), *right]


def restyle(line: Line, style: str) -> Line:
    """Lays a style under the line's own."""
    return [(f"{style} {own}", text) for own, text in line]


def mark(line: Line, spans: Iterable[tuple[int, int]], style: str) -> Line:
    """Lays a style over the characters of each span. Spans are in order and do not overlap."""
    marked: Line = []
    done = 0
    for start, end in spans:
        marked += part(line, done, start)
        marked += [(f"{own} {style}", text) for own, text in part(line, start, end)]
        done = end
    return marked + part(line, done, len(plain(line))) if done else line


def breaks(text: str, room: int, hang: int = 0) -> Iterator[tuple[int, int]]:
    """The spans of the rows that the text wraps into; rows after the first are `hang` cells narrower."""
    start = 0
    while True:
        space = room - hang if start else room
        # Twice the room is enough to look at, even if every letter carries an accent.
        end = start + max(1, fitting(text[start : start + 2 * space + 2], space))
        if end >= len(text):
            yield start, len(text)
            return
        blank = text.rfind(" ", start, end + 1)
        if blank > start + (end - start) // 3 and char_width(text[end]) < 2:
            end = blank + 1
        yield start, end
        if end == len(text):
            return
        start = end


def wrap(line: Line, room: int, hang: int = 0) -> list[Line]:
    """Breaks between words where it can. A row may end in one space more than fits."""
    hang = hang if hang < room // 2 else 0
    return [
        [("", " " * hang), *part(line, start, end)] if start and hang else part(line, start, end)
        for start, end in breaks(plain(line), room, hang)
    ]
