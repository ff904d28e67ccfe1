"""What each scope covers: which directories' messages, and which files of notes and records."""

import contextlib
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.search.query import Scope
from earmark.stores.base import IndexSource
from earmark.stores.directory import Stores
from earmark.stores.personal import KnownDirectory
from earmark.system.paths import is_within, normalise

# The search for pi.md files in subfolders. Those past it are still found once an agent or earmark ran there.
MAX_WALKED_FOLDERS = 5000
_NEVER_WALKED = {"node_modules", "__pycache__", "site-packages", "venv", "target", "vendor", "build", "dist"}
_WALK_KEPT_SECONDS = 10.0


class Scopes:
    def __init__(self, stores: Stores, conversations: Callable[[], dict[str, str]]) -> None:
        """`conversations` gives each directory that has one, with its project."""
        self._stores = stores
        self._conversations = conversations
        self._root = str(stores.project.root)
        self._walked: dict[str, tuple[float, list[str]]] = {}
        self._roots: dict[str, str] = {}

    def here(self) -> list[str]:
        """The working directory, also under the names that it had before its project was renamed."""
        cwd = str(self._stores.cwd)
        former = self._former_roots() if is_within(cwd, self._root) else []
        return [normalise(cwd), *(normalise(root + cwd.removeprefix(self._root)) for root in former)]

    def in_project(self, *, own_only: bool = False) -> list[str]:
        """The directories in which anything was said in this project: subfolders and worktrees."""
        ours, former = [], self._former_roots()
        # Outside git a subfolder is a project of its own.
        with_subfolders = self._stores.project.git_dir is None and not own_only
        for directory, root in self.all_directories().items():
            if (
                root == self._root
                or any(root == old or (root == directory and is_within(root, old)) for old in former)
                or (with_subfolders and root == directory and is_within(directory, self._root))
            ):
                ours.append(directory)
        return list(dict.fromkeys([*self.here(), *ours]))

    def all_directories(self) -> dict[str, str]:
        """Each directory that is known to hold anything, with its project's root."""
        saved = {normalise(item.cwd) for item in self._stores.saved.load().items if item.cwd}
        found = {directory: self._root_of(directory) for directory in saved}
        for directory, root in [*self._conversations().items(), *(known[:2] for known in self._known())]:
            # A directory that is its own root may since have become part of a repository.
            found[directory] = self._root_of(directory) if root == directory else root
        return found

    def sources(self, scope: Scope, *, for_model: bool, explores: bool) -> list[IndexSource]:
        """The files of notes and records in scope. `explores` adds the folders where earmark has never run."""
        stores = self._stores
        found = [*stores.directory_sources(stores), *stores.project_sources()]
        if scope != "cwd":
            for directory in self._project_directories(own_only=for_model, explores=explores):
                at = stores.at(Path(directory))
                found += at.directory_sources(stores if at.project.root == stores.project.root else at)
        if scope == "all":
            everywhere = self.all_directories()
            for directory in filter(os.path.isdir, sorted({*everywhere, *everywhere.values()})):
                at = stores.at(Path(directory))
                owner = stores if at.project.root == stores.project.root else stores.at(at.project.root)
                found += [*at.directory_sources(owner), *owner.project_sources()]
        if for_model:
            found = [source for source in found if stores.policy.is_trusted(*source.files)]
        return list({source.name: source for source in reversed(found)}.values())

    def _project_directories(self, *, own_only: bool, explores: bool) -> list[str]:
        directories = {self._root, *(known.path for known in self._known() if known.root == self._root)}
        if explores:
            directories.update(self.in_project(own_only=own_only), self.with_notes())
        return [
            directory
            for directory in sorted(directories - {str(self._stores.cwd)})
            if os.path.isdir(directory)
            and (
                self._root_of(directory) == self._root or (not own_only and is_within(directory, self._root))
            )
        ]

    def with_notes(self) -> list[str]:
        """The folders of this project that have a notes file."""
        project, name = self._stores.project, self._stores.settings["notes.filename"].strip() or "pi.md"
        if project.git_dir is None and self._stores.paths.home.is_relative_to(project.root):
            return []
        walked_at, folders = self._walked.get(name, (None, []))
        if walked_at is None or time.monotonic() - walked_at > _WALK_KEPT_SECONDS:
            folders = list(_folders_holding(name, {self._root, str(project.checkout)}))
            self._walked[name] = time.monotonic(), folders
        return folders

    def _known(self) -> list[KnownDirectory]:
        with contextlib.suppress(EarmarkError, OSError):
            return self._stores.personal.directories()
        return []

    def _former_roots(self) -> list[str]:
        fingerprint = self._stores.project.fingerprint()
        same = {known.root for known in self._known() if fingerprint and known.fingerprint == fingerprint}
        # Another repository may stand at the old path by now, or a link to this one.
        return sorted(
            root
            for root in same - {self._root}
            if not os.path.exists(f"{root}/.git") or os.path.realpath(root) == os.path.realpath(self._root)
        )

    def _root_of(self, directory: str) -> str:
        if directory not in self._roots:
            self._roots[directory] = str(self._stores.at(Path(directory)).project.root)
        return self._roots[directory]


def _folders_holding(name: str, roots: Iterable[str]) -> Iterator[str]:
    waiting = deque((root, True) for root in roots)
    for _ in range(MAX_WALKED_FOLDERS):
        if not waiting:
            return
        folder, is_root = waiting.popleft()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            continue
        if ".git" in entries and not is_root:
            continue
        if name in entries:
            yield folder
        waiting.extend(
            (entry.path, False)
            for entry in entries.values()
            if entry.name[0] != "."
            and entry.name not in _NEVER_WALKED
            and entry.is_dir(follow_symlinks=False)
        )
