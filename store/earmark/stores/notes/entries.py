"""Reading a whole pi.md as entries. Every line of text belongs to one, so that all of it can be found.

Each kind is read and written in one module: decisions, gotchas, todos, sessions, and prose for the notes.
"""

from earmark.stores.notes.decisions import read_decisions
from earmark.stores.notes.document import Document
from earmark.stores.notes.entry import Entry, Reader
from earmark.stores.notes.gotchas import read_gotchas
from earmark.stores.notes.prose import read_notes
from earmark.stores.notes.sessions import read_sessions
from earmark.stores.notes.todos import read_todos

# Notes are whatever these leave over.
_READERS: dict[str, Reader] = {
    "decision": read_decisions,
    "gotcha": read_gotchas,
    "todo": read_todos,
    "session": read_sessions,
}


def read_entries(document: Document) -> list[Entry]:
    """Return all entries, in the order of the file."""
    entries = [entry for kind in _READERS for entry in read_kind(document, kind)]
    taken = {at for entry in entries for at in entry.span}
    return sorted(entries + read_notes(document, taken), key=lambda entry: entry.span.start)


def read_kind(document: Document, kind: str, containing: str = "") -> list[Entry]:
    """Return the entries of one kind. For speed, those whose first line lacks `containing` may be skipped."""
    if kind == "note":
        return [entry for entry in read_entries(document) if entry.kind == "note"]
    return _READERS[kind](document, containing)
