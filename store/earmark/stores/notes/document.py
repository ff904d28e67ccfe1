"""A Markdown text as lines that can be replaced, while every other byte stays as it was.

The byte order mark and the line ends are taken off here and put back here; no other reader meets them.
"""

import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from earmark.stores.notes.markdown import escape_markers, find_spans, lines_with_markers, starts_comment

_BOM = "\ufeff"
_FRONT_MATTER_RULES = ("---", "...")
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
    opaque: set[int]
    has_unclosed: bool
    # Whether a `# ` line follows another heading. What it is depends on the headings around it.
    has_later_titles: bool


class Document:
    def __init__(self, text: str) -> None:
        self._bom = _BOM if text.startswith(_BOM) else ""
        text = text.removeprefix(_BOM)
        self._separator = "\r" if "\r" in text and "\n" not in text else "\n"
        has_returns = "\r" in text and self._separator == "\n"
        # New lines end as most lines do.
        self._usual_return = ""
        if has_returns and 2 * text.count("\r\n") >= text.count("\n"):
            self._usual_return = "\r"
        # Each of these keeps the carriage return that it had, so that mixed line ends survive.
        self._raw_lines = text.split(self._separator)
        # The last line, if it has no line end.
        self._unterminated = self._raw_lines.pop()
        if self._unterminated:
            self._raw_lines.append(self._unterminated + self._usual_return)
        # Without their ends. Change them through `splice` only.
        self.lines = list(self._raw_lines)
        if has_returns:
            self.lines = [line.rstrip("\r") for line in self.lines]
        self._scanned: _Structure | None = None
        self.is_changed = False

    @property
    def text(self) -> str:
        if self._unterminated and self._raw_lines[-1:] == [self._unterminated + self._usual_return]:
            return self._bom + self._separator.join([*self._raw_lines[:-1], self._unterminated])
        return self._bom + self._separator.join([*self._raw_lines, ""])

    def splice(self, start: int, end: int, lines: list[str]) -> None:
        """Replace the lines from `start` up to `end` with exactly these."""
        old = self.lines[start:end]
        if old == lines:
            return
        if self._unterminated and start < end == len(self.lines) and len(lines) == len(old):
            self._unterminated = lines[-1]
        returns = [raw.removeprefix(line) for raw, line in zip(self._raw_lines[start:end], old, strict=True)]
        returns += [self._usual_return] * (len(lines) - len(old))
        self._raw_lines[start:end] = [line + ending for line, ending in zip(lines, returns, strict=False)]
        self.lines[start:end] = lines
        if self._scanned is not None:
            self._scanned = _after_splice(self._scanned, start, old, lines)
        self.is_changed = True

    def write(self, start: int, end: int, lines: list[str]) -> None:
        """Splice in lines of newly escaped text. Comments among the old lines stay, below the new."""
        comments = []
        is_comment = False
        for at in range(start, end):
            if at not in self.opaque:
                is_comment = starts_comment(self.lines[at])
            if is_comment:
                comments.append(self.lines[at])
        if self.has_unclosed:
            lines = escape_markers(lines)
        self.splice(start, end, lines + comments)

    @property
    def front_matter(self) -> range | None:
        """The lines between the two rules of the front matter, if there is one."""
        first = next((at for at, line in enumerate(self.lines) if line.strip()), None)
        if first is None or self.lines[first].strip() != "---":
            return None
        for at in range(first + 1, len(self.lines)):
            if self.lines[at].rstrip() in _FRONT_MATTER_RULES:
                return range(first + 1, at)
            if self.lines[at].startswith("## "):
                break
        return None

    @property
    def body_start(self) -> int:
        front_matter = self.front_matter
        return 0 if front_matter is None else front_matter.stop + 1

    @property
    def opaque(self) -> set[int]:
        """The lines inside fences and comments, with their closers. None of them is structure."""
        return self._structure.opaque

    @property
    def has_unclosed(self) -> bool:
        """Whether someone left a fence or a comment open."""
        return self._structure.has_unclosed

    def headings(self, level: int, inside: Heading | None = None, containing: str = "") -> list[Heading]:
        starts, levels = self._structure.starts, self._structure.levels
        positions = range(len(starts))
        if inside:
            positions = range(bisect_right(starts, inside.start), bisect_left(starts, inside.end))
        return [
            self._heading(position)
            for position in positions
            if levels[position] == level and containing in self.lines[starts[position]]
        ]

    def heading_at(self, line: int) -> Heading:
        return self._heading(bisect_left(self._structure.starts, line))

    def next_heading(self, after: int, deepest: int = 6) -> int:
        """Return the line of the next heading down to that level, or the end of the text."""
        starts, levels = self._structure.starts, self._structure.levels
        for position in range(bisect_right(starts, after), len(starts)):
            if levels[position] <= deepest:
                return starts[position]
        return len(self.lines)

    def without_blank_ends(self, start: int, end: int) -> range:
        while end > start and not self.lines[end - 1].strip():
            end -= 1
        while start < end and not self.lines[start].strip():
            start += 1
        return range(start, end)

    def _heading(self, position: int) -> Heading:
        start, level = self._structure.starts[position], self._structure.levels[position]
        title = self.lines[start].strip().lstrip("#").strip()
        return Heading(level=level, title=title, start=start, end=self.next_heading(start, level))

    @property
    def _structure(self) -> _Structure:
        if self._scanned is None:
            self._scanned = self._scan()
        return self._scanned

    def _scan(self) -> _Structure:
        body_start = self.body_start
        spans, has_unclosed = find_spans(self.lines, body_start)
        opaque = {at for span in spans for at in range(span.opener + 1, span.closer + 1)}
        candidates = _heading_levels(self.lines[body_start:], body_start)
        found = {at: level for at, level in candidates.items() if at not in opaque}
        has_later_titles = 1 in list(found.values())[1:]
        if has_later_titles:
            found |= dict.fromkeys(_titles_below_sessions(self.lines, found), 2)
        levels = {at: level for at, level in found.items() if level > 1}
        return _Structure(
            starts=list(levels),
            levels=list(levels.values()),
            opaque=opaque,
            has_unclosed=has_unclosed,
            has_later_titles=has_later_titles,
        )


def is_heading(line: str) -> bool:
    return bool(_HEADING.match(line))


def _heading_levels(lines: list[str], first: int) -> dict[int, int]:
    """Return the level of each line that looks like a heading, by its number, counted from `first`."""
    matches = ((at, _HEADING.match(line)) for at, line in enumerate(lines, first) if "#" in line)
    return {at: len(found[1]) for at, found in matches if found}


def _titles_below_sessions(lines: list[str], levels: dict[int, int]) -> list[int]:
    """Return the `# ` lines below the last session. They count as sections, or they would be archived too.

    Elsewhere, `# run this` is more often a stray comment than a title.
    """
    titles: list[int] = []
    since_last_heading: list[int] = []
    is_in_log = False
    for at, level in levels.items():
        if level == 1:
            if is_in_log:
                since_last_heading.append(at)
            continue
        if level == 2:
            titles += since_last_heading
            is_in_log = "session log" in lines[at].lower()
        since_last_heading = []
    return titles + since_last_heading


def _after_splice(before: _Structure, start: int, old: list[str], new: list[str]) -> _Structure | None:
    """Update the structure without a second scan. None if other lines may have changed in meaning."""
    if start in before.opaque or lines_with_markers(old + new):
        return None
    if any(line.strip() in _FRONT_MATTER_RULES for line in old + new):
        return None
    added = _heading_levels(new, start)
    if before.has_later_titles or 1 in added.values():
        return None
    end, shift = start + len(old), len(new) - len(old)
    first, last = bisect_left(before.starts, start), bisect_left(before.starts, end)
    return before._replace(
        starts=[*before.starts[:first], *added, *(at + shift for at in before.starts[last:])],
        levels=[*before.levels[:first], *added.values(), *before.levels[last:]],
        opaque={at + shift if at >= end else at for at in before.opaque},
    )
