"""One thing in a pi.md, and where it stands."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from earmark.item import derived_id
from earmark.stores.notes.markdown import escape_line, unescape_line


class Entry(NamedTuple):
    kind: str
    # What its id goes by: a title, a TODO's text, a note's headings, or a session's id and start.
    name: str
    text: str
    # All that goes when it is removed, nested entries included.
    span: range
    # The lines that hold its text.
    own: Sequence[int]
    # Becomes the item's `details`.
    fields: dict[str, Any]
    time: int | None = None
    status: str | None = None
    # Tells twins apart, counting from 1. A twin that we added carries its number, so that it never shifts.
    written_number: int = 0
    number: int = 1

    @property
    def key(self) -> str:
        """The same in every copy of the file."""
        return derived_id(self.kind, self.name, self.number)


def write_title(title: str, number: int) -> str:
    return escape_line(title) + (f" <!-- {number} -->" if number > 1 else "")


def read_title(written: str) -> tuple[str, int]:
    """The title, and its twin's number or 0."""
    mark = re.search(r" <!-- ([1-9][0-9]{0,5}) -->\s*$", written) if "<!--" in written else None
    return (unescape_line(written[: mark.start()]), int(mark[1])) if mark else (unescape_line(written), 0)


def split_title(text: str) -> tuple[str, str]:
    """A text's first line and the rest."""
    title, _, rest = text.strip().partition("\n")
    return title.strip(), rest


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def spaced(blocks: Sequence[list[str]], compact: bool) -> list[str]:
    """Blocks of lines, with a blank line between them in the full style."""
    lines: list[str] = []
    for block in filter(None, blocks):
        lines += block if compact or not lines else ["", *block]
    return lines


def read_label(line: str) -> tuple[str, str] | None:
    """`**Why:** text` or `**Why**: text` as the label in lower case, and the text."""
    found = (
        re.match(r"\*\*([^*]{1,40})\*\*(?:(?<!:\*\*)\s*:)?\s*(.*)", line) if line.startswith("**") else None
    )
    return (found[1].rstrip(": \xa0").casefold(), found[2]) if found else None
