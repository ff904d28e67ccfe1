"""Records and events as SQL rows."""

import json
from collections.abc import Sequence
from typing import Any

from earmark.stores.base import Event
from earmark.stores.workspace.model import Record
from earmark.text.clean import encodable

RECORD_COLUMNS = ", ".join(Record._fields)
EVENT_COLUMNS = ", ".join(Event._fields)
PUT_RECORD = (
    f"INSERT INTO records ({RECORD_COLUMNS}) VALUES ({', '.join('?' * len(Record._fields))}) "
    f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in Record._fields[1:])}"
)
PUT_EVENT = f"INSERT INTO events ({EVENT_COLUMNS}) VALUES ({', '.join('?' * len(Event._fields))})"
# An event changes only when erased text is cut out of it.
SET_BEFORE = "UPDATE events SET before = ? WHERE id = ?"
# Notes that erased text of a record may linger in free pages, the log or a backup.
PUT_UNSCRUBBED = "INSERT OR IGNORE INTO unscrubbed VALUES (?)"

_TAGS, _PINNED, _FILES, _DETAILS = map(Record._fields.index, ("tags", "pinned", "files", "details"))


def to_json(value: Any) -> str:
    return encodable(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=dict))


def record_row(record: Record) -> list[Any]:
    row: list[Any] = list(record)
    for column in (_TAGS, _FILES, _DETAILS):
        row[column] = to_json(row[column])
    return row


def record_from(row: Sequence[Any]) -> Record:
    values = list(row)
    # Most are empty, and the index reads thousands at a time.
    values[_TAGS] = () if row[_TAGS] == "[]" else tuple(json.loads(row[_TAGS]))
    values[_FILES] = {} if row[_FILES] == "{}" else dict(json.loads(row[_FILES]))
    values[_DETAILS] = {} if row[_DETAILS] == "{}" else dict(json.loads(row[_DETAILS]))
    values[_PINNED] = bool(row[_PINNED])
    return Record._make(values)


def event_row(event: Event) -> list[Any]:
    return [*event[:-1], to_json(event.before)]


def event_from(row: Sequence[Any]) -> Event:
    return Event._make([*row[:-1], dict(json.loads(row[-1]))])
