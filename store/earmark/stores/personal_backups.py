"""The backups of personal.sqlite. They never hold past queries.

The file lists its own series of backups, and each one that was restored into it. Any other series is lost.
"""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from earmark import clock
from earmark.item import Item, random_id
from earmark.system import database
from earmark.system.backup_folders import Copy, series_of
from earmark.system.backups import Backups
from earmark.system.locks import locked
from earmark.system.paths import Paths

# The series are rows of `hidden`, which needs no new format and so no write by a reader.
_SERIES = "backup-series"
# What the person decided, as opposed to what earmark learns again as it is used.
_DECISIONS = ("trusted", "hidden", "unsaved")
_TABLES = (*_DECISIONS, "directories", "session_folders")

_Rows = dict[str, set[tuple[Any, ...]]]


def latest_copies(paths: Paths, path: Path) -> list[Copy]:
    """The latest readable one of each series that was not restored into a later one, newest first."""
    latest, covered = [], set[str]()
    for copy in Backups.of_user(paths).copies():
        is_candidate = copy.is_daily and copy.original == path.name and copy.series not in covered
        if is_candidate and (rows := _read(copy)):
            latest.append(copy)
            covered |= {series_of(target) for what, target, _ in rows["hidden"] if what == _SERIES}
    return latest


class PersonalBackups:
    def __init__(self, paths: Paths, path: Path, connection: sqlite3.Connection) -> None:
        self._paths = paths
        self._path = path
        self._connection = connection
        self._backups = Backups.of_user(paths)

    def keep(self) -> None:
        # Or a slower process could put an older state in the place of a newer one.
        with locked(self._paths, self._path):
            self._keep()

    def replace_all(self) -> None:
        """Those from before a repair go too. The others go even if no new one can be made."""
        with locked(self._paths, self._path):
            fresh = None
            with suppress(OSError, sqlite3.Error):
                self._keep()
                fresh = self._backups.todays_copy(self._path, self._id())
            self._backups.erase_copies_of(self._path, spared=fresh)

    def lost(self) -> list[Copy]:
        present = set(map(series_of, self._ids()))
        return [copy for copy in latest_copies(self._paths, self._path) if copy.series not in present]

    def is_behind(self) -> bool:
        """Whether the person has decided something that no backup holds."""
        latest = self._backups.latest(self._path)
        kept = (_read(latest) if latest else None) or {}
        rows = _rows_of(self._connection)
        return any(rows[table] != kept.get(table, set()) for table in _DECISIONS)

    def restore(self, copies: Iterable[Copy]) -> None:
        """What was decided since stays, and an unsaved message that was erased since stays out."""
        execute = self._connection.execute
        with database.transaction(self._connection):
            erased = execute("SELECT target FROM hidden WHERE what IN ('erased', 'erased-saved')")
            erased_ids = {json.loads(target) for (target,) in erased}
            for rows in filter(None, map(_read, copies)):
                for row in list(rows["unsaved"]):
                    item = Item.unpack(row[1])
                    if {item.id, item.message_id} & erased_ids:
                        rows["unsaved"].remove(row)
                for table in _TABLES:
                    for row in rows[table]:
                        execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def _keep(self) -> None:
        file_id = self._id()
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
            self._connection.backup(copy)
            copy.execute("DELETE FROM queries")
            copy.execute("VACUUM")
            self._backups.keep_database(self._path, copy, file_id, now=True)

    def _id(self) -> str:
        if not self._ids():
            row = (_SERIES, random_id(), clock.now())
            self._connection.execute("INSERT INTO hidden VALUES (?, ?, ?)", row)
        return self._ids()[0]

    def _ids(self) -> list[str]:
        found = self._connection.execute(
            "SELECT target FROM hidden WHERE what = ? ORDER BY rowid", (_SERIES,)
        )
        return [target for (target,) in found]


def _read(copy: Copy) -> _Rows | None:
    """None if it is damaged."""
    with suppress(sqlite3.Error), database.read_only(copy.path) as connection:
        return _rows_of(connection)
    return None


def _rows_of(connection: sqlite3.Connection) -> _Rows:
    return {table: set(connection.execute(f"SELECT * FROM {table}")) for table in _TABLES}
