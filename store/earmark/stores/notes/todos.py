"""How a TODO is stored: a list item with a box, anywhere under Tasks & TODO Checklist.

### Pending
- [ ] Prune the pears
  - [x] A nested box is a TODO of its own

### Done
- [x] Order the saw
"""

import re

from earmark.stores.notes.document import Document
from earmark.stores.notes.entry import (
    Entry,
    Revision,
    find_twins,
    free_number,
    number_added,
    number_after_edit,
    number_twins,
    read_title,
    write_title,
)
from earmark.stores.notes.lists import CHECKBOX, append_items, indent_of, item_end, item_text, revise_item
from earmark.stores.notes.outline import ensure_part, find_parts, own_lines


def read_todos(document: Document, containing: str = "") -> list[Entry]:
    todos = []
    for section in find_parts(document, "todos"):
        for at, line in enumerate(document.lines[section.start : section.end], section.start):
            if containing in line and _is_todo(document, at):
                todos.append(_read_todo(document, at, section.end))
    return number_twins(todos)


def add_todo(document: Document, text: str, compact: bool) -> Entry:
    number = free_number(document, read_todos, text)
    at = insert_todo(document, [f"- [ ] {write_title(text, number)}"], compact)
    return number_added(document, read_todos, _read_todo(document, at, at + 1))


def insert_todo(document: Document, lines: list[str], compact: bool) -> int:
    """Insert a TODO's lines at the end of Pending or Done, as its box says. Return the first of them."""
    part = "done" if _is_ticked(lines[0]) else "pending"
    return append_items(document, ensure_part(document, part, compact), lines, compact)


def revise_todo(document: Document, entry: Entry, text: str) -> Revision:
    """The bullet and the box stay as they were typed."""
    box = CHECKBOX.match(document.lines[entry.span.start])
    assert box

    def write_line(title: str) -> str:
        return box[0] + write_title(title, number_after_edit(document, read_todos, entry, title))

    return revise_item(document, entry, text, write_line)


def set_done(document: Document, todo: Entry, done: bool, compact: bool) -> None:
    """Set the box, and move the TODO between Pending and Done unless its place matters."""
    if (todo.status == "done") == done:
        return
    start, end = todo.span.start, todo.span.stop
    first = re.sub(r"\[.?\]", "[x]" if done else "[ ]", document.lines[start], count=1)
    if _must_stay(document, todo):
        document.splice(start, start + 1, [first])
        return
    lines = [first, *document.lines[start + 1 : end]]
    document.splice(start, end, [])
    insert_todo(document, lines, compact)


def move_todo(document: Document, todo: Entry, offset: int) -> None:
    """Move it by so many places among the TODOs of the same list and depth, or as far as it can go."""
    siblings = _sibling_spans(document, todo)
    position = min(max(siblings.index(todo.span) + offset, 0), len(siblings) - 1)
    target = siblings[position]
    if target == todo.span:
        return
    lines = document.lines[todo.span.start : todo.span.stop]
    document.splice(todo.span.start, todo.span.stop, [])
    at = target.start if offset < 0 else target.stop - len(lines)
    document.splice(at, at, lines)


def place_of(document: Document, todo: Entry) -> int:
    """Return how many TODOs of the same list and depth stand above it."""
    return _sibling_spans(document, todo).index(todo.span)


def _must_stay(document: Document, todo: Entry) -> bool:
    """Whether the person gave the TODO a place of their own, or moving it could change ids or fences."""
    start = todo.span.start
    if indent_of(document.lines[start]) or document.has_unclosed:
        return True
    usual_part = "done" if todo.status == "done" else "pending"
    if not any(start in own_lines(document, heading) for heading in find_parts(document, usual_part)):
        return True
    # Twins that were typed by hand are told apart by their order alone.
    unnumbered = [twin for twin in find_twins(document, read_todos, todo.name) if not twin.written_number]
    return len(unnumbered) > 1


def _sibling_spans(document: Document, todo: Entry) -> list[range]:
    start = todo.span.start
    spans = [other.span for other in read_todos(document)]
    if parents := [span for span in spans if start in span[1:]]:
        spans = [span for span in spans if span.start in parents[-1]]
    indent, list_end = indent_of(document.lines[start]), document.next_heading(start)
    return [
        span
        for span in spans
        if indent_of(document.lines[span.start]) == indent and document.next_heading(span.start) == list_end
    ]


def _read_todo(document: Document, start: int, stop: int) -> Entry:
    line = document.lines[start]
    span = range(start, item_end(document, start, stop, indent_of(line)))
    own = [start]
    at = start + 1
    while at < span.stop:
        if _is_todo(document, at):
            at = item_end(document, at, span.stop, indent_of(document.lines[at]))
        else:
            own.append(at)
            at += 1
    title, number = read_title(line.partition("]")[2])
    return Entry(
        kind="todo",
        name=title,
        text=item_text(document, title, own[1:]),
        span=span,
        own=own,
        fields={"section": "todos", "title": title},
        status="done" if _is_ticked(line) else "open",
        written_number=number,
    )


def _is_todo(document: Document, at: int) -> bool:
    return bool(CHECKBOX.match(document.lines[at])) and at not in document.opaque


def _is_ticked(line: str) -> bool:
    box = CHECKBOX.match(line)
    return bool(box and box["tick"].strip())
