"""Cutting an entry out as it was typed, and putting it back, into the same file or another."""

from collections.abc import Sequence
from typing import NamedTuple

from earmark.item import derived_id
from earmark.stores.notes.decisions import insert_decision
from earmark.stores.notes.document import Document, Heading, is_heading
from earmark.stores.notes.entry import Entry
from earmark.stores.notes.front_matter import FrontMatter
from earmark.stores.notes.lists import CHECKBOX, dedented
from earmark.stores.notes.outline import append_items, ensure_part, insert_block, part_of, plain_title
from earmark.stores.notes.sessions import find_blocks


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
    headings = _headings_above(document, entry.span.start) if entry.kind == "note" else []
    heading_lines = [document.lines[heading.start] for heading in headings]
    if entry.kind == "note" and len(entry.own) < len(entry.span):
        markdown = "\n".join(document.lines[at] for at in entry.own)
        for at in reversed(entry.own):
            document.splice(at, at + 1, [])
        return Snippet(entry.kind, entry.key, markdown, heading_lines)
    start, end = entry.span.start, entry.span.stop
    if headings and not entry.fields["section"] and _holds_only(document, headings[-1], entry.span):
        start = headings[-1].start
    if entry.kind not in ("todo", "gotcha") and not _is_text(document, start - 1):
        while end < len(document.lines) and not document.lines[end].strip():
            end += 1
    blocks = find_blocks(document, entry.fields["id"]) if entry.kind == "session" else []
    block = next((block for block in blocks if block.heading.start == start), None)
    markdown = "\n".join(document.lines[start:end])
    document.splice(start, end, [])
    place = _place(document, start)
    if block and block.position is not None:
        FrontMatter(document).remove_sessions([block.position])
    return Snippet(entry.kind, entry.key, markdown, heading_lines, place, block.record if block else None)


def paste(document: Document, snippet: Snippet, compact: bool = False) -> int:
    """Into its old place if that is still there, else where a new one would go. Gives its first line."""
    if snippet.record:
        FrontMatter(document).add_sessions([snippet.record])
    lines = snippet.markdown.split("\n")
    candidates = range(document.body_start, len(document.lines) + 1) if snippet.place else ()
    places = [at for at in candidates if at not in document.opaque and _place(document, at) == snippet.place]
    if len(places) == 1:
        document.splice(places[0], places[0], lines)
        return places[0]
    while not lines[-1].strip():
        lines.pop()
    if snippet.kind == "decision":
        return insert_decision(document, lines, compact)
    if snippet.kind == "session":
        return insert_block(document, _session_place(document, snippet, compact), lines, compact)
    if snippet.kind == "note":
        if snippet.headings and lines[0] == snippet.headings[-1]:
            del lines[0]
        return insert_block(document, _note_place(document, snippet.headings, compact), lines, compact)
    box = CHECKBOX.match(lines[0])
    part = "gotchas" if snippet.kind == "gotcha" else "done" if box and box[1].strip() else "pending"
    return append_items(document, ensure_part(document, part, compact), dedented(lines), compact)


def _is_text(document: Document, at: int) -> bool:
    return at >= 0 and bool(document.lines[at].strip()) and not is_heading(document.lines[at])


def _holds_only(document: Document, heading: Heading, span: range) -> bool:
    return document.without_blank_ends(heading.start + 1, heading.end) == span


def _headings_above(document: Document, line: int) -> list[Heading]:
    sections = [found for found in document.headings(2) if found.start < line < found.end]
    inner = [found for section in sections for found in document.headings(3, section)]
    return sections + [found for found in inner if found.start < line < found.end]


def _place(document: Document, at: int) -> str:
    return derived_id(document.lines[max(at - 3, 0) : at], document.lines[at : at + 2])


def _session_place(document: Document, snippet: Snippet, compact: bool) -> int:
    end = ensure_part(document, "sessions", compact).end
    started = (snippet.record or {}).get("started", "")
    later = (block for block in find_blocks(document) if block.record.get("started", "") > started)
    return next((block.heading.start for block in later), end) if started else end


def _note_place(document: Document, heading_lines: Sequence[str], compact: bool) -> int:
    """The end of the text under those headings, which are made if they have gone."""
    heading: Heading | None = None
    part = None
    for level, line in enumerate(heading_lines, 2):
        title = line.lstrip("# ")
        part = part_of(title, part)
        same = [h for h in document.headings(level, heading) if plain_title(h.title) == plain_title(title)]
        if same:
            heading = same[0]
        elif part:
            heading = ensure_part(document, part, compact)
        else:
            at = heading.end if heading else len(document.lines)
            heading = document.heading_at(insert_block(document, at, [line], compact))
    start = heading.start if heading else document.body_start - 1
    return document.without_blank_ends(start + 1, document.next_heading(start, 3 if heading else 2)).stop
