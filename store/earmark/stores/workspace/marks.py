"""What an erasure tells other machines: a digest of each line that its author saw, and never the line.

A mark is stored as the id of a tombstone, so every database, export and remote carries it, also those of a
version that does not understand it. How a mark is derived must therefore never change.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from earmark.item import derived_id
from earmark.stores.base import ERASED

# Where the line is looked for besides its own item: nowhere; in summaries; also in versions that a conflict
# made of a record; also in any entry of pi.md, since an edit by hand leaves no trace of where a line came from.
Reach = Literal["own", "summary", "record", "entry"]

# Shorter lines, such as "done", would match text that has nothing to do with them.
SHORTEST_LINE = 6
_SHORTEST_INSIDE_LINE = 12
_MARK = r"(\w+):(own|summary|record|entry):([1-9][0-9]{0,6}\.[0-9a-f]{3}\.[0-9a-f]+)"
_LIST_MARKER = r"\s*(?:(?:[-*+•]|\d{1,4}[.)])\s+(?:\[.?\]\s*)?)?"
_WORD = rf"{re.escape(ERASED)}|&#?\w+;|([^\W_]+)"


class Mark(NamedTuple):
    # The record or entry row that held the line.
    owner: str
    reach: str
    # The number of words, a little of a digest of the first, and a digest of them all.
    phrase: str

    @property
    def id(self) -> str:
        return ":".join(self)


def marks_in(tombstones: Iterable[str]) -> list[Mark]:
    return [Mark(*found.groups()) for id_ in tombstones if (found := re.fullmatch(_MARK, id_))]


def phrases_of(texts: Iterable[str]) -> list[str]:
    """Case, signs, spacing and a list's marker do not count."""
    parts = (part for text in texts for line in text.split("\n") for part in line.split(ERASED))
    spelt = ([word[1].casefold() for word in _words(part)] for part in parts)
    return list(dict.fromkeys(_phrase(words) for words in spelt if words))


def has_words(text: str) -> bool:
    return any(map(_words, text.split("\n")))


def cut_stretches(old: str, new: str) -> list[str]:
    """What was cut out of a text, given the same version of it before and after."""
    if new.count(ERASED) <= old.count(ERASED):
        return []
    lines = set(new.split("\n"))
    blanked = sorted((line for line in lines if ERASED in line), key=lambda line: (-len(line), line))
    patterns = ["(.+?)".join(map(re.escape, line.split(ERASED))) for line in blanked]
    stretches: list[str] = []
    for line in old.split("\n"):
        matches = filter(None, (re.fullmatch(pattern, line) for pattern in patterns))
        if line not in lines and (found := next(matches, None)):
            stretches += [stretch for stretch in found.groups() if stretch != ERASED]
    return stretches


class Found(NamedTuple):
    phrase: str
    text: str
    start: int
    is_whole_line: bool

    @property
    def is_telling(self) -> bool:
        """Whether it can be taken for the erased line even where that never stood."""
        if self.is_whole_line:
            return len(self.text) >= SHORTEST_LINE and not self.text.endswith(":")
        return len(self.text) >= _SHORTEST_INSIDE_LINE


class Finder:
    """Finds marked lines in a text, also inside longer lines."""

    def __init__(self, phrases: Collection[str]) -> None:
        self._phrases = set(phrases)
        self._lengths: dict[str, set[int]] = {}
        for phrase in phrases:
            length, opening, _ = phrase.split(".")
            self._lengths.setdefault(opening, set()).add(int(length))
        self._lengths_by_word: dict[str, set[int]] = {}

    def find(self, text: str) -> list[Found]:
        return [found for line in text.split("\n") for found in self._in_line(line)] if self._phrases else []

    def cut(self, text: str, is_unwanted: Callable[[Found], bool]) -> str:
        """Puts ERASED in the place of each."""
        if not self._phrases:
            return text
        return "\n".join(self._cut_line(line, is_unwanted) for line in text.split("\n"))

    def _cut_line(self, line: str, is_unwanted: Callable[[Found], bool]) -> str:
        kept, end = "", 0
        for found in filter(is_unwanted, self._in_line(line)):
            if found.start >= end:
                kept += line[end : found.start] + ERASED
            end = max(end, found.start + len(found.text))
        return kept + line[end:]

    def _in_line(self, line: str) -> Iterator[Found]:
        """From left to right, and the longest first."""
        words = _words(line)
        spelt = [word[1].casefold() for word in words]
        for at, first in enumerate(spelt):
            if first not in self._lengths_by_word:
                self._lengths_by_word[first] = self._lengths.get(_opening(first), set())
            for length in sorted(self._lengths_by_word[first], reverse=True):
                if at + length > len(words):
                    continue
                phrase = _phrase(spelt[at : at + length])
                if phrase not in self._phrases:
                    continue
                start, end = words[at].start(), words[at + length - 1].end()
                if is_whole_line := length == len(words):
                    start, end = _after_marker(line), len(line.rstrip())
                yield Found(phrase, line[start:end], start, is_whole_line)


def _after_marker(line: str) -> int:
    marker = re.match(_LIST_MARKER, line)
    return marker.end() if marker else 0


def _words(line: str) -> list[re.Match[str]]:
    return [found for found in re.compile(_WORD).finditer(line, _after_marker(line)) if found[1]]


def _opening(word: str) -> str:
    """Enough to pass over most words of a text, and too little to tell the word."""
    return derived_id(word)[:3]


def _phrase(words: list[str]) -> str:
    return f"{len(words)}.{_opening(words[0])}.{derived_id(*words)}"
