"""The sections and lists of a pi.md: finding them however they were typed, and making those that it lacks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from earmark.stores.notes.document import Document, Heading, is_heading
from earmark.stores.notes.markdown import LINE_BREAK, unescape_prose


class Part(NamedTuple):
    title: str
    emoji: str = ""
    # The section that a subsection stands in.
    parent: str | None = None
    aliases: tuple[str, ...] = ()

    @property
    def line(self) -> str:
        return f"### {self.title}" if self.parent else f"## {self.emoji} {self.title}"


# In the order of a new file.
PARTS = {
    "scope": Part("Project Scope", "📋", aliases=("scope",)),
    "goals": Part("Goals", parent="scope"),
    "non_goals": Part("Non-goals", parent="scope", aliases=("nongoals",)),
    "stack": Part("Architecture & Stack", "🏗️"),
    "tech": Part("Tech Stack", parent="stack"),
    "components": Part("Key Components", parent="stack", aliases=("components",)),
    "decisions": Part("Decisions Log", "🧠", aliases=("decision log", "decisions")),
    "gotchas": Part("Gotchas & Pitfalls", "⚠️", aliases=("gotchas",)),
    "todos": Part("Tasks & TODO Checklist", "✅", aliases=("todo checklist", "todos", "todo")),
    "pending": Part("Pending", parent="todos"),
    "done": Part("Done", parent="todos"),
    "manual": Part("Manual notes", "✍️"),
    "sessions": Part("Working Session Log", "📝", aliases=("session log",)),
}
LISTS = ("goals", "non_goals", "tech", "components")

BULLET = re.compile(r"(\s*)(?:[-*+•]|\d{1,4}[.)])\s+(?=\S)")


def plain_title(title: str) -> str:
    """The words alone, by which headings are compared."""
    return " ".join(re.findall(r"[^\W_]+", title.casefold().replace("&", " and ")))


_NAMES = {
    (part.parent, spelling): name
    for name, part in PARTS.items()
    for spelling in (part.title.lower().replace("&", "and").replace("-", " "), *part.aliases)
}


def part_of(title: str, parent: str | None = None) -> str:
    """The name in PARTS, or empty for a heading of the user's own."""
    return _NAMES.get((parent, plain_title(title)), "")


def find_parts(document: Document, name: str) -> list[Heading]:
    """A hand-edited file may have a part twice."""
    parent = PARTS[name].parent
    if parent is None:
        return [
            heading for heading in document.headings(2, containing="##") if part_of(heading.title) == name
        ]
    headings = [found for section in find_parts(document, parent) for found in document.headings(3, section)]
    return [heading for heading in headings if part_of(heading.title, parent) == name]


def ensure_part(document: Document, name: str, compact: bool) -> Heading:
    part = PARTS[name]
    if found := find_parts(document, name):
        # punched-memory knows a part by its full title only.
        exact = [heading for heading in found if heading.title.endswith(part.title)] or found
        return exact[-1 if name == "sessions" else 0]
    section = ensure_part(document, part.parent, compact) if part.parent else None
    later = list(PARTS)[list(PARTS).index(name) + 1 :]
    # People keep their manual notes anywhere, so those say nothing about the order.
    followers = [
        heading.start
        for heading in document.headings(3 if section else 2, section)
        if (other := part_of(heading.title, part.parent)) in later and other != "manual"
    ]
    at = min(followers, default=section.end if section else len(document.lines))
    return document.heading_at(insert_block(document, at, [part.line], compact))


def insert_block(document: Document, at: int, lines: list[str], compact: bool) -> int:
    """Inserts escaped lines with the blank lines that the style wants around them. Gives their first line."""
    before = [""] if not compact and at and _wants_gap(document.lines[at - 1]) else []
    is_followed_by_gap = at < len(document.lines) and not document.lines[at].strip()
    after = [""] if not compact and _wants_gap(lines[-1]) and not is_followed_by_gap else []
    document.write(at, at, before + lines + after)
    return at + len(before)


def _wants_gap(line: str) -> bool:
    return bool(line.strip()) and not is_heading(line) and not line.startswith("**Title:**")


def own_lines(document: Document, heading: Heading) -> range:
    """What stands under a heading before any other heading, without the blank lines around it."""
    return document.without_blank_ends(heading.start + 1, document.next_heading(heading.start))


def append_items(document: Document, heading: Heading, lines: list[str], compact: bool) -> int:
    """Continues the last list under the heading, or starts one. Gives the first new line."""
    own, opaque = own_lines(document, heading), document.opaque
    last = next((n for n in reversed(own) if n not in opaque and BULLET.match(document.lines[n])), None)
    if last is None:
        return insert_block(document, own.stop, lines, compact)
    at = item_end(document, last, own.stop, 0)
    document.write(at, at, lines)
    return at


def list_items(document: Document, lines: range) -> Iterator[range]:
    """The outermost items, each with the lines that are indented under it."""
    number, opaque = lines.start, document.opaque
    while number < lines.stop:
        bullet = None if number in opaque else BULLET.match(document.lines[number])
        end = item_end(document, number, lines.stop, indent_of(bullet[0])) if bullet else number + 1
        if bullet:
            yield range(number, end)
        number = end


def item_end(document: Document, start: int, stop: int, indent: int) -> int:
    end, opaque = start + 1, document.opaque
    for number in range(start + 1, stop):
        line = document.lines[number]
        if not line.strip():
            continue
        if number not in opaque and (indent_of(line) <= indent or is_heading(line)):
            break
        end = number + 1
    return end


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def without_bullet(line: str) -> str:
    bullet = BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def read_listed(lines: list[str]) -> str:
    """The text of lines among which are list items that we wrote."""
    return unescape_prose([line.replace(LINE_BREAK, "\n") if BULLET.match(line) else line for line in lines])
