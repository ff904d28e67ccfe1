"""The records and texts of a raw transcript, taken without earmark's readers, which may skip some."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

_EDIT_FIELDS = ("new_string", "newText", "content")
# An index keeps no more of an edit or an error.
_CUT = 4000


class Text(NamedTuple):
    # One of message, command, edit and error.
    kind: str
    text: str


def records_in(content: bytes) -> Iterator[dict[str, Any]]:
    for line in content.splitlines():
        with suppress(ValueError):
            yield json.loads(line)


def parse_every_line(transcripts: Iterable[Path]) -> None:
    """The baseline for reading them."""
    for transcript in transcripts:
        with transcript.open("rb") as lines:
            parse_lines(lines)


def parse_lines(lines: Iterable[bytes]) -> None:
    for line in lines:
        try:  # noqa: SIM105  # `suppress` would add to the baseline.
            json.loads(line)
        except ValueError:
            pass


def texts_in(record: dict[str, Any]) -> Iterator[Text]:
    """Claude Code and pi hold a `message`, Codex a `payload`."""
    body = record.get("message") or record.get("payload")
    if not isinstance(body, dict):
        return
    if body.get("type") == "function_call":
        with suppress(ValueError):
            yield from _of_call(json.loads(body["arguments"]))
    elif body.get("type") == "custom_tool_call":
        yield Text("edit", body["input"][:_CUT])
    elif body.get("isError"):
        yield Text("error", text_of(body["content"])[:_CUT])
    elif body.get("role") in ("user", "assistant"):
        yield from _of_message(body.get("content") or "")


def _of_message(content: str | list[dict[str, Any]]) -> Iterator[Text]:
    if said := text_of(content):
        yield Text("message", said)
    if isinstance(content, str):
        return
    for block in content:
        if block.get("is_error"):
            yield Text("error", text_of(block["content"])[:_CUT])
        yield from _of_call(block.get("input") or block.get("arguments"))


def _of_call(arguments: object) -> Iterator[Text]:
    if not isinstance(arguments, dict):
        return
    if command := arguments.get("command") or arguments.get("cmd"):
        yield Text("command", str(command))
    for field in _EDIT_FIELDS:
        if isinstance(arguments.get(field), str):
            yield Text("edit", arguments[field][:_CUT])


def text_of(content: str | list[dict[str, Any]]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if "text" in block)
