"""Noticing that a project's memory is gone, as after `git clean -fdx`, and bringing it back from the backups."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import zip_longest
from pathlib import Path

from earmark import clock
from earmark.doctor.finding import Finding
from earmark.errors import EarmarkError, StoreError
from earmark.merge.plan import Merge
from earmark.merge.project_files import ProjectFiles
from earmark.merge.snapshot import NotesName, Snapshot
from earmark.merge.sync_state import forget_bases
from earmark.search.engine import Search
from earmark.stores.notes.file import NotesFile, read_files, why_foreign
from earmark.stores.notes.location import ARCHIVE_FOLDER, archive_file
from earmark.stores.workspace.schema import APPLICATION_ID, MIGRATIONS
from earmark.stores.workspace.tables import Rows, file_id, read_rows, rows_of
from earmark.system import database
from earmark.system.backups import Copy, series_of
from earmark.system.salvage import is_database, read_only
from earmark.system.tracked import is_tracked
from earmark.text.clean import counted
from earmark.transfer.apply import apply

Lost = Sequence[tuple[Copy, Snapshot]]


def check_losses(project_files: ProjectFiles, search: Search) -> list[Finding]:
    root, findings = project_files.stores.project.root, []
    for lost in _losses(project_files):
        names = " and ".join(
            f"{root / copy.original} (backup of {clock.to_local(copy.time)})" for copy, _ in lost
        )
        message = (
            f"Lost or made anew, as by `git clean`: {names}. "
            f"If that was meant, delete the copies in {lost[0][0].path.parent}."
        )
        findings.append(Finding("problem", message, partial(_restore, project_files, search, lost)))
    for copy in _of_unreadable_files(project_files):
        findings.append(
            Finding("note", f"{root / copy.original} cannot be compared with its backup, {copy.path}.")
        )
    return findings or [Finding("ok", "nothing that was backed up is missing")]


def only_copies(project_files: ProjectFiles) -> list[Copy]:
    """Those that hold, or may hold, something which is nowhere else."""
    return [
        *(copy for lost in _losses(project_files) for copy, _ in lost),
        *_of_unreadable_files(project_files),
    ]


def _of_unreadable_files(project_files: ProjectFiles) -> list[Copy]:
    unreadable = (path for path, series in _series_by_file(project_files).items() if series is None)
    return list(filter(None, map(project_files.backups.latest, unreadable)))


def _losses(project_files: ProjectFiles) -> Iterator[Lost]:
    for lost in _generations(project_files):
        if Merge(project_files, _together(lost), is_own_past=True).report.here.any:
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
    series_by_file = _series_by_file(project_files)
    present = {_identity(path, series) for path, series in series_by_file.items() if series}
    lost: dict[str, dict[str, tuple[Copy, Snapshot]]] = {}
    for copy in project_files.backups.copies():
        original = project_files.stores.project.root / copy.original
        # Of a file that cannot be read, the check of its store says what comes first.
        is_here = _identity(original, copy.series) in present or series_by_file.get(original, "") is None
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


def _series_by_file(project_files: ProjectFiles) -> dict[Path, str | None]:
    """Of each file that is there now or stands in a copy's place; None if it cannot be read."""
    root, workspace = project_files.stores.project.root, project_files.stores.workspace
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


def _together(lost: Lost) -> Snapshot:
    notes = {name: text for _, snapshot in lost for name, text in snapshot.notes.items()}
    return Snapshot(
        notes=notes, rows=next((snapshot.rows for _, snapshot in lost if any(snapshot.rows)), Rows())
    )


def _restore(project_files: ProjectFiles, search: Search, lost: Lost) -> str:
    """What was written since stays. The lost notes' ids come back, since links and other machines know those."""
    stores = project_files.stores
    forget_bases(stores.paths)
    merge = apply(Merge(ProjectFiles(stores), _together(lost), is_own_past=True), search)
    present = set(_series_by_file(ProjectFiles(stores)).values())
    for copy, _ in lost:
        if copy.series not in present and not merge.report.left_out:
            project_files.backups.mark_restored(stores.project.root / copy.original, copy.series)
    conflicts = [
        f"Both versions of {found.where} are kept. {found.outcome}" for found in merge.report.conflicts
    ]
    left_out = [f"Left out: {remark}" for remark in merge.report.left_out]
    return " ".join([f"Restored from the backups: {merge.report.here}.", *conflicts, *left_out])


def check_backups(project_files: ProjectFiles, search: Search) -> list[Finding]:
    root, copies = project_files.stores.project.root, project_files.backups.copies()
    latest = {(root / copy.original, copy.series): copy for copy in reversed(copies)}
    findings = []
    for path, series in _series_by_file(project_files).items():
        try:
            if (
                series
                and not is_tracked(path)
                and _is_behind(project_files, path, latest.get((path, series)))
            ):
                message = f"{path} has changes that no backup holds yet."
                findings.append(Finding("note", message, partial(_back_up, project_files, path)))
        except StoreError:
            series = None
        if series is None and path.exists():
            findings.append(Finding("note", f"None is made of {path} while it cannot be read."))
    summary = (
        f"{counted(len(copies), 'file')} in {project_files.backups.folder}"
        if copies
        else "nothing to back up yet"
    )
    return findings or [Finding("ok", summary)]


def _is_behind(project_files: ProjectFiles, path: Path, copy: Copy | None) -> bool:
    if path != project_files.stores.workspace.path:
        return not project_files.backups.holds(path, path.read_bytes())
    backed_up = copy and read_copy(project_files, copy)
    return backed_up is None or backed_up.rows != rows_of(project_files.stores.workspace)


def _back_up(project_files: ProjectFiles, path: Path) -> str:
    workspace = project_files.stores.workspace
    if path == workspace.path:
        with closing(database.connect(path, create=False)) as connection:
            project_files.backups.keep_database(path, connection, file_id(connection), now=True)
    else:
        page = NotesFile(path, content=path.read_bytes())
        project_files.backups.keep_text(path, page.content or b"", page.front_matter.get("created"), now=True)
    return f"Backed up {path}."
