"""The export format, which a sync remote holds too: one JSON object a line. docs/formats.md describes it."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any, BinaryIO, NoReturn

from earmark import clock
from earmark.arguments import MAX_TEXT
from earmark.errors import Refused
from earmark.kinds import NOTE_KINDS, RECORD_KINDS
from earmark.merge.snapshot import NotesName, Portable, Snapshot, placed
from earmark.stores.base import Event
from earmark.stores.notes.location import name_problem
from earmark.stores.notes.snippets import Snippet
from earmark.stores.saved.lines import BadLine, encode
from earmark.stores.workspace.bulk import Rows
from earmark.stores.workspace.model import LINK, Record
from earmark.stores.workspace.rows import to_json
from earmark.system.files import decode
from earmark.text.clean import encodable, preview

FORMAT = "earmark_export"
VERSION = 1
MAX_BYTES = 512 * 1024 * 1024
MAX_DEPTH = 50

_PIECE_BYTES = 64 * 1024
_SHAPES = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}
_TYPES: dict[str, type] = {
    **dict.fromkeys(("time", "position", "created", "updated", "revision", "trashed"), int),
    **dict.fromkeys(("files", "details", "before"), dict),
    **dict.fromkeys(("pinned", "archive", "global"), bool),
    "tags": list,
}
_REQUIRED_OF_EVENT = ("id", "item", "kind", "action", "time", "revision", "before")


def write_export(scope: str, snapshots: Iterable[Snapshot]) -> Iterator[bytes]:
    yield _line(FORMAT, version=VERSION, scope=scope)
    for snapshot in snapshots:
        yield from _lines_of(snapshot)
    yield _line("end")


def _lines_of(snapshot: Snapshot) -> Iterator[bytes]:
    yield _line("project", root=snapshot.root, **{"global": snapshot.is_global or None})
    for message in snapshot.saved.values():
        yield _line("saved", message=message)
    for message, time in snapshot.unsaved.values():
        yield _line("saved", message=message, trashed=time)
    for saved_id in sorted(snapshot.erased_saved):
        yield _line("saved_tombstone", id=saved_id)
    for name, text in sorted(snapshot.notes.items()):
        yield _line("notes", folder=name.folder, archive=name.is_archive, text=text)
    rows = snapshot.rows
    for record in sorted(rows.records.values(), key=lambda record: record.created):
        yield _line("record", **json.loads(to_json(record._asdict())))
    for event in sorted(rows.events.values(), key=lambda event: event.time):
        yield _line("event", **json.loads(to_json(event._asdict())))
    for former, record_id in sorted(rows.aliases.items()):
        yield _line("alias", id=former, record=record_id)
    for record_id, time in sorted(rows.tombstones.items()):
        yield _line("tombstone", id=record_id, time=time)


def _line(line_type: str, /, **fields: Any) -> bytes:
    present = {name: value for name, value in fields.items() if value is not None}
    return encode({"type": line_type} | present) + b"\n"


class _Invalid(Exception):
    pass


def read_export(file: BinaryIO, name: str) -> tuple[str, list[Snapshot]]:
    """The scope and the projects, once every line is checked. `name` is what errors call the file."""
    text = _read_text(file, name)
    reader = _Reader()
    for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), 1):
        try:
            if line.strip():
                reader.read(line.removeprefix("\ufeff"))
        except (_Invalid, BadLine) as error:
            raise Refused(f"{name}, line {number}: {error}. Nothing was changed.") from None
    if not reader.is_ended:
        raise Refused(
            f'{name} was cut short: its last line is not {{"type":"end"}}. Export or copy it again.'
        )
    return reader.scope, [project.snapshot() for project in reader.projects]


def _read_text(file: BinaryIO, name: str) -> str:
    # Something else, however large, is refused on its first bytes. Without zeros, UTF-16 is ASCII.
    content = bytearray(file.read(_PIECE_BYTES))
    if FORMAT.encode() not in content.replace(b"\0", b""):
        what = "not an export" if content.strip() else "empty"
        raise Refused(
            f"{name} is {what}. Give the JSON lines that `earmark export` wrote, or a Keepwise database."
        )
    is_too_large = file.seekable() and file.seek(0, os.SEEK_END) > MAX_BYTES
    if file.seekable():
        file.seek(len(content))
    while not is_too_large and (piece := file.read(_PIECE_BYTES)):
        content += piece
        is_too_large = len(content) > MAX_BYTES
    if is_too_large:
        raise Refused(f"{name} has more than {MAX_BYTES:,} bytes. Export one project at a time.")
    return decode(bytes(content))


class _Project:
    def __init__(self, root: str, *, is_global: bool) -> None:
        self.root = root
        self.is_global = is_global
        self.saved: dict[str, Portable] = {}
        self.unsaved: dict[str, tuple[Portable, int]] = {}
        self.erased_saved: set[str] = set()
        self.notes: dict[NotesName, str] = {}
        self.records: dict[str, Record] = {}
        self.events: dict[str, Event] = {}
        self.aliases: dict[str, str] = {}
        self.tombstones: dict[str, int] = {}

    def add(self, line: Mapping[str, Any]) -> None:
        match line.get("type"):
            case "saved":
                self._add_saved(line)
            case "saved_tombstone":
                self.erased_saved.add(_field(line, "id"))
            case "notes":
                name = NotesName(_inside(line, "folder"), _field(line, "archive", False))
                self.notes[name] = _field(line, "text")
            case "record":
                record = _record(line)
                self.records[record.id] = record
            case "event":
                event = _event(line)
                self.events[event.id] = event
            case "alias":
                self.aliases[_field(line, "id")] = _field(line, "record")
            case "tombstone":
                self.tombstones[_field(line, "id")] = _field(line, "time")
            case other:
                raise _Invalid(
                    f"its type, {preview(repr(other), 40)}, is unknown. Correct it, or upgrade earmark"
                )

    def _add_saved(self, line: Mapping[str, Any]) -> None:
        message = line.get("message")
        if not isinstance(message, dict) or not isinstance(message.get("source"), dict):
            raise _Invalid('its "message" must be an object with a "source"')
        _inside(message["source"], "cwd")
        saved_id, trashed = placed(message, "/").item.id, _field(line, "trashed", None)
        if trashed is None:
            self.saved[saved_id] = message
        else:
            self.unsaved[saved_id] = message, trashed

    def snapshot(self) -> Snapshot:
        rows = Rows(self.records, self.events, self.aliases, self.tombstones)
        if self.is_global:
            return Snapshot(self.root, rows=rows, is_global=True)
        return Snapshot(self.root, self.saved, self.unsaved, frozenset(self.erased_saved), self.notes, rows)


class _Reader:
    def __init__(self) -> None:
        self.scope = ""
        self.projects: list[_Project] = []
        self.is_ended = True

    def read(self, text: str) -> None:
        if self.is_ended:
            self._begin(text)
            return
        line = _object(text)
        if line.get("type") == "end":
            self.is_ended = True
        elif line.get("type") == "project":
            root = line.get("root")
            if (
                not isinstance(root, str)
                or "\0" in root
                or (self.scope == "all" and not root.startswith("/"))
            ):
                raise _Invalid('its "root" must be an absolute path')
            is_global = self.scope == "all" and _field(line, "global", False)
            self.projects.append(_Project(root, is_global=is_global))
        elif self.projects:
            self.projects[-1].add(line)
        else:
            raise _Invalid('a line of the type "project" must come before it')

    def _begin(self, text: str) -> None:
        header = _object(text) if text.lstrip().startswith("{") and FORMAT in text else {}
        if header.get("type") != FORMAT:
            raise _Invalid(
                "this is not how an export begins. Give the JSON lines that `earmark export` wrote"
            )
        version, scope = header.get("version"), header.get("scope")
        if not isinstance(version, int | float) or isinstance(version, bool) or not version >= 1:
            raise _Invalid(f'its "version" must be the number {VERSION}')
        if version != VERSION:
            shown = preview(str(version), 20)
            raise _Invalid(
                f"it has format version {shown}, and this earmark reads version {VERSION}. Upgrade earmark"
            )
        if scope not in ("project", "all") or self.scope not in ("", scope):
            raise _Invalid('its "scope" must be "project" or "all", and the same throughout the file')
        self.scope, self.is_ended = scope, False


def _object(text: str) -> dict[str, Any]:
    try:
        line = json.loads(text, parse_constant=_no_constant)
    except json.JSONDecodeError as error:
        raise _Invalid(
            f"it is not valid JSON ({error.msg.removesuffix(' at')}, column {error.colno})"
        ) from None
    except (ValueError, RecursionError):
        raise _Invalid("it holds a value that is too long or too deeply nested") from None
    if not isinstance(line, dict):
        raise _Invalid("it is not a JSON object")
    level: list[Any] = [line]
    for _ in range(MAX_DEPTH):
        inner: list[Any] = []
        for outer in level:
            inner += outer.values() if isinstance(outer, dict) else outer
        if not (level := [value for value in inner if isinstance(value, dict | list)]):
            return line
    raise _Invalid(f"it is nested more than {MAX_DEPTH} levels deep")


def _no_constant(name: str) -> NoReturn:
    raise _Invalid(f"it is not valid JSON ({name} is no JSON value)")


def _field(line: Mapping[str, Any], name: str, *default: Any) -> Any:
    """Required, unless a default is given."""
    value, expected = line.get(name), _TYPES.get(name, str)
    if value is None and default:
        return default[0]
    if expected is int and isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is not expected or (isinstance(value, int) and not 0 <= value <= clock.LATEST):
        raise _Invalid(f'its "{name}" must be {_SHAPES[expected]}')
    return encodable(value) if isinstance(value, str) else value


def _inside(line: Mapping[str, Any], name: str) -> str:
    return _checked_path(_field(line, name), name)


def _checked_path(path: str, name: str) -> str:
    parts = PurePosixPath(path)
    if parts.is_absolute() or "\0" in path or {"..", ".git"} & {part.lower() for part in parts.parts}:
        raise _Invalid(f'its "{name}" must be a path inside the project')
    return parts.as_posix()


def only_valid(rows: Rows) -> Rows:
    """Of rows from a damaged database, those that an export could hold."""

    def is_valid(check: Callable[[Mapping[str, Any]], object], row: Record | Event) -> bool:
        try:
            check(json.loads(to_json(row._asdict())))
        except (_Invalid, TypeError, ValueError):
            return False
        return True

    return Rows(
        {id_: record for id_, record in rows.records.items() if is_valid(_record, record)},
        {id_: event for id_, event in rows.events.items() if is_valid(_event, event)},
        {id_: record for id_, record in rows.aliases.items() if type(id_) is type(record) is str},
        {id_: time for id_, time in rows.tombstones.items() if (type(id_), type(time)) == (str, int)},
    )


def _event(line: Mapping[str, Any]) -> Event:
    optional = {name: _field(line, name, None) for name in Event._fields}
    event = Event(**optional | {name: _field(line, name) for name in _REQUIRED_OF_EVENT})
    if not isinstance(event.before.get("text", ""), str):
        raise _Invalid('its "before.text" must be text')
    return event


def _record(line: Mapping[str, Any]) -> Record:
    defaults = {name: [value] for name, value in Record._field_defaults.items()}
    record = Record._make(_field(line, name, *defaults.get(name, ())) for name in Record._fields)
    _checked_path(record.cwd, "cwd")
    kinds = NOTE_KINDS if record.entry else (*RECORD_KINDS, "decision", LINK)
    if record.kind not in kinds:
        raise _Invalid(f'its "kind" must be one of {", ".join(kinds)}')
    if not (record.id.isascii() and record.id.isalnum() and record.id == record.id.lower()):
        raise _Invalid('its "id" must consist of digits and small letters')
    if not all(isinstance(value, str) for value in (*record.tags, *record.files.values())):
        raise _Invalid('its "tags" and "files" must hold text')
    if any(path.startswith("/") or ".." in path.split("/") or "\0" in path for path in record.files):
        raise _Invalid('its "files" must be paths inside the project')
    if len(record.text) > MAX_TEXT and not record.entry and record.kind not in ("handoff", "decision"):
        raise _Invalid(f'its "text" is longer than {MAX_TEXT:,} characters')
    if record.kind == LINK and not (record.source and record.target and record.relation):
        raise _Invalid('a link needs a "source", a "target" and a "relation"')
    if record.kind == "task" and (record.plan is None or record.position is None):
        raise _Invalid('a task needs a "plan" and a "position"')
    _check_details(record)
    return record._replace(
        tags=tuple(map(encodable, record.tags)), details=json.loads(to_json(record.details))
    )


def _check_details(record: Record) -> None:
    """These say where an item is written back to."""
    details = record.details
    if record.kind in NOTE_KINDS and "file" in details:
        raise _Invalid('its "details" cannot hold "file"')
    if record.entry and record.trashed is not None:
        name, snippet = details.get("notes_file"), details.get("snippet")
        fields = set(snippet) if isinstance(snippet, dict) else set()
        is_snippet = {"kind", "key", "markdown"} <= fields <= set(Snippet._fields)
        if not isinstance(name, str) or name_problem(name) or not is_snippet:
            raise _Invalid('an entry in the trash needs a plain "details.notes_file" and a "details.snippet"')
