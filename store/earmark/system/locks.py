"""Mutual exclusion among earmark's own processes and threads. The system frees a killed holder's lock."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark.errors import Busy
from earmark.item import derived_id
from earmark.system.files import PRIVATE_FILE, make_private_folder
from earmark.system.paths import Paths

WAIT_SECONDS = 20.0


def lock_file_for(paths: Paths, target: Path) -> Path:
    """Kept in the data folder, so that locking leaves nothing in a project."""
    return paths.data / "locks" / f"{derived_id(os.path.realpath(target))}.lock"


@contextmanager
def locked(paths: Paths, target: Path, wait: float = WAIT_SECONDS) -> Iterator[None]:
    """Holds the lock that guards `target`. It is not reentrant."""
    import portalocker  # Slow to import, and only writers need it.

    # A lock file is never replaced or removed: a second locker would get in at once.
    lock_file = lock_file_for(paths, target)
    make_private_folder(lock_file.parent)
    os.close(os.open(lock_file, os.O_WRONLY | os.O_CREAT, PRIVATE_FILE))
    lock = portalocker.Lock(lock_file, timeout=wait, check_interval=0.01)
    try:
        lock.acquire()
    except portalocker.LockException:
        raise Busy(f"{target} is locked by another earmark process. Try again in a moment.") from None
    try:
        yield
    finally:
        lock.release()
