"""Made-up saved messages, written the way pi-recall writes them."""

import json
import uuid
from pathlib import Path

from earmark import clock
from earmark.item import Item, message_id
from support.sessions import START


def saved_file(home=None):
    return Path(home or Path.home()) / ".pi/agent/pi-recall.jsonl"


def record(number=1, text=None, *, cwd="/srv/orchard", source=(), **fields):
    return {
        "type": "recall_message",
        "version": 1,
        "id": str(uuid.uuid5(uuid.NAMESPACE_OID, str(number))),
        "savedAt": clock.to_iso(START + number * clock.MINUTE),
        "source": {
            "sessionId": "session-1",
            "entryId": f"entry-{number}",
            "cwd": str(cwd),
            "messageTimestamp": START + number,
            **dict(source),
        },
        "role": "assistant",
        "text": text or f"Prune tree {number} in winter.",
        **fields,
    }


def line(content):
    if isinstance(content, bytes):
        return content
    return json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace")


def write_saved(*records, home=None):
    """Each is a record, or a line's bytes."""
    path = saved_file(home)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(line(content) + b"\n" for content in records))
    path.chmod(0o600)
    return path


def message(text="Graft in spring.", **fields):
    item = Item("", "message", text, START, "user", "/srv/orchard", "pi", "session-2")._replace(**fields)
    return item._replace(id=message_id(item.agent, item.role, item.time, text))
