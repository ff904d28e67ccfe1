"""A pi.md as the pieces by which two copies are compared: headings, entries, and lines of other text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Literal, NamedTuple

from earmark.item import derived_id
from earmark.stores.notes.document import Document
from earmark.stores.notes.entries import read_entries
from earmark.stores.notes.entry import Entry
from earmark.stores.notes.front_matter import FrontMatter
from earmark.stores.notes.outline import BULLET, part_of, plain_title
from earmark.stores.notes.sessions import find_blocks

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


Pieces = Mapping[str, Piece]


class MergedPieces(NamedTuple):
    pieces: list[Piece]
    # Our text and theirs, wherever both changed a piece. Of one that was deleted, the text is empty.
    conflicts: list[tuple[str, str]]

    def equal(self, other: Pieces) -> bool:
        return [_content(piece) for piece in self.pieces] == [_content(piece) for piece in other.values()]

    def write_to(self, document: Document) -> None:
        front_matter = FrontMatter(document)
        write_pieces(document, self.pieces)
        wanted = [dict(piece.record) for piece in self.pieces if piece.record]
        present = [record.values for record in front_matter.sessions()]
        front_matter.remove_sessions([at for at, values in enumerate(present) if values not in wanted])
        for values in wanted:
            if values not in present:
                front_matter.add_sessions([values])


def merge_pieces(ours: Pieces, theirs: Pieces, base: Mapping[str, str]) -> MergedPieces:
    """`base` has the digests that both once had, in their order. Without one, nothing counts as deleted."""
    chosen: dict[str, list[Piece]] = {}
    conflicts = list(_rewritten_twice(ours, theirs, base))
    our_digests, their_digests = ({piece.digest for piece in side.values()} for side in (ours, theirs))
    for key, piece in {**theirs, **ours}.items():
        other = theirs.get(key) if key in ours else None
        if other is None:
            chosen[key] = [] if piece.digest == base.get(key) else [piece]
            if chosen[key] and key in base:
                conflicts.append((piece.text, "") if key in ours else ("", piece.text))
        elif other.digest in (piece.digest, base.get(key)):
            chosen[key] = [piece]
        elif piece.digest == base.get(key):
            chosen[key] = [other]
        # After an earlier conflict, one side holds the other's version as a twin.
        elif other.digest in our_digests or _includes(piece, other):
            chosen[key] = [piece]
        elif piece.digest in their_digests or _includes(other, piece):
            chosen[key] = [other]
        else:
            # Twins are numbered from the oldest, which for decisions is the lowest. Ours keeps its id.
            chosen[key] = [other, piece] if _kind(piece) == "decision" else [piece, other]
            conflicts.append((piece.text, other.text))
    return MergedPieces(_Layout(ours, theirs, base, chosen).under(TOP), conflicts)


def _content(piece: Piece) -> str:
    return piece.key if piece.shape == "heading" else piece.digest


def _kind(piece: Piece) -> str:
    return piece.entry.kind if piece.entry else ""


def _includes(piece: Piece, other: Piece) -> bool:
    """Whether it is just a later state of the other: a TODO that was ticked, or a session that went on."""
    if piece.entry is None or other.entry is None:
        return False
    if piece.entry.kind == "todo":
        return piece.entry.text == other.entry.text and piece.entry.status in ("done", other.entry.status)
    if piece.entry.kind != "session":
        return False
    lines, other_lines = (set(filter(str.strip, each.lines[1:])) for each in (piece, other))
    is_later = (piece.entry.time or 0) >= (other.entry.time or 0)
    return lines > other_lines or (lines == other_lines and is_later)


def _rewritten_twice(ours: Pieces, theirs: Pieces, base: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """A new title or a changed line has a new key, so these show as two additions where one piece was."""
    anchors, anchor = {}, TOP
    for key in base:
        if key in ours and key in theirs:
            anchor = key
        elif key not in ours and key not in theirs:
            anchors[anchor] = True
    for anchor in anchors:
        mine, yours = (_added_after(anchor, *sides, base) for sides in ((ours, theirs), (theirs, ours)))
        if mine and yours:
            yield mine, yours


def _added_after(anchor: str, side: Pieces, other: Pieces, base: Mapping[str, str]) -> str:
    keys = list(side)
    run = takewhile(lambda key: key not in other, keys[keys.index(anchor) + 1 if anchor else 0 :])
    # Sessions come and go on both sides all the time, and a new one is never an old one rewritten.
    return "\n".join(side[key].text for key in run if key not in base and _kind(side[key]) != "session")


class _Layout:
    """Puts the chosen pieces in order, heading by heading."""

    def __init__(
        self, ours: Pieces, theirs: Pieces, base: Mapping[str, str], chosen: Mapping[str, list[Piece]]
    ) -> None:
        self._all = {**theirs, **ours}
        self._chosen = chosen
        self._rank = {key: position for position, key in enumerate(base)}
        self._ours, self._theirs = self._children(ours), self._children(theirs)
        self._places = {**self._places_in_base(theirs), **self._places_in_base(ours)}

    def under(self, parent: str) -> list[Piece]:
        result: list[Piece] = []
        for key in self._order(parent):
            own = [piece for piece in self._chosen[key] if piece.parent == parent]
            if self._all[key].shape == "heading":
                inside = self.under(key)
                # One side removed the heading, and the other put something under it.
                own = [self._all[key], *inside] if own or inside else []
            result += own
        return result

    def _order(self, parent: str) -> list[str]:
        first, second = self._ours[parent], self._theirs[parent]
        ranks = [self._rank[key] for key in first if key in self._rank]
        # Where we left the order as it was, theirs counts.
        if self._rank and ranks == sorted(ranks):
            first, second = second, first
        order, in_first, in_second, at = list(first), set(first), set(second), 0
        for key in second:
            if key in in_first:
                at = at + 1 if order[at : at + 1] == [key] else order.index(key) + 1
                continue
            while at < len(order) and order[at] not in in_second and self._stays_above(order[at], key):
                at += 1
            order.insert(at, key)
            at += 1
        # Text that came after a heading, even a decision's, would become part of what that heading begins.
        return sorted(order, key=lambda key: self._all[key].shape in ("heading", "block"))

    def _stays_above(self, key: str, newcomer: str) -> bool:
        piece, other = self._all[key], self._all[newcomer]
        if piece.shape == other.shape == "block" and piece.entry and other.entry:
            time, other_time = piece.entry.time or 0, other.entry.time or 0
            return time >= other_time if piece.entry.kind == "decision" else time <= other_time
        return self._places[key] <= self._places[newcomer]

    def _places_in_base(self, side: Pieces) -> dict[str, tuple[int, bool]]:
        """A changed line has a new key, but stands where the line stood that this side no longer has."""
        is_gone = [key not in side for key in self._rank]
        places, rank = {}, -1
        for key in side:
            is_inserted = key not in self._rank and is_gone[rank + 1 : rank + 2] != [True]
            rank = self._rank.get(key, rank if is_inserted else rank + 1)
            places[key] = rank, is_inserted
        return places

    @staticmethod
    def _children(side: Pieces) -> dict[str, list[str]]:
        children = defaultdict(list)
        for key, piece in side.items():
            children[piece.parent].append(key)
        return children
