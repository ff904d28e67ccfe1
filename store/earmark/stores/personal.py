"""One small database in the data folder: known projects, trust, what is hidden, and unsaved messages."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from earmark import clock
from earmark.errors import EarmarkError
from earmark.item import Item
from earmark.policy import FilePolicy
from earmark.stores.visited import Visited
from earmark.system import database, files
from earmark.system.paths import Paths
from earmark.system.project import Project
from earmark.text.clean import encodable

if TYPE_CHECKING:
    from earmark.stores.personal_backups import PersonalBackups

APPLICATION_ID = 0x45524D50
MAX_QUERIES = 200

# Paths are stored as JSON strings, since a file name need not be valid UTF-8.
MIGRATIONS = (
    (
        "CREATE TABLE directories (path TEXT PRIMARY KEY, root TEXT NOT NULL, fingerprint TEXT)",
        "CREATE TABLE trusted (project TEXT PRIMARY KEY)",
        "CREATE TABLE session_folders (path TEXT PRIMARY KEY)",
        "CREATE TABLE hidden (what TEXT, target TEXT, time INTEGER NOT NULL, PRIMARY KEY (what, target))",
        "CREATE TABLE unsaved (id TEXT PRIMARY KEY, item TEXT NOT NULL, line BLOB NOT NULL, time INTEGER)",
        "CREATE TABLE queries (text TEXT UNIQUE NOT NULL)",
    ),
)

# An "erased" message is a hidden one that the index may not hold either. An "erased-saved" id is that of a
# saved message which was purged, so that no import or sync brings it back.
# An "erased-passage" is a message's id with the start and end of the part that the index leaves out, counted
# in its text as the first release read it; an "erased-span" is counted in its text as it is shown.
# "erased-words" are digests, by which purged text is recognised inside commands and edits.
# "accepted" and "rejected" are the ids of what was in the inbox, each with the project for which it was decided.
# An "agent-folder" hides nothing: it is an agent's name and a folder, kept here since that needs no new format.
# A "fork" is a pair of hidden conversations, of which the second went with the first and comes back with it.
HiddenKind = Literal[
    "agent-folder",
    "message",
    "erased",
    "erased-saved",
    "erased-passage",
    "erased-span",
    "erased-words",
    "conversation",
    "fork",
    "directory",
    "accepted",
    "rejected",
]


class KnownDirectory(NamedTuple):
    path: str
    # Its project at the time, which a removed worktree or a renamed folder no longer tells.
    root: str
    fingerprint: str | None

    @classmethod
    def of(cls, directory: Path, project: Project) -> "KnownDirectory":
        return cls(str(directory), str(project.root), project.lasting_mark())


class Unsaved(NamedTuple):
    item: Item
    # Its line of pi-recall.jsonl, byte for byte.
    line: bytes
    time: int


class Personal:
    def __init__(self, paths: Paths) -> None:
        self.path = paths.data / "personal.sqlite"
        self._paths = paths
        self._visited = Visited(paths.cache)
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def directories(self) -> list[KnownDirectory]:
        """Where earmark has been used."""
        rows = (*self.written_directories(), *self.visited_directories())
        return list({known.path: known for known in rows}.values())

    def written_directories(self) -> list[KnownDirectory]:
        rows = self._read("SELECT path, root, fingerprint FROM directories ORDER BY rowid")
        return [KnownDirectory(json.loads(path), json.loads(root), mark) for path, root, mark in rows]

    def visited_directories(self) -> list[KnownDirectory]:
        return [KnownDirectory(*row) for row in self._visited.rows("directories")]

    def stamp(self) -> object:
        """Changes whenever the directories may have."""
        return files.stamp(self.path), files.stamp(self._visited.path)

    def visit_directory(self, directory: Path, project: Project) -> None:
        """Like `note_directories`, for a reader: it lasts as long as the cache does."""
        self._visited.add("directories", list(KnownDirectory.of(directory, project)))

    def note_directories(self, directories: Sequence[KnownDirectory]) -> None:
        for known in dict.fromkeys(directories):
            row = (json.dumps(known.path), json.dumps(known.root), known.fingerprint)
            self._visited.add("directories", list(known))
            if self._read("SELECT * FROM directories WHERE path = ?", row[0]) != [row]:
                self._write("REPLACE INTO directories VALUES (?, ?, ?)", *row)

    def trusts(self, project: Project, former_keys: Iterable[str] = ()) -> bool:
        """`former_keys` are those under which the project may have been trusted before it changed."""
        keys = json.dumps([*_trust_keys(project), *former_keys])
        return bool(self._read("SELECT 1 FROM trusted, json_each(?) WHERE project = value", keys))

    def set_trust(self, project: Project, trusted: bool) -> None:
        keys = _trust_keys(project)
        if trusted:
            self._write_each("REPLACE INTO trusted VALUES (?)", [(keys[0],)])
        else:
            self._write_each("DELETE FROM trusted WHERE project = ?", [(key,) for key in keys])

    def pass_trust(self, project: Project, former_keys: Iterable[str]) -> None:
        """Files it under the project's best key, also where it was given before the folder had a mark."""
        best, *others = _trust_keys(project)
        statement = "UPDATE OR REPLACE trusted SET project = ? WHERE project = ?"
        self._write_each(statement, [(best, key) for key in (*others, *former_keys)])

    def agent_folders(self) -> dict[str, str]:
        """The folders to which a variable was seen to move an agent's files, each with the agent's name."""
        return {**self._noted_agent_folders(), **dict(self._visited.rows("agent_folders"))}

    def note_agent_folders(self) -> None:
        """For a writer: those that readers have seen then outlast the cache."""
        if new := self.agent_folders().items() - self._noted_agent_folders().items():
            self.hide("agent-folder", *(f"{agent}:{folder}" for folder, agent in sorted(new)))

    def _noted_agent_folders(self) -> dict[str, str]:
        noted = (target.partition(":") for target in self.hidden("agent-folder"))
        return {folder: agent for agent, _, folder in noted}

    def visit_agent_folder(self, folder: str, agent: str) -> None:
        self._visited.add("agent_folders", [folder, agent])

    def session_folders(self) -> list[Path]:
        """The custom folders in which pi was seen to keep sessions."""
        visited = [Path(path) for (path,) in self._visited.rows("session_folders")]
        return list(dict.fromkeys([*self._noted_session_folders(), *visited]))

    def visit_session_folder(self, folder: Path) -> None:
        self._visited.add("session_folders", [str(folder)])

    def note_session_folder(self, folder: Path) -> None:
        if folder not in self._noted_session_folders():
            self._write("REPLACE INTO session_folders VALUES (?)", json.dumps(str(folder)))

    def _noted_session_folders(self) -> list[Path]:
        return [Path(json.loads(path)) for (path,) in self._read("SELECT path FROM session_folders")]

    def hidden(self, what: HiddenKind) -> dict[str, int]:
        """Each hidden target, with the time at which it was hidden."""
        rows = self._read("SELECT target, time FROM hidden WHERE what = ?", what)
        return {json.loads(target): time for target, time in rows}

    def hide(self, what: HiddenKind, *targets: str) -> None:
        rows = [(what, json.dumps(target), clock.now()) for target in targets]
        self._write_each("REPLACE INTO hidden VALUES (?, ?, ?)", rows)

    def unhide(self, what: HiddenKind, *targets: str) -> None:
        rows = [(what, json.dumps(target)) for target in targets]
        self._write_each("DELETE FROM hidden WHERE what = ? AND target = ?", rows)

    def unsaved(self) -> list[Unsaved]:
        """Deleted saved messages, the latest first."""
        rows = self._read("SELECT item, line, time FROM unsaved ORDER BY time DESC")
        return [Unsaved(Item.unpack(item), line, time) for item, line, time in rows]

    def keep_unsaved(self, item: Item, line: bytes, time: int | None = None) -> None:
        row = (json.dumps(item.id), item.pack(), line, clock.now() if time is None else time)
        self._write_each("REPLACE INTO unsaved VALUES (?, ?, ?, ?)", [row])

    def drop_unsaved(self, item_id: str) -> None:
        self._write_each("DELETE FROM unsaved WHERE id = ?", [(json.dumps(item_id),)])

    def queries(self) -> list[str]:
        """What was searched for in the picker, the latest first."""
        return [text for (text,) in self._read("SELECT text FROM queries ORDER BY rowid DESC")]

    def note_query(self, text: str) -> None:
        if text.strip():
            with self._open() as connection, database.transaction(connection):
                connection.execute("REPLACE INTO queries VALUES (?)", (encodable(text.strip()),))
                connection.execute(
                    "DELETE FROM queries WHERE rowid NOT IN "
                    "(SELECT rowid FROM queries ORDER BY rowid DESC LIMIT ?)",
                    (MAX_QUERIES,),
                )

    def scrub(self) -> None:
        """After a purge: drops past queries, which may repeat the text, and replaces every backup."""
        with self.backups() as backups:
            # What is in no other place must not go with them.
            backups.restore(backups.lost())
        self._write("DELETE FROM queries")
        # Copies of a row stay behind when pages are rebalanced, whatever secure_delete says.
        self._write("VACUUM")
        with self.backups() as backups:
            backups.replace_all()

    def back_up(self) -> None:
        """It never raises: the write that it follows has succeeded. `doctor` notices a missing copy."""
        if self.path.exists():
            with suppress(EarmarkError, OSError), self.backups() as backups:
                backups.keep()

    @contextmanager
    def backups(self) -> Iterator["PersonalBackups"]:
        from earmark.stores.personal_backups import PersonalBackups  # No search or prompt needs it.

        with self._open() as connection:
            yield PersonalBackups(self._paths, self.path, connection)

    def _read(self, statement: str, *values: Any) -> list[Any]:
        if self._connection is None and not self.path.exists():
            return []
        with self._open() as connection:
            return connection.execute(statement, values).fetchall()

    def _write(self, statement: str, *values: Any) -> None:
        with self._open() as connection:
            connection.execute(statement, values)

    def _write_each(self, statement: str, rows: Sequence[Sequence[Any]]) -> None:
        """What the person decided: all or none, with one wait for the disk, and backed up."""
        if rows:
            with self._open() as connection, database.transaction(connection):
                changed = connection.executemany(statement, rows).rowcount
            if changed:
                self.back_up()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._lock, database.naming_errors(self.path):
            if self._connection is None:
                connection = database.connect(self.path, create=True)
                try:
                    # Without WAL it can be read on a full or read-only disk, and it is seldom written.
                    database.migrate(connection, self.path, APPLICATION_ID, MIGRATIONS, wal=False)
                except BaseException:
                    connection.close()
                    raise
                self._connection = connection
            yield self._connection


def file_policy(paths: Paths, project: Project) -> FilePolicy:
    """For a writer that has no stores at hand. The database is opened only if git tracks a file."""

    def is_trusted() -> bool:
        with closing(Personal(paths)) as personal:
            return personal.trusts(project)

    return FilePolicy(is_trusted)


def trust_keys(root: str, mark: str | None, *, is_filed_by_path: bool) -> list[str]:
    """The best first. A mark follows a rename, and does not pass to another clone or folder made at the same path."""
    keys = [mark] if mark else []
    return [*keys, json.dumps(root)] if is_filed_by_path else keys


def _trust_keys(project: Project) -> list[str]:
    return trust_keys(str(project.root), project.lasting_mark(), is_filed_by_path=not project.fingerprint())
