"""The lock that pi-recall honours: an empty directory beside the file, as npm's proper-lockfile makes it.

That protocol frees a dead holder's lock only after 30 seconds. So our directories carry the sticky bit,
which pi-recall never sets, and their holder keeps a system lock on them, which dies with it. A sticky
directory that nobody has locked was left by a killed earmark and can go at once.
"""

import contextlib
import os
import stat
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from earmark.errors import Busy, Cancelled, StoreError
from earmark.system import calls
from earmark.system.files import PRIVATE_FOLDER
from earmark.system.locks import locked
from earmark.system.paths import Paths

STALE_SECONDS = 30.0
REFRESH_SECONDS = STALE_SECONDS / 2
# Long enough to outlast the lock of a pi-recall that was killed just now.
WAIT_SECONDS = STALE_SECONDS + 5
FIRST_PAUSE = 0.01
LONGEST_PAUSE = 0.2

_OUR_MODE = PRIVATE_FOLDER | stat.S_ISVTX


class DirectoryLock:
    def __init__(self, path: Path) -> None:
        self.directory = path.with_name(f"{path.name}.lock")
        self._descriptor = -1
        self._mtime = 0
        self._mtime_lock = threading.Lock()
        # Another holder's mtime, and since when by our own steady clock it has not changed.
        self._watched_mtime = 0
        self._watched_since = 0.0

    def try_acquire(self) -> bool:
        if self._try_create():
            return True
        self.remove_if_abandoned()
        return self._try_create()

    def remove_if_abandoned(self) -> None:
        with contextlib.suppress(FileNotFoundError), self._opened() as descriptor:
            if self._is_abandoned(descriptor):
                try:
                    os.rmdir(self.directory)
                except OSError as error:
                    if os.path.lexists(self.directory):
                        raise self._in_the_way(error) from None

    def is_abandoned(self) -> bool:
        with contextlib.suppress(FileNotFoundError), self._opened() as descriptor:
            return self._is_abandoned(descriptor)
        return False

    def is_held(self) -> bool:
        """False once another process has taken the lock over, as after a long sleep of this machine."""
        with self._mtime_lock:
            return self._is_untouched()

    def refresh(self) -> None:
        """Touch the directory, so that pi-recall does not take it for stale."""
        with self._mtime_lock, contextlib.suppress(OSError):
            if self._is_untouched():
                os.utime(self._descriptor)
                self._mtime = os.fstat(self._descriptor).st_mtime_ns

    def release(self) -> None:
        if self.is_held():
            # One that stays behind counts as abandoned.
            with contextlib.suppress(OSError):
                os.rmdir(self.directory)
        os.close(self._descriptor)

    def _try_create(self) -> bool:
        try:
            os.mkdir(self.directory, _OUR_MODE)
        except FileExistsError:
            return False
        with contextlib.suppress(FileNotFoundError), self._opened() as descriptor:
            # An earmark with another data folder may have taken it for abandoned in this instant.
            if _take_system_lock(descriptor) and self._is_still_there(descriptor):
                calls.give_to_folders_owner(descriptor, self.directory)
                with contextlib.suppress(OSError):
                    calls.set_mode(descriptor, _OUR_MODE)  # The BSDs' mkdir drops the sticky bit.
                self._descriptor = os.dup(descriptor)
                self._mtime = os.fstat(descriptor).st_mtime_ns
                return True
        return False

    def _is_abandoned(self, descriptor: int) -> bool:
        info = os.fstat(descriptor)
        if info.st_mode & stat.S_ISVTX:
            return _take_system_lock(descriptor) and self._is_still_there(descriptor)
        if self._watched_mtime != info.st_mtime_ns:
            self._watched_mtime = info.st_mtime_ns
            self._watched_since = time.monotonic()
        # Watching serves when the clock was set back, which leaves a dead holder's mtime in the future.
        age = max(time.time() - info.st_mtime, time.monotonic() - self._watched_since)
        return age > STALE_SECONDS and self._is_still_there(descriptor)

    def _is_untouched(self) -> bool:
        return (
            self._is_still_there(self._descriptor) and os.fstat(self._descriptor).st_mtime_ns == self._mtime
        )

    def _is_still_there(self, descriptor: int) -> bool:
        """Whether the open directory is still the one at the lock's path."""
        try:
            return os.path.samestat(os.fstat(descriptor), os.lstat(self.directory))
        except FileNotFoundError:
            return False

    @contextlib.contextmanager
    def _opened(self) -> Iterator[int]:
        try:
            descriptor = os.open(self.directory, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        except FileNotFoundError:
            raise
        except OSError as error:
            raise self._in_the_way(error) from None
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    def _in_the_way(self, error: OSError) -> StoreError:
        return StoreError(
            f"{self.directory} stands where the lock of the saved messages belongs ({error.strerror}). "
            "Move it aside."
        )


def _take_system_lock(descriptor: int) -> bool:
    try:
        return calls.try_to_lock(descriptor)
    except OSError:
        # NFS cannot lock a directory. There, the lock in the data folder alone keeps our processes apart.
        return True


@contextlib.contextmanager
def locked_with_pi_recall(
    paths: Paths, path: Path, is_cancelled: Callable[[], bool]
) -> Iterator[DirectoryLock]:
    """Hold the lock, which excludes both other earmark processes and pi-recall."""
    lock = DirectoryLock(path)
    deadline = time.monotonic() + WAIT_SECONDS

    def raise_if_giving_up(holder: str) -> None:
        if is_cancelled():
            raise Cancelled(f"Stopped waiting for the lock on {path}. Nothing was changed.")
        if time.monotonic() > deadline:
            raise Busy(f"{path} is locked by {holder}. Nothing was changed; try again in a moment.")

    with contextlib.ExitStack() as held:
        while True:
            with contextlib.suppress(Busy):
                held.enter_context(locked(paths, path, wait=LONGEST_PAUSE))
                break
            raise_if_giving_up("another earmark process")
        pause = FIRST_PAUSE
        while not lock.try_acquire():
            raise_if_giving_up(f"another program, probably pi-recall ({lock.directory})")
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)
        held.callback(lock.release)
        held.enter_context(_kept_fresh(lock))
        yield lock


@contextlib.contextmanager
def _kept_fresh(lock: DirectoryLock) -> Iterator[None]:
    done = threading.Event()

    def refresh_until_done() -> None:
        while not done.wait(REFRESH_SECONDS):
            lock.refresh()

    thread = threading.Thread(target=refresh_until_done, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
