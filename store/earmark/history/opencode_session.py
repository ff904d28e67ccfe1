"""One of OpenCode's sessions, from the rows of 2.x or 1.x or from the JSON files before them."""

import os
import sqlite3
from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from earmark.history.discovery import entries
from earmark.history.foreign import columns, select_present
from earmark.history.model import OPENCODE, Conversation, Reading
from earmark.history.opencode_tools import add_call
from earmark.history.records import (
    Record,
    directory,
    mapping,
    moment,
    parse_object,
    read_small_file,
    sequence,
    string,
    with_problem,
)
from earmark.history.templates import Templates
from earmark.history.timeline import At, Timeline
from earmark.history.wrappers import opencode_prompt
from earmark.item import ROLES

_SESSION_COLUMNS = ("id", "directory", "title", "parent_id", "revert", "time_created")
_UNTITLED = ("New session - ", "Child session - ")


class Request(NamedTuple):
    # The entries of the actions that are wanted whole.
    wanted: Container[str]
    templates_in: Callable[[str | None], Templates]


class _Row(NamedTuple):
    """A message with its parts. A part that could not be read is empty."""

    entry: str
    info: Record
    parts: list[Record]
    time: object = None


def read_rows(database: sqlite3.Connection, tables: Iterable[str], session: str, request: Request) -> Reading:
    for table in tables:
        select = select_present(database, table, _SESSION_COLUMNS)
        if row := database.execute(f"{select} WHERE id = ?", (session,)).fetchone():
            info = dict(zip(_SESSION_COLUMNS, row, strict=True))
            info["revert"] = parse_object(info["revert"])
            # Late 1.x already has the newer table, so the rows decide.
            newer, older = _rows_of_2x(database, session), _rows_of_1x(database, session)
            first, second = (newer, older) if table == "session_v2" else (older, newer)
            reading = _reading(info, first, request)
            if not reading.messages and (other := _reading(info, second, request)).messages:
                return other
            return reading
    return Reading(None, problem="the session is gone from the database")


def read_files(path: str, request: Request) -> Reading:
    storage = path.rpartition("/session/")[0]
    info = parse_object(read_small_file(path))
    if not string(info.get("id")):
        return Reading(None, problem="not a session of OpenCode, or not valid JSON")
    rows = (
        _Row(entry, record, list(_documents(f"{storage}/part", entry)))
        for record in _documents(f"{storage}/message", info["id"])
        if (entry := string(record.get("id")))
    )
    created = mapping(info.get("time")).get("created")
    return _reading(info | {"parent_id": info.get("parentID"), "time_created": created}, rows, request)


def _rows_of_2x(database: sqlite3.Connection, session: str) -> Iterator[_Row]:
    present = columns(database, "session_message")
    if not present:
        return
    select = select_present(database, "session_message", ("id", "type", "time_created", "data"))
    order = "seq" if "seq" in present else "rowid"
    for entry, role, time, data in database.execute(
        f"{select} WHERE session_id = ? ORDER BY {order}", (session,)
    ):
        info = parse_object(data) if role in (*ROLES, "compaction") else {}
        parts = (
            [{"type": "text", "text": info.get("text")}] if role == "user" else sequence(info.get("content"))
        )
        yield _Row(str(entry), info | {"role": role}, list(map(mapping, parts)), time)


def _rows_of_1x(database: sqlite3.Connection, session: str) -> Iterator[_Row]:
    if not (columns(database, "message") and columns(database, "part")):
        return
    select = select_present(database, "message", ("id", "time_created", "data"))
    select_parts = """SELECT data FROM part WHERE message_id = ?
        AND (instr(data, '"text"') OR instr(data, '"tool"')) ORDER BY id"""
    for entry, time, data in database.execute(f"{select} WHERE session_id = ? ORDER BY 2, 1", (session,)):
        parts = [parse_object(part) for (part,) in database.execute(select_parts, (entry,))]
        yield _Row(str(entry), parse_object(data), parts, time)


def _documents(folder: str, owner: str) -> Iterator[Record]:
    """Ids, and so file names, rise with time."""
    paths = sorted(entry.path for entry in entries(f"{folder}/{os.path.basename(owner)}"))
    return (parse_object(read_small_file(path)) for path in paths if path.endswith(".json"))


def _reading(session: Record, rows: Iterable[_Row], request: Request) -> Reading:
    title = string(session.get("title"))
    name = None if title is None or title.startswith(_UNTITLED) else title
    conversation = Conversation(OPENCODE, str(session["id"]), directory(session.get("directory")), name)
    began = moment(session["time_created"]) or 0
    # An undone message stays until the next prompt, and so does all that follows it.
    undone_from = mapping(session.get("revert")).get("messageID")
    timeline, is_undone = Timeline(request.wanted), False
    for row in rows:
        is_undone = is_undone or row.entry == undone_from
        if not row.info:
            timeline.skipped += 1
        elif row.info.get("role") in (*ROLES, "compaction"):
            # A fork's copy has a new row but keeps the time in its data.
            time = moment(mapping(row.info.get("time")).get("created")) or moment(row.time) or began
            cwd = directory(mapping(row.info.get("path")).get("cwd")) or conversation.cwd
            _add(timeline, At(is_undone, time, cwd, None, bool(session["parent_id"])), row)
    unwrap = partial(_unwrap, request.templates_in(conversation.cwd))
    # Each node says itself whether it was undone.
    reading = timeline.reading(conversation, unwrap, is_abandoned=bool)
    return with_problem(reading._replace(parent=string(session["parent_id"])))


def _add(timeline: Timeline, at: At, row: _Row) -> None:
    """Its texts are one message, which stands where the last of them does."""
    spoken = [
        part
        for part in row.parts
        if part.get("type") == "text" and string(part.get("text"))
        if not (part.get("synthetic") or part.get("ignored"))
    ]
    if row.info.get("summary") is True or row.info["role"] == "compaction":
        timeline.sum_up(at, string(row.info.get("summary")) or "\n".join(each["text"] for each in spoken))
        return
    for part in row.parts:
        if not part:
            timeline.skipped += 1
        elif part.get("type") == "tool":
            add_call(timeline, at, part)
        elif spoken and part is spoken[-1]:
            timeline.say(at, row.entry, row.info["role"], "\n".join(each["text"] for each in spoken))


def _unwrap(templates: Templates, role: str, text: str) -> tuple[str, str]:
    if role == "user":
        return role, templates.as_typed(opencode_prompt(text))
    return role, text
