"""Finding the databases that hold a project's records although they are not its own."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from earmark.item import derived_id
from earmark.settings import Settings
from earmark.stores.known import KnownFolders
from earmark.stores.workspace import location
from earmark.system.paths import Paths, is_within
from earmark.system.project import Project, is_common_ground
from earmark.system.repository import find_repository, folders_up_from
from earmark.system.tracked import is_tracked


class Stray(NamedTuple):
    path: Path
    # The folder from which the paths in its records start.
    top: Path
    # Of a project that encloses this one and keeps its database: the folders in it that are this one's.
    folders: frozenset[str] | None = None


class StrayFinder(NamedTuple):
    paths: Paths
    settings: Settings
    project: Project
    known: KnownFolders

    def find(self, directories: Iterable[str]) -> list[Stray]:
        """Looks above these directories of the project, and above those in which earmark has been used."""
        if not self.settings["workspace.enabled"]:
            return []
        found = {stray.path: stray for stray in (*self._inside(directories), *self._above())}
        if not found:
            return []
        own = location.database_path(self.paths, self.settings, self.project)
        # What git tracks may be a stranger's, and is not ours to move.
        if is_tracked(own):
            return []
        return [found[path] for path in sorted(found) if path != own and not is_tracked(path)]

    def _inside(self, directories: Iterable[str]) -> Iterator[Stray]:
        """Of what was a project by itself: a folder before `git init` ran above it, or a submodule."""
        project, root = self.project, str(self.project.root)
        folders = {
            folder
            for directory in {
                *directories,
                *self.known.directories_in(project),
                *self.known.moved_into(project),
            }
            for folder in folders_up_from(directory)
            if is_within(folder, root) or is_within(folder, str(project.checkout))
        }
        # The worktrees of a submodule, as of a bare repository, kept theirs in the git folder.
        if project.checkout != project.root and (repository := find_repository(project.checkout)):
            folders.add(str(repository.common_dir))
        for folder in folders:
            for path in self._databases_of(folder):
                yield Stray(path, self._top_of(Path(folder)))
        if location.is_shared_setting(self.settings):
            formers = {former.id for former in self.known.formers(project)}
            for path in location.databases_of(self.paths, self.settings, root, formers):
                yield Stray(path, project.root)

    def _databases_of(self, folder: str) -> set[Path]:
        ids = {derived_id(folder)}
        repository = find_repository(Path(folder)) if location.is_shared_setting(self.settings) else None
        if repository and str(repository.checkout) == folder:
            ids.add(repository.id())
        return location.databases_of(self.paths, self.settings, folder, ids)

    def _top_of(self, folder: Path) -> Path:
        """Its counterpart in the main checkout."""
        project = self.known.project_of(str(folder))
        if project.root != self.project.root or ".git" in folder.parts:
            return self.project.root
        return project.root / project.place_of(folder)

    def _above(self) -> Iterator[Stray]:
        root = str(self.project.root)
        for folder in folders_up_from(root)[1:]:
            for path in self._databases_of(folder):
                if is_tracked(path) or not self._encloses_projects(folder):
                    continue
                if ours := self.folders_by_root(path, folder).get(root):
                    yield Stray(path, Path(folder), frozenset(ours))

    def others_folders(self) -> frozenset[str]:
        """The other way round: the folders whose records lie in this project's database but are another's."""
        root = str(self.project.root)
        if len(self.known.used().within(root)) < 2 or not self._encloses_projects(root):
            return frozenset()
        own = location.database_path(self.paths, self.settings, self.project)
        by_root = {} if is_tracked(own) else self.folders_by_root(own, root)
        others = (other for other in by_root if other != root and os.path.isdir(other))
        return frozenset(folder for other in others for folder in by_root[other])

    def _encloses_projects(self, folder: str) -> bool:
        """What was written in a repository stays with it, even if a folder of it becomes another."""
        return self.known.project_of(folder).repository is None or is_common_ground(folder)

    def folders_by_root(self, database: Path, top: str) -> dict[str, list[str]]:
        """The folders in which a database's records were made, by the project that each belongs to today."""

        def compute() -> dict[str, list[str]]:
            by_root = defaultdict(list)
            for folder in location.folders_of_records(database):
                by_root[self.known.root_of(os.path.normpath(f"{top}/{folder}"))].append(folder)
            return dict(by_root)

        return self.known.remembered(f"folders in {database}", [location.stamp(database)], compute)
