"""One line of pi-recall.jsonl: checking it as pi-recall does, and writing one that it accepts."""

import json
import os
import re
from collections.abc import Hashable
from datetime import datetime
from typing import Any, NamedTuple, NoReturn

from earmark import clock
from earmark.errors import Refused
from earmark.item import ROLES, Item, message_id
from earmark.text.clean import is_blank

RECORD_TYPE = "recall_message"
VERSION = 1
MAX_TEXT_BYTES = 50_000
DEFAULT_AGENT = "pi"

# JavaScript's `toISOString`.
_SAVED_AT = r"(?:\d{4}|[+-]\d{6})-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z"


class BadLine(Refused):
    """pi-recall would not accept the line. The message is a clause that says why."""


class NewerLine(BadLine):
    """The line may well be sound, in a format that came after ours."""


class Line(NamedTuple):
    # As in the file, without the line feed. Copying these keeps unknown keys, big numbers and odd bytes.
    raw: bytes
    item: Item

    @property
    def identities(self) -> tuple[Hashable, ...]:
        """Lines that share one hold the same record, the same entry, or a fork's copy of the same message."""
        return self.item.id, (self.item.session, self.item.details["entry"]), (self.item.message_id,)


def text_bytes(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))


def parse_line(raw: bytes) -> Line:
    """Return the line with its message, or raise BadLine."""
    record = _parse_object(raw)
    if record.get("type") != RECORD_TYPE:
        raise BadLine(f'its "type" is not "{RECORD_TYPE}"')
    version = record.get("version")
    if isinstance(version, float) and version > VERSION:
        raise NewerLine(f"it has format version {version:g}, and this earmark reads version {VERSION}")
    _require(isinstance(version, float) and version == VERSION, "version", "the number 1")
    _require(_is_text(record.get("id")), "id", "text that is not blank")
    _require(_is_saved_at(record.get("savedAt")), "savedAt", "a date in the form 2026-08-04T12:34:56.000Z")
    _require(record.get("role") in ROLES, "role", '"user" or "assistant"')
    _require(_is_text(record.get("text")), "text", "text that is not blank")
    _require(text_bytes(record["text"]) <= MAX_TEXT_BYTES, "text", f"at most {MAX_TEXT_BYTES:,} bytes")
    _check_source(record.get("source"))
    return Line(raw, _to_item(record))


def new_line(message: Item, entry: str) -> Line:
    """Return the line that saves a message. `entry` is its id within its conversation."""
    import uuid  # Slow to import, and only saving needs it.

    source: dict[str, Any] = {"sessionId": message.session, "entryId": entry}
    if message.session_name:
        source["sessionName"] = message.session_name
    source |= {"cwd": message.cwd, "messageTimestamp": message.time}
    if message.agent not in (None, DEFAULT_AGENT):
        source["agent"] = message.agent
    # A message keeps its id when its wrappers are cut, and then the text alone does not give it.
    if message.id != message_id(
        message.agent or DEFAULT_AGENT, message.role or "", message.time or 0, message.text
    ):
        source["messageId"] = message.id
    record = {
        "type": RECORD_TYPE,
        "version": VERSION,
        "id": str(uuid.uuid4()),
        "savedAt": clock.to_iso(clock.now()),
        "source": source,
        "role": message.role,
        "text": message.text,
    }
    return parse_line(encode(record))


def encode(record: Any) -> bytes:
    """Return JSON as JavaScript writes it: compact, with only controls and half surrogate pairs escaped."""
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace")


def _parse_object(raw: bytes) -> dict[str, Any]:
    try:
        # Like JavaScript, read every number as a float: Python refuses integers of thousands of digits.
        record = json.loads(raw.decode("utf-8", "replace"), parse_int=float, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise BadLine(
            f"it is not valid JSON ({error.msg.removesuffix(' at')}, column {error.colno})"
        ) from None
    except RecursionError:
        raise BadLine("it is nested too deeply") from None
    if not isinstance(record, dict):
        raise BadLine("it is not a JSON object")
    return record


def _refuse_constant(name: str) -> NoReturn:
    raise BadLine(f"it is not valid JSON ({name} is no JSON value)")


def _check_source(source: Any) -> None:
    _require(isinstance(source, dict), "source", "an object")
    for key in ("sessionId", "entryId"):
        _require(_is_text(source.get(key)), f"source.{key}", "text that is not blank")
    _require(isinstance(source.get("sessionName", ""), str), "source.sessionName", "text, or left out")
    cwd, time = source.get("cwd"), source.get("messageTimestamp")
    _require(isinstance(cwd, str) and os.path.isabs(cwd), "source.cwd", "an absolute path")
    in_range = isinstance(time, float) and 0 <= time <= clock.LATEST
    _require(in_range, "source.messageTimestamp", "a number of milliseconds since 1970")


def _to_item(record: dict[str, Any]) -> Item:
    source = record["source"]
    agent = source["agent"] if _is_text(source.get("agent")) else DEFAULT_AGENT
    time = int(source["messageTimestamp"])
    said_as = source.get("messageId")
    if not _is_text(said_as):
        said_as = message_id(agent, record["role"], time, record["text"])
    return Item(
        id=record["id"],
        kind="saved",
        text=record["text"],
        time=time,
        role=record["role"],
        cwd=source["cwd"],
        agent=agent,
        session=source["sessionId"],
        session_name=source.get("sessionName") or None,
        message_id=said_as,
        details={"saved_at": record["savedAt"], "entry": source["entryId"]},
    )


def _require(holds: bool, key: str, expected: str) -> None:
    if not holds:
        raise BadLine(f'its "{key}" must be {expected}')


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not is_blank(value)


def _is_saved_at(value: Any) -> bool:
    if not isinstance(value, str) or not re.fullmatch(_SAVED_AT, value, re.ASCII):
        return False
    # JavaScript has years that Python's calendar lacks. Those go by their form alone.
    if value.startswith(("+", "-", "0000")):
        return True
    try:
        datetime.fromisoformat(value)
    except ValueError:
        return False
    return True
