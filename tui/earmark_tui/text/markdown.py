"""Markdown, one source line at a time.

A full parser would lose the line numbers that passages are chosen by, and would cost a long message's whole
length on every key. Here a line is styled only when it comes into view.
"""

import re
from typing import NamedTuple

from earmark_tui.shell.cells import Line, fit, part, plain, restyle, width

_BLOCK = r"( *)(?:(#{1,6}) +|([-*+]|\d{1,9}[.)]) +(?:\[([ xX])\] +)?|(>) ?)?"
# Every span is bounded, so that a line full of unclosed markers stays cheap.
_INLINE = (
    r"(?P<ticks>``?)(?P<code>[^`]{1,400})(?P=ticks)"
    r"|(?<![*a-zA-Z0-9])\*\*(?P<bold>[^\s*](?:[^*]{0,400}[^\s*])?)\*\*"
    r"|(?<![*\w])\*(?P<italic>\w(?:[^*`]{0,400}[^\s*/])?)\*(?![*\w])"
    r"|~~(?P<strike>[^\s~][^~]{0,400})~~"
    r"|\[(?P<label>[^\[\]]{1,200})\]\((?P<address>https?://[^\s()]{1,400})\)"
)


class Styled(NamedTuple):
    body: Line
    # What stands before the first row, and before each row that the body wraps into.
    lead: Line
    hang: Line


def code(body: Line) -> Styled:
    """What wraps is indented past the line's own indentation."""
    text = plain(body)
    indent = min(16, len(text) - len(text.lstrip(" ")))
    lead = [("border", "│ "), ("", " " * indent)]
    return Styled(part(body, indent, len(text)), lead, [*lead, ("", "  ")])


def fence(corner: str, language: str = "") -> Styled:
    return Styled([("border", f"{corner}─"), ("dim", f" {language}")], [], [])


def prose(text: str) -> Styled:
    if len(text) < 200 and re.fullmatch(r" {0,3}([-*_])(?: *\1){2,} *", text):
        return Styled([("border", "─" * 24)], [], [])
    block = re.match(_BLOCK, text)
    assert block, "every part of the pattern is optional"
    indent, heading, bullet, tick, quote = block.groups()
    indent, body = indent[:16], _inline(text[block.end() :])
    if heading:
        return Styled(restyle(body, "bold accent"), [], [])
    if quote:
        bar = [("border", f"{indent}▏ ")]
        return Styled(restyle(body, "italic"), bar, bar)
    if bullet:
        sign = bullet if bullet[0].isdigit() else "•"
        if tick:
            sign = "○" if tick == " " else "✓"
        return Styled(body, [("accent", f"{indent}{sign} ")], [("", " " * (len(indent) + len(sign) + 1))])
    return Styled(body, [("", indent)], [("", indent)])


def is_table_row(text: str) -> bool:
    return text.startswith("|") and text.rstrip().endswith("|") and len(text) < 1000


def table(lines: list[str], room: int) -> list[Styled] | None:
    """With its columns aligned; None if it is no table or would not fit so."""
    rows = [[_inline(cell.strip()) for cell in re.split(r"(?<!\\)\|", line.rstrip())[1:-1]] for line in lines]
    if len(rows) < 2 or lines[1].strip("|-: ") or len({len(row) for row in rows}) > 1:
        return None
    widths = [max(map(width, column)) for column in zip(rows[0], *rows[2:], strict=True)]
    if sum(widths) + 2 * len(widths) - 2 > room:
        return None
    rows[0] = [restyle(cell, "bold") for cell in rows[0]]
    rows[1] = [[("border", "─" * size)] for size in widths]
    spaced = (
        [piece for cell, size in zip(row, widths, strict=True) for piece in (("", "  "), *fit(cell, size))]
        for row in rows
    )
    return [Styled(line[1:], [], []) for line in spaced]


def _inline(text: str) -> Line:
    if not any(marker in text for marker in "`*~["):
        return [("", text)]
    line: Line = []
    done = 0
    for span in re.finditer(_INLINE, text):
        line.append(("", text[done : span.start()]))
        if span["code"]:
            line.append(("cyan", span["code"]))
        elif span["label"]:
            line += [("underline", span["label"]), ("dim", f" ({span['address']})")]
        elif style := span.lastgroup:
            line += restyle(_inline(span[style]), style)
        done = span.end()
    return [*line, ("", text[done:])]
