"""How a session is stored: a block in the Working Session Log, and a record in the front matter.

### 🪡 Session 0199c0de-7a1 — 2026-03-02 09:00 → 2026-03-02 10:30
**Title:** Prune the pears
**Summary:**
Cut the crossing branches.

#### Files touched
- `orchard.py`
"""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from earmark import clock
from earmark.arguments import SessionUpdate
from earmark.item import derived_id
from earmark.stores.notes import dates
from earmark.stores.notes.document import Document, Heading
from earmark.stores.notes.entry import (
    Entry,
    Revision,
    join_blocks,
    number_twins,
    paragraphs,
    read_label,
    split_title,
    without_label,
)
from earmark.stores.notes.front_matter import FrontMatter
from earmark.stores.notes.lists import append_items, is_item, unescape_list, without_bullet
from earmark.stores.notes.markdown import (
    escape_code,
    escape_line,
    escape_prose,
    unescape_line,
    unescape_prose,
)
from earmark.stores.notes.outline import ensure_part, find_parts, insert_block, own_lines, plain_title
from earmark.text.clean import preview

SESSION_LISTS = {
    "decisions": "Decisions made this session",
    "files": "Files touched",
    "questions": "Open questions",
    "notes": "Notes",
}

_ID_LENGTH = 12
_RECORD_TITLE_LENGTH = 200
_ANONYMOUS = "anon-"
# Commands from a shell have no session id. Those that follow each other share a block for this long.
_ANONYMOUS_SPAN = 12 * clock.HOUR
_ARROW = r"\s(?:→|->|=>)"
_HEADING = rf"(?i)\W*session\s+(?P<id>\S+)(?:\s+[—–-]+\s+(?P<start>\S.*?)(?:{_ARROW}(?P<end>.*))?)?"
_NOT_ENDED = "—"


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


def short_id(session_id: str) -> str:
    """Return the id as a heading shows it."""
    return re.sub(r"[^\w.-]", "-", session_id[:_ID_LENGTH], flags=re.ASCII)


def find_blocks(document: Document, containing: str = "") -> list[Block]:
    """Return the blocks whose heading contains the text, oldest first, each with its record."""
    # The records of each id that have no block yet, by position.
    unpaired: dict[str, dict[int, dict[str, str]]] = {}
    for position, record in enumerate(FrontMatter(document).sessions()):
        unpaired.setdefault(record.values.get("id", ""), {})[position] = record.values
    blocks = []
    for section in find_parts(document, "sessions"):
        for heading in document.headings(3, section, containing):
            found = re.fullmatch(_HEADING, heading.title)
            if not found or not (found["start"] or found["id"] in unpaired):
                continue
            start, end = (found["start"] or "").strip(), (found["end"] or "").strip()
            paired, values = _take_record(unpaired.get(found["id"], {}), start)
            blocks.append(
                Block(heading, id=found["id"], start=start, end=end, position=paired, record=values)
            )
    return blocks


def _take_record(records: dict[int, dict[str, str]], start: str) -> tuple[int | None, dict[str, str]]:
    """Ids can repeat, so take the record with the same start, or else the first."""
    if not records:
        return None, {}
    for position, values in records.items():
        if clock.to_local(clock.parse(values.get("started")) or 0) == start:
            return position, records.pop(position)
    first = min(records)
    return first, records.pop(first)


def find_block(document: Document, session_id: str | None) -> Block | None:
    """Return the session's latest block; with no id, the open block that a shell began not long ago."""
    if session_id is None:
        recent = clock.now() - _ANONYMOUS_SPAN
        blocks = [b for b in find_blocks(document, _ANONYMOUS) if not b.ended and (b.started or 0) > recent]
    else:
        short = short_id(session_id)
        blocks = find_blocks(document, short)
        blocks = [b for b in blocks if b.id == short and b.record.get("fullid", session_id) == session_id]
    return blocks[-1] if blocks else None


def block_of(document: Document, entry: Entry) -> Block:
    blocks = find_blocks(document, entry.fields["id"])
    return next(block for block in blocks if block.heading.start == entry.span.start)


def read_sessions(document: Document, containing: str = "") -> list[Entry]:
    return number_twins([_read_session(document, block) for block in find_blocks(document, containing)])


def _read_session(document: Document, block: Block) -> Entry:
    title = ""
    title_line, _ = _find_labels(document, block.heading)
    if title_line is not None:
        title = unescape_line(without_label(document.lines[title_line]))
    summary = _read_summary(document, block.heading)
    lists: dict[str, list[str]] = {name: [] for name in SESSION_LISTS}
    for heading in document.headings(4, block.heading):
        if name := _list_name(heading):
            lists[name] += _read_list(document, heading, name)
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
    text = paragraphs(title, summary, unescape_list(rest))
    time = ended or started
    return Entry(
        kind="session", name=block.identity, text=text, span=span, own=span, fields=fields, time=time
    )


def _find_labels(document: Document, heading: Heading) -> tuple[int | None, int | None]:
    """Return the lines of the Title and Summary labels."""
    found: dict[str, int] = {}
    for at in own_lines(document, heading):
        if at not in document.opaque and (label := read_label(document.lines[at])):
            found.setdefault(label.name, at)
    return found.get("title"), found.get("summary")


def _read_summary(document: Document, heading: Heading) -> str:
    title_line, summary_line = _find_labels(document, heading)
    lines = []
    for at in own_lines(document, heading):
        if at == summary_line:
            lines.append(without_label(document.lines[at]))
        elif at != title_line:
            lines.append(document.lines[at])
    return unescape_prose(lines)


def _list_name(heading: Heading) -> str | None:
    title = plain_title(heading.title)
    return next((name for name, full in SESSION_LISTS.items() if title in (name, full.lower())), None)


def _read_list(document: Document, heading: Heading, name: str) -> list[str]:
    items = []
    for at in own_lines(document, heading):
        if is_item(document, at):
            item = without_bullet(document.lines[at]).strip()
            if name == "files" and len(item) > 2 and item[0] == item[-1] == "`":
                item = item[1:-1]
            items.append(unescape_line(item))
    return items


def open_block(document: Document, session_id: str | None, compact: bool) -> Block:
    """Return the session's block, adding one if it has none."""
    if block := find_block(document, session_id):
        return block
    session_id = session_id or _ANONYMOUS + os.urandom(3).hex()
    short, now = short_id(session_id), clock.now()
    record = {"id": short, "started": clock.to_iso(now)}
    # punched-memory's twelve characters are the same for sessions that start within 16 ms.
    if session_id != short and session_id.isprintable():
        record["fullId"] = session_id
    FrontMatter(document).add_sessions([record])
    heading = f"### 🪡 Session {short} — {clock.to_local(now)} → {_NOT_ENDED}"
    insert_block(document, ensure_part(document, "sessions", compact).end, [heading], compact)
    return find_blocks(document, short)[-1]


def insert_session(document: Document, lines: list[str], started: str, compact: bool) -> int:
    """Insert a block above the first that started later, or else last. Return the line of its heading."""
    at = ensure_part(document, "sessions", compact).end
    if started:
        later = (block for block in find_blocks(document) if block.record.get("started", "") > started)
        at = next((block.heading.start for block in later), at)
    return insert_block(document, at, lines, compact)


def set_ended(document: Document, block: Block, ended: int | None) -> None:
    """Write the time of the end, keeping any remark typed after it. None opens the session again."""
    if ended is None and block.ended is None:
        return
    if block.start:
        at = block.heading.start
        start, *rest = re.split(_ARROW, document.lines[at], maxsplit=1)
        remark = re.sub(rf"^\s*(?:[—–-](?!\S)|{dates.DATE})?(?:[ ,T]*{dates.TIME})?", "", "".join(rest))
        end = _NOT_ENDED if ended is None else clock.to_local(ended)
        document.splice(at, at + 1, [f"{start.rstrip()} → {end} {remark.strip()}".rstrip()])
    _change_record(document, block, {"ended": "" if ended is None else clock.to_iso(ended)})


def update_block(
    document: Document, block: Block, update: SessionUpdate, compact: bool, automatic: bool
) -> None:
    """Apply the update. An automatic one gives way to a title or summary that a person or the model wrote."""
    at = block.heading.start
    record = {}
    title_line, _ = _find_labels(document, block.heading)
    if update.title.strip() and (title_line is None or not automatic):
        if title_line is None:
            document.write(at + 1, at + 1, [_title_line(update.title)])
        else:
            document.write(title_line, title_line + 1, [_title_line(update.title)])
        record["title"] = preview(update.title, _RECORD_TITLE_LENGTH)
    old_summary = _read_summary(document, document.heading_at(at))
    may_replace = not automatic or not old_summary or _digest(old_summary) == block.record.get("autosummary")
    if update.summary.strip() and may_replace:
        count = _write_summary(document, block, update.summary, compact)
        record["summaryParagraphs"] = str(count) if count > 1 else ""
        record["autoSummary"] = _digest(_read_summary(document, document.heading_at(at))) if automatic else ""
    for name, items in zip(SESSION_LISTS, update.lists, strict=True):
        _extend_list(document, document.heading_at(at), name, items, compact)
    _change_record(document, block, record)


def revise_session(document: Document, entry: Entry, text: str, compact: bool) -> Revision:
    """The heading stays. The first line of the text is a title only if the session had one."""
    lines = [document.lines[entry.span.start]]
    if entry.fields["title"]:
        title, text = split_title(text)
        if title:
            lines.append(_title_line(title))
    summary, *lists = re.split(r"(?m)^(?=#### )", text)
    blocks = [_summary_lines(summary)]
    for heading, body in map(split_title, lists):
        blocks.append([f"#### {escape_line(heading.removeprefix('####'))}", *escape_prose(body)])
    return Revision(entry.own, lines + join_blocks(blocks, compact))


def copy_title_to_record(document: Document, entry: Entry) -> None:
    title = preview(entry.fields["title"], _RECORD_TITLE_LENGTH)
    _change_record(document, block_of(document, entry), {"title": title})


def _change_record(document: Document, block: Block, values: dict[str, str]) -> None:
    """This moves the lines of the body, so do it last."""
    if block.position is not None:
        FrontMatter(document).change_session(block.position, values)


def _title_line(title: str) -> str:
    return f"**Title:** {escape_line(title)}"


def _summary_lines(summary: str) -> list[str]:
    lines = escape_prose(summary)
    return ["**Summary:**", *lines] if lines else []


def _digest(summary: str) -> str:
    return "h" + derived_id(summary)[:8]


def _write_summary(document: Document, block: Block, summary: str, compact: bool) -> int:
    """Replace the last summary, but no paragraph typed after it. Return the new one's number of paragraphs."""
    heading = document.heading_at(block.heading.start)
    lines = _summary_lines(summary)
    title_line, start = _find_labels(document, heading)
    stop = own_lines(document, heading).stop
    if start is None:
        start = insert_block(document, stop, lines, compact)
    else:
        if title_line is not None and title_line > start:
            stop = title_line
        written = block.record.get("summaryparagraphs", "")
        count = int(written) if re.fullmatch("[1-9][0-9]{0,5}", written) else 1
        document.write(start, _paragraph_ends(document, start, stop)[:count][-1], lines)
    return len(_paragraph_ends(document, start, start + len(lines)))


def _paragraph_ends(document: Document, label: int, stop: int) -> list[int]:
    """Return the line after each paragraph from the Summary label on. The label alone is no paragraph."""
    lines, opaque = document.lines, document.opaque
    blanks = [at for at in range(label + 1, stop) if not lines[at].strip() and at not in opaque]
    first = label if without_label(lines[label]) else label + 1
    return [at for at in [*blanks, stop] if at > first and lines[at - 1].strip()] or [stop]


def _extend_list(document: Document, block: Heading, name: str, items: Sequence[str], compact: bool) -> None:
    headings = document.headings(4, block)
    heading = next((heading for heading in headings if _list_name(heading) == name), None)
    present = set(_read_list(document, heading, name)) if heading else set()
    new = [item for item in dict.fromkeys(item.strip() for item in items) if item and item not in present]
    if not new:
        return
    lines = [f"- `{escape_code(item)}`" if name == "files" else f"- {escape_line(item)}" for item in new]
    if heading:
        append_items(document, heading, lines, compact)
        return
    names = list(SESSION_LISTS)
    later = names[names.index(name) + 1 :]
    at = next((heading.start for heading in headings if _list_name(heading) in later), block.end)
    insert_block(document, at, [f"#### {SESSION_LISTS[name]}", *lines], compact)
