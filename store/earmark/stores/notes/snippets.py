"""Cutting an entry out as it was typed, and putting it back, into the same file or another."""

from collections.abc import Sequence
from typing import NamedTuple

from earmark.item import derived_id
from earmark.stores.notes.decisions import insert_decision
from earmark.stores.notes.document import Document, is_heading
from earmark.stores.notes.entry import Entry
from earmark.stores.notes.front_matter import FrontMatter
from earmark.stores.notes.gotchas import insert_gotcha
from earmark.stores.notes.lists import dedented
from earmark.stores.notes.prose import headings_above, insert_note
from earmark.stores.notes.sessions import block_of, insert_session
from earmark.stores.notes.todos import insert_todo


class Snippet(NamedTuple):
    """JSON values only. The trash stores these, so a field can be added, with a default, but not changed."""

    kind: str
    key: str
    markdown: str
    # The `##` and `###` lines that a note stands under.
    headings: Sequence[str] = ()
    # A hash of the lines around it, by which it finds its old place.
    place: str = ""
    # A session's record in the front matter.
    record: dict[str, str] | None = None


def cut(document: Document, entry: Entry) -> Snippet:
    """Remove the entry, and return what `paste` needs to put it back."""
    if entry.kind == "note":
        return _cut_note(document, entry)
    if entry.kind == "session":
        return _cut_session(document, entry)
    return _cut_lines(document, entry, entry.span.start)


def paste(document: Document, snippet: Snippet, compact: bool = False) -> int:
    """Put it into its old place if that is still there, else where a new one would go. Return its line."""
    record = snippet.record or {}
    if record:
        FrontMatter(document).add_sessions([record])
    lines = snippet.markdown.split("\n")
    at = _find_place(document, snippet.place)
    if at is not None:
        document.splice(at, at, lines)
        return at
    while not lines[-1].strip():
        lines.pop()
    match snippet.kind:
        case "decision":
            return insert_decision(document, lines, compact)
        case "session":
            return insert_session(document, lines, record.get("started", ""), compact)
        case "note":
            return insert_note(document, lines, snippet.headings, compact)
        case "gotcha":
            return insert_gotcha(document, dedented(lines), compact)
        case _:
            return insert_todo(document, dedented(lines), compact)


def _cut_lines(document: Document, entry: Entry, start: int) -> Snippet:
    end = entry.span.stop
    # The blank lines below a block go with it, unless they are needed to end the text above.
    if entry.kind not in ("todo", "gotcha") and not _is_below_text(document, start):
        while end < len(document.lines) and not document.lines[end].strip():
            end += 1
    markdown = "\n".join(document.lines[start:end])
    document.splice(start, end, [])
    return Snippet(entry.kind, entry.key, markdown, headings=[], place=_place_hash(document, start))


def _cut_session(document: Document, entry: Entry) -> Snippet:
    block = block_of(document, entry)
    snippet = _cut_lines(document, entry, entry.span.start)
    if block.position is not None:
        FrontMatter(document).remove_sessions([block.position])
    return snippet._replace(record=block.record)


def _cut_note(document: Document, entry: Entry) -> Snippet:
    headings = headings_above(document, entry.span.start)
    heading_lines = [document.lines[heading.start] for heading in headings]
    if len(entry.own) < len(entry.span):
        # Other entries stand among its lines, so it has no one place to go back to.
        markdown = "\n".join(document.lines[at] for at in entry.own)
        for at in reversed(entry.own):
            document.splice(at, at + 1, [])
        return Snippet(entry.kind, entry.key, markdown, headings=heading_lines)
    start = entry.span.start
    # A heading of the user's own goes too, if nothing else stands under it.
    if headings and not entry.fields["section"]:
        heading = headings[-1]
        if document.without_blank_ends(heading.start + 1, heading.end) == entry.span:
            start = heading.start
    return _cut_lines(document, entry, start)._replace(headings=heading_lines)


def _is_below_text(document: Document, at: int) -> bool:
    if at == 0:
        return False
    above = document.lines[at - 1]
    return bool(above.strip()) and not is_heading(above)


def _place_hash(document: Document, at: int) -> str:
    return derived_id(document.lines[max(at - 3, 0) : at], document.lines[at : at + 2])


def _find_place(document: Document, place: str) -> int | None:
    """Return the line that has this hash, if exactly one has."""
    if not place:
        return None
    candidates = range(document.body_start, len(document.lines) + 1)
    found = [at for at in candidates if at not in document.opaque and _place_hash(document, at) == place]
    return found[0] if len(found) == 1 else None
