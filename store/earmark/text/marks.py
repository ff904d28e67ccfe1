"""Where a query's words stand in a text, for highlighting and for choosing the passage to show."""

import re
from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache

from earmark.text.clean import one_line
from earmark.text.words import FOLDED, MAX_INDEXED_CHARACTERS

MAX_SPANS = 2000
# Shorter marks would light up the inside of every other word.
_SHORTEST_INSIDE = 3
# So short a word begins many others by chance.
_LONGEST_KEPT_WHOLE = 3


class Correction(str):
    """A mark that a term of the query was read as, such as `files` for `fiels`."""

    term: str

    def __new__(cls, word: str, term: str) -> "Correction":
        correction = super().__new__(cls, word)
        correction.term = term
        return correction


def strictest_marks(text: str, marks: Sequence[str], *, is_related: bool = False) -> tuple[str, ...]:
    """Those by which this text matched. Where it holds `when`, neither `then` nor `elsewhen` is a match.

    A space at either end of one stands for the edge of a word.
    """
    lower = text.lower()
    kept = []
    for term in (mark for mark in marks if not isinstance(mark, Correction)):
        if held := _form_held(text, lower, term, may_be_inside=not is_related):
            kept.append(held)
            continue
        # Accents may hide it, and the rest of a conversation may hold it.
        kept.append(f" {term}")
        kept += [f" {mark} " for mark in marks if isinstance(mark, Correction) and mark.term == term]
    return tuple(kept)


def _form_held(text: str, lower: str, term: str, *, may_be_inside: bool) -> str | None:
    if term not in lower:
        return None
    if term.isalpha() and re.search(f"{term.capitalize()}(?<=[a-z]{term.capitalize()})", text):
        # It begins a part of a camelCase word.
        return term
    forms = [f" {term} ", f" {term}"] if len(term) <= _LONGEST_KEPT_WHOLE else [f" {term}"]
    if may_be_inside:
        forms.append(term)
    return next((form for form in forms if _pattern(form).search(lower)), None)


def match_spans(text: str, marks: Sequence[str]) -> list[tuple[int, int]]:
    """The start and end of each stretch of `text` that is one of `Results.marks`, in order."""
    if not marks:
        return []
    folded, origins = _folded_with_origins(text)
    spans = []
    for match in _pattern(*marks).finditer(folded):
        start, end = match.span()
        spans.append((origins[start], origins[end - 1] + 1) if origins else (start, end))
        if len(spans) == MAX_SPANS:
            break
    return spans


@lru_cache(maxsize=256)
def _pattern(*marks: str) -> re.Pattern[str]:
    def alternative(mark: str) -> str:
        words = mark.strip(" ")
        first, rest = re.escape(words[:1]), re.escape(words[1:]).replace(r"\ ", r"[\W_]+")
        starts_word = mark.startswith(" ") or (len(mark) < _SHORTEST_INSIDE and mark.isalnum())
        if starts_word and first.isascii() and first.isalnum():
            # Looking back only after the first letter lets the search skip to that letter.
            first += "(?<![a-z0-9].)"
        if mark.endswith(" ") and words.isascii() and words[-1:].isalnum():
            rest += "(?![a-z0-9])"
        return first + rest

    return re.compile("|".join(map(alternative, sorted(marks, key=lambda mark: -len(mark.strip())))))


def _folded_with_origins(text: str) -> tuple[str, list[int]]:
    """Also each folded character's place in `text`; left empty where the two line up."""
    if text.isascii():
        return text.lower(), []
    if all(len(FOLDED[ord(character)]) == 1 for character in set(text)):
        return text.translate(FOLDED), []
    pieces = [FOLDED[ord(character)] for character in text]
    return "".join(pieces), [place for place, piece in enumerate(pieces) for _ in piece]


def excerpt(text: str, marks: Sequence[str], length: int) -> str:
    """One clean line of at most `length` characters, from the passage that shows the most marks."""
    start = _best_start(text, match_spans(text[:MAX_INDEXED_CHARACTERS], marks), length)
    # Generous, since cleaning collapses indentation and drops escape sequences.
    end = start + 8 * length + 400
    line = ("…" if start else "") + one_line(text[start:end])
    if len(line) > length or end < len(text):
        return line[: max(length - 1, 0)].rstrip() + "…"
    return line


def _best_start(text: str, spans: list[tuple[int, int]], length: int) -> int:
    lead = length // 5
    room = length - lead - 2

    def variety(first: int) -> tuple[int, int]:
        """Distinct matches in view, then the longest of them: a whole phrase beats its scattered words."""
        found = matches[first : bisect(ends, spans[first][0] + room, first, min(first + 12, len(ends)))]
        return len(set(" ".join(found).split())), max(map(len, found), default=0)

    if not spans:
        return 0
    ends, matches = [end for _, end in spans], [text[start:end].lower() for start, end in spans]
    best = max(range(min(len(spans), 200)), key=variety)
    anchor = spans[best][0]
    last_end = max(
        [end for _, end in spans[best : best + 12] if end - anchor <= room], default=spans[best][1]
    )
    # Near the text's end there is room to show more of what leads up to the match.
    lead = max(lead, length - 2 - (len(text) - anchor))
    if last_end < length or anchor <= lead:
        return 0
    space = re.search(r"\s", text[anchor - lead : anchor])
    return anchor - lead + (space.end() if space else 0)
