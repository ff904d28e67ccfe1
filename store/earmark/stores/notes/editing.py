"""Adding to a document and ticking its TODOs. Each function changes only the lines concerned."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from earmark.errors import Refused
from earmark.stores.notes import dates
from earmark.stores.notes.decisions import Decision, insert_decision, read_decision
from earmark.stores.notes.document import Document
from earmark.stores.notes.entries import read_entries, read_kind
from earmark.stores.notes.entry import Entry, read_label, spaced, split_title, write_title
from earmark.stores.notes.lists import (
    CHECKBOX,
    continuation,
    gotcha_line,
    read_gotcha,
    read_todo,
    todo_line,
    with_box,
)
from earmark.stores.notes.markdown import (
    LINE_BREAK,
    defused,
    escape_line,
    escape_prose,
    trimmed,
    unescape_line,
    unescape_prose,
)
from earmark.stores.notes.outline import (
    append_items,
    ensure_part,
    find_parts,
    indent_of,
    insert_block,
    list_items,
    own_lines,
    without_bullet,
)
from earmark.stores.notes.sessions import find_blocks, record_title, set_record, summary_lines, title_line_for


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


def revise(document: Document, entry: Entry, text: str, compact: bool) -> Entry:
    """Gives the entry as it then is."""
    if text == entry.text:
        return entry
    own, fresh = _fresh_lines(document, entry, text, compact)
    if document.has_unclosed:
        fresh = defused(fresh)
    gentle = _keeping([document.lines[at] for at in own], fresh)
    _replace(document, own, gentle if _says_the_same(document, own, gentle, fresh) else fresh)
    candidates = read_kind(document, entry.kind)
    if entry.kind == "note":
        first, end = own[0], document.next_heading(own[0], 3)
        revised = next((found for found in candidates if first <= found.span.start < end), None)
    else:
        revised = next((found for found in candidates if found.span.start == own[0]), None)
    if revised is None or not revised.text:
        raise Refused("Nothing would be left of this entry. Delete it instead.")
    if entry.kind == "session":
        block = next(block for block in find_blocks(document) if block.heading.start == own[0])
        set_record(document, block, title=record_title(revised.fields["title"]))
    return revised


def _fresh_lines(
    document: Document, entry: Entry, text: str, compact: bool
) -> tuple[Sequence[int], list[str]]:
    """The lines to replace, and what they would be if written anew."""
    if entry.kind == "note":
        return _note_lines(document, entry, text)
    if entry.kind == "decision":
        return _decision_lines(document, entry, text, compact)
    if entry.kind == "session":
        return entry.own, _session_lines(document, entry, text, compact)
    return entry.own, _item_lines(document, entry, text)


def _decision_lines(
    document: Document, entry: Entry, text: str, compact: bool
) -> tuple[Sequence[int], list[str]]:
    decision = Decision.from_text(text)
    heading, *body = decision.lines(_date(entry), _number(document, entry, decision.title), compact)
    if decision.title == entry.name:
        return entry.own, [document.lines[entry.span.start], *body]
    is_renamed_only = split_title(text)[1] == entry.text.removeprefix(entry.name)[1:]
    return (entry.own[:1], [heading]) if is_renamed_only else (entry.own, [heading, *body])


def _session_lines(document: Document, entry: Entry, text: str, compact: bool) -> list[str]:
    title, rest = split_title(text) if entry.fields["title"] else ("", text)
    summary, *blocks = re.split(r"(?m)^(?=#### )", rest)
    lists = [_with_heading(*split_title(block)) for block in blocks]
    head = [document.lines[entry.span.start], *([title_line_for(title)] if title else [])]
    return head + spaced([summary_lines(summary), *lists], compact)


def _item_lines(document: Document, entry: Entry, text: str) -> list[str]:
    """An item is a single line, but lines that someone indented under it stay lines."""
    first = document.lines[entry.span.start]
    old_more = continuation(document, entry.own[1:])
    old_head = entry.text.removesuffix(old_more).rstrip()
    lines, head_length = text.strip().split("\n"), old_head.count("\n") + 1
    # A box on a line of its own would become another TODO.
    if not old_more or any(map(CHECKBOX.match, lines[head_length:])):
        head_length = len(lines)
    head, more = "\n".join(lines[:head_length]), "\n".join(lines[head_length:])
    indent = " " * (indent_of(first) + 2)
    indented = [line and indent + line for line in escape_prose(more)]
    return [first if head == old_head else _item_line(document, entry, head), *indented]


def _item_line(document: Document, entry: Entry, text: str) -> str:
    line = document.lines[entry.span.start]
    if entry.kind == "todo" and (box := CHECKBOX.match(line)):
        return box[0] + write_title(text, _number(document, entry, text))
    title, body = split_title(text)
    if not body and not without_bullet(line).startswith("**") and not entry.fields["date"]:
        return line.removesuffix(without_bullet(line)) + write_title(title, _number(document, entry, title))
    return " " * indent_of(line) + gotcha_line(title, body, _date(entry), _number(document, entry, title))


def _note_lines(document: Document, entry: Entry, text: str) -> tuple[Sequence[int], list[str]]:
    title, body = split_title(text)
    if not entry.fields["title"] or (entry.fields["section"] and title != entry.fields["title"]):
        return entry.own, escape_prose(text)
    if title == entry.fields["title"]:
        return entry.own, escape_prose(body)
    headings = document.headings(2) + document.headings(3)
    heading = max((found for found in headings if found.start < entry.span.start), key=lambda h: h.start)
    return [heading.start, *entry.own], [f"{'#' * heading.level} {escape_line(title)}", *escape_prose(body)]


def _with_heading(heading: str, body: str) -> list[str]:
    return [f"#### {escape_line(heading[4:])}", *escape_prose(body)]


def _date(entry: Entry) -> str:
    return entry.fields["date"] or dates.today()


def _number(document: Document, entry: Entry, title: str) -> int:
    return entry.written_number if title.strip() == entry.name else free_number(document, entry.kind, title)


def _keeping(old: list[str], fresh: list[str]) -> list[str]:
    def meaning(line: str) -> str:
        label = read_label(line)
        return unescape_prose([without_bullet(label[1] if label else line).strip()])

    # An old item that holds line breaks comes back as several lines.
    joined = "\n".join(fresh)
    for line in old:
        if LINE_BREAK in line:
            joined = joined.replace(line.replace(LINE_BREAK, "\n"), line)
    lines = joined.split("\n") if fresh else []
    matcher = SequenceMatcher(None, [meaning(line) for line in old], [meaning(line) for line in lines])
    for old_start, start, size in matcher.get_matching_blocks():
        for offset in range(size):
            kept = old[old_start + offset]
            # A change of bullet or indent alone is an edit too.
            if read_label(lines[start + offset]) or _shape(kept) == _shape(lines[start + offset]):
                lines[start + offset] = kept
    return lines


def _shape(line: str) -> tuple[int, bool]:
    bare = trimmed(unescape_prose([line]))
    return indent_of(bare), without_bullet(bare) != bare


def _replace(document: Document, own: Sequence[int], lines: list[str]) -> None:
    """`own` may have gaps, where other entries stand."""
    matcher = SequenceMatcher(None, [document.lines[at] for at in own], lines)
    for change, old_start, old_end, start, end in reversed(matcher.get_opcodes()):
        if change == "equal":
            continue
        if old_start == old_end:
            at = own[old_start - 1] + 1 if old_start else own[0]
            document.splice(at, at, lines[start:end])
            continue
        for at in reversed(own[old_start + 1 : old_end]):
            document.splice(at, at + 1, [])
        document.splice(own[old_start], own[old_start] + 1, lines[start:end])


def _says_the_same(document: Document, own: Sequence[int], gentle: list[str], fresh: list[str]) -> bool:
    """What was harmless where it stood may not be so in the new text, so the gentle way must prove itself."""

    def contents(lines: list[str]) -> list[tuple[str, str]]:
        trial = Document(document.text)
        _replace(trial, own, lines)
        return [(entry.key, entry.text) for entry in read_entries(trial)]

    return gentle == fresh or contents(gentle) == contents(fresh)
