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


LINE_BREAK = "↵"

_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff↵]|&(?=#[0-9]{1,5};)"
_STRUCTURE = rf"##|#(?:\s|$)|\*\*|{FENCE_PREFIX}?\s*(?:```|~~~)|<!--|[-=]+\s*$|$"
# Only these are read as references, so that someone's note about `&#39;` keeps its meaning.
_ESCAPED_SIGNS = f"&*#`~<>—{LINE_BREAK}\ufeff"


def trimmed(text: str) -> str:
    """Without blank lines at the start and space at the end, which the format cannot tell from layout."""
    bare = text.lstrip()
    return text[text.rfind("\n", 0, len(text) - len(bare)) + 1 :].rstrip()


def escape_line(text: str) -> str:
    """For a title or a list item."""
    escaped = re.sub(rf"{_UNSAFE}|<(?=!--)|^(?:#(?=#*\s)|`(?=``)|~(?=~~))", _reference, text.strip())
    return escaped.replace("\n", LINE_BREAK)


def escape_bold(line: str) -> str:
    """For an escaped line that goes between `**` and `**`."""
    return re.sub(r"\*(?=\*|$)|^\*", _reference, line)


def escape_code(text: str) -> str:
    """For a path, between backticks."""
    return re.sub("`", _reference, escape_line(text))


def unescape_line(line: str) -> str:
    return _dereferenced(line.strip().replace(LINE_BREAK, "\n"))


def escape_prose(text: str, *, tight: bool = False) -> list[str]:
    """`tight` is for Why and Trade-offs, which punched-memory ends at a blank line or at bold text."""
    if not text.strip():
        return []
    lines = re.sub(rf"{_UNSAFE}|^\s", _reference, trimmed(text)).split("\n")
    # Code stays readable. But punched-memory knows no fences, so what it would act on is escaped there too.
    fences = [span for span in find_spans(lines)[0] if span.is_plain_fence]
    fenced = {number for span in fences for number in range(span.opener, span.closer + 1)}
    for number, line in enumerate(lines):
        found = re.match(rf"(\s*+)(\\*+)({_STRUCTURE})", line)
        if found and (found[2] or _is_harmful(line.lstrip(), tight, number in fenced)):
            lines[number] = f"{found[1]}\\{line[found.end(1) :]}"
    return lines


def _is_harmful(line: str, tight: bool, fenced: bool) -> bool:
    if not line:
        return tight
    if line.startswith("**"):
        is_label = re.match(r"(?i)\*\*\W*(?:title|summary)", line)
        return tight or bool(is_label) or (not fenced and ("```" in line or "~~~" in line))
    return line.startswith("##") or not fenced


def unescape_prose(lines: list[str]) -> str:
    bare = [
        re.sub(rf"^(\s*+)\\(?=\\*+(?:{_STRUCTURE}))", r"\1", line) if "\\" in line else line for line in lines
    ]
    return _dereferenced(trimmed("\n".join(bare)))


def defused(lines: list[str]) -> list[str]:
    """Escaped lines that cannot close a fence or a comment which someone left open further up.

    Their own fences become mere text, and so must what those sheltered.
    """
    opening = rf"^(\s*{FENCE_PREFIX}?\s*)(?=```|~~~|<!--|#(?:\s|$))(.)"
    return [
        re.sub(opening, lambda found: f"{found[1]}&#{ord(found[2])};", line).replace("-->", "--&#62;")
        for line in lines
    ]


def _reference(found: re.Match[str]) -> str:
    return f"&#{ord(found[0])};"


def _dereferenced(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        sign = chr(int(found[1]))
        is_control = sign < " " or "\x7f" <= sign <= "\x9f"
        return sign if is_control or sign.isspace() or sign in _ESCAPED_SIGNS else found[0]

    return re.sub("&#([0-9]{1,5});", character, text) if "&#" in text else text
