"""Writing any text so that it stays inside its entry, for us and for punched-memory, and reads back the same.

The escapes are Markdown's own: a backslash before a line that would be structure, and a character
reference such as `&#13;`. Where the format allows one line only, `↵` stands for a line break.
"""

import re

from earmark.notes.fences import FENCE_PREFIX, find_spans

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
