"""The three-way merge of two copies of a pi.md.

Each copy is read as pieces: headings, entries, and lines of other text. One version of each piece is chosen,
or both if both sides changed it, and those are put in order. Sync state stores the keys and digests of
pieces, so the way they are derived must never change.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Literal, NamedTuple

from earmark.item import derived_id
from earmark.stores.base import ERASED
from earmark.stores.notes.document import Document
from earmark.stores.notes.entries import read_entries
from earmark.stores.notes.entry import Entry
from earmark.stores.notes.front_matter import FrontMatter
from earmark.stores.notes.lists import BULLET
from earmark.stores.notes.outline import part_of, plain_title
from earmark.stores.notes.sessions import find_blocks

# The parent of the sections, and of what stands above them.
TOP = ""

# A block is an entry that has a heading: a decision or a session.
Shape = Literal["heading", "block", "item", "line"]
Pieces = Mapping[str, "Piece"]
# The digest of each piece that both copies once had, by key, in their order.
Base = Mapping[str, str]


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


class MergedPieces(NamedTuple):
    pieces: list[Piece]
    # Our text and theirs, wherever both changed a piece. Of one that was deleted, the text is empty.
    conflicts: list[tuple[str, str]]

    def equal(self, other: Pieces) -> bool:
        return [_content(piece) for piece in self.pieces] == [_content(piece) for piece in other.values()]

    def write_to(self, document: Document) -> None:
        """Make the document's body these pieces, and its session records theirs."""
        _write_body(document, self.pieces)
        front_matter = FrontMatter(document)
        wanted = [dict(piece.record) for piece in self.pieces if piece.record]
        present = [record.values for record in front_matter.sessions()]
        front_matter.remove_sessions([at for at, values in enumerate(present) if values not in wanted])
        for values in wanted:
            if values not in present:
                front_matter.add_sessions([values])


def read_pieces(document: Document) -> dict[str, Piece]:
    """Return the pieces by key, in the order of the file."""
    lines = document.lines
    owners = {at: entry for entry in read_entries(document) for at in entry.own}
    headings = {heading.start: heading for level in (2, 3) for heading in document.headings(level)}
    records = {block.heading.start: block.record for block in find_blocks(document)}
    pieces: dict[str, Piece] = {}
    seen: Counter[str] = Counter()
    section = parent = previous = TOP
    section_part = ""
    previous_end = document.body_start
    for start in range(document.body_start, len(lines)):
        if start < previous_end or not lines[start].strip():
            continue
        entry, heading = owners.get(start), headings.get(start)
        is_whole_entry = entry is not None and entry.kind != "note" and entry.span.start == start
        end = start + 1
        while end in document.opaque or (is_whole_entry and owners.get(end) is entry):
            end += 1
        content = "\n".join(line.rstrip() for line in lines[start:end])
        shape: Shape = "item" if BULLET.match(lines[start]) else "line"
        if heading:
            parent = TOP if heading.level == 2 else section
            shape = "block" if is_whole_entry else "heading"

        if entry and is_whole_entry:
            name = entry.key
        elif heading:
            if heading.level == 2:
                part = section_part = part_of(heading.title)
            else:
                part = part_of(heading.title, section_part)
            name = derived_id(parent, heading.level, part or plain_title(heading.title))
            content = ""
        elif parent == TOP and entry is None and content.startswith(("# ", ">")):
            # The title and the privacy notice of two lines, which each machine has in its own language.
            name = content[0]
            content = ""
            if name == ">" and end < len(lines) and "**" in lines[end] and end not in owners:
                end += 1
        else:
            name = derived_id(parent, content)
        seen[name] += 1
        key = name if seen[name] == 1 else f"{name}-{seen[name]}"

        pieces[key] = Piece(
            key=key,
            parent=parent,
            shape=shape,
            lines=lines[start:end],
            digest=derived_id(parent, content),
            entry=entry,
            record=records.get(start, {}),
            gap=lines[previous_end:start],
            follows=previous,
        )
        previous, previous_end = key, end
        if heading and not is_whole_entry:
            parent = key
            if heading.level == 2:
                section = key
    return pieces


def digests(pieces: Pieces) -> dict[str, str]:
    """Return all that a later merge needs to know of a copy, and none of its text."""
    return {key: piece.digest for key, piece in pieces.items()}


def merge_pieces(ours: Pieces, theirs: Pieces, base: Base) -> MergedPieces:
    """Merge the two copies. With an empty base, nothing counts as deleted."""
    chosen: dict[str, list[Piece]] = {}
    conflicts = list(_rewritten_on_both_sides(ours, theirs, base))
    our_digests = {piece.digest for piece in ours.values()}
    their_digests = {piece.digest for piece in theirs.values()}
    for key, piece in {**theirs, **ours}.items():
        if key not in ours or key not in theirs:
            # One side added it, or the other deleted it. A change outweighs a deletion.
            chosen[key] = [] if piece.digest == base.get(key) else [piece]
            if chosen[key] and key in base:
                conflicts.append((piece.text, "") if key in ours else ("", piece.text))
            continue
        our, their = ours[key], theirs[key]
        if their.digest in (our.digest, base.get(key)):
            chosen[key] = [our]
        elif our.digest == base.get(key):
            chosen[key] = [their]
        # After an earlier conflict, one side holds the other's version as a twin.
        elif their.digest in our_digests or _is_later_state(our, their):
            chosen[key] = [our]
        elif our.digest in their_digests or _is_later_state(their, our):
            chosen[key] = [their]
        else:
            # Twins are numbered from the oldest, which for decisions is the lowest. Ours keeps its id.
            chosen[key] = [their, our] if _kind(our) == "decision" else [our, their]
            conflicts.append((our.text, their.text))
    # Twins take over each other's keys when one goes, but what both sides hold was deleted by neither.
    kept = {piece.digest for pieces in chosen.values() for piece in pieces}
    for key, piece in ours.items():
        if piece.entry and piece.digest in their_digests and piece.digest not in kept:
            chosen[key].append(piece)
    return MergedPieces(_Layout(ours, theirs, base, chosen).under(TOP), conflicts)


def _content(piece: Piece) -> str:
    return piece.key if piece.shape == "heading" else piece.digest


def _kind(piece: Piece) -> str:
    return piece.entry.kind if piece.entry else ""


def _is_later_state(piece: Piece, other: Piece) -> bool:
    """Whether it is only a later state of the other: a TODO that was ticked, or a session that went on."""
    if piece.entry is None or other.entry is None:
        return False
    if piece.entry.kind == "todo":
        return piece.entry.text == other.entry.text and piece.entry.status in ("done", other.entry.status)
    if piece.entry.kind != "session":
        return False
    lines, other_lines = _worded_lines(piece), _worded_lines(other)
    if lines == other_lines:
        return (piece.entry.time or 0) >= (other.entry.time or 0)
    return lines > other_lines


def _worded_lines(block: Piece) -> set[str]:
    """Two machines that cut the same erased text out may leave different signs beside the cut."""
    return {re.sub(r"\W*\[erased\\?\]\W*", ERASED, line) for line in block.lines[1:] if line.strip()}


def _rewritten_on_both_sides(ours: Pieces, theirs: Pieces, base: Base) -> Iterator[tuple[str, str]]:
    """Yield our text and theirs wherever both sides put something new in the place of one piece.

    A new title or a changed line has a new key, so such a conflict shows as two additions.
    """
    anchors = []
    last_common = TOP
    for key in base:
        if key in ours and key in theirs:
            last_common = key
        elif key not in ours and key not in theirs:
            anchors.append(last_common)
    for anchor in dict.fromkeys(anchors):
        our_text = _added_after(anchor, ours, theirs, base)
        their_text = _added_after(anchor, theirs, ours, base)
        if our_text and their_text:
            yield our_text, their_text


def _added_after(anchor: str, side: Pieces, other: Pieces, base: Base) -> str:
    keys = list(side)
    if anchor != TOP:
        keys = keys[keys.index(anchor) + 1 :]
    run = takewhile(lambda key: key not in other, keys)
    # Sessions come and go on both sides all the time, and a new one is never an old one rewritten.
    return "\n".join(side[key].text for key in run if key not in base and _kind(side[key]) != "session")


class _Layout:
    """Puts the chosen pieces in order, heading by heading."""

    def __init__(self, ours: Pieces, theirs: Pieces, base: Base, chosen: Mapping[str, list[Piece]]) -> None:
        self._all = {**theirs, **ours}
        self._chosen = chosen
        self._base_rank = {key: position for position, key in enumerate(base)}
        self._ours = _keys_by_parent(ours)
        self._theirs = _keys_by_parent(theirs)
        self._places = {**self._places_in_base(theirs), **self._places_in_base(ours)}

    def under(self, parent: str) -> list[Piece]:
        result: list[Piece] = []
        for key in self._order(parent):
            own = [piece for piece in self._chosen[key] if piece.parent == parent]
            if self._all[key].shape != "heading":
                result += own
                continue
            inside = self.under(key)
            # A heading that one side removed stays if the other put something under it.
            if own or inside:
                result += [self._all[key], *inside]
        return result

    def _order(self, parent: str) -> list[str]:
        """Return one side's keys in its order, with the other side's new keys inserted among them."""
        leading, other = self._ours[parent], self._theirs[parent]
        ranks = [self._base_rank[key] for key in leading if key in self._base_rank]
        # Where we left the order as it was, theirs counts.
        if self._base_rank and ranks == sorted(ranks):
            leading, other = other, leading
        order = list(leading)
        in_leading, in_other = set(leading), set(other)
        at = 0
        for key in other:
            if key not in in_leading:
                while at < len(order) and order[at] not in in_other and self._stays_above(order[at], key):
                    at += 1
                order.insert(at, key)
            elif at == len(order) or order[at] != key:
                at = order.index(key)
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
        """Return for each key a rank in the base, and whether it was inserted after the piece of that rank."""
        gone = {rank for key, rank in self._base_rank.items() if key not in side}
        places = {}
        rank = -1
        for key in side:
            is_inserted = False
            if key in self._base_rank:
                rank = self._base_rank[key]
            elif rank + 1 in gone:
                # A changed line has a new key, but stands where the line stood that this side lacks.
                rank += 1
            else:
                is_inserted = True
            places[key] = rank, is_inserted
        return places


def _keys_by_parent(side: Pieces) -> defaultdict[str, list[str]]:
    keys = defaultdict(list)
    for key, piece in side.items():
        keys[piece.parent].append(key)
    return keys


def _write_body(document: Document, pieces: list[Piece]) -> None:
    """Replace the body, touching no line above the first difference or below the last."""
    new: list[str] = []
    above = None
    for piece in pieces:
        new += _gap_between(above, piece) + piece.lines
        above = piece
    start, end = document.body_start, document.without_blank_ends(0, len(document.lines)).stop
    first, last = 0, len(new)
    while start < end and first < last and document.lines[start] == new[first]:
        start, first = start + 1, first + 1
    while start < end and first < last and document.lines[end - 1] == new[last - 1]:
        end, last = end - 1, last - 1
    document.splice(start, end, new[first:last])


def _gap_between(above: Piece | None, piece: Piece) -> list[str]:
    if above is None or piece.follows == above.key or above.shape == piece.shape == "line":
        return piece.gap
    if above.shape == "heading" or above.shape == piece.shape == "item":
        return []
    return piece.gap or [""]
