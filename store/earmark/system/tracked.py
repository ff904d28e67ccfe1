"""Whether git tracks a file. A tracked file may have come with a clone, written by a stranger.

This is the only module that reads git's index. Every prompt hook asks, and starting git would double a hook's
time, so the usual forms of the index are searched as bytes. Any other form is listed, once.
"""

import mmap
import os
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from earmark.system.files import stamp
from earmark.system.git import ask_git
from earmark.system.repository import Repository, find_repository

# SQLite takes these for a part of the database whose name they extend.
SIDE_FILES = ("-wal", "-shm", "-journal")

# Versions 2 and 3 hold each path whole; version 4 compresses them.
_PLAIN_HEADERS = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")
_COMPRESSED_HEADER = b"DIRC\0\0\0\4"
_EXTENDED_FLAG = 0x4000
_NAME_LENGTH_MASK = 0xFFF
_STAT_BYTES = 40


class _Answer(NamedTuple):
    """It holds while the file's inode and the stamp of each index that was asked stay the same."""

    part: Path | None
    inode: int | None
    indexes: dict[Path, str]
    # The index that neither git nor we could read, if that is why `part` counts as tracked.
    unreadable: Path | None


# Every prompt asks several times, so the usual answers are reached with few system calls.
_answers: dict[Path, _Answer] = {}


def is_tracked(path: Path) -> bool:
    return tracked_part(path) is not None


def tracked_part(path: Path) -> Path | None:
    """The file, a side file of it or a symbolic link on the way to it, if git tracks one. In doubt, the file.

    Each is sought in the repository that really holds it. A missing one counts too: to make it is to change it.
    So does a folder in which git tracks anything.
    """
    return _answer(path).part


def is_in_doubt(path: Path) -> bool:
    """Whether the file counts as tracked only because that cannot be found out."""
    return _answer(path).unreadable is not None


def tracking_in_words(part: Path) -> str:
    """The start of a sentence about a `tracked_part`."""
    if index := _answer(part).unreadable:
        return f"git could not be asked about {part}, and {index} cannot be read"
    return f"git tracks {part}"


def _answer(path: Path) -> _Answer:
    inode, known = _inode(path), _answers.get(path)
    if known and known.inode == inode and all(stamp(index) == was for index, was in known.indexes.items()):
        return known
    part, indexes, unreadable = None, {}, None
    for place in _places(path):
        start = place if os.path.isdir(place) and not os.path.islink(place) else place.parent
        repository = find_repository(start)
        if repository and not part:
            index = repository.git_dir / "index"
            indexes[index] = stamp(index)
            try:
                part = _look_up(repository, index, place) if indexes[index] else None
            except (OSError, ValueError, IndexError):
                part, unreadable = place, index
    answer = _Answer(part=part, inode=inode, indexes=indexes, unreadable=unreadable)
    if indexes:
        _answers[path] = answer
    return answer


def _inode(path: Path) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def _places(path: Path) -> list[Path]:
    """Where each link on the way really lies, and then the file."""
    real = Path(os.path.realpath(path))
    if real == path:
        return [path]
    links = filter(os.path.islink, (*reversed(path.parents), path))
    return [*(Path(os.path.realpath(link.parent), link.name) for link in links), real]


def _look_up(repository: Repository, index: Path, place: Path) -> Path | None:
    name = place.relative_to(repository.checkout).as_posix()
    endings = _endings(repository, index, name)
    if name == "." or any(ending.startswith("/") for ending in endings):
        return place
    return next((Path(f"{place}{ending}") for ending in ("", *SIDE_FILES) if ending in endings), None)


def _endings(repository: Repository, index: Path, name: str) -> set[str]:
    """What follows `name` in each tracked path that starts with it."""
    ignores_case = os.path.lexists(repository.checkout / ".GIT")
    with open(index, "rb") as file:
        is_plain = not _shared_indexes(index) and file.read(8) in _PLAIN_HEADERS
        if is_plain and not ignores_case:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                return set(_plain_endings(content, os.fsencode(name)))
    # Lower-casing the index knows only ASCII, and would alter a stored length that is a capital's code.
    if is_plain and name.isascii() and len(f"{name}-journal") < ord("A"):
        lowered, folded = _in_lower_case(index, stamp(index))
        sought = name.lower().encode()
        if lowered.count(sought) == folded.count(sought):
            return set(_plain_endings(lowered, sought))
    listing = _listing(repository, index, stamp(index))
    if ignores_case:
        listing, name = (unicodedata.normalize("NFC", text.casefold()) for text in (listing, name))
    return {rest.partition("\0")[0] for rest in listing.split(f"\0{name}")[1:]}


@lru_cache(maxsize=1)
def _in_lower_case(index: Path, version: str) -> tuple[bytes, bytes]:
    """The index, and the same with the two other letters that a disk takes for ASCII ones."""
    lowered = index.read_bytes().lower()
    kelvin, long_s = "\N{KELVIN SIGN}".encode(), "\N{LATIN SMALL LETTER LONG S}".encode()
    return lowered, lowered.replace(kelvin, b"k").replace(long_s, b"s")


def _plain_endings(index: bytes | mmap.mmap, name: bytes) -> Iterator[str]:
    """An entry's path follows its flags, which hold its length; that tells `pi.md` from `docs/pi.md`."""
    start = index.find(name)
    while start > 0:
        end = index.find(b"\0", start)
        flags = int.from_bytes(index[start - 2 : start])
        flags_if_extended = int.from_bytes(index[start - 4 : start - 2])
        is_extended = (
            flags_if_extended & _EXTENDED_FLAG and flags_if_extended & _NAME_LENGTH_MASK == end - start
        )
        if is_extended or flags & _NAME_LENGTH_MASK == end - start:
            yield os.fsdecode(index[start + len(name) : end])
        start = index.find(name, start + 1)


def _shared_indexes(index: Path) -> list[Path]:
    """A split index keeps most of its entries in one of these."""
    return [index.with_name(name) for name in os.listdir(index.parent) if name.startswith("sharedindex.")]


@lru_cache(maxsize=4)
def _listing(repository: Repository, index: Path, version: str) -> str:
    """Every tracked path, each after a NUL. git is much quicker at it, but may be missing or refuse."""
    answer = ask_git(repository.checkout, "ls-files", "-z")
    if answer and answer.status == 0:
        return os.fsdecode(b"\0" + answer.stdout)
    config = (repository.common_dir / "config").read_bytes()
    hash_bytes = 32 if b"objectformat = sha256" in config.lower() else 20
    files = (index, *_shared_indexes(index))
    return os.fsdecode(
        b"".join(b"\0" + name for file in files for name in _paths(file.read_bytes(), hash_bytes))
    )


def _paths(index: bytes, hash_bytes: int) -> Iterator[bytes]:
    """Reads the entries one by one, as gitformat-index(5) lays them out."""
    if index[:8] not in (*_PLAIN_HEADERS, _COMPRESSED_HEADER):
        raise ValueError("not an index of a known version")
    entry, name = 12, b""
    for _ in range(int.from_bytes(index[8:12])):
        at = entry + _STAT_BYTES + hash_bytes
        at += 4 if int.from_bytes(index[at : at + 2]) & _EXTENDED_FLAG else 2
        if index.startswith(_COMPRESSED_HEADER):
            # How much of the end of the previous path to drop.
            dropped = index[at] & 0x7F
            while index[at] & 0x80:
                at += 1
                dropped = (dropped + 1) << 7 | index[at] & 0x7F
            end = index.index(b"\0", at + 1)
            name = name[: len(name) - dropped] + index[at + 1 : end]
            entry = end + 1
        else:
            end = index.index(b"\0", at)
            name = index[at:end]
            entry = end + 8 - (end - entry) % 8
        yield name
