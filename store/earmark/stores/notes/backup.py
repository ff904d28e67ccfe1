"""Backing up notes that an editor or punched-memory changed. Our own writes back themselves up."""

import contextlib
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.stores.notes.file import NotesFile, size_limit
from earmark.stores.notes.location import archive_file
from earmark.system.backups import Backups
from earmark.system.files import read_file
from earmark.system.locks import locked
from earmark.system.paths import Paths
from earmark.system.project import find_project


def back_up_notes(paths: Paths, path: Path) -> None:
    """It neither waits nor raises."""
    with contextlib.suppress(EarmarkError, OSError):
        backups = Backups(paths, find_project(path.parent))
        if _without_copy(backups, path, lasting=True):
            # With the writers' lock, so that text which is being erased right now is not copied again.
            with locked(paths, path, wait=0):
                for file in _without_copy(backups, path, lasting=True):
                    _keep(backups, file)


def copy_to_cache(paths: Paths, path: Path) -> None:
    """What a reader can do for an edit that it comes upon, until a session or a write makes a lasting copy."""
    with contextlib.suppress(EarmarkError, OSError):
        project = find_project(path.parent)
        cached = Backups.in_cache(paths, project)
        for file in _without_copy(Backups(paths, project), path, lasting=False):
            _keep(cached, file)
            # A reader does not take the writers' lock, so the text may have been erased meanwhile.
            if read_file(file.path, file.limit) != file.content:
                cached.erase_copies_of(file.path)


def _without_copy(backups: Backups, path: Path, *, lasting: bool) -> list[NotesFile]:
    """A file is parsed only if it lacks a copy, since every session's start asks and the archive is large."""
    files = []
    for file, is_archive in ((path, False), (archive_file(path), True)):
        content = read_file(file, size_limit(is_archive))
        if content and not backups.holds(file, content, lasting=lasting):
            files.append(NotesFile(path, is_archive=is_archive, content=content))
    return [file for file in files if not file.is_blank]


def _keep(backups: Backups, file: NotesFile) -> None:
    backups.keep_text(file.path, file.content or b"", file.front_matter.get("created"))
