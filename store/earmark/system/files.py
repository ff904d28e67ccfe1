"""Reading the user's files with care, and replacing them so that a crash leaves the old or the new."""

import codecs
import contextlib
import errno
import os
import re
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from earmark.errors import StoreError
from earmark.system import calls

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
_BY_UMASK = 0o777
_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}

# It starts with the writer's process id.
_TEMPORARY = r"\.earmark-([0-9a-f]{6})[0-9a-f]{6}\.tmp"


def make_private_folder(folder: Path) -> None:
    """Creates the folder and its missing parents for the owner alone; existing ones keep their mode."""
    make_folder(folder, PRIVATE_FOLDER)


def make_folder(folder: Path, mode: int = _BY_UMASK) -> None:
    """Creates the folder and its missing parents, so that a power cut does not take them with their files."""
    if folder.is_dir():
        return
    make_folder(folder.parent, mode)
    folder.mkdir(mode, exist_ok=True)
    with opened_folder(folder, os.O_NOFOLLOW) as descriptor:
        calls.give_to_folders_owner(descriptor, folder)
    # The parent may be one that can be written but not read.
    with contextlib.suppress(PermissionError):
        sync_folder(folder.parent)


@contextlib.contextmanager
def opened_folder(folder: Path, flags: int = 0) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def stamp(path: Path) -> str:
    """Changes whenever the file does; empty when there is none."""
    try:
        info = os.lstat(path)
    except OSError:
        return ""
    return f"{info.st_ino}-{info.st_size}-{info.st_mtime_ns}-{info.st_ctime_ns}"


def create_private(path: Path) -> BinaryIO:
    """Opens a new file that only its owner may read. Raises FileExistsError if there is one."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, PRIVATE_FILE)
    calls.give_to_folders_owner(descriptor, path)
    return open(descriptor, "wb")


def read_file(path: Path, limit: int, *, follow_symlink: bool = False) -> bytes | None:
    """The bytes of a regular file of at most `limit` bytes, or None if it is missing."""
    # O_NONBLOCK: opening a named pipe must not hang.
    flags = os.O_RDONLY | os.O_NONBLOCK
    if not follow_symlink:
        flags |= os.O_NOFOLLOW
    try:
        descriptor = os.open(path, flags)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise StoreError(f"{path} is a symbolic link. Replace it with the file itself.") from None
        raise StoreError(
            f"{path} cannot be read: {error.strerror}. Check its type and permissions."
        ) from None
    try:
        info = os.fstat(descriptor)
        if not stat.S_ISREG(info.st_mode):
            raise StoreError(f"{path} is not a regular file. Move it aside.")
        if info.st_size > limit:
            raise StoreError(
                f"{path} is too large: {info.st_size:,} bytes, and the limit is {limit:,}. "
                "Move part of it to another file."
            )
        with open(descriptor, "rb", closefd=False) as file:
            return file.read()
    finally:
        os.close(descriptor)


def encoding_of(content: bytes) -> str:
    """UTF-16 if a BOM says so. Decoding by this name keeps the BOM, so the text encodes to the same bytes."""
    return _UTF16.get(content[:2], "utf-8")


def decode(content: bytes) -> str:
    """Text as editors save it: UTF-8 with or without a BOM, or UTF-16 with one. A stray byte becomes U+FFFD."""
    return content.decode(encoding_of(content), "replace").removeprefix("\ufeff")


def replace_file(
    path: Path, content: bytes, *, mode: int = PRIVATE_FILE, before_publish: Callable[[], None] | None = None
) -> None:
    """Replaces the file atomically and durably, and keeps its owner. `before_publish` may raise to call it off."""
    remove_leftovers(path)
    temporary = path.with_name(f"{path.name}.earmark-{os.getpid():06x}{os.urandom(3).hex()}.tmp")
    try:
        with create_private(temporary) as file:
            calls.copy_owner(file.fileno(), path)
            calls.set_mode(file.fileno(), mode)
            file.write(content)
            file.flush()
            calls.flush_to_disk(file.fileno())
        if before_publish:
            before_publish()
        os.replace(temporary, path)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError):
            # The message should name the user's file, not the temporary one.
            error.filename = str(path)
            error.filename2 = None
        raise
    sync_folder(path.parent)


def remove_leftovers(path: Path) -> None:
    """Removes the temporary files that killed writers of `path` left."""
    leftover = re.compile(re.escape(path.name) + _TEMPORARY)
    with contextlib.suppress(OSError):
        for name in os.listdir(path.parent):
            found = leftover.fullmatch(name)
            if found and not calls.is_running(int(found[1], 16)):
                os.unlink(path.parent / name)


def sync_folder(folder: Path) -> None:
    """Makes a rename or a removal in the folder survive a power cut."""
    with opened_folder(folder) as descriptor:
        calls.flush_to_disk(descriptor)
