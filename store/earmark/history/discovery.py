"""Listing transcript files. This runs on every start, so it keeps to `scandir` and plain strings."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from stat import S_ISREG

from earmark.history.model import Transcript


def entries(folder: str) -> list[os.DirEntry[str]]:
    """What is in a folder; nothing if it is missing or unreadable."""
    try:
        with os.scandir(folder) as listing:
            return list(listing)
    except (OSError, ValueError):
        return []


def subfolders(folder: str) -> list[str]:
    return [entry.path for entry in entries(folder) if os.path.isdir(entry)]


def find_files(roots: Iterable[object], suffixes: tuple[str, ...], depth: int) -> Iterator[Transcript]:
    """The files in `roots` and up to `depth` folders below them, once each however the roots overlap."""
    seen: set[str] = set()
    for root in map(str, roots):
        if not os.path.isdir(root):
            continue
        real_root = os.path.realpath(root)
        pending = [(root, depth)]
        while pending:
            folder, levels = pending.pop()
            real_folder = real_root + folder[len(root) :]
            is_new = real_folder not in seen
            seen.add(real_folder)
            files, folders = _list(folder, suffixes)
            if levels:
                pending += [(path, levels - 1) for path in folders]
            if is_new:
                yield from files


def _list(folder: str, suffixes: tuple[str, ...]) -> tuple[list[Transcript], list[str]]:
    """Its transcripts and its folders. Through a descriptor, `stat` need not walk the whole path each time."""
    files, folders, start = [], [], os.path.join(folder, "")
    with suppress(OSError, ValueError), ExitStack() as opened:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        opened.callback(os.close, descriptor)
        for entry in opened.enter_context(os.scandir(descriptor)):
            name = entry.name
            try:
                if not (name.endswith(suffixes) or name.lower().endswith(suffixes)):
                    if entry.is_dir():
                        folders.append(start + name)
                elif S_ISREG((info := entry.stat()).st_mode):
                    # The change time also moves when a file is rewritten with its size and date kept.
                    stamp = f"{info.st_size}-{info.st_ctime_ns}"
                    modified = info.st_mtime_ns // 1_000_000
                    files.append(Transcript(start + name, stamp, modified, info.st_size))
            except OSError:
                continue  # Deleted meanwhile, or a dangling link.
    return files, folders


def file_stem(path: str) -> str:
    """A transcript's file name without `.json`, `.jsonl` or what follows those."""
    return os.path.basename(path).partition(".json")[0]
