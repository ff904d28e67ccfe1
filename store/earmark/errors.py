"""Failures that a person can act on. Each message names the file, the cause and the next step."""

import errno
import os
import sys
import time

_STARTED = time.time()


class EarmarkError(Exception):
    """The base of every failure that earmark expects."""


class NotFound(EarmarkError):
    """Nothing has the given id, or there is nothing to act on."""


class Refused(EarmarkError):
    """The request is invalid, ambiguous, past a limit or not allowed; nothing was changed."""


class Conflict(Refused):
    """The item changed elsewhere since the caller read it; nothing was changed."""


class NearDuplicate(Refused):
    """A fact or lesson that says the same is stored already, under `stored_id`."""

    def __init__(self, message: str, stored_id: str) -> None:
        super().__init__(message)
        self.stored_id = stored_id


class StoreError(EarmarkError):
    """A file cannot be used as it is, and was left untouched."""


class ForeignDocument(StoreError):
    """A file has the name of our notes, but is about something else."""


class Busy(EarmarkError):
    """Another process held a lock for too long; trying again may work."""


class Cancelled(EarmarkError):
    """The person, or a newer request, called the work off."""


_NEXT_STEPS = {
    errno.ENOSPC: "Free some disk space and try again.",
    errno.EDQUOT: "Free some disk space and try again.",
    errno.EACCES: "Check its owner and permissions.",
    errno.EPERM: "Check its owner and permissions.",
    errno.EROFS: "Make the file system writable and try again.",
    errno.ENOENT: "Check that the path exists.",
    errno.ENOTDIR: "A file stands where a folder is needed; move it aside.",
    errno.EEXIST: "Move what is in the way aside.",
}
_ASK_DOCTOR = "Run `earmark doctor` to check the installation."


def explain(error: BaseException) -> str:
    """What a door shows for any failure, in place of a traceback."""
    if isinstance(error, EarmarkError):
        return str(error)
    import sqlite3  # Slow to load, and every process starts with this module.

    may_be_of_code = isinstance(error, FileNotFoundError) or not isinstance(error, OSError | sqlite3.Error)
    if may_be_of_code and _was_code_replaced(error):
        return (
            "earmark was upgraded or removed while this process was running. "
            f"Restart it, or the agent that runs it. ({type(error).__name__}: {error})"
        )
    if isinstance(error, OSError):
        next_step = _NEXT_STEPS.get(error.errno or 0, _ASK_DOCTOR)
        message = f"{error.strerror or error}. {next_step}"
        return f"{error.filename}: {message}" if error.filename else message
    if isinstance(error, sqlite3.Error):
        return f"SQLite reported: {error}. {_ASK_DOCTOR}"
    return f"Unexpected {type(error).__name__}: {error}. This is a bug in earmark. {_ASK_DOCTOR}"


def _was_code_replaced(error: BaseException) -> bool:
    """Parts load on first use, so a process that outlives an upgrade runs a mixture of two versions."""
    if isinstance(error, ModuleNotFoundError) and (error.name or "").startswith("earmark"):
        return True
    packages = (
        module
        for name, module in sys.modules.copy().items()
        if name.startswith("earmark") and "." not in name
    )
    try:
        return any(
            _has_new_code(folder) for package in packages for folder in getattr(package, "__path__", ())
        )
    except OSError:
        return True


def _has_new_code(folder: str) -> bool:
    for entry in list(os.scandir(folder)):
        if entry.is_dir() and _has_new_code(entry.path):
            return True
        if entry.name.endswith(".py") and _STARTED < entry.stat().st_ctime <= time.time():
            return True
    return False
