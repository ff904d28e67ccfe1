"""Reading a whole pi.md as entries. Every line of text belongs to one, so that all of it can be found."""

import re
from collections.abc import Iterator

from earmark.stores.notes.decisions import read_decision
from earmark.stores.notes.document import Document, Heading
from earmark.stores.notes.entry import Entry, paragraphs
from earmark.stores.notes.lists import read_gotchas, read_todos
from earmark.stores.notes.markdown import unescape_line, unescape_prose
from earmark.stores.notes.outline import LISTS, PARTS, find_parts, part_of, plain_title, read_listed
from earmark.stores.notes.sessions import find_blocks, read_session

SECTION_OF = {"decision": "decisions", "gotcha": "gotchas", "todo": "todos", "session": "sessions"}

# Comments and rules.
_NO_TEXT = r"(?sm)(?:\s|<!--(?:(?!-->).)*+-->|^[-=]{3,}+\s*$)*+"


def read_entries(document: Document) -> list[Entry]:
    """In the order of the file."""
    entries = [entry for kind in SECTION_OF for entry in read_kind(document, kind)]
    taken = {at for entry in entries for at in entry.span}
    notes = _numbered(list(_read_notes(document, taken)))
    return sorted(entries + notes, key=lambda entry: entry.span.start)


def read_kind(document: Document, kind: str, containing: str = "") -> list[Entry]:
    """`containing` skips the entries whose first line lacks that text, which is quick in a large file."""
    if kind == "note":
        return [entry for entry in read_entries(document) if entry.kind == "note"]
    if kind == "session":
        return _numbered([read_session(document, block) for block in find_blocks(document, containing)])
    sections = find_parts(document, SECTION_OF[kind])
    if kind == "decision":
        headings = [found for section in sections for found in document.headings(3, section, containing)]
        decisions = [read_decision(document, heading) for heading in reversed(headings) if heading.title]
        # The newest come first, and must not take the numbers of their older twins.
        return _numbered(decisions)[::-1]
    read = read_gotchas if kind == "gotcha" else read_todos
    return _numbered([entry for section in sections for entry in read(document, section, containing)])


def read_part(document: Document, name: str) -> Entry | None:
    """The note that a part such as the scope or the goals is, unless it is empty."""
    notes = (_read_note(document, heading, name, name, set()) for heading in find_parts(document, name))
    return next(filter(None, notes), None)


def empty_part(name: str) -> Entry:
    return Entry("note", name, "", range(0), (), {"section": name, "title": PARTS[name].title, "body": ""})


def _numbered(entries: list[Entry]) -> list[Entry]:
    written: dict[tuple[str, int], int] = {}
    for position, entry in enumerate(entries):
        if entry.written_number:
            written.setdefault((entry.name, entry.written_number), position)
    latest: dict[str, int] = {}
    for position, entry in enumerate(entries):
        number = entry.written_number
        if written.get((entry.name, number)) != position:
            number = latest.get(entry.name, 0) + 1
            while (entry.name, number) in written:
                number += 1
            latest[entry.name] = number
        if number != 1:
            entries[position] = entry._replace(number=number)
    return entries


def _read_notes(document: Document, taken: set[int]) -> Iterator[Entry]:
    notes = [_read_preamble(document)]
    for section in document.headings(2):
        part = part_of(section.title)
        name = part or plain_title(section.title)
        notes.append(_read_note(document, section, part, name, taken))
        for heading in document.headings(3, section):
            if heading.start not in taken:
                inner = part_of(heading.title, part) if part else ""
                inner_name = inner or f"{name}/{plain_title(heading.title)}"
                notes.append(_read_note(document, heading, inner, inner_name, taken))
    return filter(None, notes)


def _read_note(document: Document, heading: Heading, part: str, name: str, taken: set[int]) -> Entry | None:
    title = PARTS[part].title if part else unescape_line(heading.title)
    lines = range(heading.start + 1, document.next_heading(heading.start, 3))
    return _note(document, lines, taken, title, part, name)


def _read_preamble(document: Document) -> Entry | None:
    """What stands above the first section, but for the title and the privacy notice."""
    lines = range(document.body_start, document.next_heading(document.body_start - 1, 2))
    taken = {at for at in lines if re.match(r"#\s.*pi\.md", document.lines[at], re.IGNORECASE)}
    at = next((at for at in lines if re.match(r">.*`(?:punched-memory|earmark)`", document.lines[at])), None)
    if at is not None:
        is_continued = at + 1 in lines and "**" in document.lines[at + 1] and "git" in document.lines[at + 1]
        taken |= {at, at + 1} if is_continued else {at}
    return _note(document, lines, taken, "", "", "")


def _note(
    document: Document, lines: range, taken: set[int], title: str, part: str, name: str
) -> Entry | None:
    own: list[int] = []
    start = lines.start
    for stop in [*(at for at in lines if at in taken), lines.stop]:
        run = document.without_blank_ends(start, stop)
        if run and not re.fullmatch(_NO_TEXT, "\n".join(document.lines[run.start : run.stop])):
            own += run
        start = stop + 1
    if not own:
        return None
    written = [document.lines[at] for at in own]
    body = read_listed(written) if part in LISTS else unescape_prose(written)
    fields = {"section": part, "title": title, "body": body}
    return Entry("note", name, paragraphs(title, body), range(own[0], own[-1] + 1), own, fields)
