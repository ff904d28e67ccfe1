"""What each scope covers: which directories' messages, and which files of notes and records."""

import contextlib
import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.item import derived_id
from earmark.search.history import HistoryIndex
from earmark.search.query import Scope
from earmark.stores.base import IndexSource
from earmark.stores.directory import Stores
from earmark.stores.personal import KnownDirectory
from earmark.stores.visited import Visited
from earmark.system.paths import is_within, normalise
from earmark.system.project import find_project

# The search for pi.md files in subfolders. Those past it are still found once an agent or earmark ran there.
MAX_WALKED_FOLDERS = 5000
_NEVER_WALKED = {"node_modules", "__pycache__", "site-packages", "venv", "target", "vendor", "build", "dist"}
_WALK_KEPT_SECONDS = 10.0


@lru_cache(maxsize=4096)
def local_path(recorded: str) -> str:
    """A path from a transcript as this system spells it. An agent on Windows sees WSL as a share."""
    path = recorded.replace("\0", "")
    if in_wsl := re.match(r"(?i)[\\/]{2}wsl(?:\.localhost|\$)[\\/][^\\/]+", path):
        path = path[in_wsl.end() :].replace("\\", "/") or "/"
    elif re.match(r"[A-Za-z]:[\\/]", path):
        path = f"/mnt/{path[0].lower()}" + path[2:].replace("\\", "/")
    return normalise(path)


class Scopes:
    def __init__(self, stores: Stores, history: Callable[[], HistoryIndex] | None = None) -> None:
        """Without `history`, it knows only the directories in which earmark was used."""
        self._stores = stores
        self._history = history
        self._real = cache(os.path.realpath)
        self._root = str(stores.project.root)
        self._walked: dict[str, tuple[float, list[str]]] = {}
        self._roots: dict[str, str] = {}

    def here(self) -> list[str]:
        """The working directory, also by the links and former names under which it was recorded."""
        cwd = str(self._stores.cwd)
        former = self._former_roots() if is_within(cwd, self._root) else []
        names = [normalise(cwd), *(normalise(root + cwd.removeprefix(self._root)) for root in former)]
        names += (path for path in self._recorded() if self._real(path) == self._real(cwd))
        return list(dict.fromkeys(names))

    def in_project(self, *, own_only: bool = False) -> list[str]:
        """The directories in which anything happened in this project: subfolders and worktrees."""
        everywhere = self.all_directories()
        ours = self._ours(everywhere, own_only=own_only)
        homeless = [path for path, root in everywhere.items() if path == root and path not in ours]
        return list(dict.fromkeys([*self.here(), *ours, *self._removed_worktrees(homeless)]))

    def _ours(self, directories: dict[str, str], *, own_only: bool) -> list[str]:
        roots = [self._root, *self._former_roots()]
        # Outside git a subfolder is a project of its own. So seems one of a repository that has moved.
        parents = [] if own_only else roots
        if self._stores.project.git_dir:
            parents = roots[1:]
        return [
            directory
            for directory, root in directories.items()
            if root in roots
            or self._real(root) == self._real(self._root)
            or (root == directory and any(is_within(directory, parent) for parent in parents))
        ]

    def _removed_worktrees(self, directories: list[str]) -> list[str]:
        """Those that are gone, and in which a conversation began at one of this repository's commits."""
        gone = [directory for directory in directories if not os.path.lexists(directory)]
        if not (gone and self._history and self._stores.project.git_dir):
            return []
        began = [(path, commit) for path, commit in self._history().first_commits(gone) if commit.isalnum()]
        if not began:
            return []
        # Asking git takes longer than a search, so the answer is kept.
        answers, question = Visited(self._stores.paths.cache), derived_id(began)
        for root, asked, found in answers.rows("worktrees"):
            if (root, asked) == (self._root, question):
                return list(found)
        from earmark.system.git import ask_git

        # `--missing` keeps a partial clone from fetching what it lacks.
        commits = {commit for _, commit in began}
        listed = ask_git(
            self._stores.cwd,
            "rev-list",
            "--no-walk",
            "--ignore-missing",
            "--missing=allow-any",
            *commits,
            "--",
        )
        ours = listed.stdout.decode().split() if listed else []
        found = sorted({path for path, commit in began if commit in ours})
        answers.add("worktrees", [self._root, question, found])
        return found

    def _recorded(self, *, began_only: bool = False) -> dict[str, str]:
        return self._history().directories(began_only=began_only) if self._history else {}

    def all_directories(self, *, began_only: bool = False) -> dict[str, str]:
        """Each directory that is known to hold anything, with its project's root.

        `began_only` leaves out those that an agent only went into.
        """
        saved = {normalise(item.cwd) for item in self._stores.saved.load().items if item.cwd}
        found = {directory: self._root_of(directory) for directory in saved}
        for directory, root in [
            *self._recorded(began_only=began_only).items(),
            *(known[:2] for known in self._known()),
        ]:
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
            everywhere = self.all_directories(began_only=True)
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
            ours = self._ours(self.all_directories(began_only=True), own_only=own_only)
            directories.update(ours, self.with_notes())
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
        fingerprint = self._stores.project.lasting_mark()
        same = {known.root for known in self._known() if fingerprint and known.fingerprint == fingerprint}
        # Another repository may stand at the old path by now, or a link to this one.
        return sorted(
            root
            for root in same - {self._root}
            if not os.path.exists(f"{root}/.git") or os.path.realpath(root) == os.path.realpath(self._root)
        )

    def _root_of(self, directory: str) -> str:
        if directory not in self._roots:
            project = find_project(Path(directory))
            if project.git_dir is None and self._real(directory) != directory:
                linked = find_project(Path(self._real(directory)))
                project = linked if linked.git_dir else project
            self._roots[directory] = str(project.root)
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
