"""The session log: each session is a block in the body and a record in the front matter."""

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from earmark import clock
from earmark.item import derived_id
from earmark.stores.notes import dates
from earmark.stores.notes.document import Document, Heading
from earmark.stores.notes.entry import Entry, paragraphs, read_label
from earmark.stores.notes.front_matter import FrontMatter
from earmark.stores.notes.markdown import (
    escape_code,
    escape_line,
    escape_prose,
    unescape_line,
    unescape_prose,
)
from earmark.stores.notes.outline import (
    BULLET,
    append_items,
    ensure_part,
    find_parts,
    insert_block,
    own_lines,
    plain_title,
    read_listed,
    without_bullet,
)
from earmark.text.clean import preview

ID_LENGTH = 12
SESSION_LISTS = {
    "decisions": "Decisions made this session",
    "files": "Files touched",
    "questions": "Open questions",
    "notes": "Notes",
}

_ANONYMOUS = "anon-"
# Commands from a shell have no session id. Those that follow each other share a block for this long.
_ANONYMOUS_SPAN = 12 * clock.HOUR
_HEADING = r"(?i)\W*session\s+(\S+)(?:\s+[—–-]+\s+(?P<start>\S.*?)(?:\s(?:→|->|=>)(?P<end>.*))?)?"
_OPEN = "—"


class SessionUpdate(NamedTuple):
    """A title or summary replaces the old one; the lists are added to."""

    title: str = ""
    summary: str = ""
    decisions: Sequence[str] = ()
    files: Sequence[str] = ()
    questions: Sequence[str] = ()
    notes: Sequence[str] = ()

    @property
    def lists(self) -> list[Sequence[str]]:
        return [self.decisions, self.files, self.questions, self.notes]

    def with_each(self, change: Callable[[str], str]) -> "SessionUpdate":
        return SessionUpdate(
            change(self.title), change(self.summary), *([*map(change, items)] for items in self.lists)
        )


class Block(NamedTuple):
    heading: Heading
    id: str
    # As spelt in the heading.
    start: str
    end: str
    # Its record's place in the front matter, and that record's values.
    position: int | None
    record: dict[str, str]

    @property
    def identity(self) -> str:
        return f"{self.record.get('fullid', self.id)} {self.start}"

    @property
    def started(self) -> int | None:
        return clock.parse(self.record.get("started")) or dates.read_local_time(self.start)

    @property
    def ended(self) -> int | None:
        return clock.parse(self.record.get("ended")) or dates.read_local_time(self.end, self.started)


def find_blocks(document: Document, containing: str = "") -> list[Block]:
    """Oldest first. Ids can repeat, so blocks and records are paired by id, then by start or else order."""
    unpaired: dict[str, list[tuple[int, dict[str, str]]]] = {}
    for position, record in enumerate(FrontMatter(document).sessions()):
        unpaired.setdefault(record.values.get("id", ""), []).append((position, record.values))
    blocks = []
    for section in find_parts(document, "sessions"):
        for heading in document.headings(3, section, containing):
            found = re.fullmatch(_HEADING, heading.title)
            if not found or not (found["start"] or found[1] in unpaired):
                continue
            start, records = (found["start"] or "").strip(), unpaired.get(found[1], [])
            same_start = (
                r for r in records if clock.to_local(clock.parse(r[1].get("started")) or 0) == start
            )
            paired = next(same_start, records[0]) if records else None
            if paired:
                records.remove(paired)
            blocks.append(
                Block(heading, found[1], start, (found["end"] or "").strip(), *(paired or (None, {})))
            )
    return blocks


def read_session(document: Document, block: Block) -> Entry:
    title_line, _ = _labels(document, block.heading)
    title = "" if title_line is None else unescape_line(_after_label(document.lines[title_line]))
    summary = _summary(document, block.heading)
    lists: dict[str, list[str]] = {name: [] for name in SESSION_LISTS}
    for heading in document.headings(4, block.heading):
        if name := _list_name(heading):
            lists[name] += _items(document, heading, name)
    span = document.without_blank_ends(block.heading.start, block.heading.end)
    rest = document.lines[document.next_heading(span.start) : span.stop]
    started, ended = block.started, block.ended
    fields = {
        "section": "sessions",
        "id": block.id,
        "session": block.record.get("fullid", block.id),
        "started": None if started is None else clock.to_iso(started),
        "ended": None if ended is None else clock.to_iso(ended),
        "title": title,
        "summary": summary,
        **lists,
    }
    text = paragraphs(title, summary, read_listed(rest))
    return Entry("session", block.identity, text, span, span, fields, ended or started)


def find_block(document: Document, session_id: str | None) -> Block | None:
    """The session's latest block. With no id, the open block that a shell began not long ago."""
    if session_id is None:
        recent = clock.now() - _ANONYMOUS_SPAN
        blocks = [b for b in find_blocks(document, _ANONYMOUS) if not b.ended and (b.started or 0) > recent]
    else:
        short = short_id(session_id)
        blocks = find_blocks(document, short)
        blocks = [b for b in blocks if b.id == short and b.record.get("fullid", session_id) == session_id]
    return blocks[-1] if blocks else None


def open_block(document: Document, session_id: str | None, compact: bool) -> Block:
    """The session's block, made if it has none."""
    if block := find_block(document, session_id):
        return block
    session_id = session_id or _ANONYMOUS + os.urandom(3).hex()
    short, now = short_id(session_id), clock.now()
    # punched-memory's twelve characters are the same for sessions that start within 16 ms.
    full_id = session_id if session_id != short and session_id.isprintable() else ""
    FrontMatter(document).add_sessions([{"id": short, "started": clock.to_iso(now), "fullId": full_id}])
    section = ensure_part(document, "sessions", compact)
    insert_block(
        document, section.end, [f"### 🪡 Session {short} — {clock.to_local(now)} → {_OPEN}"], compact
    )
    return find_blocks(document, short)[-1]


def set_ended(document: Document, block: Block, ended: int | None) -> None:
    """None opens the session again."""
    if ended is None and block.ended is None:
        return
    at = block.heading.start
    start, *rest = re.split(r"\s(?:→|->|=>)", document.lines[at], maxsplit=1)
    remark = re.sub(rf"^\s*(?:[—–-](?!\S)|{dates.DATE})?(?:[ ,T]*{dates.TIME})?", "", "".join(rest))
    end = _OPEN if ended is None else clock.to_local(ended)
    if block.start:
        document.splice(at, at + 1, [f"{start.rstrip()} → {end} {remark.strip()}".rstrip()])
    set_record(document, block, ended="" if ended is None else clock.to_iso(ended))


def set_record(document: Document, block: Block, **values: str) -> None:
    """This moves the body's lines, so do it last."""
    if block.position is not None:
        FrontMatter(document).change_session(block.position, values)


def record_title(title: str) -> str:
    return preview(title, 200)


def update_block(
    document: Document, block: Block, update: SessionUpdate, compact: bool, automatic: bool
) -> None:
    """An automatic update gives way to a title or summary that a person or the model wrote."""
    at, record = block.heading.start, {}
    title_line, _ = _labels(document, block.heading)
    if update.title.strip() and not (automatic and title_line is not None):
        lines = range(at + 1, at + 1) if title_line is None else range(title_line, title_line + 1)
        document.write(lines.start, lines.stop, [title_line_for(update.title)])
        record["title"] = record_title(update.title)
    old_summary = _summary(document, document.heading_at(at))
    may_replace = not automatic or not old_summary or _digest(old_summary) == block.record.get("autosummary")
    if update.summary.strip() and may_replace:
        count = _set_summary(document, block, update.summary, compact)
        record["summaryParagraphs"] = str(count) if count > 1 else ""
        record["autoSummary"] = _digest(_summary(document, document.heading_at(at))) if automatic else ""
    for name in SESSION_LISTS:
        _extend_list(document, document.heading_at(at), name, getattr(update, name), compact)
    set_record(document, block, **record)


def title_line_for(title: str) -> str:
    return f"**Title:** {escape_line(title)}"


def summary_lines(summary: str) -> list[str]:
    lines = escape_prose(summary)
    return lines and ["**Summary:**", *lines]


def _set_summary(document: Document, block: Block, summary: str, compact: bool) -> int:
    """Replaces as many paragraphs as the last one had, for any more were typed by hand. Counts its own."""
    heading, lines = document.heading_at(block.heading.start), summary_lines(summary)
    title_line, start = _labels(document, heading)
    stop = own_lines(document, heading).stop
    if start is None:
        start = insert_block(document, stop, lines, compact)
    else:
        stop = title_line if title_line is not None and title_line > start else stop
        written = block.record.get("summaryparagraphs", "")
        count = int(written) if re.fullmatch("[1-9][0-9]{0,5}", written) else 1
        document.write(start, _paragraph_ends(document, start, stop)[:count][-1], lines)
    return len(_paragraph_ends(document, start, start + len(lines)))


def _paragraph_ends(document: Document, label: int, stop: int) -> list[int]:
    lines, opaque = document.lines, document.opaque
    gaps = [at for at in range(label + 1, stop) if not lines[at].strip() and at not in opaque]
    # The label alone is no paragraph.
    first = label if _after_label(lines[label]) else label + 1
    return [at for at in [*gaps, stop] if at > first and lines[at - 1].strip()] or [stop]


def _extend_list(document: Document, block: Heading, name: str, items: Sequence[str], compact: bool) -> None:
    headings = document.headings(4, block)
    heading = next((heading for heading in headings if _list_name(heading) == name), None)
    present = {"", *(_items(document, heading, name) if heading else ())}
    new = [item for item in dict.fromkeys(item.strip() for item in items) if item not in present]
    lines = [f"- `{escape_code(item)}`" if name == "files" else f"- {escape_line(item)}" for item in new]
    if lines and heading:
        append_items(document, heading, lines, compact)
    elif lines:
        later = list(SESSION_LISTS)[list(SESSION_LISTS).index(name) + 1 :]
        at = next((heading.start for heading in headings if _list_name(heading) in later), block.end)
        insert_block(document, at, [f"#### {SESSION_LISTS[name]}", *lines], compact)


def _labels(document: Document, heading: Heading) -> tuple[int | None, int | None]:
    """The lines of the Title and Summary labels."""
    found: dict[str, int] = {}
    for at in own_lines(document, heading):
        if at not in document.opaque and (label := read_label(document.lines[at])):
            found.setdefault(label[0], at)
    return found.get("title"), found.get("summary")


def _summary(document: Document, heading: Heading) -> str:
    title_line, summary_line = _labels(document, heading)
    lines = [
        _after_label(document.lines[at]) if at == summary_line else document.lines[at]
        for at in own_lines(document, heading)
        if at != title_line
    ]
    return unescape_prose(lines)


def _after_label(line: str) -> str:
    return (read_label(line) or ("", line))[1]


def _list_name(heading: Heading) -> str | None:
    title = plain_title(heading.title)
    return next((name for name, full in SESSION_LISTS.items() if title in (name, full.lower())), None)


def _items(document: Document, heading: Heading, name: str) -> list[str]:
    lines = [document.lines[at] for at in own_lines(document, heading) if at not in document.opaque]
    items = [without_bullet(line).strip() for line in lines if BULLET.match(line)]
    if name == "files":
        items = [item[1:-1] if len(item) > 2 and item[0] == item[-1] == "`" else item for item in items]
    return [unescape_line(item) for item in items]


def short_id(session_id: str) -> str:
    return re.sub(r"[^\w.-]", "-", session_id[:ID_LENGTH], flags=re.ASCII)


def _digest(summary: str) -> str:
    return "h" + derived_id(summary)[:8]
