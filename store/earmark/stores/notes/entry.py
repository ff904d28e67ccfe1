"""What every kind of entry in a pi.md shares: its fields, its title, and the numbers of twins.

Twins are entries of one kind with the same name. One that earmark adds carries its number in a comment after
its title, so that its id never shifts. Those typed by hand are numbered by their order.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from earmark.item import derived_id
from earmark.stores.notes.document import Document
from earmark.stores.notes.markdown import escape_line, unescape_line

_TWIN_NUMBER = r" <!-- ([1-9][0-9]{0,5}) -->\s*$"
_LABEL = r"\*\*([^*]{1,40})\*\*(?:(?<!:\*\*)\s*:)?\s*(.*)"


class Entry(NamedTuple):
    kind: str
    # What its id goes by: a title, a TODO's text, a note's headings, or a session's id and start.
    name: str
    text: str
    # All the lines that go when it is removed, nested entries included.
    span: range
    # The lines that hold its text.
    own: Sequence[int]
    # Becomes the item's `details`.
    fields: dict[str, Any]
    time: int | None = None
    status: str | None = None
    # The number after its title, or 0 if it has none.
    written_number: int = 0
    # Tells twins apart, counting from 1.
    number: int = 1

    @property
    def key(self) -> str:
        """An id that is the same in every copy of the file."""
        return derived_id(self.kind, self.name, self.number)


class Revision(NamedTuple):
    """The lines of an entry that a new text replaces, and what they would be if written anew."""

    replaced: Sequence[int]
    lines: list[str]


class Label(NamedTuple):
    # In lower case.
    name: str
    text: str


# Returns the entries of one kind whose first line contains a text.
Reader = Callable[[Document, str], list[Entry]]


def write_title(title: str, number: int) -> str:
    if number > 1:
        return f"{escape_line(title)} <!-- {number} -->"
    return escape_line(title)


def read_title(written: str) -> tuple[str, int]:
    """Return the title, and the number written after it or 0."""
    if "<!--" in written and (mark := re.search(_TWIN_NUMBER, written)):
        return unescape_line(written[: mark.start()]), int(mark[1])
    return unescape_line(written), 0


def split_title(text: str) -> tuple[str, str]:
    """Return a text's first line and the rest."""
    title, _, rest = text.strip().partition("\n")
    return title.strip(), rest


def read_label(line: str) -> Label | None:
    """Read a line such as `**Why:** text` or `**Why**: text`."""
    if line.startswith("**") and (found := re.match(_LABEL, line)):
        return Label(name=found[1].rstrip(": \xa0").casefold(), text=found[2])
    return None


def without_label(line: str) -> str:
    label = read_label(line)
    return label.text if label else line


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def join_blocks(blocks: Sequence[list[str]], compact: bool) -> list[str]:
    """Join blocks of lines, with a blank line between them unless the style is compact."""
    lines: list[str] = []
    for block in blocks:
        if block and lines and not compact:
            lines.append("")
        lines += block
    return lines


def number_twins(entries: list[Entry]) -> list[Entry]:
    """Number entries given oldest first. A written number goes to the first entry that claims it."""
    claims: dict[tuple[str, int], int] = {}
    for position, entry in enumerate(entries):
        if entry.written_number:
            claims.setdefault((entry.name, entry.written_number), position)
    latest: dict[str, int] = {}
    numbered = []
    for position, entry in enumerate(entries):
        number = entry.written_number
        if claims.get((entry.name, number)) != position:
            number = latest.get(entry.name, 0) + 1
            while (entry.name, number) in claims:
                number += 1
            latest[entry.name] = number
        if number != entry.number:
            entry = entry._replace(number=number)
        numbered.append(entry)
    return numbered


def find_twins(document: Document, read: Reader, title: str) -> list[Entry]:
    """Return the entries with this title."""
    title = title.strip()
    # The longest stretch that escaping leaves alone narrows the search.
    stretch = max(re.split(r"[^\w .,:']|_", title), key=len)
    return [entry for entry in read(document, stretch) if entry.name == title]


def free_number(document: Document, read: Reader, title: str) -> int:
    """Return the number to write after a new title so that it differs from its twins. 1 is not written."""
    # The number stands in a comment, which would close one that was left open.
    if document.has_unclosed:
        return 1
    return max((twin.number for twin in find_twins(document, read, title)), default=0) + 1


def number_after_edit(document: Document, read: Reader, entry: Entry, title: str) -> int:
    """Return the number to write after an edited entry's title: its own, unless the title is new."""
    if title.strip() == entry.name:
        return entry.written_number
    return free_number(document, read, title)


def number_added(document: Document, read: Reader, entry: Entry) -> Entry:
    """Return an entry that was just added, and read on its own, with its number among its twins."""
    if document.has_unclosed:
        return next(twin for twin in find_twins(document, read, entry.name) if twin.span == entry.span)
    return entry._replace(number=entry.written_number or 1)
