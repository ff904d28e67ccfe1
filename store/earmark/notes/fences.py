"""Code fences and HTML comments: the parts of a Markdown text where nothing is a heading or an entry."""

import re
from typing import NamedTuple

# punched-memory puts a text's first line after its label, so a fence may open there, as after a bullet.
FENCE_PREFIX = r"(?:[-*+] |\*\*[^*]+\*\* ?)"

_OPENER = rf"\s*({FENCE_PREFIX}\s*)?(`{{3,}}(?!.*`)|~{{3,}}+)"
_COMMENT = "<!--"


class Span(NamedTuple):
    opener: int
    closer: int
    # A fence whose opener stands alone on its line.
    is_plain_fence: bool


def find_spans(lines: list[str], start: int = 0) -> tuple[list[Span], bool]:
    """Also says whether one was never closed. Such an opener is mere text, or it would hide all the rest."""
    marked = [
        number
        for number, line in enumerate(lines[start:], start)
        if "```" in line or "~~~" in line or "-->" in line or _COMMENT in line
    ]
    spans: list[Span] = []
    # The shortest opener of each sort that found no closer; remembering it keeps the search linear.
    unclosed: dict[str, int] = {}
    for position, number in enumerate(marked):
        if spans and number <= spans[-1].closer:
            continue
        line = lines[number]
        fence = re.match(_OPENER, line)
        if not fence and (not line.lstrip().startswith(_COMMENT) or "-->" in line):
            continue
        marker = fence[2] if fence else _COMMENT
        if len(marker) >= unclosed.get(marker[0], len(marker) + 1):
            continue
        following = (marked[later] for later in range(position + 1, len(marked)))
        closer = next((later for later in following if _closes(marker, lines[later])), None)
        if closer is None:
            unclosed[marker[0]] = len(marker)
        else:
            spans.append(Span(number, closer, bool(fence and not fence[1])))
    return spans, bool(unclosed)


def _closes(marker: str, line: str) -> bool:
    if marker == _COMMENT:
        return "-->" in line
    bare = line.strip()
    return bare.startswith(marker) and not bare.strip(marker[0])
