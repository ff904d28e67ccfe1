"""Noticing that a project's memory is gone, as after `git clean -fdx`, and bringing it back from the backups."""

from contextlib import closing
from functools import partial
from pathlib import Path

from earmark import clock
from earmark.doctor.finding import Finding
from earmark.errors import StoreError
from earmark.merge.losses import Lost, find_losses, of_unreadable_files, read_copy, series_by_file, together
from earmark.merge.plan import Merge
from earmark.merge.project_files import ProjectFiles
from earmark.merge.sync_state import forget_bases
from earmark.search.engine import Search
from earmark.stores.notes.file import NotesFile
from earmark.stores.workspace.bulk import file_id, rows_of
from earmark.system import database
from earmark.system.backups import Copy
from earmark.system.tracked import is_tracked
from earmark.text.clean import counted
from earmark.transfer.apply import apply


def check_losses(project_files: ProjectFiles, search: Search) -> list[Finding]:
    root, findings = project_files.stores.project.root, []
    for lost in find_losses(project_files):
        names = " and ".join(
            f"{root / copy.original} (backup of {clock.to_local(copy.time)})" for copy, _ in lost
        )
        message = (
            f"Lost or made anew, as by `git clean`: {names}. "
            f"If that was meant, delete the copies in {lost[0][0].path.parent}."
        )
        findings.append(Finding("problem", message, partial(_restore, project_files, search, lost)))
    for copy in of_unreadable_files(project_files):
        findings.append(
            Finding("note", f"{root / copy.original} cannot be compared with its backup, {copy.path}.")
        )
    return findings or [Finding("ok", "nothing that was backed up is missing")]


def _restore(project_files: ProjectFiles, search: Search, lost: Lost) -> str:
    """What was written since stays. The lost notes' ids come back, since links and other machines know those."""
    stores = project_files.stores
    forget_bases(stores.paths)
    merge = apply(Merge(ProjectFiles(stores), together(lost), is_own_past=True), search)
    present = set(series_by_file(ProjectFiles(stores)).values())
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
    for path, series in series_by_file(project_files).items():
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
    return backed_up is None or backed_up.rows != rows_of(project_files.stores.table)


def _back_up(project_files: ProjectFiles, path: Path) -> str:
    workspace = project_files.stores.workspace
    if path == workspace.path:
        with closing(database.connect(path, create=False)) as connection:
            project_files.backups.keep_database(path, connection, file_id(connection), now=True)
    else:
        page = NotesFile(path, content=path.read_bytes())
        project_files.backups.keep_text(path, page.content or b"", page.front_matter.get("created"), now=True)
    return f"Backed up {path}."
