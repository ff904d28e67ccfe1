"""Picking values out of agents' records, where any field may be missing or of another type."""

import contextlib
import json
import os
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

from earmark import clock
from earmark.errors import StoreError
from earmark.history.model import PLAN_PREFIX, Reading
from earmark.system.files import decode, read_file
from earmark.system.paths import from_windows

Record = dict[str, Any]

MAX_RECORD_BYTES = 128 * 1024 * 1024
_PEEKED_BYTES = 32 * 1024
# As seconds these are the years 2001 to 2286, and as milliseconds a few months of 1970.
_EPOCH_SECONDS = (10**9, 10**10)


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def string(value: object) -> str | None:
    """The value if it is text that is not blank."""
    return value if isinstance(value, str) and value.strip() else None


def integer(value: object) -> int | None:
    return value if isinstance(value, int) else None


def first_string(record: Record, *names: str) -> str:
    """The text under the first of these names that has any."""
    for name in names:
        if isinstance(value := record.get(name), str) and value:
            return value
    return ""


def moment(value: object) -> int | None:
    """A recorded time: ISO 8601, or since the epoch in milliseconds or in seconds."""
    if isinstance(value, (int, float)) and _EPOCH_SECONDS[0] <= value < _EPOCH_SECONDS[1]:
        value = round(value * clock.SECOND)
    return clock.parse(value)


def directory(value: object) -> str | None:
    """A recorded working directory. One that is not absolute would only match by accident."""
    if not isinstance(value, str) or "\0" in value:
        return None
    return value if value.startswith("/") else from_windows(value)


def absolute(path: str, cwd: str | None) -> str:
    """The file that a tool's argument names. It stays relative if the directory is unknown."""
    return os.path.normpath(directory(path) or os.path.join(cwd or "", os.path.expanduser(path)))


def texts(content: object, block_types: Container[str] = ("text",)) -> list[str]:
    """The spoken parts of a message's content, which is a string or a list of typed blocks."""
    if not isinstance(content, list):
        return [content] if isinstance(content, str) else []
    return [
        block["text"]
        for block in content
        if isinstance(block, dict) and block.get("type") in block_types and isinstance(block.get("text"), str)
    ]


def without_spans(text: str, tags: Sequence[str]) -> str:
    """Cuts the `<tag>...</tag>` spans that an agent adds to a prompt. Text without any is not altered."""
    if "</" not in text:
        return text
    kept = text
    for tag in tags:
        opening, closing = f"<{tag}>", f"</{tag}>"
        *closed, rest = kept.split(closing)
        kept = "".join(_before_span(piece, opening, closing) for piece in closed) + rest
    return text if kept == text else kept.strip()


def _before_span(piece: str, opening: str, closing: str) -> str:
    """Both the person and the span may mention the tag. The real one starts a line, or else is the last."""
    start = f"\n{piece}".find(f"\n{opening}")
    if start < 0:
        start = piece.rfind(opening)
    return piece + closing if start < 0 else piece[:start]


def is_drawn_out(entry: str) -> bool:
    """Whether the message with this entry stands in a tool call, a slash command or a queue.

    The first release passed those over, as it did actions, so its purges did not reach them.
    """
    return "#" in entry or entry.startswith(PLAN_PREFIX)


def read_small_file(path: str | Path) -> str:
    """A file beside a transcript, such as an index of titles. Empty if it cannot be read."""
    try:
        return decode(read_file(Path(path), MAX_RECORD_BYTES, follow_symlink=True) or b"")
    except (StoreError, OSError, ValueError):
        return ""


def peek(file: str, *, at_end: bool) -> bytes:
    """One end of a plain JSON Lines file. Empty if it is none, or cannot be read."""
    if file.endswith(".jsonl"):
        with contextlib.suppress(OSError), open(file, "rb", buffering=0) as opened:
            start = max(os.fstat(opened.fileno()).st_size - _PEEKED_BYTES, 0) if at_end else 0
            return os.pread(opened.fileno(), _PEEKED_BYTES, start)
    return b""


def parse_object(text: object) -> Record:
    """The JSON object that the text spells, else an empty one."""
    try:
        return mapping(json.loads(text)) if isinstance(text, str | bytes) else {}
    except (ValueError, RecursionError):
        return {}


def with_problem(reading: Reading, damage: str | None = None) -> Reading:
    """A whole conversation in which nothing was understood is reported: its format may have changed."""
    if reading.appended or reading.messages or reading.actions:
        return reading._replace(problem=damage)
    return reading._replace(problem="no messages found" + (f"; {damage}" if damage else ""))
