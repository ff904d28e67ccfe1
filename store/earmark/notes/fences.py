"""Code fences and HTML comments: the parts of a Markdown text where nothing is a heading or an entry."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# punched-memory puts a text's first line after its label, so a fence may open there, as after a bullet.
FENCE_PREFIX = r"(?:[-*+] |\*\*[^*]+\*\* ?)"

_OPENER = rf"\s*({FENCE_PREFIX}\s*)?(`{{3,}}+(?!.*`)|~{{3,}}+)"
_NOTES_HEADING = r"## [^\w\s]+ \w|### (?:\d{4}-\d\d-\d\d —|🪡)"
_COMMENT = "<!--"
_MARKERS = ("```", "~~~", _COMMENT, "-->")


class Span(NamedTuple):
    opener: int
    closer: int
    # A fence whose opener stands alone on its line.
    is_plain_fence: bool


def find_spans(lines: list[str], start: int = 0) -> tuple[list[Span], bool]:
    """Also says whether one was never closed. Such an opener is mere text, or it would hide all the rest."""
    marked = [at for at in marked_lines(lines) if at >= start]
    spans: list[Span] = []
    # The shortest opener of each sort that found no closer; remembering it keeps the search linear.
    unclosed: dict[str, int] = {}
    # Likewise, up to which line each marker is known to be cut off.
    cut_off: dict[str, int] = {}
    for position, number in enumerate(marked):
        if spans and number <= spans[-1].closer:
            continue
        line = lines[number]
        fence = re.match(_OPENER, line)
        if not fence and (not line.lstrip().startswith(_COMMENT) or "-->" in line):
            continue
        marker = fence[2] if fence else _COMMENT
        if len(marker) >= unclosed.get(marker[0], len(marker) + 1) or number < cut_off.get(marker, 0):
            continue
        following = (marked[later] for later in range(position + 1, len(marked)))
        end = _end_of(marker, lines, number, following)
        if end is None:
            unclosed[marker[0]] = len(marker)
        elif _closes(marker, lines[end]):
            spans.append(Span(number, end, bool(fence and not fence[1])))
        else:
            cut_off[marker] = end
    return spans, bool(unclosed or cut_off)


def marked_lines(lines: list[str]) -> list[int]:
    """Those that may open or close one. Searching the joined text is quicker than asking each line."""
    text, found = "\n".join(lines), set()
    for needle in _MARKERS:
        line = counted = 0
        # Looking for one character is quicker still, and most files have no `~` or `<` at all.
        position = text.find(needle) if needle[0] in text else -1
        while position >= 0:
            line += text.count("\n", counted, position)
            counted = position
            found.add(line)
            line_end = text.find("\n", position)
            position = text.find(needle, line_end) if line_end >= 0 else -1
    return sorted(found)


def _end_of(marker: str, lines: list[str], opener: int, marked: Iterator[int]) -> int | None:
    """The closer, or the next fence's opener if this one was cut off.

    punched-memory cuts a Why at its first blank line, even inside a fence. Read strictly, that fence would
    run to the end of the next one, and hide every section in between.
    """
    has_passed_notes, searched = False, opener
    for at in marked:
        if _closes(marker, lines[at]):
            return at
        has_passed_notes = has_passed_notes or any(
            re.match(_NOTES_HEADING, line) for line in lines[searched:at]
        )
        searched = at
        if has_passed_notes and (inner := re.match(_OPENER, lines[at])) and inner[2] == marker:
            return at
    return None


def _closes(marker: str, line: str) -> bool:
    if marker == _COMMENT:
        return "-->" in line
    bare = line.strip()
    return bare.startswith(marker) and not bare.strip(marker[0])
