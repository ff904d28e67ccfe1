"""Keeping the session log: markers, checkpoints, automatic summaries and the archive."""

from earmark import clock
from earmark.item import Item
from earmark.notes import sessions
from earmark.notes.archive import archive_old_sessions
from earmark.notes.book import Book
from earmark.notes.entries import read_kind
from earmark.notes.entry import Entry
from earmark.notes.page import read_pages
from earmark.notes.sessions import Block, SessionUpdate
from earmark.notes.texts import checked
from earmark.notes.writer import Draft
from earmark.text.clean import encodable


class SessionLog:
    def __init__(self, book: Book) -> None:
        self._book = book

    def sessions(self) -> list[Item]:
        """Newest first, with the archived ones and those that are only markers."""
        pages = read_pages(self._book.required_path())
        found = [
            page.item(entry) for page in reversed(pages) for entry in read_kind(page.document, "session")
        ]
        return list({item.id: item for item in found}.values())[::-1]

    def earlier(self, session_id: str | None) -> list[Item]:
        """The other sessions that have something to recall, newest first."""
        own = sessions.short_id(session_id or "")
        return [item for item in self.sessions() if item.text and item.session not in (session_id, own)]

    def mark_start(self, session_id: str) -> None:
        """A resumed session takes up its old block."""

        def start(draft: Draft) -> None:
            sessions.set_ended(draft.document, self._open(draft, session_id), None)

        if self._book.settings["notes.autoLog"]:
            self._book.write_unasked(start)

    def mark_end(self, session_id: str) -> None:
        def end(draft: Draft) -> None:
            if block := sessions.find_block(draft.document, session_id):
                sessions.set_ended(draft.document, block, clock.now())

        if self._book.settings["notes.autoLog"]:
            self._book.write_unasked(end)

    def update(self, session_id: str | None, update: SessionUpdate, *, end: bool = False) -> Item:
        """What a person or the model asks for. Without an id, calls that follow each other share a block."""
        checked(update.title, update.summary, *(item for items in update.lists for item in items))
        update = update.with_each(encodable)

        def change(draft: Draft) -> Item:
            is_new = sessions.find_block(draft.document, session_id) is None
            block = self._open(draft, session_id)
            before = _entry(draft, block)
            sessions.update_block(draft.document, block, update, self._book.compact, automatic=False)
            if end:
                sessions.set_ended(draft.document, _again(draft, block), clock.now())
            after = _entry(draft, _again(draft, block))
            draft.report(None if is_new else before, after)
            return draft.item(after)

        return self._book.write(change)

    def summarise(self, session_id: str, update: SessionUpdate) -> None:
        """From a handoff. Secrets are redacted, and what a person or the model wrote is never replaced."""
        from earmark.text.secrets import redact

        update = update.with_each(lambda text: redact(encodable(text)))

        def change(draft: Draft) -> None:
            if self._book.settings["notes.autoLog"] or sessions.find_block(draft.document, session_id):
                block = self._open(draft, session_id)
                sessions.update_block(draft.document, block, update, self._book.compact, automatic=True)

        self._book.write_unasked(change)

    def _open(self, draft: Draft, session_id: str | None) -> Block:
        block = sessions.open_block(draft.document, session_id, self._book.compact)
        keep = self._book.settings["notes.maxSessionHistory"]
        archive_old_sessions(self._book.writer(), draft, keep, spared=block)
        return _again(draft, block)


def _again(draft: Draft, block: Block) -> Block:
    """The same block after lines have moved."""
    same = [
        found for found in sessions.find_blocks(draft.document, block.id) if found.identity == block.identity
    ]
    return same[-1]


def _entry(draft: Draft, block: Block) -> Entry:
    entries = read_kind(draft.document, "session", block.id)
    return next(entry for entry in entries if entry.span.start == block.heading.start)
