"""The Markdown syntax that matters to a pi.md: where fences and comments stand, and how text is escaped.

Nothing inside a fence or a comment is a heading or an entry. Text is escaped so that neither earmark nor
punched-memory takes any of it for structure, and so that it reads back as it was given.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Stands for a line break in a title or a list item, which must stay on one line.
LINE_BREAK = "↵"

# Stands for a blank line where a real one would end the text for punched-memory. It looks blank, but is no space.
_BLANK_LINE = "\u2800"

_COMMENT_START = "<!--"
_COMMENT_END = "-->"
_MARKERS = ("```", "~~~", _COMMENT_START, _COMMENT_END)
# punched-memory puts a text's first line after its label, so a fence may open there, as after a bullet.
_FENCE_PREFIX = r"(?:[-*+] |\*\*[^*]+\*\* ?)"
_FENCE_OPENER = rf"\s*(?P<prefix>{_FENCE_PREFIX}\s*)?(?P<marker>`{{3,}}+(?!.*`)|~{{3,}}+)"
# A section, decision or session heading as punched-memory writes it.
_NOTES_HEADING = r"## [^\w\s]+ \w|### (?:\d{4}-\d\d-\d\d —|🪡)"

# What is always written as a character reference, such as `&#27;`.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff↵\u2800]|&(?=#[0-9]{1,5};)"
# The starts of a line that may need a backslash before them.
_STRUCTURE = rf"##|#(?:\s|$)|\*\*|{_FENCE_PREFIX}?\s*(?:```|~~~)|<!--|[-=]+\s*$|$"
# Only these signs are read from references, so that someone's note about `&#39;` keeps its meaning.
_ESCAPED_SIGNS = f"&*#`~<>—{LINE_BREAK}{_BLANK_LINE}\ufeff"


class Span(NamedTuple):
    """A fence or a comment of several lines."""

    opener: int
    closer: int
    # A fence whose opener stands alone on its line.
    is_plain_fence: bool


def find_spans(lines: list[str], start: int = 0) -> tuple[list[Span], bool]:
    """Return the fences and comments from `start` on, and whether any was left open.

    One that was left open counts as ordinary text, or it would hide the rest of the file.
    """
    marked = [at for at in lines_with_markers(lines) if at >= start]
    spans: list[Span] = []
    # These two remember failed searches, which keeps the whole search linear: for each first character,
    # the length of the shortest opener that found no closer; for each marker, the line that cut it off.
    unclosed: dict[str, int] = {}
    cut_off: dict[str, int] = {}
    for position, at in enumerate(marked):
        if spans and at <= spans[-1].closer:
            continue
        line = lines[at]
        if fence := re.match(_FENCE_OPENER, line):
            marker, is_plain_fence = fence["marker"], not fence["prefix"]
        elif starts_comment(line) and _COMMENT_END not in line:
            marker, is_plain_fence = _COMMENT_START, False
        else:
            continue
        if marker[0] in unclosed and len(marker) >= unclosed[marker[0]]:
            continue
        if at < cut_off.get(marker, 0):
            continue
        following = (marked[later] for later in range(position + 1, len(marked)))
        end = _find_end(marker, lines, at, following)
        if end is None:
            unclosed[marker[0]] = len(marker)
        elif _closes(marker, lines[end]):
            spans.append(Span(opener=at, closer=end, is_plain_fence=is_plain_fence))
        else:
            cut_off[marker] = end
    return spans, bool(unclosed or cut_off)


def lines_with_markers(lines: list[str]) -> list[int]:
    """Return the numbers of the lines that may open or close a fence or a comment."""
    # Searching the joined text is quicker than asking each line.
    text = "\n".join(lines)
    found = set()
    for marker in _MARKERS:
        # Looking for one character is quicker still, and most files have no `~` or `<` at all.
        if marker[0] not in text:
            continue
        line = counted = 0
        for match in re.finditer(f"{marker}.*", text):
            line += text.count("\n", counted, match.start())
            counted = match.start()
            found.add(line)
    return sorted(found)


def starts_comment(line: str) -> bool:
    return line.lstrip().startswith(_COMMENT_START)


def _find_end(marker: str, lines: list[str], opener: int, marked: Iterator[int]) -> int | None:
    """Return the line of the closer, or of the next fence's opener if this fence was cut off.

    punched-memory cuts a Why at its first blank line, even inside a fence. Read strictly, that fence would
    run to the end of the next one, and hide every section in between.
    """
    has_passed_heading = False
    searched = opener
    for at in marked:
        if _closes(marker, lines[at]):
            return at
        if not has_passed_heading:
            has_passed_heading = any(re.match(_NOTES_HEADING, line) for line in lines[searched:at])
            searched = at
        if has_passed_heading:
            fence = re.match(_FENCE_OPENER, lines[at])
            if fence and fence["marker"] == marker:
                return at
    return None


def _closes(marker: str, line: str) -> bool:
    if marker == _COMMENT_START:
        return _COMMENT_END in line
    bare = line.strip()
    return bare.startswith(marker) and not bare.strip(marker[0])


def trimmed(text: str) -> str:
    """Drop blank lines at the start and space at the end, which the format cannot tell from layout."""
    first_sign = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, first_sign) + 1 :].rstrip()


def escape_line(text: str) -> str:
    """Escape a title or a list item, as one line."""
    escaped = re.sub(rf"{_UNSAFE}|<(?=!--)|^(?:#(?=#*\s)|`(?=``)|~(?=~~))", _to_reference, text.strip())
    return escaped.replace("\n", LINE_BREAK)


def escape_bold(line: str) -> str:
    """Make an escaped line fit to stand between `**` and `**`."""
    return re.sub(r"\*(?=\*|$)|^\*", _to_reference, line)


def escape_code(text: str) -> str:
    """Escape a text, such as a path, that will stand between backticks."""
    return escape_line(text).replace("`", reference("`"))


def unescape_line(line: str) -> str:
    return _read_references(line.strip().replace(LINE_BREAK, "\n"))


def escape_prose(text: str, *, tight: bool = False) -> list[str]:
    """Escape a text as lines. `tight` is for Why and Trade-offs, which punched-memory ends at a blank line
    or at bold text.
    """
    if not text.strip():
        return []
    lines = re.sub(rf"{_UNSAFE}|^\s", _to_reference, trimmed(text)).split("\n")
    spans, _ = find_spans(lines)
    fenced = {at for span in spans if span.is_plain_fence for at in range(span.opener, span.closer + 1)}
    for at, line in enumerate(lines):
        found = re.match(rf"(\s*+)(\\*+)(?:{_STRUCTURE})", line)
        if not found:
            continue
        indent, backslashes = found.groups()
        if not line.strip():
            if tight:
                lines[at] += _BLANK_LINE
        elif backslashes or _needs_backslash(line.lstrip(), tight=tight, is_fenced=at in fenced):
            lines[at] = f"{indent}\\{line.removeprefix(indent)}"
    return lines


def _needs_backslash(line: str, *, tight: bool, is_fenced: bool) -> bool:
    """Code stays readable. But punched-memory knows no fences, so what it acts on is escaped there too."""
    if not line.startswith("**"):
        return line.startswith("##") or not is_fenced
    if tight or re.match(r"(?i)\*\*\W*(?:title|summary)", line):
        return True
    return not is_fenced and ("```" in line or "~~~" in line)


def unescape_prose(lines: list[str]) -> str:
    bare = []
    for line in lines:
        if "\\" in line:
            line = re.sub(rf"^(\s*+)\\(?=\\*+(?:{_STRUCTURE}))", r"\1", line)
        elif line.lstrip() == _BLANK_LINE:
            line = line.removesuffix(_BLANK_LINE)
        bare.append(line)
    return _read_references(trimmed("\n".join(bare)))


def escape_markers(lines: list[str]) -> list[str]:
    """Keep escaped lines from closing a fence or a comment that someone left open further up.

    Their own fences become ordinary text, so a `# ` line inside those is escaped too.
    """
    opening = rf"^(\s*{_FENCE_PREFIX}?\s*)(?=```|~~~|<!--|#(?:\s|$))(.)"
    escaped = [re.sub(opening, lambda found: found[1] + reference(found[2]), line) for line in lines]
    return [line.replace(_COMMENT_END, "--" + reference(">")) for line in escaped]


def reference(character: str) -> str:
    """Return the character as an HTML reference."""
    return f"&#{ord(character)};"


def _to_reference(found: re.Match[str]) -> str:
    return reference(found[0])


def _from_reference(found: re.Match[str]) -> str:
    character = chr(int(found[1]))
    is_control = character < " " or "\x7f" <= character <= "\x9f"
    if is_control or character.isspace() or character in _ESCAPED_SIGNS:
        return character
    return found[0]


def _read_references(text: str) -> str:
    if "&#" not in text:
        return text
    return re.sub("&#([0-9]{1,5});", _from_reference, text)
