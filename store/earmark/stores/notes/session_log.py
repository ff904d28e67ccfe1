"""Keeping the session log: markers, checkpoints, automatic summaries and the archive."""

from earmark import clock
from earmark.arguments import SessionUpdate
from earmark.item import Item
from earmark.policy import redacted
from earmark.stores.checks import checked_parts
from earmark.stores.notes import sessions
from earmark.stores.notes.document import Document
from earmark.stores.notes.entries import read_kind
from earmark.stores.notes.entry import Entry
from earmark.stores.notes.file import NotesFile, read_files
from earmark.stores.notes.front_matter import FrontMatter
from earmark.stores.notes.outline import ensure_part, insert_block
from earmark.stores.notes.sessions import Block, find_blocks
from earmark.stores.notes.writable import WritableNotes
from earmark.stores.notes.writer import NotesEdit, Writer
from earmark.text.clean import encodable


class SessionLog:
    def __init__(self, notes: WritableNotes) -> None:
        self._notes = notes

    def sessions(self) -> list[Item]:
        """Newest first, with the archived ones and those that are only markers."""
        files = read_files(self._notes.required_path())
        found = [
            file.item(entry) for file in reversed(files) for entry in read_kind(file.document, "session")
        ]
        return list({item.id: item for item in found}.values())[::-1]

    def earlier(self, session_id: str | None) -> list[Item]:
        """The other sessions that have something to recall, newest first."""
        return _worth_recalling(self.sessions(), session_id)

    def previous(self, session_id: str | None) -> Item | None:
        """The first of `earlier`. A session's start asks, so the archive is read only if it must be."""
        file = NotesFile(self._notes.required_path())
        recent = [file.item(entry) for entry in reversed(read_kind(file.document, "session"))]
        return next(iter(_worth_recalling(recent, session_id) or self.earlier(session_id)), None)

    def mark_start(self, session_id: str) -> None:
        """A resumed session takes up its old block."""

        def start(edit: NotesEdit) -> None:
            sessions.set_ended(edit.document, self._open(edit, session_id), None)

        if self._notes.settings["notes.autoLog"]:
            self._notes.write_unasked(start)

    def mark_end(self, session_id: str) -> None:
        def end(edit: NotesEdit) -> None:
            if block := sessions.find_block(edit.document, session_id):
                sessions.set_ended(edit.document, block, clock.now())

        if self._notes.settings["notes.autoLog"]:
            self._notes.write_unasked(end)

    def update(self, session_id: str | None, update: SessionUpdate, *, end: bool = False) -> Item:
        """What a person or the model asks for. Without an id, calls that follow each other share a block."""
        checked_parts(update.title, update.summary, *(item for items in update.lists for item in items))
        update = update.with_each(encodable)

        def change(edit: NotesEdit) -> Item:
            is_new = sessions.find_block(edit.document, session_id) is None
            block = self._open(edit, session_id)
            before = _entry(edit, block)
            sessions.update_block(edit.document, block, update, self._notes.compact, automatic=False)
            if end:
                sessions.set_ended(edit.document, _again(edit, block), clock.now())
            after = _entry(edit, _again(edit, block))
            edit.report(None if is_new else before, after)
            return edit.item(after)

        return self._notes.journal.rows.annotated([self._notes.write(change)])[0]

    def summarise(self, session_id: str, update: SessionUpdate) -> None:
        """From a handoff. Secrets are redacted, and what a person or the model wrote is never replaced."""
        update = update.with_each(lambda text: redacted(encodable(text)))

        def change(edit: NotesEdit) -> None:
            if self._notes.settings["notes.autoLog"] or sessions.find_block(edit.document, session_id):
                block = self._open(edit, session_id)
                sessions.update_block(edit.document, block, update, self._notes.compact, automatic=True)

        self._notes.write_unasked(change)

    def _open(self, edit: NotesEdit, session_id: str | None) -> Block:
        block = sessions.open_block(edit.document, session_id, self._notes.compact)
        keep = self._notes.settings["notes.maxSessionHistory"]
        archive_old_sessions(self._notes.writer(), edit, keep, spared=block)
        return _again(edit, block)


def _worth_recalling(found: list[Item], session_id: str | None) -> list[Item]:
    own = sessions.short_id(session_id or "")
    return [item for item in found if item.text and item.session not in (session_id, own)]


def _again(edit: NotesEdit, block: Block) -> Block:
    """The same block after lines have moved."""
    same = [
        found for found in sessions.find_blocks(edit.document, block.id) if found.identity == block.identity
    ]
    return same[-1]


def _entry(edit: NotesEdit, block: Block) -> Entry:
    entries = read_kind(edit.document, "session", block.id)
    return next(entry for entry in entries if entry.span.start == block.heading.start)


def archive_old_sessions(writer: Writer, edit: NotesEdit, keep: int, spared: Block) -> None:
    """The archive is written first, so a crash leaves a session in both files rather than in neither."""
    document = edit.document
    blocks = find_blocks(document)
    others = [block for block in blocks if block.heading != spared.heading]
    old = others[: max(len(blocks) - keep, 0)]
    if not old:
        return

    def add_to(archive: NotesEdit) -> None:
        archive.begin("en", edit.front_matter.get("created"))
        present = {block.identity: block for block in find_blocks(archive.document)}
        # A copy that a killed writer left is out of date by now.
        _remove(archive.document, [present[block.identity] for block in old if block.identity in present])
        lines = [line for block in old for line in document.lines[block.heading.start : block.heading.end]]
        insert_block(archive.document, ensure_part(archive.document, "sessions", False).end, lines, False)
        archive.front_matter.add_sessions([block.record for block in old if block.record])

    writer.write(add_to, is_archive=True)
    _remove(document, old)


def _remove(document: Document, blocks: list[Block]) -> None:
    for heading in sorted({block.heading for block in blocks}, key=lambda found: -found.start):
        document.splice(heading.start, heading.end, [])
    FrontMatter(document).remove_sessions(
        list({block.position for block in blocks if block.position is not None})
    )
