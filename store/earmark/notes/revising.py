"""Giving an entry a new text, while the lines that still say the same stay as they were typed."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from earmark.errors import Refused
from earmark.notes import dates
from earmark.notes.bullets import CHECKBOX, continuation, gotcha_line
from earmark.notes.changes import free_number
from earmark.notes.decisions import Decision
from earmark.notes.document import Document
from earmark.notes.entries import read_entries, read_kind
from earmark.notes.entry import Entry, read_label, spaced, split_title, write_title
from earmark.notes.escaping import LINE_BREAK, defused, escape_line, escape_prose, trimmed, unescape_prose
from earmark.notes.outline import indent_of, without_bullet
from earmark.notes.sessions import find_blocks, record_title, set_record, summary_lines, title_line_for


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
