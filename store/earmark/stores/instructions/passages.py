"""An instruction file's bullets and paragraphs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from earmark.text.fences import code_blocks

_FRONT_MATTER = r"\A---[ \t]*\n(?:\w[\w-]*:.*\n)(?:.*\n)*?---[ \t]*$"
_BULLET = r" *(?:[-*+]|\d{1,9}[.)]) +(?=\S)"
_HEADING = r" {0,3}#{1,6}(?: +|$)"
_RULER = r" {0,3}([-=*_])(?: *\1){2,} *$"
_CODE_OR_COMMENT = r"(?s)`[^`\n]*`|<!--(?:(?!<!--).)*?-->"
_CODE_LINE = "\0"


class Passage(NamedTuple):
    # The number of its first line, from 1. The text has a line for each of the file's from there on.
    line: int
    text: str
    # The heading above it.
    section: str

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")


def split_lines(text: str) -> list[str]:
    """As an editor numbers them."""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").split("\n")


def front_matter(text: str) -> str:
    found = re.match(_FRONT_MATTER, "\n".join(split_lines(text)), re.MULTILINE)
    return found[0] if found else ""


def passages_of(text: str) -> list[Passage]:
    """Code belongs to the words that lead up to it. Front matter, comments and headings are no passages."""
    lines, code = _visible_lines(text)
    found: list[Passage] = []
    # Of each passage: its lines, and how far its bullet indents them.
    bodies: list[list[str]] = []
    section, indent, is_open = "", 0, False
    for at, line in enumerate(lines):
        if not line.strip():
            continue
        gap = at - (found[-1].line - 1 + len(bodies[-1])) if is_open else 0
        if at in code:
            joins = is_open and (at - 1 in code or not gap or bodies[-1][-1].rstrip("* ").endswith(":"))
        elif heading := re.match(_HEADING, line):
            section, is_open = line[heading.end() :].strip("# "), False
            continue
        elif re.match(_RULER, line):
            if is_open and not gap and not indent and len(bodies[-1]) == 1 and line.strip()[0] in "-=":
                found.pop()
                section = bodies.pop()[0]
            is_open = False
            continue
        else:
            joins = is_open and not gap and at - 1 not in code
        bullet = None if at in code else re.match(_BULLET, line)
        margin = len(line) - len(line.lstrip(" "))
        if not bullet and (joins or (is_open and 0 < indent <= margin)):
            bodies[-1] += [*[""] * gap, line[min(indent, margin) :]]
        else:
            indent, is_open = bullet.end() if bullet else 0, True
            found.append(Passage(at + 1, "", section))
            bodies.append([line[indent or margin :]])
    whole = (passage._replace(text="\n".join(body)) for passage, body in zip(found, bodies, strict=True))
    return [passage for passage in whole if not re.fullmatch(r"(?:@\S++\s*+)++", passage.text)]


def lines_of_code(lines: Sequence[str]) -> set[int]:
    """The places of those between fences."""
    return {at for block in code_blocks(lines) for at in range(block.start, block.end)}


def prose_of(text: str) -> str:
    """Without front matter, comments and code."""
    lines, code = _visible_lines(text)
    return re.sub(r"`[^`\n]*`", "`", "\n".join(line for at, line in enumerate(lines) if at not in code))


def as_bullet(text: str) -> str:
    first, *others = text.strip().split("\n")
    return "\n".join([f"- {first}", *(f"  {line}".rstrip() for line in others)])


def sentences_in(text: str) -> set[str]:
    """In a form that leaves out case, emphasis and where lines are broken, for comparing."""
    plain = " ".join(re.sub("[*`]", "", text).casefold().split())
    return set(re.split(r"[.!。](?: |$)", plain)) - {""}


def _visible_lines(text: str) -> tuple[list[str], set[int]]:
    """The lines with front matter and comments blanked, and the numbers of those in code, fences included."""
    lines = split_lines(text)
    if head := front_matter(text):
        lines[: head.count("\n") + 1] = [""] * (head.count("\n") + 1)
    code = {at for block in code_blocks(lines) for at in range(block.start - 1, block.end + 1)}
    if "<!--" in text:
        prose = "\n".join(_CODE_LINE if at in code else line for at, line in enumerate(lines))
        bare = re.sub(_CODE_OR_COMMENT, _without_comment, prose).split("\n")
        code = {at for at, line in enumerate(bare) if line == _CODE_LINE}
        lines = [lines[at] if at in code else line for at, line in enumerate(bare)]
    expanded = (line if at in code else line.expandtabs(4) for at, line in enumerate(lines))
    return [line.rstrip() for line in expanded], code


def _without_comment(found: re.Match[str]) -> str:
    return found[0] if found[0][0] == "`" else "\n" * found[0].count("\n")
