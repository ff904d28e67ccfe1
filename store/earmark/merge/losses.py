"""Which backups hold memory that is gone, as after `git clean -fdx`."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from earmark.errors import EarmarkError, StoreError
from earmark.merge.plan import Mode, plan_merge
from earmark.merge.project_files import ProjectFiles
from earmark.merge.snapshot import NotesName, Snapshot
from earmark.search.scopes import Scopes
from earmark.stores.notes.file import NotesFile, read_files, why_foreign
from earmark.stores.notes.location import ARCHIVE_FOLDER, archive_file
from earmark.stores.workspace.bulk import Rows, file_id, rows_of_backup
from earmark.stores.workspace.location import file_id_of
from earmark.system.backup_folders import Copy, series_of
from earmark.system.salvage import is_database

Lost = Sequence[tuple[Copy, Snapshot]]


def only_copies(project: ProjectFiles) -> list[Copy]:
    """Those that hold, or may hold, something which is nowhere else."""
    return [copy for lost in find_losses(project) for copy, _ in lost] + of_unreadable_files(project)


def of_unreadable_files(project: ProjectFiles) -> list[Copy]:
    unreadable = (path for path, series in series_by_file(project).items() if series is None)
    return list(filter(None, map(project.backups.latest, unreadable)))


def find_losses(project: ProjectFiles) -> Iterator[Lost]:
    for lost in _generations(project):
        if plan_merge(project, together(lost), mode=Mode.RESTORE).report.here.any:
            yield lost


def read_copy(project: ProjectFiles, copy: Copy) -> Snapshot | None:
    """None if it cannot be used."""
    try:
        if is_database(copy.path):
            return Snapshot(rows=rows_of_backup(copy.path))
        original = project.root / copy.original
        is_archive = original.parent.name == ARCHIVE_FOLDER
        notes_path = original.parent if is_archive else original
        file = NotesFile(notes_path.parent / original.name, content=copy.path.read_bytes())
        name = NotesName(project.folder_of(notes_path), is_archive)
        return None if file.is_blank else Snapshot(notes={name: file.document.text})
    except (EarmarkError, OSError, sqlite3.Error, ValueError, TypeError):
        return None


def _generations(project: ProjectFiles) -> Iterator[Lost]:
    """The latest usable copy of each series that is gone. Files that went together come together."""
    series = series_by_file(project)
    present = {_identity(path, own) for path, own in series.items() if own}
    lost: dict[str, dict[str, tuple[Copy, Snapshot]]] = {}
    for copy in _own_copies(project):
        original = project.root / copy.original
        # Of a file that cannot be read, the check of its store says what comes first.
        is_here = _identity(original, copy.series) in present or series.get(original, "") is None
        # A worktree's own notes go with the worktree, and a database that dbPath no longer names is not lost.
        is_elsewhere = os.path.isabs(copy.original) and not original.parent.is_dir()
        is_unused = original != project.backend.workspace.path and is_database(original)
        known = lost.setdefault(copy.original, {})
        if not copy.is_daily or is_here or is_elsewhere or is_unused or copy.series in known:
            continue
        if snapshot := read_copy(project, copy):
            known[copy.series] = copy, snapshot
    for generation in zip_longest(*(known.values() for known in lost.values())):
        yield list(filter(None, generation))


def _own_copies(project: ProjectFiles) -> list[Copy]:
    """Without those of a folder that once had this path, and whose files live on in another place."""
    backend, copies = project.backend, project.backups.copies()
    series_here = series_by_file(project).values()
    unclaimed = [copy for copy in copies if copy.is_daily and copy.series not in series_here]
    if not unclaimed:
        return copies
    # A file that is still here vouches for the copies that were filed with its own.
    inside = (copy for copy in copies if not os.path.isabs(copy.original))
    each_once = {(copy.path.parent, copy.original, copy.series): copy for copy in inside}.values()
    own = {copy.path.parent.name for copy in each_once if _series_in(str(project.root), copy) == copy.series}
    known = backend.known
    if not (known.predecessor(backend.project) or known.may_have_predecessor(backend.project)):
        own.add(backend.project.id())
    doubtful = [copy for copy in unclaimed if copy.path.parent.name not in own]
    if not doubtful:
        return copies
    files = {copy.original: copy for copy in doubtful if not os.path.isabs(copy.original)}.values()
    alive = {_series_in(root, copy) for root in Scopes(backend).other_roots() for copy in files}
    others = {copy.path.parent.name for copy in doubtful if copy.series in alive}
    return [copy for copy in copies if copy.path.parent.name not in others]


def _series_in(root: str, copy: Copy) -> str | None:
    """Of the file that has the original's place in another project, if it says which it is."""
    path = Path(root, copy.original)
    if is_database(copy.path):
        name = file_id_of(path)
    else:
        try:
            name = NotesFile(path).front_matter.get("created")
        except (StoreError, OSError):
            return None
    return series_of(name) if name else None


def _identity(path: Path, series: str) -> tuple[object, str]:
    """A file is known wherever it was moved to, unless it does not say when it was created."""
    if series == series_of(""):
        return path, series
    # An archive has the series of its notes.
    return path.parent.name == ARCHIVE_FOLDER, series


def series_by_file(project: ProjectFiles) -> dict[Path, str | None]:
    """Of each file that is there now or stands in a copy's place; None if it cannot be read."""
    root, database = project.root, project.backend.database
    backed_up_notes = dict.fromkeys(
        root / copy.original for copy in project.backups.copies() if not is_database(copy.path)
    )
    found: dict[Path, str | None] = dict.fromkeys(filter(why_foreign, backed_up_notes))
    for path in project.notes_paths:
        try:
            files = [file for file in read_files(path) if not file.is_blank]
            found |= {file.path: series_of(file.front_matter.get("created")) for file in files}
        except StoreError:
            found |= dict.fromkeys((path, archive_file(path)))
    try:
        with database.reading() as connection:
            if connection:
                found[database.path] = series_of(file_id(connection))
    except StoreError:
        found[database.path] = None
    return found


def together(lost: Lost) -> Snapshot:
    notes = {name: text for _, snapshot in lost for name, text in snapshot.notes.items()}
    rows = next((snapshot.rows for _, snapshot in lost if any(snapshot.rows)), Rows())
    return Snapshot(notes=notes, rows=rows)
