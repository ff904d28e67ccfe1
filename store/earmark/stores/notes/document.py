"""A Markdown text as lines that can be spliced, while every other byte stays as it was."""

import re
from bisect import bisect_left, bisect_right
from itertools import chain, repeat
from typing import NamedTuple

from earmark.stores.notes.markdown import defused, find_spans, marked_lines

BOM = "\ufeff"

_RULES = ("---", "...")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s|$)")


class Heading(NamedTuple):
    level: int
    title: str
    start: int
    # The next heading of the same or a higher rank, or the end of the text.
    end: int


class _Structure(NamedTuple):
    # The line of every heading, and its level.
    starts: list[int]
    levels: list[int]
    # Lines inside fences and comments.
    opaque: set[int]
    has_unclosed: bool
    # Whether a `# ` line follows another heading. What it is depends on the headings around it.
    has_titles: bool


class Document:
    def __init__(self, text: str) -> None:
        self._bom = BOM if text.startswith(BOM) else ""
        text = text.removeprefix(BOM)
        self._separator = "\r" if "\r" in text and "\n" not in text else "\n"
        # Each of these keeps the carriage return that it had, so that mixed line ends survive.
        self._raw = text.split(self._separator)
        has_returns = "\r" in text and self._separator == "\n"
        self._return = "\r" if has_returns and 2 * text.count("\r\n") >= text.count("\n") else ""
        self._unterminated = self._raw.pop()
        if self._unterminated:
            self._raw.append(self._unterminated + self._return)
        # Without their ends. Change them through `splice` only.
        self.lines = [line.rstrip("\r") for line in self._raw] if has_returns else list(self._raw)
        self._scanned: _Structure | None = None
        self.is_changed = False

    @property
    def text(self) -> str:
        if self._unterminated and self._raw[-1:] == [self._unterminated + self._return]:
            return self._bom + self._separator.join([*self._raw[:-1], self._unterminated])
        return self._bom + self._separator.join([*self._raw, ""])

    def splice(self, start: int, end: int, lines: list[str]) -> None:
        old = self.lines[start:end]
        if old == lines:
            return
        if self._unterminated and start < end == len(self.lines) and len(lines) == len(old):
            self._unterminated = lines[-1]
        old_returns = [raw[len(line) :] for raw, line in zip(self._raw[start:end], old, strict=True)]
        self._raw[start:end] = map(str.__add__, lines, chain(old_returns, repeat(self._return)))
        self.lines[start:end] = lines
        self._scanned = self._scanned and _after_splice(self._scanned, start, old, lines)
        self.is_changed = True

    def write(self, start: int, end: int, lines: list[str]) -> None:
        """Splices lines that hold newly escaped text. Comments among the old lines stay, below the new."""
        comments, is_comment = [], False
        for at in range(start, end):
            is_comment = is_comment if at in self.opaque else self.lines[at].lstrip().startswith("<!--")
            comments += [self.lines[at]] if is_comment else []
        self.splice(start, end, (defused(lines) if self.has_unclosed else lines) + comments)

    @property
    def front_matter(self) -> range | None:
        """The lines between its two rules."""
        first = next((number for number, line in enumerate(self.lines) if line.strip()), None)
        if first is None or self.lines[first].strip() != "---":
            return None
        for number in range(first + 1, len(self.lines)):
            if self.lines[number].rstrip() in _RULES:
                return range(first + 1, number)
            if self.lines[number].startswith("## "):
                break
        return None

    @property
    def body_start(self) -> int:
        front_matter = self.front_matter
        return 0 if front_matter is None else front_matter.stop + 1

    @property
    def opaque(self) -> set[int]:
        return self._structure.opaque

    @property
    def has_unclosed(self) -> bool:
        return self._structure.has_unclosed

    def headings(self, level: int, inside: Heading | None = None, containing: str = "") -> list[Heading]:
        starts, levels = self._structure[:2]
        first = bisect_right(starts, inside.start) if inside else 0
        last = bisect_left(starts, inside.end) if inside else len(starts)
        return [
            self._heading(position)
            for position in range(first, last)
            if levels[position] == level and containing in self.lines[starts[position]]
        ]

    def heading_at(self, line: int) -> Heading:
        return self._heading(bisect_left(self._structure.starts, line))

    def next_heading(self, after: int, deepest: int = 6) -> int:
        """The line of the next heading down to that level, or the end of the text."""
        starts, levels = self._structure[:2]
        positions = range(bisect_right(starts, after), len(starts))
        return next((starts[at] for at in positions if levels[at] <= deepest), len(self.lines))

    def without_blank_ends(self, start: int, end: int) -> range:
        while end > start and not self.lines[end - 1].strip():
            end -= 1
        while start < end and not self.lines[start].strip():
            start += 1
        return range(start, end)

    def _heading(self, position: int) -> Heading:
        start, level = self._structure.starts[position], self._structure.levels[position]
        title = self.lines[start].strip().lstrip("#").strip()
        return Heading(level, title, start, self.next_heading(start, level))

    @property
    def _structure(self) -> _Structure:
        if self._scanned is None:
            self._scanned = self._scan()
        return self._scanned

    def _scan(self) -> _Structure:
        body_start = self.body_start
        spans, has_unclosed = find_spans(self.lines, body_start)
        opaque = {number for span in spans for number in range(span.opener + 1, span.closer + 1)}
        found = {
            at: level for at, level in _levels(self.lines, 0).items() if at >= body_start and at not in opaque
        }
        has_titles = 1 in list(found.values())[1:]
        appendices = _appendices(self.lines, found) if has_titles else set()
        levels = {at: max(level, 2) for at, level in found.items() if level > 1 or at in appendices}
        return _Structure(list(levels), list(levels.values()), opaque, has_unclosed, has_titles)


def _appendices(lines: list[str], levels: dict[int, int]) -> set[int]:
    """The titles below the last session. They count as sections, or they would be archived with it.

    Elsewhere, `# run this` is more often a stray comment than a title.
    """
    titles: set[int] = set()
    pending: set[int] = set()
    is_in_log = False
    for at, level in levels.items():
        if level == 1:
            pending |= {at} if is_in_log else set()
            continue
        if level == 2:
            titles |= pending
            is_in_log = "session log" in lines[at].lower()
        pending = set()
    return titles | pending


def _levels(lines: list[str], first: int) -> dict[int, int]:
    matches = ((at, _HEADING.match(line)) for at, line in enumerate(lines, first) if "#" in line)
    return {at: len(found[1]) for at, found in matches if found}


def _after_splice(before: _Structure, start: int, old: list[str], new: list[str]) -> _Structure | None:
    """Spares a large file a second scan. None if more than those lines may have changed in meaning."""
    if start in before.opaque or marked_lines(old + new) or any(line.strip() in _RULES for line in old + new):
        return None
    end, shift, added = start + len(old), len(new) - len(old), _levels(new, start)
    if before.has_titles or 1 in added.values():
        return None
    first, last = bisect_left(before.starts, start), bisect_left(before.starts, end)
    return _Structure(
        [*before.starts[:first], *added, *(at + shift for at in before.starts[last:])],
        [*before.levels[:first], *added.values(), *before.levels[last:]],
        {at + shift if at >= end else at for at in before.opaque},
        before.has_unclosed,
        before.has_titles,
    )


def is_heading(line: str) -> bool:
    return bool(_HEADING.match(line))
