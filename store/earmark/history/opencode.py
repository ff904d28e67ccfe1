"""Where OpenCode keeps its sessions: the tables of 2.x and 1.x in its database, and the JSON files before them.

The database also holds credentials. Only the tables named here are ever read.
"""

import errno
import os
import re
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import filterfalse
from pathlib import Path

from earmark.history.agents import templates_of
from earmark.history.discovery import entries, file_stem, find_files
from earmark.history.foreign import columns, open_read_only, select_present
from earmark.history.model import (
    OPENCODE,
    Agent,
    Commands,
    Conversation,
    Folders,
    Home,
    Loading,
    Reader,
    Reading,
    Transcript,
)
from earmark.history.records import directory, moment, parse_object, read_small_file
from earmark.system.files import stamp
from earmark.system.paths import Paths

_DATABASE_VARIABLE = "OPENCODE_DB"
_CONFIG = Home(default=".config/opencode", variable="XDG_CONFIG_HOME", suffix="/opencode")

# An upgrade copies the sessions and leaves the old table behind, so the first one that has a session counts.
_SESSION_TABLES = ("session_v2", "session")
# Text changes in place without its session's time moving. Finding that out would mean scanning gigabytes,
# so this many of the latest sessions are read again whenever the database changes.
_WATCHED_SESSIONS = 8


class OpenCodeReader(Reader):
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

    def read(self, key: str, cursor: str, whole: Collection[str] = ()) -> Reading:
        from earmark.history.opencode_session import Request, read_files, read_rows

        request = Request(whole, partial(templates_of, self._paths, OPENCODE))
        if key.endswith(".json"):
            return read_files(key, request)
        path, _, session = key.rpartition("#")
        try:
            with open_read_only(path) as database:
                return read_rows(database, _session_tables(database), session, request)
        except sqlite3.Error as error:
            raise OSError(errno.EIO, f"SQLite reported: {error}", path) from error

    def subagent_keys(self, key: str) -> list[str]:
        path, _, session = key.rpartition("#")
        if key.endswith(".json") or not path:
            return []
        with suppress(sqlite3.Error), open_read_only(path) as database:
            select = "SELECT id FROM {} WHERE parent_id = ?"
            found = [
                database.execute(select.format(table), (session,)) for table in _session_tables(database)
            ]
            return sorted({f"{path}#{child}" for rows in found for (child,) in rows})
        return []

    def key_of(self, session: str) -> str | None:
        for path in self._databases():
            with suppress(sqlite3.Error), open_read_only(path) as database:
                for table in _session_tables(database):
                    select = f"SELECT 1 FROM {table} WHERE id = ? AND parent_id IS NULL"
                    if database.execute(select, (session,)).fetchone():
                        return f"{path}#{session}"
        return None

    def began_in(self, key: str) -> str | None:
        path, _, session = key.rpartition("#")
        if key.endswith(".json"):
            return directory(parse_object(read_small_file(key)).get("directory"))
        with suppress(sqlite3.Error), open_read_only(path) as database:
            for table in _session_tables(database):
                for (found,) in database.execute(f"SELECT directory FROM {table} WHERE id = ?", (session,)):
                    return directory(found)
        return None

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return ["opencode", *filter(None, [conversation.cwd]), "--session", conversation.session]

    def _databases(self) -> Iterable[str]:
        named = self._paths.environ.get(_DATABASE_VARIABLE, "").strip()
        found = [os.path.join(self._homes[0], named)] if named else []
        for home in self._homes:
            # It may be a database that the variable once named.
            found.append(home)
            # Each release channel has its own; "opencode.db" sorts last.
            names = sorted((entry.name for entry in entries(home)), reverse=True)
            found += [
                f"{home}/{name}" for name in names if name.startswith("opencode") and name.endswith(".db")
            ]
        return filter(os.path.isfile, dict.fromkeys(found))


def _listed_instructions(paths: Paths, folder: str) -> list[str]:
    """The setting `instructions`. Either file may hold comments, so it is not read as JSON."""
    text = read_small_file(f"{folder}/opencode.json") + read_small_file(f"{folder}/opencode.jsonc")
    if '"instructions"' not in text:
        return []
    names = re.findall(r'"([^"\n]+)"', "".join(re.findall(r'"instructions"\s*:\s*\[([^\]]*)', text)))
    return [str(paths.expand(name)) if name.startswith("~") else name for name in names]


def _loading(paths: Paths, home: str, checkout: str) -> Loading:
    config = _CONFIG.all(paths)[0]
    of_user = _listed_instructions(paths, config)
    return Loading(
        home=config,
        of_user=[["AGENTS.md"], [f"{paths.home}/.claude/CLAUDE.md"]],
        in_folder=[["AGENTS.md"], ["CLAUDE.md"]],
        rules=[*filterfalse(os.path.isabs, of_user), *_listed_instructions(paths, checkout)],
        user_rules=list(filter(os.path.isabs, of_user)),
        looks_below=True,
    )


AGENT = Agent(
    name=OPENCODE,
    title="OpenCode",
    home=Home(default=".local/share/opencode", variable="XDG_DATA_HOME", suffix="/opencode"),
    reader=OpenCodeReader,
    loading=_loading,
    commands=Commands(".opencode", _CONFIG, ["command", "commands"]),
    start_command=lambda prompt, file: ["opencode", "--prompt", prompt],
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
