"""Whether git tracks a file. A tracked memory file may have come with a clone, written by a stranger."""

import contextlib
import mmap
import os
from pathlib import Path

from earmark.system.project import Project, find_project

# Versions 2 and 3 hold each path whole; version 4 compresses them.
_PLAIN_HEADERS = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")
_EXTENDED_FLAG = 0x4000
_NAME_LENGTH_MASK = 0xFFF

# By path: the file's inode, the path and state of git's index, and the answer while all those hold.
_answers: dict[Path, tuple[int, str, tuple[int, int, int], bool]] = {}


def is_tracked(path: Path) -> bool:
    """Follows symbolic links, and asks the repository that holds the real file. In doubt it says yes."""
    try:
        inode = os.stat(path).st_ino
    except OSError:
        return False
    # Every prompt asks several times, so the usual answers are reached with few system calls.
    with contextlib.suppress(KeyError, OSError):
        known, index, state, answer = _answers[path]
        if (inode, _state(index)) == (known, state):
            return answer
    real = os.path.realpath(path)
    if not _has_git_above(real) or (project := find_project(Path(real).parent)).git_dir is None:
        return False
    index = str(project.git_dir / "index")
    try:
        state = _state(index)
        answer = _look_up(project, project.git_dir, Path(real).relative_to(project.checkout).as_posix())
    except OSError:
        return os.path.lexists(index)
    _answers[path] = inode, index, state, answer
    return answer


def _state(index: str) -> tuple[int, int, int]:
    info = os.stat(index)
    return info.st_ino, info.st_size, info.st_mtime_ns


def _has_git_above(path: str) -> bool:
    while path := path.rpartition("/")[0]:
        if os.access(f"{path}/.git", os.F_OK):
            return True
    return os.access("/.git", os.F_OK)


def _look_up(project: Project, git_dir: Path, name: str) -> bool:
    """Searches the index's bytes where that is enough, since starting git would double a hook's time."""
    ignores_case = os.path.lexists(project.checkout / ".GIT")
    is_split = any(entry.startswith("sharedindex.") for entry in os.listdir(git_dir))
    # Lower-casing the index knows only ASCII, and would alter a stored length that is a capital's code.
    is_comparable = not ignores_case or (name.isascii() and len(name) < ord("A"))
    with open(git_dir / "index", "rb") as file:
        if is_split or not is_comparable or file.read(8) not in _PLAIN_HEADERS:
            return _ask_git(project.checkout, name, ignores_case)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as index:
            if ignores_case:
                return _holds(index[:].lower(), name.lower().encode())
            return _holds(index, os.fsencode(name))


def _holds(index: bytes | mmap.mmap, name: bytes) -> bool:
    """An entry's path follows its flags, which hold its length; that tells `pi.md` from `docs/pi.md`."""
    start = index.find(name + b"\0")
    while start > 0:
        flags, flags_if_extended = (int.from_bytes(index[at : at + 2]) for at in (start - 2, start - 4))
        if flags & _NAME_LENGTH_MASK == len(name):
            return True
        if flags_if_extended & _EXTENDED_FLAG and flags_if_extended & _NAME_LENGTH_MASK == len(name):
            return True
        start = index.find(name + b"\0", start + 1)
    return False


def _ask_git(checkout: Path, name: str, ignores_case: bool) -> bool:
    from earmark.system.git import ask_git  # It imports subprocess, which is slow to load.

    done = ask_git(checkout, "ls-files", "--", f":(literal{',icase' if ignores_case else ''}){name}")
    return done is None or bool(done.returncode or done.stdout)
