"""Merging the notes of one folder, with what the two databases know of their entries."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from earmark.errors import StoreError
from earmark.merge.erasures import Unheard
from earmark.merge.snapshot import NotesBase
from earmark.stores.base import ERASED, Event
from earmark.stores.notes.document import Document
from earmark.stores.notes.entry import Entry
from earmark.stores.notes.file import FORMAT_VERSION, NotesFile, size_limit
from earmark.stores.notes.front_matter import FrontMatter
from earmark.stores.notes.merge import TOP, Piece, digests, merge_pieces, read_pieces
from earmark.stores.workspace.bulk import Rows
from earmark.stores.workspace.marks import cut_stretches
from earmark.stores.workspace.model import Record
from earmark.text.clean import encodable


class EntryHistory:
    """One side's entry rows, by the ids that their entries have or had."""

    def __init__(self, rows: Rows, unheard: Unheard, *, erases: bool) -> None:
        self.rows = rows
        self.unheard = unheard
        self.tombstones = rows.tombstones if erases else {}
        self._events = rows.histories()
        self.live = {r.entry: r for r in rows.records.values() if r.entry and r.trashed is None}
        self._former = {
            former: rows.records[id_] for former, id_ in rows.aliases.items() if id_ in rows.records
        }
        self._former |= {r.entry: r for r in rows.records.values() if r.entry} | self.live
        # The ids that entries get when their file takes the other side's `created`.
        self.new_ids: dict[str, str] = {}

    def entry_row(self, *entry_ids: str) -> Record | None:
        return next((self._former[id_] for id_ in entry_ids if id_ in self._former), None)

    def events(self, record: Record | None) -> Mapping[str, Event]:
        return self._events.get(record.id, {}) if record else {}

    def with_new_ids(self) -> Rows:
        records, aliases = dict(self.rows.records), dict(self.rows.aliases)
        for entry_id, record in self.live.items():
            if entry_id in self.new_ids:
                records[record.id] = record._replace(entry=self.new_ids[entry_id])
                aliases[entry_id] = record.id
        return self.rows._replace(records=records, aliases=aliases)


class ParsedFile:
    """One side's notes file or archive."""

    def __init__(self, file: NotesFile) -> None:
        self.file = file
        self.text = file.document.text
        self.created = file.front_matter.get("created")
        self.pieces = read_pieces(file.document)
        self.entries = {file.id_of(piece.entry): piece.entry for piece in self.pieces.values() if piece.entry}

    def summary(self) -> dict[str, object]:
        return {entry.key: (entry.text, entry.status) for entry in self.entries.values() if entry.text}


class NotesSide(NamedTuple):
    notes: ParsedFile
    archive: ParsedFile
    history: EntryHistory

    def parsed(self, is_archive: bool) -> ParsedFile:
        return self.archive if is_archive else self.notes

    @property
    def created(self) -> str:
        return self.notes.created or self.archive.created

    def entry(self, entry_id: str | None) -> Entry | None:
        return self.notes.entries.get(entry_id or "") or self.archive.entries.get(entry_id or "")


class MergedFile(NamedTuple):
    before: ParsedFile
    theirs: ParsedFile
    after: ParsedFile
    # Whether the other side lacks anything of it.
    is_news: bool
    conflicts: list[tuple[str, str]]
    # What the other side would hold if it only carried out the erasures.
    their_rest: Mapping[str, Piece]
    # It was deleted here, and nothing but its headings would come back.
    stays_gone: bool

    @property
    def notes_path(self) -> Path:
        return self.after.file.notes_path

    @property
    def is_changed(self) -> bool:
        return not self.stays_gone and self.after.text != self.before.text


def their_file(path: Path, is_archive: bool, text: str) -> NotesFile:
    content, limit = encodable(text).encode(), size_limit(is_archive)
    if len(content) > limit:
        raise StoreError(f"{path} would pass its limit of {limit:,} bytes. Move part of it to another file.")
    return NotesFile(path, is_archive=is_archive, content=content)


def merge_file(
    ours: NotesSide,
    theirs: NotesSide,
    is_archive: bool,
    base: NotesBase | None,
    created: str,
    *,
    is_apart: bool,
) -> MergedFile:
    """`is_apart` says that our file never had anything of theirs, and so nothing that they erased."""
    mine, yours = ours.parsed(is_archive), theirs.parsed(is_archive)
    # A file that is missing, or was made anew, was lost rather than emptied.
    is_lost = mine.file.is_blank or yours.file.is_blank or (base and base.created != mine.created)
    known = dict(base.digests) if base and not is_lost else {}
    our_rest = dict(mine.pieces) if is_apart else _without_marked_lines(mine, ours, theirs)
    their_rest = _without_marked_lines(yours, theirs, ours)
    _apply_history(our_rest, known, ours, theirs, is_archive=is_archive)
    _apply_history(their_rest, known, theirs, ours, is_archive=is_archive)
    merged = merge_pieces(our_rest, their_rest, known)
    start = yours if mine.file.is_blank else mine
    document = Document(start.text)
    if not merged.equal(start.pieces):
        merged.write_to(document)
    if created:
        if document.front_matter is None and not start.file.is_blank:
            document.splice(0, 0, ["---", f"punched-version: {FORMAT_VERSION}", "---", ""])
        FrontMatter(document).set("created", created)
    is_same = document.text == mine.text
    after = mine if is_same else ParsedFile(their_file(mine.file.notes_path, is_archive, document.text))
    for side in (ours, theirs):
        for old_id, entry in side.parsed(is_archive).entries.items():
            if (new_id := after.file.id_of(entry)) != old_id:
                side.history.new_ids[old_id] = new_id
    is_news = digests(after.pieces) != digests(yours.pieces) or list(after.pieces) != list(yours.pieces)
    is_bare = not any(p.entry or (p.shape != "heading" and p.parent != TOP) for p in merged.pieces)
    stays_gone = mine.file.is_blank and is_bare and bool(ours.history.tombstones)
    return MergedFile(
        before=mine,
        theirs=yours,
        after=after,
        is_news=is_news,
        conflicts=merged.conflicts,
        their_rest=their_rest,
        stays_gone=stays_gone,
    )


def _apply_history(
    pieces: dict[str, Piece], known: dict[str, str], side: NotesSide, other: NotesSide, *, is_archive: bool
) -> None:
    """Takes what the other side erased out of one side's pieces, and corrects the base, `known`.

    A version that the other side has had and left behind joins the base, so that it does not count as a change.
    """
    parsed = side.parsed(is_archive)
    for piece in list(pieces.values()):
        if (entry := piece.entry) is None:
            continue
        ids = parsed.file.id_of(entry), other.notes.file.id_of(entry)
        if _is_erased_whole(entry, ids, side.history, other):
            if entry.kind == "note" and known and piece.key not in known:
                continue
            del pieces[piece.key]
            known.pop(piece.key, None)
            side.history.unheard.cut.append(piece.text if entry.kind == "note" and known else entry.text)
        elif other.history.unheard.is_in_own_entry(entry.text, ids) and entry.kind != "session":
            # It was written again after its erasure, so the other side has not deleted this one.
            if piece.key not in other.parsed(is_archive).pieces:
                known.pop(piece.key, None)
        elif stretches := _blanked(entry, other.entry(ids[1])):
            if known.setdefault(piece.key, piece.digest) == piece.digest:
                side.history.unheard.cut += stretches
        elif _is_outdated(entry, ids, side.history, other) or (not is_archive and _is_archived(entry, other)):
            known.setdefault(piece.key, piece.digest)


def _without_marked_lines(parsed: ParsedFile, side: NotesSide, other: NotesSide) -> dict[str, Piece]:
    unheard = side.history.unheard
    if not unheard.phrases_in(entry.text for entry in parsed.entries.values()):
        return dict(parsed.pieces)

    def counterpart(entry: Entry) -> tuple[set[str], str]:
        own_id, other_id = parsed.file.id_of(entry), other.notes.file.id_of(entry)
        rows = side.history.entry_row(own_id), other.history.entry_row(other_id)
        there = other.entry(other_id)
        return {own_id, other_id, *(row.id for row in rows if row)}, there.text if there else ""

    others = [*other.notes.entries.values(), *other.archive.entries.values()]
    return unheard.clean_pieces(parsed.text, counterpart, others)


def _is_erased_whole(entry: Entry, ids: tuple[str, str], own: EntryHistory, other: NotesSide) -> bool:
    """By an erasure that marked no lines: one of an earlier version, or of an entry without words.

    An entry that was written again after its erasure has a new entry row, a side that knew, or both sides.
    """
    entry_row, tombstones = own.live.get(ids[0]), other.history.tombstones
    names = [entry_row.id] if entry_row else ids
    if not any(
        name in tombstones and name not in own.tombstones and name not in own.unheard.marked for name in names
    ):
        return False
    present = other.entry(ids[1])
    return present is None or present.text != entry.text


def _blanked(entry: Entry, other: Entry | None) -> list[str]:
    """What the other side cut out of this session's block, if that is all that it lacks."""
    if entry.kind != "session" or other is None:
        return []
    stretches, text = cut_stretches(entry.text, other.text), entry.text
    for stretch in sorted(stretches, key=len, reverse=True):
        text = text.replace(stretch, ERASED)
    return stretches if set(text.splitlines()) <= set(other.text.splitlines()) else []


def _is_outdated(entry: Entry, ids: tuple[str, str], own: EntryHistory, other: NotesSide) -> bool:
    """Whether the other side had this very version, and has since edited or forgotten it."""
    entry_row = own.live.get(ids[0])
    theirs = other.history.rows.records.get(entry_row.id) if entry_row else other.history.entry_row(*ids)
    seen, all_events = own.events(entry_row), other.history.events(theirs)
    if theirs is None or not seen.keys() < all_events.keys():
        return False
    present = other.entry(theirs.entry)
    if theirs.trashed is None and present is None:
        return False
    changes = [event.before for id_, event in all_events.items() if id_ not in seen]
    if any(before.get("text") == entry.text for before in changes):
        return True
    if theirs.trashed is not None:
        return theirs.text == entry.text
    was_ticked = any(before.get("status", "") == entry.status for before in changes)
    return present is not None and present.text == entry.text and was_ticked


def _is_archived(entry: Entry, other: NotesSide) -> bool:
    archived = other.archive.entries.get(other.archive.file.id_of(entry))
    return archived is not None and archived.text == entry.text
