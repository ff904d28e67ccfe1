"""Noticing that a project's memory is gone, as after `git clean -fdx`, and bringing it back from the backups."""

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
from earmark.merge.sync_state import forget_bases
from earmark.stores.notes.file import NotesFile
from earmark.stores.workspace.bulk import file_id, rows_of
from earmark.system import database
from earmark.system.backups import Copy
from earmark.system.tracked import is_tracked
from earmark.text.clean import counted
from earmark.transfer.apply import apply


def check_losses(backend: Backend) -> list[Finding]:
    project, root, findings = ProjectFiles(backend), backend.project.root, []
    for lost in find_losses(project):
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
