"""Adding to a document and ticking its TODOs. Each function changes only the lines concerned."""

from collections.abc import Sequence

from earmark.notes.bullets import gotcha_line, read_gotcha, read_todo, todo_line, with_box
from earmark.notes.decisions import Decision, insert_decision, read_decision
from earmark.notes.document import Document
from earmark.notes.entries import read_kind
from earmark.notes.entry import Entry
from earmark.notes.escaping import escape_line, escape_prose, unescape_line
from earmark.notes.outline import (
    append_items,
    ensure_part,
    find_parts,
    indent_of,
    insert_block,
    list_items,
    own_lines,
    without_bullet,
)


def twins(document: Document, kind: str, title: str) -> list[Entry]:
    title = title.strip()
    # The longest stretch that is written as it is read narrows the search.
    stretches = "".join(sign if sign.isalnum() or sign in " .,:'" else "\n" for sign in title).split("\n")
    return [entry for entry in read_kind(document, kind, max(stretches, key=len)) if entry.name == title]


def free_number(document: Document, kind: str, title: str) -> int:
    """What to write after a title so that its entry differs from its twins; 1 is not written."""
    # The mark is a comment, and would close one that was left open.
    numbers = [] if document.has_unclosed else [entry.number for entry in twins(document, kind, title)]
    return max(numbers, default=0) + 1


def add_decision(document: Document, decision: Decision, date: str, compact: bool) -> Entry:
    number = free_number(document, "decision", decision.title)
    at = insert_decision(document, decision.lines(date, number, compact), compact)
    return _with_number(document, read_decision(document, document.heading_at(at)), number)


def add_gotcha(document: Document, title: str, body: str, date: str, compact: bool) -> Entry:
    number = free_number(document, "gotcha", title)
    heading = ensure_part(document, "gotchas", compact)
    at = append_items(document, heading, [gotcha_line(title, body, date, number)], compact)
    return _with_number(document, read_gotcha(document, range(at, at + 1)), number)


def add_todo(document: Document, text: str, compact: bool) -> Entry:
    number = free_number(document, "todo", text)
    at = append_items(document, ensure_part(document, "pending", compact), [todo_line(text, number)], compact)
    return _with_number(document, read_todo(document, at, at + 1), number)


def _with_number(document: Document, entry: Entry, number: int) -> Entry:
    if document.has_unclosed:
        return next(twin for twin in twins(document, entry.kind, entry.name) if twin.span == entry.span)
    return entry._replace(number=number)


def set_done(document: Document, todo: Entry, done: bool, compact: bool) -> None:
    """Moves it between Pending and Done, unless the person has given it a place of their own."""
    if (todo.status == "done") == done:
        return
    start, end = todo.span.start, todo.span.stop
    ticked = with_box(document.lines[start], done)
    source, target = ("pending", "done") if done else ("done", "pending")
    is_in_source = any(start in own_lines(document, heading) for heading in find_parts(document, source))
    # Twins that were typed by hand are told apart by their order alone.
    has_order = sum(not twin.written_number for twin in twins(document, "todo", todo.name)) > 1
    is_plain = not indent_of(ticked) and not document.has_unclosed
    if not is_in_source or not is_plain or has_order:
        document.splice(start, start + 1, [ticked])
        return
    moved = [ticked, *document.lines[start + 1 : end]]
    document.splice(start, end, [])
    append_items(document, ensure_part(document, target, compact), moved, compact)


def move_todo(document: Document, todo: Entry, offset: int) -> None:
    """By so many places among the TODOs of the same list and depth, or as far as it can go."""
    todos, start = read_kind(document, "todo"), todo.span.start
    parents = [other.span for other in todos if start in other.span[1:]]
    siblings = [
        other.span
        for other in todos
        if (not parents or other.span.start in parents[-1])
        and indent_of(document.lines[other.span.start]) == indent_of(document.lines[start])
        and document.next_heading(other.span.start) == document.next_heading(start)
    ]
    target = siblings[min(max(siblings.index(todo.span) + offset, 0), len(siblings) - 1)]
    if target != todo.span:
        lines = document.lines[start : todo.span.stop]
        document.splice(start, todo.span.stop, [])
        at = target.start if offset < 0 else target.stop - len(lines)
        document.splice(at, at, lines)


def add_scope(document: Document, text: str, replace: bool, compact: bool) -> None:
    """The new text goes above the old, as in punched-memory."""
    heading = ensure_part(document, "scope", compact)
    own = own_lines(document, heading)
    if own:
        document.write(own.start, own.stop if replace else own.start, escape_prose(text))
    else:
        insert_block(document, heading.start + 1, escape_prose(text), compact)


def add_manual_note(document: Document, text: str, compact: bool) -> None:
    heading = ensure_part(document, "manual", compact)
    end = document.without_blank_ends(heading.start, document.next_heading(heading.start, 3)).stop
    insert_block(document, end, escape_prose(text), compact=False)


def extend_list(document: Document, name: str, items: Sequence[str], replace: bool, compact: bool) -> None:
    """Replacing keeps the items that stay as they were typed, and any prose among them."""
    wanted = dict.fromkeys(item.strip() for item in items if item.strip())
    present = set()
    for heading in reversed(find_parts(document, name)):
        for span in reversed(list(list_items(document, own_lines(document, heading)))):
            item = unescape_line(without_bullet(document.lines[span.start]))
            if replace and item not in wanted:
                document.splice(span.start, span.stop, [])
            present.add(item)
    if lines := [f"- {escape_line(item)}" for item in wanted if item not in present]:
        append_items(document, ensure_part(document, name, compact), lines, compact)
