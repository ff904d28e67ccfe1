"""Changing the entries of a pi.md. Each function touches only the lines concerned.

Adding is done by each kind's module. Giving an entry a new text is the same for all kinds, and is done here.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher

from earmark.errors import Refused
from earmark.stores.notes.decisions import revise_decision
from earmark.stores.notes.document import Document
from earmark.stores.notes.entries import read_entries, read_kind
from earmark.stores.notes.entry import Entry, Revision, read_label, without_label
from earmark.stores.notes.gotchas import revise_gotcha
from earmark.stores.notes.lists import indent_of, without_bullet
from earmark.stores.notes.markdown import LINE_BREAK, escape_markers, trimmed, unescape_prose
from earmark.stores.notes.prose import revise_note
from earmark.stores.notes.sessions import copy_title_to_record, revise_session
from earmark.stores.notes.todos import revise_todo


def revise(document: Document, entry: Entry, text: str, compact: bool) -> Entry:
    """Give the entry a new text, and return it as it then reads. Unchanged lines stay as they were typed."""
    if text == entry.text:
        return entry
    replaced, lines = _revision(document, entry, text, compact)
    if document.has_unclosed:
        lines = escape_markers(lines)
    as_typed = _keep_typed_lines([document.lines[at] for at in replaced], lines)
    # A line that was harmless where it stood may not be so in the new text, so try both on a copy.
    if as_typed != lines and _try_out(document, replaced, as_typed) == _try_out(document, replaced, lines):
        lines = as_typed
    _replace_lines(document, replaced, lines)
    revised = _read_again(document, entry.kind, replaced[0])
    if revised is None or not revised.text:
        raise Refused("Nothing would be left of this entry. Delete it instead.")
    if entry.kind == "session":
        copy_title_to_record(document, revised)
    return revised


def _revision(document: Document, entry: Entry, text: str, compact: bool) -> Revision:
    match entry.kind:
        case "decision":
            return revise_decision(document, entry, text, compact)
        case "gotcha":
            return revise_gotcha(document, entry, text)
        case "todo":
            return revise_todo(document, entry, text)
        case "session":
            return revise_session(document, entry, text, compact)
        case _:
            return revise_note(document, entry, text)


def _read_again(document: Document, kind: str, start: int) -> Entry | None:
    """Return the entry whose lines were rewritten from `start` on."""
    # A note starts at its first line of text, which may be anywhere before the next heading.
    end = document.next_heading(start, 3) if kind == "note" else start + 1
    return next((entry for entry in read_kind(document, kind) if start <= entry.span.start < end), None)


def _keep_typed_lines(old: list[str], new: list[str]) -> list[str]:
    """Return the new lines, with the old spelling of each one that says the same as before."""
    if not new:
        return []
    # An old item that holds line breaks comes back as several lines.
    text = "\n".join(new)
    for line in old:
        if LINE_BREAK in line:
            text = text.replace(line.replace(LINE_BREAK, "\n"), line)
    lines = text.split("\n")
    matcher = SequenceMatcher(a=[_bare_text(line) for line in old], b=[_bare_text(line) for line in lines])
    for old_start, start, size in matcher.get_matching_blocks():
        for at, typed in enumerate(old[old_start : old_start + size], start):
            # A change of bullet or indent alone is an edit too.
            if read_label(lines[at]) or _indent_and_bullet(typed) == _indent_and_bullet(lines[at]):
                lines[at] = typed
    return lines


def _bare_text(line: str) -> str:
    return unescape_prose([without_bullet(without_label(line)).strip()])


def _indent_and_bullet(line: str) -> tuple[int, bool]:
    bare = trimmed(unescape_prose([line]))
    return indent_of(bare), without_bullet(bare) != bare


def _try_out(document: Document, replaced: Sequence[int], lines: list[str]) -> list[tuple[str, str]]:
    """Return the key and text of every entry as they would be after the replacement."""
    copy = Document(document.text)
    _replace_lines(copy, replaced, lines)
    return [(entry.key, entry.text) for entry in read_entries(copy)]


def _replace_lines(document: Document, replaced: Sequence[int], lines: list[str]) -> None:
    """Replace the lines that differ. `replaced` may have gaps, where other entries stand."""
    matcher = SequenceMatcher(a=[document.lines[at] for at in replaced], b=lines)
    for change, old_start, old_end, start, end in reversed(matcher.get_opcodes()):
        if change == "insert":
            at = replaced[old_start - 1] + 1 if old_start else replaced[0]
            document.splice(at, at, lines[start:end])
        elif change != "equal":
            first, *others = replaced[old_start:old_end]
            for at in reversed(others):
                document.splice(at, at + 1, [])
            document.splice(first, first + 1, lines[start:end])
