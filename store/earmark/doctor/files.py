"""The checks of permissions, locks and ignore rules."""

import os
import shlex
import stat
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from earmark.backend import Backend
from earmark.doctor.finding import Finding, Level
from earmark.errors import Busy, Refused
from earmark.merge.project_files import ProjectFiles
from earmark.merge.sync_state import abandoned_repositories, remove_repository
from earmark.stores.notes import gitignore
from earmark.stores.notes.location import archive_file
from earmark.stores.saved.lock import DirectoryLock
from earmark.stores.workspace import location
from earmark.stores.workspace.bulk import is_write_locked
from earmark.system.ignore_rules import is_exposed
from earmark.system.locks import lock_file_for, locked
from earmark.system.paths import Paths
from earmark.system.repository import find_repository
from earmark.system.tracked import is_in_doubt, is_tracked, tracked_part, tracking_in_words

# No write of ours takes this long.
PATIENCE_SECONDS = 3.0


def check_permissions(backend: Backend) -> list[Finding]:
    workspace = backend.workspace.path
    ours = [backend.paths.data, backend.paths.cache, backend.personal.path, backend.saved.path]
    if not is_tracked(workspace):
        ours += [workspace.with_name(workspace.name + suffix) for suffix in ("", "-wal")]
    findings = [finding for path in ours for finding in _access(path, "problem")]
    # punched-memory and editors make these readable to all.
    for path in ProjectFiles(backend).notes_paths:
        if not is_tracked(path):
            findings += _access(path, "note")
    for folder in (backend.saved.path.parent, workspace.parent):
        if folder.is_dir() and not os.access(folder, os.W_OK | os.X_OK):
            message = f"{folder} cannot be written. Check its owner and permissions."
            findings.append(Finding("problem", message))
    return findings or [Finding("ok", "private to you")]


def _access(path: Path, level: Level) -> Iterator[Finding]:
    if path.is_symlink() or not path.exists():
        return
    mode = stat.S_IMODE(path.stat().st_mode)
    if not os.access(path, os.R_OK | os.W_OK):
        yield Finding(level, f"{path} cannot be read and written by you. Check its owner and permissions.")
    elif mode & 0o077:
        message = f"{path} is open to other users (mode {mode:04o})."
        yield Finding(level, message, partial(_make_private, path, mode))


def _make_private(path: Path, mode: int) -> str:
    path.chmod(mode & 0o700)
    return f"Made {path} private."


def check_locks(backend: Backend) -> list[Finding]:
    findings = []
    for target in (backend.saved.path, *ProjectFiles(backend).notes_paths):
        try:
            if lock_file_for(backend.paths, target).exists():
                with locked(backend.paths, target, wait=PATIENCE_SECONDS):
                    pass
        except Busy:
            findings.append(_held(target))
    may_write = backend.workspace.enabled and backend.policy.is_trusted(backend.workspace.path)
    if may_write and is_write_locked(backend.workspace.path, PATIENCE_SECONDS):
        findings.append(_held(backend.workspace.path))
    lock = DirectoryLock(backend.saved.path)
    if lock.is_abandoned():
        message = f"{lock.directory} was left by a program that died."
        findings.append(Finding("note", message, partial(_unlock, backend, lock)))
    elif lock.directory.exists():
        message = f"{lock.directory} is held. If its holder has died, it is free within 30 seconds."
        findings.append(Finding("note", message))
    for left in abandoned_repositories(backend.paths):
        repair = partial(_remove_repository, backend.paths, left)
        findings.append(Finding("note", f"{left} was left by a killed sync.", repair))
    return findings or [Finding("ok", "none is held")]


def _remove_repository(paths: Paths, repository: Path) -> str:
    remove_repository(paths, repository)
    return f"Removed {repository}."


def _held(path: Path) -> Finding:
    advice = "Let it finish, or resume or end it if it is stopped."
    return Finding("problem", f"Another process keeps {path} locked. {advice}")


def _unlock(backend: Backend, lock: DirectoryLock) -> str:
    with locked(backend.paths, backend.saved.path):
        lock.remove_if_abandoned()
    return f"Removed {lock.directory}."


def check_ignore_rules(backend: Backend) -> list[Finding]:
    findings = []
    if find_repository(backend.cwd) is None:
        return [Finding("ok", "this is no git repository")]
    notes, workspace = ProjectFiles(backend).notes_paths, backend.workspace.path
    for path in filter(Path.is_file, (*notes, *map(archive_file, notes), workspace)):
        if is_in_doubt(path):
            advice = "It counts as tracked until `git status` works here."
            findings.append(Finding("problem", f"{tracking_in_words(path)}. {advice}"))
        elif part := tracked_part(path):
            advice = f"`git rm --cached {shlex.quote(str(part))}` makes it private"
            trust = "" if backend.policy.is_trusted(path) else "; no model reads it until `earmark trust`"
            findings.append(Finding("note", f"git tracks {part}, so clones get it. {advice}{trust}."))
        elif not is_exposed(path):
            continue
        elif path != workspace and not backend.settings["notes.autoGitignore"]:
            findings.append(Finding("note", f"git does not ignore {path}, and notes.autoGitignore is false."))
        else:
            message = f"git does not ignore {path}."
            findings.append(Finding("problem", message, partial(_ignore, backend, path)))
    return findings or [Finding("ok", "git takes no memory file")]


def _ignore(backend: Backend, path: Path) -> str:
    if path == backend.workspace.path:
        location.keep_out_of_git(backend.paths, path, backend.policy)
    else:
        gitignore.keep_out_of_git(backend.paths, path)
    if is_exposed(path):
        raise Refused(
            f"A rule of yours lets it in. `git check-ignore -v {shlex.quote(str(path))}` shows which."
        )
    return f"git now ignores {path}."
