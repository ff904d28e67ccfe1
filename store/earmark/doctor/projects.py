"""The checks of what a project has left behind by changing, and of what is left of projects that are gone."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from earmark import clock
from earmark.backend import Backend
from earmark.doctor.finding import Finding, Level
from earmark.search.scopes import Scopes
from earmark.stores.gathering import GatheringFile
from earmark.stores.strays import Stray
from earmark.system.backup_folders import backups_of_gone_projects, folders_of
from earmark.system.project import has_own_memory
from earmark.system.repository import folders_up_from
from earmark.text.clean import counted


def check_project(backend: Backend) -> list[Finding]:
    findings = [*_check_formers(backend), *_check_strays(backend), *_check_others_records(backend)]
    return findings or [Finding("ok", str(backend.project.root))]


def _check_formers(backend: Backend) -> Iterator[Finding]:
    known, project = backend.known, backend.project
    for former in known.formers(project):
        if former.id != project.id():
            left = *folders_of(backend.paths, former.id), backend.paths.sync_state(former.id)
            if any(map(os.path.exists, left)) and not known.is_taken(former, project):
                message = f"Its backups, trust and sync remote are still filed under what was {former.root}."
                yield Finding("note", message, partial(_follow, backend))
                return


def _follow(backend: Backend) -> str:
    backend.follow()
    return f"Filed them under {backend.project.root}."


def _check_strays(backend: Backend) -> Iterator[Finding]:
    seen = backend.strays()
    for stray in backend.stray_finder.find([str(backend.cwd), *Scopes(backend).holding(".pi")]):
        level: Level = "note" if stray in seen else "problem"
        message = f"{stray.path} holds records of this project, outside its own database."
        yield Finding(level, message, partial(_gather, backend, stray))


def _check_others_records(backend: Backend) -> Iterator[Finding]:
    """Those that were made in a folder below this project, or below the home, which is now a project itself."""
    for top in dict.fromkeys([backend.project.root, backend.paths.home]):
        outer = backend.at(top)
        roots = outer.stray_finder.folders_by_root(outer.database.path, str(outer.project.root))
        others = roots.keys() - {str(backend.project.root), str(outer.project.root)}
        for root in sorted(others):
            home = backend.at(Path(root))
            # It joins the folder above, once that has a database.
            is_plain_folder = not home.project.repository and not has_own_memory(root)
            if is_plain_folder and not others.isdisjoint(folders_up_from(root)[1:]):
                continue
            for stray in home.strays():
                if stray.path == outer.database.path and os.path.isdir(root):
                    message = f"{stray.path} holds records of {root}, which is a project of its own."
                    yield Finding("note", message, partial(_gather, home, stray))


def _gather(home: Backend, stray: Stray) -> str:
    home.follow()
    GatheringFile(home, home.policy, home.stray_finder, stays_open=False).gather(stray)
    return f"Brought the records of {home.project.root} from {stray.path} into {home.database.path}."


def check_gone_projects(backend: Backend) -> Iterator[Finding]:
    moved = backend.known.moved_roots()
    for root, copies in sorted(backups_of_gone_projects(backend.paths).items()):
        if root not in moved:
            folders = " and ".join(sorted({str(copy.path.parent) for copy in copies}))
            latest = clock.to_local(max(copy.time for copy in copies))
            message = (
                f"{root} is gone, and left {counted(len(copies), 'backup')} up to {latest} in {folders}. "
                "If it was moved, run `earmark doctor --fix` there; if not, you may delete them."
            )
            yield Finding("note", message)
