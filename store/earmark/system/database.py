"""Opening SQLite files, and what ours share: private creation, journals, transactions and numbered migrations."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from earmark.errors import Busy, EarmarkError, StoreError
from earmark.system import calls
from earmark.system.files import create_private, make_private_folder

WAIT_SECONDS = 20.0
_PROBE_MILLISECONDS = 250
_READERS_PAUSE_SECONDS = 0.002

# The statements that take a database from one version to the next.
Migration = Sequence[str]


def connect(path: Path, *, create: bool, wait: float = WAIT_SECONDS) -> sqlite3.Connection:
    """Opens in autocommit mode. The caller keeps two threads from using the connection at once."""
    if create and not path.exists():
        make_private_folder(path.parent)
        # SQLite gives its journals the main file's mode. An existing file is never opened here: closing a
        # descriptor of a database that another thread has open would drop that thread's locks.
        with suppress(FileExistsError):
            create_private(path).close()
    connection = _open(path, "mode=rw", wait)
    connection.execute("PRAGMA secure_delete = ON")
    # Without this, a commit on macOS gets no further than the drive's cache.
    connection.execute("PRAGMA fullfsync = ON")
    return connection


def connect_read_only(
    path: Path, *, immutable: bool = False, wait: float = WAIT_SECONDS
) -> sqlite3.Connection:
    """An `immutable` connection takes no lock, reads no journal and makes no file beside the database."""
    return _open(path, "mode=ro&immutable=1" if immutable else "mode=ro", wait)


def connect_to_look(path: Path, *, wait: float = WAIT_SECONDS) -> sqlite3.Connection:
    """For a database that may be another program's."""
    # Only a connection that may write can roll back an interrupted write. But closing one would fold another
    # program's log into its database.
    if has_content(path, "-wal"):
        return connect_read_only(path, wait=wait)
    return connect(path, create=False, wait=wait)


def has_content(path: Path, side_file: str) -> bool:
    """Whether the database has such a file beside it, and that is not empty."""
    try:
        return os.path.getsize(f"{os.path.realpath(path)}{side_file}") > 0
    except OSError:
        return False


@contextmanager
def read_only(path: Path, *, wait: float = WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
    """Opens anyone's database, even with broken text in it, and leaves its folder as it is."""
    # A read-only connection still creates missing WAL files. With no journal there is no writer to heed.
    real = os.path.realpath(path)
    has_journal = os.path.exists(f"{real}-wal") or os.path.exists(f"{real}-journal")
    with closing(connect_read_only(path, immutable=not has_journal, wait=wait)) as connection:
        connection.text_factory = lambda text: text.decode("utf-8", "replace")
        yield connection


def _open(path: Path, options: str, wait: float) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?{options}"
    return sqlite3.connect(address, uri=True, timeout=wait, isolation_level=None, check_same_thread=False)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """A write transaction; inside another one it simply takes part in that."""
    if connection.in_transaction:
        yield
        return
    # IMMEDIATE: a reader that turns writer fails at once in WAL mode, whatever the timeout.
    connection.execute("BEGIN IMMEDIATE")
    try:
        yield
        connection.execute("COMMIT")
    except BaseException:
        connection.rollback()
        raise


def migrate(
    connection: sqlite3.Connection,
    path: Path,
    application_id: int,
    migrations: Sequence[Migration],
    before_upgrade: Callable[[], None] | None = None,
    *,
    wal: bool = True,
    page_bytes: int = 4096,
) -> None:
    """Brings a database of ours up to date, atomically. A foreign or newer one is refused unwritten."""
    version = checked_version(connection, path, application_id, len(migrations))
    if not wal:
        tune_rollback_journal(connection)
    if version == len(migrations):
        return
    if version and before_upgrade:
        before_upgrade()
    if wal and not version and not _is_in_memory(connection):
        _enable_wal(path, page_bytes)
    with transaction(connection):
        # Another process may have migrated while this one waited for the lock.
        version = checked_version(connection, path, application_id, len(migrations))
        for migration in migrations[version:]:
            for statement in migration:
                connection.execute(statement)
        connection.execute(f"PRAGMA application_id = {application_id}")
        connection.execute(f"PRAGMA user_version = {len(migrations)}")


def _is_in_memory(connection: sqlite3.Connection) -> bool:
    # Compared in SQL, since the file's name may not be valid text.
    return bool(connection.execute("SELECT file = '' FROM pragma_database_list").fetchone()[0])


def checked_version(connection: sqlite3.Connection, path: Path, application_id: int, newest: int) -> int:
    """The schema version, 0 for an empty database. Refuses a foreign or a newer one."""
    with snapshot(connection, path):
        owner, version, objects = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    if owner != application_id and (owner or version or objects):
        raise StoreError(f"{path} is another program's database, so it was left alone. Move it aside.")
    if version > newest:
        raise StoreError(
            f"{path} was written by a newer earmark (format {version}; this one reads up to {newest}). "
            "Upgrade earmark, and restart the agents that run it."
        )
    return int(version)


@contextmanager
def snapshot(connection: sqlite3.Connection, path: Path) -> Iterator[None]:
    """A read transaction; inside another one it simply takes part in that."""
    if connection.in_transaction:
        yield
        return
    connection.execute("BEGIN")
    try:
        _wait_to_read(connection, path)
        yield
    finally:
        connection.rollback()


def _wait_to_read(connection: sqlite3.Connection, path: Path) -> None:
    """SQLite would soon look only ten times a second, and miss the gaps between busy writers' commits.

    It would also take a file system without locks for a busy one, and wait for that in vain.
    """
    start, has_probed = time.monotonic(), False
    with waiting(connection, milliseconds=0) as usual_wait:
        while True:
            try:
                connection.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall()
                return
            except sqlite3.Error as error:
                waited = (time.monotonic() - start) * 1000
                if not is_busy(error) or waited >= usual_wait:
                    raise
                if waited > _PROBE_MILLISECONDS and not has_probed:
                    has_probed = True
                    if lacks_locks(path, error):
                        raise
            time.sleep(_READERS_PAUSE_SECONDS)


@contextmanager
def waiting(connection: sqlite3.Connection, *, milliseconds: int) -> Iterator[int]:
    """Changes for a while how long the connection waits for a lock. It gives the usual wait."""
    (usual_wait,) = connection.execute("PRAGMA busy_timeout").fetchone()
    connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
    try:
        yield usual_wait
    finally:
        connection.execute(f"PRAGMA busy_timeout = {usual_wait}")


def _enable_wal(path: Path, page_bytes: int) -> None:
    """The switch ignores the busy timeout, hence the loop. Where WAL cannot work, the journal stays."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            with closing(connect(path, create=False)) as trial:
                trial.execute(f"PRAGMA page_size = {page_bytes}")
                # Like the size of a page, it cannot be set later.
                trial.execute("PRAGMA auto_vacuum = INCREMENTAL")
                trial.execute("PRAGMA journal_mode = WAL")
                # Folders shared with a virtual machine accept the switch, and fail only here.
                trial.execute("BEGIN IMMEDIATE")
            return
        except sqlite3.OperationalError as error:
            if cannot_make_files(error):
                break
            if not is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    leave_wal(path, wait=WAIT_SECONDS)


def is_in_wal_mode(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal")


def leave_wal(path: Path, *, wait: float) -> None:
    """Folds the log into the database, which then has a rollback journal. Busy while another has it open."""
    with closing(connect(path, create=False, wait=wait)) as connection:
        # With an exclusive lock, leaving WAL needs no shared memory.
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        if not is_in_wal_mode(connection):
            return
        # Apple's SQLite keeps the log's file, and one that is not empty would bring WAL back.
        truncate_log(connection)
        connection.execute("PRAGMA journal_mode = DELETE")
        for side_file in ("-wal", "-shm"):
            with suppress(OSError):
                os.unlink(f"{os.path.realpath(path)}{side_file}")


def tune_rollback_journal(connection: sqlite3.Connection) -> None:
    # Removing the journal is what commits, and only EXTRA waits until that is on the disk.
    connection.execute("PRAGMA synchronous = EXTRA")
    # Or a large write would lock readers out from its first full cache on, instead of only while it commits.
    connection.execute("PRAGMA cache_spill = OFF")


def truncate_log(connection: sqlite3.Connection) -> bool:
    """Empties the write-ahead log, in which deleted text lingers. False if another process is using it."""
    is_blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not is_blocked


def empty_log(connection: sqlite3.Connection, path: Path) -> None:
    """Like `truncate_log`, but raises if the log stays."""
    if not truncate_log(connection):
        raise Busy(f"{path}-wal may still hold the erased text, as another process is using it. Try again.")


def primary_code(error: sqlite3.Error) -> int:
    """SQLite's result code without its extended part."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_busy(error: sqlite3.Error) -> bool:
    return primary_code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def cannot_make_files(error: sqlite3.Error) -> bool:
    """A WAL database needs files beside it even to be read, which a full or read-only disk refuses."""
    codes = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL)
    return primary_code(error) in codes


def lacks_locks(path: Path, error: sqlite3.Error) -> bool:
    """SQLite reports a file system without locks as a lock that is held, or as a failure of the disk."""
    return (is_busy(error) or primary_code(error) == sqlite3.SQLITE_IOERR) and calls.refuses_locks(
        path.parent
    )


def is_damage(error: sqlite3.Error) -> bool:
    return primary_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def named_error(path: Path, error: sqlite3.Error) -> EarmarkError:
    """SQLite's messages name neither the file nor a cure."""
    if lacks_locks(path, error):
        return StoreError(
            f"{path} cannot be used, since its file system gives no locks. Mount that with locking, or keep "
            "the file on a local disk; workspace.dbPath moves a project's database."
        )
    if is_busy(error):
        return Busy(f"{path} is locked by another process. Try again in a moment.")
    if is_damage(error):
        return StoreError(f"{path} is damaged ({error}) and was left alone. Run `earmark doctor`.")
    if primary_code(error) == sqlite3.SQLITE_FULL:
        return StoreError(f"{path} cannot grow: the disk is full. Free some space and try again.")
    return StoreError(f"{path} cannot be used: {error}. Check its permissions and the free disk space.")


@contextmanager
def naming_errors(path: Path) -> Iterator[None]:
    """Turns SQLite's errors into ours, which name the file."""
    try:
        yield
    except sqlite3.Error as error:
        raise named_error(path, error) from error
