"""The database file: opened only if it is ours and sound, created only by a write, and scrubbed on demand.

It has a rollback journal. A project may lie on a container's mount or a network disk, where WAL starts without
an error and loses writes, since its memory is not shared. One that is found in WAL mode leaves it at the first
write during which nobody else has it open.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from earmark.errors import EarmarkError, Refused, StoreError
from earmark.policy import FilePolicy
from earmark.settings import Settings
from earmark.stores.workspace import location
from earmark.stores.workspace.schema import APPLICATION_ID, MIGRATIONS
from earmark.system import database
from earmark.system.paths import Paths
from earmark.system.project import Project

if TYPE_CHECKING:
    from earmark.system.backups import Backups

# Past this many erased records, dropping every backup is quicker than searching them.
_MAX_SEARCHED_IDS = 100
CHECKPOINT_WAIT_MILLISECONDS = 3000
# Long enough for a passing reader to let go of a database in WAL mode.
_LEAVING_WAL_SECONDS = 0.1


class DatabaseFile:
    """Follows the path: if the file is deleted or replaced, or the setting changes, it is opened anew."""

    def __init__(
        self, paths: Paths, settings: Settings, project: Project, policy: FilePolicy, *, stays_open: bool
    ) -> None:
        self._paths = paths
        self._settings = settings
        self._project = project
        self._policy = policy
        self._stays_open = stays_open
        self._lock = threading.RLock()
        self._path_setting: str | None = None
        self._path: Path | None = None
        self._connection: sqlite3.Connection | None = None
        # The path and inode of the file that the connection has open.
        self._opened: tuple[Path, int] | None = None
        self._is_checked = False
        self._is_frozen = False
        self._is_in_wal_mode = False
        # A large database is not copied at every write, but when this fires or the file is closed.
        self._due_backup: threading.Timer | None = None
        # How many calls of `reading` and `writing` enclose the running code.
        self._depth = 0

    @property
    def path(self) -> Path:
        setting = self._settings[location.SETTING]
        if self._path is None or setting != self._path_setting:
            self._path = location.database_path(self._paths, self._settings, self._project)
            self._path_setting = setting
        return self._path

    @property
    def enabled(self) -> bool:
        return bool(self._settings["workspace.enabled"])

    @property
    def backups(self) -> "Backups":
        from earmark.system.backups import Backups  # Only writers need it, and a search should start quickly.

        return Backups(self._paths, self._project)

    def stamp(self) -> str:
        """That of the files which a reader sees."""
        return location.stamp(self.path)

    def close(self) -> None:
        with self._lock:
            self._catch_up_backup()
            if self._connection:
                self._connection.close()
            self._connection = None
            self._opened = None
            self._is_checked = False
            self._is_frozen = False
            self._is_in_wal_mode = False

    def refuse_if_off(self) -> None:
        if not self.enabled:
            raise Refused(
                f"Workspace memory is switched off in {self._settings.values['workspace.enabled'].origin}. "
                "Set workspace.enabled to true there."
            )

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection | None]:
        """One consistent view of the database, or None if it is off or does not exist yet."""
        with self._using(create=False) as connection:
            if connection is None:
                yield None
                return
            with database.snapshot(connection, self.path):
                yield connection

    @contextmanager
    def writing(self, *, back_up: bool = True) -> Iterator[sqlite3.Connection]:
        """A transaction, or a part of the enclosing one. Never start one inside `reading`."""
        self.refuse_if_off()
        with self._using(create=True) as connection:
            assert connection is not None
            if connection.in_transaction:
                yield connection
                return
            self._refuse_damage(connection)
            location.check_rules(self._paths, self.path, self._policy)
            location.mark_folder(self._project)
            changes_before = connection.total_changes
            was_scrub_due = bool(_unscrubbed(connection))
            with database.transaction(connection):
                if location.is_shared_setting(self._settings):
                    location.note_owner(connection, self._project)
                yield connection
            # The write has succeeded and must be reported so. A scrub that fails stays due.
            with suppress(sqlite3.Error, OSError, EarmarkError):
                if not was_scrub_due or _is_undisturbed(connection):
                    self._scrub(connection)
                if back_up and connection.total_changes != changes_before:
                    self._back_up(connection)

    def scrub(self) -> None:
        """Finishes an erasure that was cut short, unless another process is in the way right now."""
        with self._using(create=False) as connection:
            if connection and not self._is_frozen and _is_undisturbed(connection):
                self._refuse_damage(connection)
                self._scrub(connection)
                self._back_up(connection)

    def back_up_if_missing(self) -> None:
        """Outside a transaction: to wait for the backups' lock within one would hold up every writer."""
        with self._using(create=False) as connection:
            if connection and self.backups.latest(self.path) is None:
                self._back_up(connection)

    @contextmanager
    def _using(self, *, create: bool) -> Iterator[sqlite3.Connection | None]:
        with self._lock, database.naming_errors(self.path):
            if self._depth == 0:
                self._refresh_connection(create=create)
            self._depth += 1
            try:
                yield self._connection
            finally:
                self._depth -= 1
                # While it is open here, no writer can take it out of WAL mode.
                if self._depth == 0 and (self._is_in_wal_mode or not self._stays_open):
                    self.close()

    def _refresh_connection(self, *, create: bool) -> None:
        """Closes a connection that is out of date, and opens one if there is, or is to be, a database."""
        if self._connection and not self._is_up_to_date():
            self.close()
        if self._connection or not self.enabled:
            return
        if not create and self._identity() is None:
            return
        if create:
            self._policy.refuse_write(self.path)
        self._check_place()
        try:
            is_trusted = self._policy.is_trusted(self.path)
            self._connection = self._open(create=create) if is_trusted else self._open_frozen()
        except sqlite3.Error as error:
            is_whole = not any(database.has_content(self.path, side) for side in ("-wal", "-journal"))
            if create or not database.cannot_make_files(error) or not is_whole:
                raise
            self._connection = self._open_frozen()
        self._opened = self._identity()

    def _is_up_to_date(self) -> bool:
        is_same = self.enabled and not self._is_frozen and self._opened == self._identity()
        return is_same and self._policy.is_trusted(self.path)

    def _identity(self) -> tuple[Path, int] | None:
        try:
            return self.path, self.path.stat().st_ino
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _check_place(self) -> None:
        path = self.path
        location.refuse_escape(path, self._settings, self._project)
        if not self._project.root.is_dir():
            raise Refused(f"{self._project.root} no longer exists. Change to a directory that does.")
        if path.exists() and not path.is_file():
            raise StoreError(f"{path} is not a regular file. Move it aside, or change {location.SETTING}.")

    def _open(self, *, create: bool) -> sqlite3.Connection | None:
        path = self.path
        version = _schema_version(path, is_writing=create)
        if version == 0:
            if not create:
                return None
            location.keep_out_of_git(self._paths, path, self._policy)
        if create and path.exists():
            _try_to_leave_wal(path)
        connection = database.connect(path, create=True)
        try:
            with database.snapshot(connection, path):
                self._is_in_wal_mode = database.is_in_wal_mode(connection)
            database.tune_rollback_journal(connection)
            connection.execute("PRAGMA temp_store = MEMORY")
            if version < len(MIGRATIONS):
                self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _open_frozen(self) -> sqlite3.Connection:
        """For one read that neither heeds nor makes side files: of a clone's, or on a full or read-only disk."""
        connection = database.connect_read_only(self.path, immutable=True)
        try:
            version = database.checked_version(connection, self.path, APPLICATION_ID, len(MIGRATIONS))
            if version < len(MIGRATIONS):
                self._policy.refuse_write(self.path)
                raise StoreError(
                    f"{self.path} needs an upgrade but cannot be written. Check its permissions and the disk space."
                )
        except BaseException:
            connection.close()
            raise
        self._is_frozen = True
        return connection

    def _migrate(self, connection: sqlite3.Connection) -> None:
        def keep_copy() -> None:
            self._refuse_damage(connection)
            self.backups.keep_before_migration(self.path, connection)

        database.migrate(
            connection, self.path, APPLICATION_ID, MIGRATIONS, before_upgrade=keep_copy, wal=False
        )
        owner = location.owner_value(self._project)
        connection.execute("INSERT OR IGNORE INTO meta VALUES ('project', ?)", (owner,))

    def _refuse_damage(self, connection: sqlite3.Connection) -> None:
        """SQLite notices only damage on the pages that it touches, and would write round the rest."""
        if self._is_checked:
            return
        (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            cause = verdict.splitlines()[-1]
            raise StoreError(f"{self.path} is damaged ({cause}) and was left alone. Run `earmark doctor`.")
        self._is_checked = True

    def _back_up(self, connection: sqlite3.Connection, *, now: bool = False) -> None:
        (file_id,) = connection.execute(location.SELECT_FILE_ID).fetchone()
        if self.backups.keep_database(self.path, connection, file_id, now=now):
            self._cancel_due_backup()
        elif self._due_backup is None:
            self._due_backup = threading.Timer(self.backups.lag_seconds, self._catch_up_backup)
            self._due_backup.daemon = True
            self._due_backup.start()

    def _catch_up_backup(self) -> None:
        with self._lock, suppress(sqlite3.Error, OSError, EarmarkError):
            if self._due_backup is None:
                return
            self._cancel_due_backup()
            if self._connection and self._opened == self._identity():
                self._back_up(self._connection, now=True)

    def _cancel_due_backup(self) -> None:
        if self._due_backup:
            self._due_backup.cancel()
        self._due_backup = None

    def _scrub(self, connection: sqlite3.Connection) -> None:
        """Removes what is left of erased records from the backups, the file and its log."""
        erased = _unscrubbed(connection)
        if not erased:
            return
        if len(erased) > _MAX_SEARCHED_IDS:
            self.backups.erase_copies_of(self.path)
        else:
            self.backups.erase(erased)
        # secure_delete misses the copies of a row that stay behind when pages are rebalanced.
        connection.execute("VACUUM")
        with database.waiting(connection, milliseconds=CHECKPOINT_WAIT_MILLISECONDS):
            has_no_log = database.truncate_log(connection)
        if has_no_log:
            with database.transaction(connection):
                connection.executemany("DELETE FROM unscrubbed WHERE id = ?", [(each,) for each in erased])


def _schema_version(path: Path, *, is_writing: bool) -> int:
    """0 if the database is missing or empty. Refuses a foreign or a newer one."""
    if not path.exists():
        return 0
    try:
        return _version_through(database.connect_to_look(path), path)
    except sqlite3.Error as error:
        if not database.cannot_make_files(error) or not (is_writing or database.has_content(path, "-wal")):
            raise
    # It may be in WAL mode on a mount that has no shared memory, and can then be opened only by leaving that.
    _version_through(database.connect_read_only(path, immutable=True), path)
    database.leave_wal(path, wait=_LEAVING_WAL_SECONDS)
    return _version_through(database.connect_to_look(path), path)


def _version_through(connection: sqlite3.Connection, path: Path) -> int:
    with closing(connection):
        return database.checked_version(connection, path, APPLICATION_ID, len(MIGRATIONS))


def _try_to_leave_wal(path: Path) -> None:
    """An earlier earmark may keep it open for a whole session, and writing must go on beside that."""
    try:
        database.leave_wal(path, wait=_LEAVING_WAL_SECONDS)
    except sqlite3.Error as error:
        if not database.is_busy(error):
            raise


def _unscrubbed(connection: sqlite3.Connection) -> list[str]:
    """The ids of erased records whose text may still be on disk."""
    return [record for (record,) in connection.execute("SELECT id FROM unscrubbed")]


def _is_undisturbed(connection: sqlite3.Connection) -> bool:
    """Whether no other process is reading or writing right now."""
    with database.waiting(connection, milliseconds=0):
        try:
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if database.is_busy(error):
                return False
            raise
        connection.rollback()
        return database.truncate_log(connection)
