"""Whether git tracks a file. A tracked memory file may have come with a clone, written by a stranger.

This is the only module that reads git's index. Every prompt hook asks, and starting git would double a hook's
time, so the usual forms of the index are searched as bytes. For any other form, git is asked.
"""

import mmap
import os
from pathlib import Path
from typing import NamedTuple

from earmark.system.git import ask_git
from earmark.system.project import find_project

# Versions 2 and 3 hold each path whole; version 4 compresses them.
_PLAIN_HEADERS = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")
_EXTENDED_FLAG = 0x4000
_NAME_LENGTH_MASK = 0xFFF


class _Answer(NamedTuple):
    """It holds while the file's inode and the state of git's index stay the same."""

    is_tracked: bool
    inode: int
    index_path: str
    index_state: tuple[int, int, int]


# Every prompt asks several times, so the usual answers are reached with few system calls.
_answers: dict[Path, _Answer] = {}


def is_tracked(path: Path) -> bool:
    """Follows symbolic links, and asks the repository that holds the real file. In doubt it says yes."""
    try:
        inode = os.stat(path).st_ino
    except OSError:
        return False
    known = _answers.get(path)
    if known and _still_holds(known, inode):
        return known.is_tracked
    real = os.path.realpath(path)
    if not _has_git_above(real):
        return False
    project = find_project(Path(real).parent)
    if project.git_dir is None:
        return False
    index = str(project.git_dir / "index")
    name = Path(real).relative_to(project.checkout).as_posix()
    try:
        state = _state(index)
        answer = _look_up(project.checkout, project.git_dir, name)
    except OSError:
        return os.path.lexists(index)
    _answers[path] = _Answer(is_tracked=answer, inode=inode, index_path=index, index_state=state)
    return answer


def _still_holds(answer: _Answer, inode: int) -> bool:
    try:
        return answer.inode == inode and answer.index_state == _state(answer.index_path)
    except OSError:
        return False


def _state(index: str) -> tuple[int, int, int]:
    info = os.stat(index)
    return info.st_ino, info.st_size, info.st_mtime_ns


def _has_git_above(path: str) -> bool:
    while path := path.rpartition("/")[0]:
        if os.access(f"{path}/.git", os.F_OK):
            return True
    return os.access("/.git", os.F_OK)


def _look_up(checkout: Path, git_dir: Path, name: str) -> bool:
    ignores_case = os.path.lexists(checkout / ".GIT")
    is_split = any(entry.startswith("sharedindex.") for entry in os.listdir(git_dir))
    # Lower-casing the index knows only ASCII, and would alter a stored length that is a capital's code.
    is_comparable = not ignores_case or (name.isascii() and len(name) < ord("A"))
    with open(git_dir / "index", "rb") as file:
        if is_split or not is_comparable or file.read(8) not in _PLAIN_HEADERS:
            return _git_lists(checkout, name, ignores_case=ignores_case)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as index:
            if ignores_case:
                return _has_entry(index[:].lower(), name.lower().encode())
            return _has_entry(index, os.fsencode(name))


def _has_entry(index: bytes | mmap.mmap, name: bytes) -> bool:
    """An entry's path follows its flags, which hold its length; that tells `pi.md` from `docs/pi.md`."""
    start = index.find(name + b"\0")
    while start > 0:
        flags = int.from_bytes(index[start - 2 : start])
        flags_if_extended = int.from_bytes(index[start - 4 : start - 2])
        if flags & _NAME_LENGTH_MASK == len(name):
            return True
        if flags_if_extended & _EXTENDED_FLAG and flags_if_extended & _NAME_LENGTH_MASK == len(name):
            return True
        start = index.find(name + b"\0", start + 1)
    return False


def _git_lists(checkout: Path, name: str, *, ignores_case: bool) -> bool:
    magic = "literal,icase" if ignores_case else "literal"
    answer = ask_git(checkout, "ls-files", "--", f":({magic}){name}")
    if answer is None or answer.status != 0:
        return True
    return bool(answer.stdout)
