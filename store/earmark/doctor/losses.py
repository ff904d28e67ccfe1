"""Noticing that a project's memory is gone, as after `git clean -fdx`, and bringing it back from the backups."""

import os
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from earmark import clock
from earmark.backend import Backend
from earmark.doctor.finding import Finding
from earmark.errors import StoreError
from earmark.merge.losses import Lost, find_losses, of_unreadable_files, read_copy, series_by_file, together
from earmark.merge.plan import Mode, plan_merge
from earmark.merge.project_files import ProjectFiles
from earmark.merge.snapshot import Snapshot
from earmark.merge.sync_state import forget_bases
from earmark.policy import why_not_repaired
from earmark.stores.notes.file import NotesFile
from earmark.stores.notes.location import archive_file, notes_of_archive
from earmark.stores.workspace.bulk import file_id, rows_of
from earmark.system import database
from earmark.system.backup_folders import Copy, series_of
from earmark.system.project import find_project
from earmark.system.salvage import is_database
from earmark.system.tracked import is_tracked
from earmark.text.clean import counted
from earmark.transfer.apply import apply


def check_losses(backend: Backend) -> list[Finding]:
    project, root = ProjectFiles(backend), backend.project.root
    findings = list(_check_removed_worktrees(project))
    for generation in find_losses(project):
        lost = []
        for copy, snapshot in generation:
            if reason := _why_not_restored(project, snapshot):
                findings.append(
                    Finding("problem", f"Your own {root / copy.original} is in {copy.path}. {reason}")
                )
            else:
                lost.append((copy, snapshot))
        if lost and plan_merge(project, together(lost), mode=Mode.RESTORE).report.here.any:
            names = " and ".join(
                f"{root / copy.original} (backup of {clock.to_local(copy.time)})" for copy, _ in lost
            )
            message = (
                f"Lost or made anew, as by `git clean`: {names}. "
                f"If that was meant, delete the copies in {lost[0][0].path.parent}."
            )
            findings.append(Finding("problem", message, partial(_restore, backend, lost)))
    for copy in of_unreadable_files(project):
        message = f"{root / copy.original} cannot be compared with its backup, {copy.path}."
        findings.append(Finding("note", message))
    return findings or [Finding("ok", "nothing that was backed up is missing")]


def _why_not_restored(project: ProjectFiles, snapshot: Snapshot) -> str | None:
    notes = filter(None, (project.notes_path(name.folder) for name in snapshot.notes))
    targets = [file for path in notes for file in (path, archive_file(path))]
    if any(snapshot.rows):
        targets.append(project.backend.workspace.path)
    return next(filter(None, map(why_not_repaired, targets)), None)


def _check_removed_worktrees(project: ProjectFiles) -> Iterator[Finding]:
    """A worktree may have had notes of its own. They come back in the same folder of this checkout."""
    outside = [copy for copy in project.backups.copies() if copy.is_daily and os.path.isabs(copy.original)]
    if not outside:
        return
    present = set(series_by_file(project).values()) - {series_of("")}
    for old, copy in {Path(copy.original): copy for copy in reversed(outside)}.items():
        new = _place_in_checkout(project, old)
        if new and copy.series not in present and not is_database(copy.path):
            message = (
                f"{old} (backup of {clock.to_local(copy.time)}) went with its worktree or folder. "
                f"If that was meant, delete its copies in {copy.path.parent}."
            )
            yield Finding("problem", message, partial(_reassign, project, old, new))


def _place_in_checkout(project: ProjectFiles, old: Path) -> Path | None:
    """None while the file's folder exists. The topmost folder that is gone is taken for a removed worktree."""
    gone = [folder for folder in notes_of_archive(old).parents if not folder.exists()]
    if not gone:
        return None
    around = find_project(gone[-1])
    return project.top / old.relative_to(around.checkout if around.root == project.root else gone[-1])


def _reassign(project: ProjectFiles, old: Path, new: Path) -> str:
    """The next pass finds `new` lost, and restores it."""
    project.backups.reassign(old, new)
    return f"The backups of {old} count as those of {new}."


def _restore(backend: Backend, lost: Lost) -> str:
    """What was written since stays. The lost notes' ids come back, since links and other machines know those."""
    project = ProjectFiles(backend)
    forget_bases(backend.paths)
    [plan] = apply([plan_merge(project, together(lost), mode=Mode.RESTORE)])
    report = plan.report
    present = set(series_by_file(ProjectFiles(backend)).values())
    for copy, _ in lost:
        if copy.series not in present and not report.left_out:
            project.backups.mark_restored(project.root / copy.original, copy.series)
    conflicts = [f"Both versions of {found.where} are kept. {found.outcome}" for found in report.conflicts]
    left_out = [f"Left out: {remark}" for remark in report.left_out]
    return " ".join([f"Restored from the backups: {report.here}.", *conflicts, *left_out])


def check_backups(backend: Backend) -> list[Finding]:
    project, findings = ProjectFiles(backend), []
    copies = project.backups.copies()
    latest = {(project.root / copy.original, copy.series): copy for copy in reversed(copies)}
    for path, series in series_by_file(project).items():
        try:
            if series and not is_tracked(path) and _is_behind(project, path, latest.get((path, series))):
                message = f"{path} has changes that no backup holds yet."
                findings.append(Finding("note", message, partial(_back_up, project, path)))
        except StoreError:
            series = None
        if series is None and path.exists():
            findings.append(Finding("note", f"None is made of {path} while it cannot be read."))
    summary = f"{counted(len(copies), 'file')} in {project.backups.folder}"
    return findings or [Finding("ok", summary if copies else "nothing to back up yet")]


def _is_behind(project: ProjectFiles, path: Path, copy: Copy | None) -> bool:
    if path != project.backend.workspace.path:
        return not project.backups.holds(path, path.read_bytes())
    backed_up = read_copy(project, copy) if copy else None
    return backed_up is None or backed_up.rows != rows_of(project.backend.table)


def _back_up(project: ProjectFiles, path: Path) -> str:
    if path == project.backend.workspace.path:
        with closing(database.connect(path, create=False)) as connection:
            project.backups.keep_database(path, connection, file_id(connection), now=True)
    else:
        file = NotesFile(path, content=path.read_bytes())
        project.backups.keep_text(path, file.content or b"", file.front_matter.get("created"), now=True)
    return f"Backed up {path}."
