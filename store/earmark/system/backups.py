"""Keeps, finds and erases the copies of one project's memory. `backup_folders` says where they lie."""

import contextlib
import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from operator import attrgetter
from pathlib import Path

from earmark import clock
from earmark.errors import EarmarkError
from earmark.system import calls
from earmark.system.backup_folders import (
    BEFORE_MIGRATION,
    BEFORE_REPAIR,
    RESTORED,
    ROOT_FILE,
    Copy,
    all_folders,
    copies_in,
    folders_of,
    is_abandoned,
    root_of,
    series_of,
    set_root,
    time_made,
)
from earmark.system.backup_text import holding_any
from earmark.system.database import connect
from earmark.system.files import create_private, make_private_folder, replace_file
from earmark.system.ignore_rules import ids_in_exclude_file
from earmark.system.locks import locked
from earmark.system.paths import Paths
from earmark.system.project import Project
from earmark.system.tracked import is_in_doubt, is_tracked

COPIES_PER_SERIES = 7
MAX_BYTES = 256 * 1024 * 1024
# Today's copy of a small database follows every change; that of a larger one lags, to keep writes quick.
SMALL_FILE_BYTES = 512 * 1024
LARGE_FILE_LAG = 10 * clock.MINUTE

_UNFINISHED = "unfinished"
# A millisecond, in nanoseconds.
_RANK_STEP = 1_000_000


class Backups:
    def __init__(self, paths: Paths, project: Project) -> None:
        self._paths = paths
        self._project = project
        self._root = project.root
        self._own_folders = folders_of(paths, project.id())
        # The one that new copies go into.
        self.folder = self._own_folders[0]

    @classmethod
    def of_user(cls, paths: Paths) -> "Backups":
        """For the files that belong to no project."""
        return cls(paths, Project(root=paths.data, checkout=paths.data))

    @classmethod
    def in_cache(cls, paths: Paths, project: Project) -> "Backups":
        """For a reader, who may write nowhere else. Its copies are found and erased with the others."""
        backups = cls(paths._replace(data=paths.cache), project)
        backups._own_folders = folders_of(paths, project.id())
        return backups

    @property
    def _is_a_readers(self) -> bool:
        """A reader may come upon a thousand projects, and so looks into no other's folder."""
        return self.folder.parent.parent == self._paths.cache

    @property
    def lag_seconds(self) -> float:
        """How long today's copy of a large database may stay behind."""
        return LARGE_FILE_LAG / clock.SECOND

    def keep_database(
        self, path: Path, connection: sqlite3.Connection, file_id: str, *, now: bool = False
    ) -> bool:
        """Updates today's copy; call it outside a write.

        Unless `now`, it never raises, and returns False if it leaves a large file's recent copy as it is.
        """
        with contextlib.suppress(OSError):
            info = self.todays_copy(path, file_id).stat()
            age = clock.now() - time_made(info)
            if not now and info.st_size > SMALL_FILE_BYTES and abs(age) < LARGE_FILE_LAG:
                return False
        self._keep_daily(path, file_id, lambda target: _copy_database(connection, target), now=now)
        return True

    def keep_text(self, path: Path, content: bytes, file_id: str, *, now: bool = False) -> None:
        """Updates today's copy. Unless `now`, it never raises."""
        self._keep_daily(path, file_id, lambda target: _write_private(target, content), now=now)

    def keep_before_migration(self, path: Path, connection: sqlite3.Connection) -> Path:
        """Raises if there can be no copy, so that the migration waits for one."""
        target = self._name(path, BEFORE_MIGRATION, _unique_label())
        return self._keep(target, lambda unfinished: _copy_database(connection, unfinished))

    def keep_before(self, occasion: str, path: Path, content: bytes) -> Path:
        """The occasion is BEFORE_MERGE or BEFORE_REPAIR."""
        target = self._name(path, occasion, _unique_label())
        return self._keep(target, lambda unfinished: replace_file(unfinished, content))

    def copies(self) -> list[Copy]:
        """Newest first. Includes those from before the folder became a repository, or was cloned anew."""
        found = [copy for folder in self._folders() for copy in copies_in(folder)]
        return sorted(found, key=lambda copy: copy.rank, reverse=True)

    def latest(self, path: Path) -> Copy | None:
        """The file's latest daily copy."""
        return self._latest_in(self._folders(), path)

    def _latest_in(self, folders: Iterable[Path], path: Path) -> Copy | None:
        original = self._relative(path)
        daily = (copy for folder in folders for copy in copies_in(folder) if copy.is_daily)
        of_file = (copy for copy in daily if copy.original == original)
        return max(of_file, key=attrgetter("rank"), default=None)

    def holds(self, path: Path, content: bytes | None, *, lasting: bool = True) -> bool:
        """Whether the file's latest daily copy has this content. One in the cache is not `lasting`."""
        if lasting:
            folders = self._folders()
            in_data = (folder for folder in folders if not folder.is_relative_to(self._paths.cache))
            latest = [self._latest_in(folders, path), self._latest_in(in_data, path)]
        else:
            latest = [self._latest_in(filter(Path.is_dir, self._own_folders), path)]
        return all(copy and copy.path.read_bytes() == content for copy in latest)

    def mark_restored(self, path: Path, series: str) -> None:
        """The series lives on in the present file, so it no longer counts as lost."""
        self._mark_restored(lambda copy: copy.original == self._relative(path) and copy.series == series)

    def mark_taken_in(self, series: str) -> None:
        """Of another database whose records have joined this project's, wherever its copies were filed."""
        self._adopt_orphans(series)
        self._mark_restored(lambda copy: copy.series == series)

    def _mark_restored(self, is_restored: Callable[[Copy], bool]) -> None:
        with locked(self._paths, self.folder):
            for copy in filter(is_restored, self.copies()):
                name, series, label = copy.path.name.rsplit(".", 2)
                copy.path.rename(copy.path.with_name(f"{name}.{RESTORED}.{label}-{series}"))

    def reassign(self, old: Path, new: Path) -> None:
        """The daily copies of a file whose place is gone become those of a file that was lost at `new`."""
        make_private_folder(self.folder)
        with locked(self._paths, self.folder):
            for copy in self.copies():
                if copy.is_daily and copy.original == self._relative(old):
                    name = self._name(new, copy.series, _unique_label()).name
                    copy.path.rename(copy.path.with_name(name))

    def take_over(self, former_id: str, top: Path, is_ours: Callable[[Path], bool]) -> None:
        """Moves here those copies of another id whose originals, from `top`, are this project's."""
        for own in self._own_folders:
            former = own.with_name(former_id)
            if not former.is_dir():
                continue
            with locked(self._paths, self.folder):
                make_private_folder(own)
                set_root(own, self._root)
                if former != own:
                    self._move_copies(former, own, top, is_ours)

    def _move_copies(self, former: Path, own: Path, top: Path, is_ours: Callable[[Path], bool]) -> None:
        # Another process may have been first.
        with contextlib.suppress(FileNotFoundError):
            for copy in copies_in(former):
                if is_ours(top / copy.original):
                    label = copy.path.name.rpartition(".")[2]
                    name = self._name(top / copy.original, copy.series, label).name
                    if (own / name).exists():
                        name += f"-{os.urandom(2).hex()}"
                    copy.path.rename(own / name)
            if os.listdir(former) == [ROOT_FILE]:
                (former / ROOT_FILE).unlink()
                former.rmdir()

    def erase(self, texts: Iterable[str], spared: Collection[Copy] = ()) -> None:
        """Removes every copy that holds any of the texts."""
        holds_one = holding_any(texts)
        self._remove(lambda copy: copy not in spared and holds_one(copy.path))

    def erase_copies_of(self, path: Path, *, spared: Path | None = None) -> None:
        self._remove(lambda copy: copy.original == self._relative(path) and copy.path != spared)

    def _remove(self, is_unwanted: Callable[[Copy], bool]) -> None:
        if not self._folders():
            return
        with locked(self._paths, self.folder):
            for folder in self._folders():
                _remove_unfinished(folder)
            for copy in self.copies():
                if is_unwanted(copy):
                    copy.path.unlink()

    def todays_copy(self, path: Path, file_id: str) -> Path:
        today = clock.to_iso(clock.now())[:10]
        return self._name(path, series_of(file_id), today)

    def _keep_daily(self, path: Path, file_id: str, write: Callable[[Path], None], *, now: bool) -> None:
        # git keeps a tracked file, and may rightly remove it with a branch. Restored, it would pass for trusted.
        if is_tracked(path) and not is_in_doubt(path):
            return
        target = self.todays_copy(path, file_id)
        try:
            if file_id and not self._is_a_readers and not target.exists():
                self._adopt_orphans(series_of(file_id))
            self._keep(target, write)
        except (OSError, sqlite3.Error, EarmarkError):
            # The write that this follows has succeeded and must be reported so. `doctor` notices missing copies.
            if now:
                raise

    def _adopt_orphans(self, series: str) -> None:
        """A project outside git that was renamed, or one that went to another disk, is known by its files."""
        for folder in all_folders(self._paths):
            if root_of(folder) in (None, self._root):
                continue
            if any(f".{series}." in name for name in os.listdir(folder)) and is_abandoned(folder):
                set_root(folder, self._root)

    def _keep(self, target: Path, write: Callable[[Path], None]) -> Path:
        make_private_folder(self.folder)
        with locked(self._paths, self.folder):
            set_root(self.folder, self._root)
            is_new = not target.exists()
            _remove_unfinished(self.folder)
            try:
                write(self.folder / _UNFINISHED)
                self._rank_last(self.folder / _UNFINISHED, target, is_new=is_new)
                os.replace(self.folder / _UNFINISHED, target)
            finally:
                # Apple's SQLite also leaves its side files after a copy that went well.
                _remove_unfinished(self.folder)
            if is_new:
                self._prune(spared=target)
        return target

    def _rank_last(self, copy: Path, target: Path, *, is_new: bool) -> None:
        """`copy` is about to become `target`."""
        # Finding the folders of former ids is slow, and nothing is added to those.
        folders = {*self._own_folders, *self._folders()} if is_new else self._own_folders
        of_file = target.name.rsplit(".", 2)[0] + "."
        ranks = [
            earlier.rank
            for folder in filter(Path.is_dir, folders)
            for earlier in copies_in(folder)
            if earlier.path.name.startswith(of_file)
        ]
        if ranks and max(ranks) >= copy.stat().st_mtime_ns:
            # A mount that maps owners may refuse, and a copy is still worth having.
            with contextlib.suppress(PermissionError):
                os.utime(copy, ns=(max(ranks), max(ranks) + _RANK_STEP))

    def _prune(self, spared: Path) -> None:
        """The oldest go first, but never the last copy of a series, which may be all that is left of it."""
        # What a repair set aside may exist nowhere else, and is the user's to delete.
        copies = [copy for copy in copies_in(self.folder) if copy.series != BEFORE_REPAIR]
        copies.sort(key=lambda copy: (copy.path == spared, copy.rank), reverse=True)
        by_series: dict[tuple[str, str], list[Copy]] = defaultdict(list)
        for copy in copies:
            by_series[copy.original, copy.series].append(copy)
        total = sum(copy.size for copy in copies)
        for copy in reversed(copies):
            series = by_series[copy.original, copy.series]
            allowed = 1 if total > MAX_BYTES else COPIES_PER_SERIES
            if len(series) > allowed:
                series.pop().path.unlink()
                total -= copy.size

    def _folders(self) -> list[Path]:
        """Those that hold copies of this project."""
        if self._is_a_readers:
            return [self.folder] if self.folder.is_dir() else []
        ids = ids_in_exclude_file(self._project)
        return [
            each
            for each in all_folders(self._paths)
            if each == self.folder
            or root_of(each) == self._root
            or (each.name in ids and self._has_left(each))
        ]

    def _has_left(self, folder: Path) -> bool:
        """Whether this project was moved from the folder's root, rather than copied."""
        root = root_of(folder)
        return root is not None and (
            not os.path.exists(root / ".git") or os.path.realpath(root) == os.path.realpath(self._root)
        )

    def _relative(self, path: Path) -> str:
        if path.is_relative_to(self._root):
            return str(path.relative_to(self._root))
        return str(path)

    def _name(self, path: Path, series: str, label: str) -> Path:
        # The user's own files have names of their own, wherever they lie.
        name = path.name if self._root == self._paths.data else self._relative(path)
        flat = name.replace("%", "%25").replace("/", "%2F")
        return self.folder / f"{flat}.{series}.{label}"


def _unique_label() -> str:
    return f"{time.strftime('%Y-%m-%dT%H%M%S', time.gmtime())}-{os.urandom(2).hex()}"


def _remove_unfinished(folder: Path) -> None:
    for path in folder.glob(f"{_UNFINISHED}*"):
        if path.name.startswith(f"{_UNFINISHED}.earmark-") or "." not in path.name:
            path.unlink()


def _write_private(target: Path, content: bytes) -> None:
    with create_private(target) as file:
        file.write(content)
        file.flush()
        # Or a power cut could leave an empty file in the place of the day's earlier copy.
        calls.flush_to_disk(file.fileno())


def _copy_database(connection: sqlite3.Connection, target: Path) -> None:
    """Through SQLite, since recent commits may be only in the write-ahead log."""
    with contextlib.closing(connect(target, create=True)) as copy:
        copy.execute("PRAGMA journal_mode = OFF")
        connection.backup(copy)
        # One self-contained file, which can be read without leaving a log beside it.
        copy.execute("PRAGMA journal_mode = DELETE")
