"""Markdown lists, as gotchas, TODOs, goals and sessions use them: finding, adding and rewriting items."""

import re
from collections.abc import Callable, Iterator, Sequence

from earmark.stores.notes.document import Document, Heading, is_heading
from earmark.stores.notes.entry import Entry, Revision
from earmark.stores.notes.markdown import LINE_BREAK, escape_prose, unescape_prose
from earmark.stores.notes.outline import insert_block, own_lines

_MARKER = r"\s*(?:[-*+•]|\d{1,4}[.)])"
BULLET = re.compile(rf"{_MARKER}\s+(?=\S)")
CHECKBOX = re.compile(rf"{_MARKER}\s*\[(?P<tick>[ xX✓✔]?)\](?!\()\s*(?=\S)")


def list_items(document: Document, lines: range) -> Iterator[range]:
    """Yield the outermost items, each with the lines that are indented under it."""
    at = lines.start
    while at < lines.stop:
        if is_item(document, at):
            end = item_end(document, at, lines.stop, indent_of(document.lines[at]))
            yield range(at, end)
            at = end
        else:
            at += 1


def is_item(document: Document, at: int) -> bool:
    return bool(BULLET.match(document.lines[at])) and at not in document.opaque


def item_end(document: Document, start: int, stop: int, indent: int) -> int:
    """Return the line after the last of those that follow `start` and are indented by more than `indent`."""
    end = start + 1
    opaque = document.opaque
    for at in range(start + 1, stop):
        line = document.lines[at]
        if not line.strip():
            continue
        if at not in opaque and (indent_of(line) <= indent or is_heading(line)):
            break
        end = at + 1
    return end


def item_text(document: Document, first: str, indented: Sequence[int]) -> str:
    """Return the text from an item's first line, followed by that of the lines indented under it."""
    if not indented:
        return first
    more = unescape_prose(dedented([document.lines[at] for at in indented]))
    return "\n".join(part for part in (first, more) if part)


def unescape_list(lines: list[str]) -> str:
    """Return the text of lines among which are list items that earmark wrote."""
    return unescape_prose([line.replace(LINE_BREAK, "\n") if BULLET.match(line) else line for line in lines])


def append_items(document: Document, heading: Heading, lines: list[str], compact: bool) -> int:
    """Continue the last list under the heading, or start one. Return the first new line."""
    own = own_lines(document, heading)
    last = next((at for at in reversed(own) if is_item(document, at)), None)
    if last is None:
        return insert_block(document, own.stop, lines, compact)
    at = item_end(document, last, own.stop, indent=0)
    document.write(at, at, lines)
    return at


def revise_item(document: Document, entry: Entry, text: str, write_line: Callable[[str], str]) -> Revision:
    """An item is one line, made by `write_line`, but lines that someone indented under it stay lines."""
    first = document.lines[entry.span.start]
    old_indented = item_text(document, "", entry.own[1:])
    old_head = entry.text.removesuffix(old_indented).rstrip()
    lines = text.strip().split("\n")
    head_length = old_head.count("\n") + 1
    # A box on a line of its own would become another TODO.
    if not old_indented or any(CHECKBOX.match(line) for line in lines[head_length:]):
        head_length = len(lines)
    head = "\n".join(lines[:head_length])
    indent = " " * (indent_of(first) + 2)
    indented = [indent + line if line else "" for line in escape_prose("\n".join(lines[head_length:]))]
    if head != old_head:
        first = write_line(head)
    return Revision(entry.own, [first, *indented])


def indent_of(line: str) -> int:
    return len(line.removesuffix(line.lstrip()).expandtabs(4))


def dedented(lines: list[str]) -> list[str]:
    indent = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    return [line[indent:] for line in lines]


def without_bullet(line: str) -> str:
    bullet = BULLET.match(line)
    return line[bullet.end() :] if bullet else line
