"""The system calls whose answer depends on the system, the file system or the user. Others make them here."""

import contextlib
import errno
import fcntl
import os
from pathlib import Path

_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY, errno.ENOSYS)
_ROOT = 0
_UNCHANGED = -1


def flush_to_disk(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's cache. Network disks there offer nothing better."""
    if hasattr(fcntl, "F_FULLFSYNC"):
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


def set_mode(descriptor: int, mode: int) -> None:
    """A disk that has no modes, such as a Windows share, may refuse. The file then stays as it was made."""
    try:
        os.fchmod(descriptor, mode)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.EACCES, *_UNSUPPORTED):
            raise


def copy_owner(descriptor: int, original: Path) -> None:
    """Gives an open file the owner and group of another, as far as this user may."""
    with contextlib.suppress(OSError):
        wanted, present = os.stat(original), os.fstat(descriptor)
        if (wanted.st_uid, wanted.st_gid) != (present.st_uid, present.st_gid):
            owner = wanted.st_uid if os.geteuid() == _ROOT else _UNCHANGED
            os.fchown(descriptor, owner, wanted.st_gid)


def give_to_folders_owner(descriptor: int, path: Path) -> None:
    """What root makes in a person's folder, through sudo or from a container, must stay theirs to use."""
    if os.geteuid() == _ROOT:
        copy_owner(descriptor, path.parent)


def try_to_lock(descriptor: int) -> bool:
    """False if another holds the lock. Raises where the file system has no locks."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):  # The second is how a Windows share says that it is held.
        return False
    return True


def unlock(descriptor: int) -> None:
    """Closing would not do while a forked child has a copy of the descriptor."""
    with contextlib.suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_UN)


def refuses_locks(folder: Path) -> bool:
    """Whether the folder's file system lacks the kind of lock that SQLite takes."""
    import tempfile  # Slow to import, and only a failure leads here.

    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno in (errno.ENOLCK, *_UNSUPPORTED)
    return False


def is_running(process_id: int) -> bool:
    """Of this user's processes."""
    try:
        os.kill(process_id, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True
