"""An export for people to read. It cannot be imported."""

import re
from collections.abc import Iterable, Iterator, Mapping

from earmark import clock
from earmark.item import SHORT_ID_LENGTH
from earmark.kinds import PROJECT_KINDS
from earmark.merge.snapshot import Portable, Snapshot, placed
from earmark.stores.notes.document import Document
from earmark.stores.workspace.bulk import Rows
from earmark.stores.workspace.model import LINK, Record
from earmark.text.clean import one_line, preview, printable

# A fenced block at the margin with no other fence in it, or a span of single backticks within one line.
_CODE = r"(?m)(^(```|~~~)[^`~\n]*\n(?:(?![ \t]*(?:```|~~~)).*\n)*+\2$|(?<![`\\])`[^`\n]+`(?!`))"


def write_markdown(snapshots: Iterable[Snapshot]) -> str:
    return "\n\n".join(block for snapshot in snapshots for block in _project(snapshot)) + "\n"


def _project(snapshot: Snapshot) -> Iterator[str]:
    yield "# Global memory" if snapshot.is_global else f"# Memory of {_plain(snapshot.root)}"
    rows = snapshot.rows
    records = sorted(rows.records.values(), key=lambda record: (record.position or 0, record.created))
    live = [record for record in records if record.trashed is None and record.entry is None]
    yield from _section("Saved messages", (_message(message) for message in snapshot.saved.values()))
    for name, text in sorted(snapshot.notes.items()):
        document = Document(text)
        title = "Archived sessions" if name.is_archive else "Notes"
        yield f"## {title}" if name.folder == "." else f"## {title} of {_plain(name.folder)}"
        yield _quoted("\n".join(document.lines[document.body_start :]))
    for kind in PROJECT_KINDS:
        # A task stands under its plan.
        if kind != "task":
            title = kind.capitalize().removesuffix("s") + "s"
            yield from _section(title, (_record(record, live) for record in live if record.kind == kind))
    links = [_link(record, rows.records) for record in live if record.kind == LINK]
    yield from _section("Links", links, separator="\n")
    trash = [
        *(_message(message) for message, _ in snapshot.unsaved.values()),
        *(_record(record, []) for record in records if record.trashed is not None and record.kind != LINK),
    ]
    yield from _section("Trash", trash)
    yield from _section("History of changes", _history(rows), separator="\n")


def _section(title: str, blocks: Iterable[str], separator: str = "\n\n") -> Iterator[str]:
    if body := separator.join(blocks):
        yield f"## {title}\n\n{body}"


def _message(message: Portable) -> str:
    item = placed(message, "/").item
    return _block(
        [item.role, clock.to_local(item.time or 0), item.agent, item.session_name, item.short_id], item.text
    )


def _record(record: Record, live: list[Record]) -> str:
    marks = [record.status, "pinned" if record.pinned else None, *(f"#{tag}" for tag in record.tags)]
    block = _block(
        [record.key or record.kind, clock.to_local(record.time), *marks, _short(record.id)], record.text
    )
    tasks = [_task(task) for task in live if task.plan == record.id] if record.kind == "plan" else []
    cited = f"Cites {_plain(', '.join(record.files))}." if record.files else ""
    return "\n\n".join(filter(None, [block, "\n".join(tasks), cited]))


def _task(task: Record) -> str:
    state = ": ".join(filter(None, [task.status, str(task.details.get("reason", ""))]))
    remark = "" if task.status in ("pending", "done") else f" ({_plain(state)})"
    return f"- [{'x' if task.status == 'done' else ' '}] {_plain(task.text)}{remark}"


def _link(link: Record, records: Mapping[str, Record]) -> str:
    def name(end: str | None) -> str:
        record = records.get(end or "")
        words = f" {preview(record.text, 50) or record.kind}" if record else ""
        return _plain(_short(record.public_id if record else end or "") + words)

    note = f": {_plain(link.text)}" if link.text else ""
    return f"- {name(link.source)} → *{_plain(link.relation or '')}* → {name(link.target)}{note}"


def _history(rows: Rows) -> Iterator[str]:
    for event in sorted(rows.events.values(), key=lambda event: event.time):
        by = f" by {event.author}" if event.author else ""
        reason = f": {event.reason}" if event.reason else ""
        was = f" (was: {event.before['text']})" if event.before.get("text") else ""
        said = f"{event.kind} {_short(event.item)} {event.action}{by}{reason}{was}"
        yield f"- {clock.to_local(event.time)} {_plain(said)}"


def _block(heading: list[str | None], text: str) -> str:
    return f"### {_plain(' · '.join(filter(None, heading)))}\n\n{_quoted(text)}"


def _quoted(text: str) -> str:
    """Inside a quotation, a text's own headings and unclosed fences cannot reach what follows."""
    return "\n".join(f"> {line}".rstrip() for line in _without_html(printable(text).strip("\n")).split("\n"))


def _without_html(text: str) -> str:
    """Escapes `<`, except in code. Where it is not certain what a renderer takes for code, nothing is."""
    pieces = re.split(_CODE, text)
    # The split gives prose, code and the fence in turn.
    prose = "".join(pieces[::3])
    if "`" in prose or "~~~" in prose:
        return text.replace("<", "&lt;")
    pieces[::3] = [piece.replace("<", "&lt;") for piece in pieces[::3]]
    del pieces[2::3]
    return "".join(pieces)


def _plain(text: str) -> str:
    return re.sub(r"[\\`*<\[]", r"\\\g<0>", one_line(text))


def _short(item_id: str) -> str:
    return item_id[:SHORT_ID_LENGTH]
