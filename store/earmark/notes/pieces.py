"""A pi.md as the pieces by which two copies are compared: headings, entries, and lines of other text."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal, NamedTuple

from earmark.item import derived_id
from earmark.notes.document import Document
from earmark.notes.entries import read_entries
from earmark.notes.entry import Entry
from earmark.notes.outline import BULLET, part_of, plain_title
from earmark.notes.sessions import find_blocks

# The parent of the sections, and of what stands above them.
TOP = ""

Shape = Literal["heading", "block", "item", "line"]


class Piece(NamedTuple):
    # The same in every copy of the file. Text that is no entry goes by its content.
    key: str
    # The key of the heading that it stands under.
    parent: str
    shape: Shape
    lines: list[str]
    # Differs if the piece was changed or moved to another heading.
    digest: str
    # The entry that it is, or is a line of.
    entry: Entry | None
    # Of a session: its values in the front matter.
    record: Mapping[str, str]
    # The blank lines above it, and the key of the piece above those.
    gap: list[str]
    follows: str

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def read_pieces(document: Document) -> dict[str, Piece]:
    """By key, in the order of the file."""
    lines = document.lines
    owners = {at: entry for entry in read_entries(document) for at in entry.own}
    headings = {heading.start: heading for level in (2, 3) for heading in document.headings(level)}
    records = {block.heading.start: block.record for block in find_blocks(document)}
    pieces: dict[str, Piece] = {}
    seen: Counter[str] = Counter()
    section = parent = previous = TOP
    part = ""
    gap_start = document.body_start
    for start in range(document.body_start, len(lines)):
        if start < gap_start or not lines[start].strip():
            continue
        entry, heading, record = owners.get(start), headings.get(start), records.get(start, {})
        is_entry = entry is not None and entry.kind != "note" and entry.span.start == start
        end = start + 1
        while end in document.opaque or (is_entry and owners.get(end) is entry):
            end += 1
        content = "\n".join(line.rstrip() for line in lines[start:end])
        shape: Shape = "item" if BULLET.match(lines[start]) else "line"
        if heading:
            parent, shape = (TOP if heading.level == 2 else section), ("block" if is_entry else "heading")
        if entry and is_entry:
            name = entry.key
        elif heading:
            known = part_of(heading.title, None if heading.level == 2 else part)
            part = known if heading.level == 2 else part
            name, content = derived_id(parent, heading.level, known or plain_title(heading.title)), ""
        elif parent == TOP and entry is None and content.startswith(("# ", ">")):
            # The title and the privacy notice, which each machine has in its own language.
            end += content.startswith(">") and end < len(lines) and "**" in lines[end] and end not in owners
            name, content = content[0], ""
        else:
            name = derived_id(parent, content)
        seen[name] += 1
        key = name if seen[name] == 1 else f"{name}-{seen[name]}"
        digest = derived_id(parent, content)
        gap = lines[gap_start:start]
        pieces[key] = Piece(key, parent, shape, lines[start:end], digest, entry, record, gap, previous)
        previous, gap_start = key, end
        if heading and not is_entry:
            parent = key
            section = key if heading.level == 2 else section
    return pieces


def digests(pieces: Mapping[str, Piece]) -> dict[str, str]:
    """All that a later merge needs to know of a copy, and none of its text."""
    return {key: piece.digest for key, piece in pieces.items()}


def write_pieces(document: Document, pieces: list[Piece]) -> None:
    """Replaces the body, touching no line above the first difference or below the last."""
    new: list[str] = []
    for position, piece in enumerate(pieces):
        new += [*(_gap(pieces[position - 1], piece) if position else piece.gap), *piece.lines]
    start, end = document.body_start, document.without_blank_ends(0, len(document.lines)).stop
    first, last = 0, len(new)
    while start < end and first < last and document.lines[start] == new[first]:
        start, first = start + 1, first + 1
    while start < end and first < last and document.lines[end - 1] == new[last - 1]:
        end, last = end - 1, last - 1
    document.splice(start, end, new[first:last])


def _gap(above: Piece, piece: Piece) -> list[str]:
    if piece.follows == above.key:
        return piece.gap
    if above.shape == "heading" or above.shape == piece.shape == "item":
        return []
    continues_paragraph = above.shape == piece.shape == "line"
    return piece.gap if continues_paragraph else piece.gap or [""]
