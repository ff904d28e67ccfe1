"""Listing transcript files. This runs on every start, so it keeps to `scandir` and plain strings."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from stat import S_ISREG
from typing import NamedTuple

from earmark.history.model import Conversation, Folders, Home, Loading, Reader, Reading, Transcript
from earmark.system.paths import Paths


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


class Layout(NamedTuple):
    """Where an agent's transcripts lie, by which they are listed without loading its module."""

    home: Home
    # Below the home. They hold the files, also one folder down. A `*` stands for any one folder.
    places: Sequence[str]
    suffix: str
    # Each names one more folder that is laid out as the home is.
    other_variables: Sequence[str] = ()
    # As an agent's. Every search asks it too.
    loading: Callable[[Paths, str, str], Loading] | None = None

    def discover(self, folders: Folders) -> Iterator[Transcript]:
        homes = [*folders.homes, *filter(None, map(folders.paths.from_variable, self.other_variables))]
        roots = (root for home in homes for place in self.places for root in _expanded(f"{home}/", place))
        return find_files(roots, (self.suffix,), depth=1)


def _expanded(start: str, place: str) -> list[str]:
    above, star, below = place.partition("/*")
    return [folder + below for folder in subfolders(start + above)] if star else [start + place]


class LayoutReader(Reader):
    """Lists its transcripts by their layout."""

    layout: Layout

    def __init__(self, folders: Folders) -> None:
        self._folders = folders

    def discover(self) -> Iterator[Transcript]:
        return self.layout.discover(self._folders)


class UnloadedReader(LayoutReader):
    """Stands for the reader that `load` gives, until more than a listing is needed."""

    def __init__(self, agent: str, layout: Layout, folders: Folders, load: Callable[[], Reader]) -> None:
        super().__init__(folders)
        self.agent = agent
        self.layout = layout
        self._load = load

    def read(self, key: str, cursor: str, whole: Collection[str] = ()) -> Reading:
        return self._load().read(key, cursor, whole)

    def subagent_keys(self, key: str) -> list[str]:
        return self._load().subagent_keys(key)

    def is_of_subagent(self, key: str) -> bool:
        return self._load().is_of_subagent(key)

    def earlier_keys(self, key: str) -> list[str]:
        return self._load().earlier_keys(key)

    def key_of(self, session: str) -> str | None:
        return self._load().key_of(session)

    def began_in(self, key: str) -> str | None:
        return self._load().began_in(key)

    def resume_command(self, key: str, conversation: Conversation) -> list[str]:
        return self._load().resume_command(key, conversation)
