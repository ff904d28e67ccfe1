"""OpenCode's sessions: the tables of 2.x and 1.x in its database, and the JSON files that came before.

The database also holds credentials. Only the tables named here are ever read.
"""

import errno
import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from earmark.history.discovery import entries, file_stem, find_files
from earmark.history.foreign import columns, open_read_only, select_present
from earmark.history.model import Agent, Conversation, Folders, Home, Message, Reading, Transcript
from earmark.history.records import (
    Record,
    delegated,
    directory,
    mapping,
    moment,
    parse_object,
    read_small_file,
    reading,
    sequence,
    string,
)
from earmark.item import ROLES
from earmark.system.files import stamp
from earmark.text.clean import is_blank

OPENCODE = "opencode"
_DATABASE_VARIABLE = "OPENCODE_DB"

# An upgrade copies the sessions and leaves the old table behind, so the first one that has a session counts.
_SESSION_TABLES = ("session_v2", "session")
_SESSION_COLUMNS = ("id", "directory", "title", "parent_id", "revert", "time_created")
# Text changes in place without its session's time moving. Finding that out would mean scanning gigabytes,
# so this many of the latest sessions are read again whenever the database changes.
_WATCHED_SESSIONS = 8
_UNTITLED = ("New session - ", "Child session - ")


class OpenCodeReader:
    agent = OPENCODE

    def __init__(self, folders: Folders) -> None:
        self._paths = folders.paths
        self._homes = folders.homes

    def discover(self) -> Iterator[Transcript]:
        seen: set[str] = set()
        for path in self._databases():
            for session, transcript in _list_database(path).items():
                if session not in seen:
                    seen.add(session)
                    yield transcript
        for home in self._homes:
            for found in find_files([f"{home}/storage/session"], (".json",), depth=1):
                if (session := file_stem(found.key)) not in seen:
                    messages = stamp(Path(home, "storage/message", session))
                    yield found._replace(stamp=f"{found.stamp}-{messages}")

    def read(self, key: str, cursor: str) -> Reading:
        if key.endswith(".json"):
            return _read_files(key)
        path, _, session = key.rpartition("#")
        try:
            with open_read_only(path) as database:
                return _read_rows(database, session)
        except sqlite3.Error as error:
            raise OSError(errno.EIO, f"SQLite reported: {error}", path) from error

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return ["opencode", *filter(None, [conversation.cwd]), "--session", conversation.session]

    def _databases(self) -> Iterable[str]:
        named = self._paths.environ.get(_DATABASE_VARIABLE, "").strip()
        found = [os.path.join(self._homes[0], named)] if named else []
        for home in self._homes:
            # Each release channel has its own; "opencode.db" sorts last.
            names = sorted((entry.name for entry in entries(home)), reverse=True)
            found += [
                f"{home}/{name}" for name in names if name.startswith("opencode") and name.endswith(".db")
            ]
        return filter(os.path.isfile, dict.fromkeys(found))


AGENT = Agent(
    name=OPENCODE,
    title="OpenCode",
    home=Home(default=".local/share/opencode", variable="XDG_DATA_HOME", suffix="/opencode"),
    reader=OpenCodeReader,
    other_variables=(_DATABASE_VARIABLE,),
)


def _list_database(path: str) -> dict[str, Transcript]:
    file_stamp = f"{stamp(Path(os.path.realpath(path)))}-{_log_stamp(path)}"
    try:
        return _list_sessions(path, file_stamp)
    except sqlite3.Error:
        # Reading this stand-in fails with the cause, which is how the user gets to hear of it.
        return {path: Transcript(f"{path}#", file_stamp, 0, 0)}


# The picker lists again and again, and counting the rows of a large database takes a while.
@lru_cache(maxsize=4)
def _list_sessions(path: str, file_stamp: str) -> dict[str, Transcript]:
    updated: dict[str, int] = {}
    sizes: Counter[str] = Counter()
    with open_read_only(path) as database:
        for table in _session_tables(database):
            for session, time in database.execute(select_present(database, table, ("id", "time_updated"))):
                updated.setdefault(str(session), moment(time) or 0)
        for table in ("message", "part", "session_message"):
            if "session_id" in columns(database, table):
                # Answered from an index. It tells of deleted rows.
                sizes.update(dict(database.execute(f"SELECT session_id, count(*) FROM {table} GROUP BY 1")))
    watched = sorted(updated, key=updated.__getitem__)[-_WATCHED_SESSIONS:]
    return {
        session: Transcript(
            f"{path}#{session}",
            file_stamp if session in watched else f"{time}-{sizes[session]}",
            time,
            1024 * sizes[session],
        )
        for session, time in updated.items()
    }


def _session_tables(database: sqlite3.Connection) -> list[str]:
    tables = [table for table in _SESSION_TABLES if columns(database, table)]
    if not tables:
        raise sqlite3.DatabaseError("no table of sessions that earmark knows")
    return tables


def _log_stamp(path: str) -> str:
    # Not its change time: SQLite sets the log's owner whenever root opens the database, even to read.
    try:
        info = os.stat(f"{os.path.realpath(path)}-wal")
    except OSError:
        return ""
    return f"{info.st_size}-{info.st_mtime_ns}"


def _read_rows(database: sqlite3.Connection, session: str) -> Reading:
    for table in _session_tables(database):
        select = select_present(database, table, _SESSION_COLUMNS)
        if row := database.execute(f"{select} WHERE id = ?", (session,)).fetchone():
            info = dict(zip(_SESSION_COLUMNS, row, strict=True))
            # Late 1.x already has the newer table, so the rows decide.
            newer, older = _rows_of_2x(database, session), _rows_of_1x(database, session)
            first, second = (newer, older) if table == "session_v2" else (older, newer)
            return _reading(info | {"revert": parse_object(info["revert"])}, list(first) or list(second))
    return Reading(None, problem="the session is gone from the database")


def _rows_of_2x(database: sqlite3.Connection, session: str) -> Iterator[Message]:
    present = columns(database, "session_message")
    if not present:
        return
    select = select_present(database, "session_message", ("id", "type", "time_created", "data"))
    order = "seq" if "seq" in present else "rowid"
    condition = "session_id = ? AND type IN ('user', 'assistant')"
    for entry, role, time, data in database.execute(
        f"{select} WHERE {condition} ORDER BY {order}", (session,)
    ):
        info = parse_object(data)
        parts = (
            [{"type": "text", "text": info.get("text")}] if role == "user" else sequence(info.get("content"))
        )
        yield from _message(entry, info | {"role": role}, parts, time)


def _rows_of_1x(database: sqlite3.Connection, session: str) -> Iterator[Message]:
    if not (columns(database, "message") and columns(database, "part")):
        return
    select = select_present(database, "message", ("id", "time_created", "data"))
    select_parts = """SELECT data FROM part WHERE message_id = ? AND instr(data, '"text"') ORDER BY id"""
    for entry, time, data in database.execute(f"{select} WHERE session_id = ? ORDER BY 2, 1", (session,)):
        parts = (parse_object(part) for (part,) in database.execute(select_parts, (entry,)))
        yield from _message(entry, parse_object(data), parts, time)


def _read_files(path: str) -> Reading:
    storage = path.rpartition("/session/")[0]
    info = parse_object(read_small_file(path))
    if not string(info.get("id")):
        return Reading(None, problem="not a session of OpenCode, or not valid JSON")
    messages: list[Message] = []
    for record in _documents(f"{storage}/message", info["id"]):
        if entry := string(record.get("id")):
            messages += _message(entry, record, _documents(f"{storage}/part", entry), None)
    created = mapping(info.get("time")).get("created")
    return _reading(info | {"parent_id": info.get("parentID"), "time_created": created}, messages)


def _documents(folder: str, owner: str) -> Iterator[Record]:
    """Ids, and so file names, rise with time."""
    paths = sorted(entry.path for entry in entries(f"{folder}/{os.path.basename(owner)}"))
    return (parse_object(read_small_file(path)) for path in paths if path.endswith(".json"))


def _message(entry: object, info: Record, parts: Iterable[Any], row_time: object) -> Iterator[Message]:
    """Nothing, or the one message. A fork's copy has a new row but keeps the time in its data."""
    if info.get("role") not in ROLES or info.get("summary") is True:
        return
    spoken = (
        part["text"]
        for part in map(mapping, parts)
        if part.get("type") == "text" and string(part.get("text"))
        if not (part.get("synthetic") or part.get("ignored"))
    )
    if not is_blank(text := "\n".join(spoken)):
        time = moment(mapping(info.get("time")).get("created")) or moment(row_time) or 0
        yield Message(str(entry), info["role"], time, text)


def _reading(info: Record, messages: list[Message]) -> Reading:
    title = string(info.get("title"))
    name = None if title is None or title.startswith(_UNTITLED) else title
    began = moment(info["time_created"]) or 0
    # An undone message stays until the next prompt, and so does all that follows it.
    undone_from = string(mapping(info.get("revert")).get("messageID"))
    said = [
        message._replace(
            time=message.time or began, abandoned=bool(undone_from and message.entry >= undone_from)
        )
        for message in messages
    ]
    conversation = Conversation(OPENCODE, str(info["id"]), directory(info.get("directory")), name)
    return reading(conversation, delegated(said) if info["parent_id"] else said)
