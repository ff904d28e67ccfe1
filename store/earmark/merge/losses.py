"""Which backups hold memory that is gone, as after `git clean -fdx`."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import zip_longest
from pathlib import Path

from earmark.errors import EarmarkError, StoreError
from earmark.merge.plan import Merge
from earmark.merge.project_files import ProjectFiles
from earmark.merge.snapshot import NotesName, Snapshot
from earmark.stores.notes.file import NotesFile, read_files, why_foreign
from earmark.stores.notes.location import ARCHIVE_FOLDER, archive_file
from earmark.stores.workspace.bulk import Rows, file_id, read_rows
from earmark.stores.workspace.schema import APPLICATION_ID, MIGRATIONS
from earmark.system import database
from earmark.system.backups import Copy, series_of
from earmark.system.salvage import is_database, read_only

Lost = Sequence[tuple[Copy, Snapshot]]


def only_copies(project_files: ProjectFiles) -> list[Copy]:
    """Those that hold, or may hold, something which is nowhere else."""
    return [
        *(copy for lost in find_losses(project_files) for copy, _ in lost),
        *of_unreadable_files(project_files),
    ]


def of_unreadable_files(project_files: ProjectFiles) -> list[Copy]:
    unreadable = (path for path, series in series_by_file(project_files).items() if series is None)
    return list(filter(None, map(project_files.backups.latest, unreadable)))


def find_losses(project_files: ProjectFiles) -> Iterator[Lost]:
    for lost in _generations(project_files):
        if Merge(project_files, together(lost), is_own_past=True).report.here.any:
            yield lost


def read_copy(project_files: ProjectFiles, copy: Copy) -> Snapshot | None:
    """None if it cannot be used."""
    try:
        if is_database(copy.path):
            return Snapshot(rows=_rows_in(copy.path))
        original = project_files.stores.project.root / copy.original
        is_archive = original.parent.name == ARCHIVE_FOLDER
        notes_path = original.parent if is_archive else original
        page = NotesFile(notes_path.parent / original.name, content=copy.path.read_bytes())
        name = NotesName(project_files.folder_of(notes_path), is_archive)
        return None if page.is_blank else Snapshot(notes={name: page.document.text})
    except (EarmarkError, OSError, sqlite3.Error, ValueError, TypeError):
        return None


def _rows_in(path: Path) -> Rows:
    """Brought up to date in memory, since a copy may be from before a migration."""
    with read_only(path) as stored, closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        stored.backup(connection)
        database.migrate(connection, path, APPLICATION_ID, MIGRATIONS)
        return read_rows(connection)


def _generations(project_files: ProjectFiles) -> Iterator[Lost]:
    """The latest usable copy of each series that is gone. Files that went together come together."""
    series = series_by_file(project_files)
    present = {_identity(path, own) for path, own in series.items() if own}
    lost: dict[str, dict[str, tuple[Copy, Snapshot]]] = {}
    for copy in project_files.backups.copies():
        original = project_files.stores.project.root / copy.original
        # Of a file that cannot be read, the check of its store says what comes first.
        is_here = _identity(original, copy.series) in present or series.get(original, "") is None
        # A worktree's own notes go with the worktree, and a database that dbPath no longer names is not lost.
        is_elsewhere = os.path.isabs(copy.original) and not original.parent.is_dir()
        is_unused = original != project_files.stores.workspace.path and is_database(original)
        known = lost.setdefault(copy.original, {})
        if not copy.is_daily or is_here or is_elsewhere or is_unused or copy.series in known:
            continue
        if snapshot := read_copy(project_files, copy):
            known[copy.series] = copy, snapshot
    for generation in zip_longest(*(known.values() for known in lost.values())):
        yield list(filter(None, generation))


def _identity(path: Path, series: str) -> tuple[object, str]:
    """A file is known wherever it was moved to, unless it does not say when it was created."""
    return path if series == series_of("") else path.parent.name == ARCHIVE_FOLDER, series


def series_by_file(project_files: ProjectFiles) -> dict[Path, str | None]:
    """Of each file that is there now or stands in a copy's place; None if it cannot be read."""
    root, workspace = project_files.stores.project.root, project_files.stores.database
    backed_up_notes = dict.fromkeys(
        root / copy.original for copy in project_files.backups.copies() if not is_database(copy.path)
    )
    found: dict[Path, str | None] = dict.fromkeys(filter(why_foreign, backed_up_notes))
    for path in project_files.notes_paths:
        try:
            pages = [page for page in read_files(path) if not page.is_blank]
            found |= {page.path: series_of(page.front_matter.get("created")) for page in pages}
        except StoreError:
            found |= dict.fromkeys((path, archive_file(path)))
    try:
        with workspace.reading() as connection:
            return found | ({workspace.path: series_of(file_id(connection))} if connection else {})
    except StoreError:
        return found | {workspace.path: None}


def together(lost: Lost) -> Snapshot:
    notes = {name: text for _, snapshot in lost for name, text in snapshot.notes.items()}
    return Snapshot(
        notes=notes, rows=next((snapshot.rows for _, snapshot in lost if any(snapshot.rows)), Rows())
    )
