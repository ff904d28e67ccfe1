"""Mutual exclusion among earmark's own processes and threads. The system frees a killed holder's lock."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from earmark.errors import Busy, StoreError
from earmark.item import derived_id
from earmark.system import calls
from earmark.system.files import PRIVATE_FILE, make_private_folder, opened_folder
from earmark.system.paths import Paths

WAIT_SECONDS = 20.0
FOLDER_WAIT_SECONDS = 5.0
_PAUSE_SECONDS = 0.01


def lock_file_for(paths: Paths, target: Path) -> Path:
    """Kept in the data folder, so that locking leaves nothing in a project."""
    return paths.data / "locks" / f"{derived_id(os.path.realpath(target))}.lock"


@contextmanager
def locked(paths: Paths, target: Path, wait: float = WAIT_SECONDS) -> Iterator[None]:
    """Holds the lock that guards `target`. It is not reentrant."""
    # A lock file is never replaced or removed: a second locker would get in at once.
    lock_file = lock_file_for(paths, target)
    make_private_folder(lock_file.parent)
    descriptor = os.open(lock_file, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, PRIVATE_FILE)
    try:
        calls.give_to_folders_owner(descriptor, lock_file)
        try:
            is_ours = _wait_for_lock(descriptor, wait)
        except OSError as error:
            raise StoreError(
                f"{target} cannot be locked, since the file system of {lock_file.parent} gives no locks "
                f"({error.strerror}). Mount it with locking, or set XDG_DATA_HOME to a local folder."
            ) from None
        if not is_ours:
            raise Busy(f"{target} is locked by another earmark process. Try again in a moment.")
        yield
    finally:
        calls.unlock(descriptor)
        os.close(descriptor)


@contextmanager
def folder_locked(folder: Path) -> Iterator[None]:
    """Keeps out a writer who has another data folder, as one in a container has.

    Some file systems cannot lock a folder, and another program may hold it for good. Neither stops a write.
    """
    with ExitStack() as held:
        with suppress(OSError):
            descriptor = held.enter_context(opened_folder(folder))
            held.callback(calls.unlock, descriptor)
            _wait_for_lock(descriptor, FOLDER_WAIT_SECONDS)
        yield


def _wait_for_lock(descriptor: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not calls.try_to_lock(descriptor):
        if time.monotonic() >= deadline:
            return False
        time.sleep(_PAUSE_SECONDS)
    return True
