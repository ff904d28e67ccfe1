"""Taking entries out and putting them back, with a report of every id that this affects."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from earmark.errors import StoreError
from earmark.item import Item
from earmark.stores.notes.entries import read_kind
from earmark.stores.notes.entry import Entry
from earmark.stores.notes.snippets import Snippet, cut, paste
from earmark.stores.notes.writer import NotesEdit


def remove_entry(edit: NotesEdit, entry: Entry) -> Snippet:
    """Cut the entry out. TODOs that are nested in it go too, and come back with it."""
    leaving = [entry]
    if entry.kind == "todo":
        leaving += [todo for todo in read_kind(edit.document, "todo") if todo.span.start in entry.span[1:]]
    with reporting_shifts(edit, entry.kind, leaving):
        snippet = cut(edit.document, entry)
    edit.report(entry, None, snippet)
    return snippet


def remove_done(edit: NotesEdit) -> list[Item]:
    """Cut out and return the TODOs that are done, but for those with an open one nested in them."""
    todos = read_kind(edit.document, "todo")
    open_lines = {todo.span.start for todo in todos if todo.status == "open"}
    done = [todo for todo in todos if open_lines.isdisjoint(todo.span)]
    outermost: list[Entry] = []
    for todo in done:
        if not outermost or todo.span.start not in outermost[-1].span:
            outermost.append(todo)
    with reporting_shifts(edit, "todo", done):
        for todo in reversed(outermost):
            edit.report(todo, None, cut(edit.document, todo))
    return [edit.item(todo) for todo in done]


def restore_entry(edit: NotesEdit, snippet: Snippet, compact: bool) -> Item:
    """Paste the snippet, and return the entry that it has become."""
    old_keys = {entry.key for entry in read_kind(edit.document, snippet.kind)}
    with reporting_shifts(edit, snippet.kind, []) as arrivals:
        start = paste(edit.document, snippet, compact)
        entries = read_kind(edit.document, snippet.kind)
        if snippet.kind == "note":
            # It may have joined text that stands under its heading, and so start further up.
            restored = next((entry for entry in entries if entry.span.stop > start), None)
        else:
            restored = next((entry for entry in entries if entry.span.start >= start), None)
        if restored is None:
            raise StoreError(f"The {snippet.kind} does not fit into {edit.path} any more. Add its text anew.")
        has_joined = snippet.kind == "note" and restored.key in old_keys
        if not has_joined:
            arrivals += [entry for entry in entries if start <= entry.span.start < restored.span.stop]
    edit.report(None, restored)
    return edit.item(restored)


@contextmanager
def reporting_shifts(edit: NotesEdit, kind: str, leaving: Sequence[Entry]) -> Iterator[list[Entry]]:
    """Report the ids that change within the block because twins typed by hand go by their order.

    Yields a list, to which the caller adds the entries that arrive.
    """
    before = _group_by_name(read_kind(edit.document, kind), without=leaving)
    arrivals: list[Entry] = []
    yield arrivals
    after = _group_by_name(read_kind(edit.document, kind), without=arrivals)
    for name, twins in before.items():
        for old, new in zip(twins, after.get(name, ()), strict=False):
            if old.number != new.number and old.text == new.text:
                edit.report(old, new)


def _group_by_name(entries: list[Entry], *, without: Sequence[Entry]) -> dict[str, list[Entry]]:
    left_out = {entry.key for entry in without}
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.key not in left_out:
            groups.setdefault(entry.name, []).append(entry)
    return groups
