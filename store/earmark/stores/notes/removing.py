"""Taking entries out and putting them back, with a report of every id that this affects."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from earmark.errors import StoreError
from earmark.item import Item
from earmark.stores.notes.entries import read_kind
from earmark.stores.notes.entry import Entry
from earmark.stores.notes.snippets import Snippet, cut, paste
from earmark.stores.notes.writer import NotesEdit


def remove_entry(draft: NotesEdit, entry: Entry) -> Snippet:
    """TODOs that are nested in it go too, and come back with it."""
    todos = read_kind(draft.document, "todo") if entry.kind == "todo" else []
    nested = [todo for todo in todos if todo.span.start in entry.span[1:]]
    with reporting_shifts(draft, entry.kind, [entry, *nested]):
        snippet = cut(draft.document, entry)
    draft.report(entry, None, snippet)
    return snippet


def remove_done(draft: NotesEdit) -> list[Item]:
    todos = read_kind(draft.document, "todo")
    open_lines = {todo.span.start for todo in todos if todo.status == "open"}
    done = [todo for todo in todos if open_lines.isdisjoint(todo.span)]
    outermost: list[Entry] = []
    for todo in done:
        if not outermost or todo.span.start not in outermost[-1].span:
            outermost.append(todo)
    with reporting_shifts(draft, "todo", done):
        for todo in reversed(outermost):
            draft.report(todo, None, cut(draft.document, todo))
    return [draft.item(todo) for todo in done]


def restore_entry(draft: NotesEdit, snippet: Snippet, compact: bool) -> Item:
    before = {entry.key for entry in read_kind(draft.document, snippet.kind)}
    with reporting_shifts(draft, snippet.kind, []) as arrivals:
        start = paste(draft.document, snippet, compact)
        entries = read_kind(draft.document, snippet.kind)
        reaching = (e for e in entries if (e.own[-1] if e.kind == "note" else e.span.start) >= start)
        restored = next(reaching, None)
        if restored is None:
            raise StoreError(
                f"The {snippet.kind} does not fit into {draft.path} any more. Add its text anew."
            )
        # A note may have joined the text that stands under its heading by now.
        is_joined = snippet.kind == "note" and restored.key in before
        arrivals += [] if is_joined else [e for e in entries if start <= e.span.start < restored.span.stop]
    draft.report(None, restored)
    return draft.item(restored)


@contextmanager
def reporting_shifts(draft: NotesEdit, kind: str, leaving: Sequence[Entry]) -> Iterator[list[Entry]]:
    """Twins typed by hand go by their order, so one's id can change when another comes or goes.

    Add to the list the entries that arrive within the block.
    """
    before = _by_name(read_kind(draft.document, kind), leaving)
    arrivals: list[Entry] = []
    yield arrivals
    after = _by_name(read_kind(draft.document, kind), arrivals)
    for name, twins in before.items():
        for old, new in zip(twins, after.get(name, ()), strict=False):
            if old.number != new.number and old.text == new.text:
                draft.report(old, new)


def _by_name(entries: list[Entry], but: Sequence[Entry]) -> dict[str, list[Entry]]:
    left_out = {entry.key for entry in but}
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.key not in left_out:
            groups.setdefault(entry.name, []).append(entry)
    return groups
