"""The sections of a pi.md: finding them however they were typed, and making those that it lacks."""

import re
from typing import NamedTuple

from earmark.stores.notes.document import Document, Heading, is_heading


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

# The name of each part, by its parent and each plain title that it goes by.
_NAMES = {
    (part.parent, spelling): name
    for name, part in PARTS.items()
    for spelling in (part.title.lower().replace("&", "and").replace("-", " "), *part.aliases)
}


def plain_title(title: str) -> str:
    """Return the words alone, in lower case, by which headings are compared."""
    return " ".join(re.findall(r"[^\W_]+", title.casefold().replace("&", " and ")))


def part_of(title: str, parent: str | None = None) -> str:
    """Return the heading's name in PARTS, or an empty text for a heading of the user's own."""
    return _NAMES.get((parent, plain_title(title)), "")


def find_parts(document: Document, name: str) -> list[Heading]:
    """Return every heading of the part: a hand-edited file may have it twice."""
    parent = PARTS[name].parent
    if parent is None:
        # A `# ` line may count as a section too, but never as one of the parts.
        headings = document.headings(2, containing="##")
    else:
        sections = find_parts(document, parent)
        headings = [heading for section in sections for heading in document.headings(3, section)]
    return [heading for heading in headings if part_of(heading.title, parent) == name]


def ensure_part(document: Document, name: str, compact: bool) -> Heading:
    """Return the heading under which to write into the part, adding it if the file has none."""
    found = find_parts(document, name)
    if not found:
        return _add_part(document, name, compact)
    # punched-memory knows a part by its full title only.
    exact = [heading for heading in found if heading.title.endswith(PARTS[name].title)] or found
    return exact[-1] if name == "sessions" else exact[0]


def _add_part(document: Document, name: str, compact: bool) -> Heading:
    part = PARTS[name]
    if part.parent:
        section = ensure_part(document, part.parent, compact)
        siblings, end = document.headings(3, section), section.end
    else:
        siblings, end = document.headings(2), len(document.lines)
    names = list(PARTS)
    # People keep their manual notes anywhere, so those say nothing about the order.
    later = set(names[names.index(name) + 1 :]) - {"manual"}
    at = next((heading.start for heading in siblings if part_of(heading.title, part.parent) in later), end)
    return document.heading_at(insert_block(document, at, [part.line], compact))


def insert_block(document: Document, at: int, lines: list[str], compact: bool) -> int:
    """Insert escaped lines, with the blank lines that the style wants around them. Return where they start."""
    before, after = [], []
    if not compact:
        if at > 0 and _wants_blank_below(document.lines[at - 1]):
            before = [""]
        is_above_blank = at < len(document.lines) and not document.lines[at].strip()
        if _wants_blank_below(lines[-1]) and not is_above_blank:
            after = [""]
    document.write(at, at, before + lines + after)
    return at + len(before)


def _wants_blank_below(line: str) -> bool:
    return bool(line.strip()) and not is_heading(line) and not line.startswith("**Title:**")


def own_lines(document: Document, heading: Heading) -> range:
    """Return what stands under a heading before any other heading, without the blank lines around it."""
    return document.without_blank_ends(heading.start + 1, document.next_heading(heading.start))
