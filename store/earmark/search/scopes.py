"""What each scope covers: which directories' messages, and which files of notes and records."""

import os
import re
import time
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from earmark.item import derived_id
from earmark.search.history import HistoryIndex
from earmark.search.query import Scope
from earmark.stores.base import IndexSource
from earmark.stores.directory import Stores
from earmark.stores.known import Placed
from earmark.stores.notes.location import file_name
from earmark.stores.visited import Visited
from earmark.system.paths import from_windows, is_within, normalise
from earmark.system.project import is_common_ground, real_folder

# The search for pi.md and instruction files in subfolders. A pi.md past it is found once an agent or earmark ran there.
MAX_WALKED_FOLDERS = 5000
_NEVER_WALKED = {"node_modules", "__pycache__", "site-packages", "venv", "target", "vendor", "build", "dist"}
_WALK_KEPT_SECONDS = 10.0


@lru_cache(maxsize=4096)
def local_path(recorded: str) -> str:
    """A path from a transcript as this system spells it. An agent on Windows sees WSL as a share."""
    path = recorded.replace("\0", "")
    return normalise(from_windows(path) or path)


class Scopes:
    def __init__(self, stores: Stores, history: Callable[[], HistoryIndex] | None = None) -> None:
        """Without `history`, it knows only the directories in which earmark was used."""
        self._stores = stores
        self._history = history
        self._known = stores.known
        self._root = str(stores.project.root)
        self._walked: dict[str, list[str]] = {}
        self._walked_at: float | None = None

    def here(self) -> list[str]:
        """The working directory, also by the links, spellings and former names under which it was recorded."""
        cwd, placed = str(self._stores.cwd), self._placed(with_saved=False)
        former = self._known.former_roots(self._stores.project) if is_within(cwd, self._root) else []
        names = [cwd, *(normalise(root + cwd.removeprefix(self._root)) for root in former)]
        folders = set(map(self._known.real, names))
        spellings = [unicodedata.normalize(form, name) for name in names for form in ("NFC", "NFD")]
        names += (name for name in spellings if self._known.real(name) in folders)
        names += (name for folder in sorted(folders) for name in placed.by_real_name.get(folder, ()))
        return list(dict.fromkeys(names))

    def in_project(self, *, own_only: bool = False) -> list[str]:
        """The directories in which anything happened in this project: subfolders and worktrees."""
        placed = self._placed()
        ours = self._ours(placed, own_only=own_only)
        return list(dict.fromkeys([*self.here(), *ours, *self._removed_worktrees(placed)]))

    def _ours(self, placed: Placed, *, own_only: bool) -> list[str]:
        project = self._stores.project
        roots = dict.fromkeys([self._root, *map(self._known.real, self._known.former_roots(project))])
        ours = [directory for root in roots for directory in placed.by_root.get(root, ())]
        # Outside git, a person also sees the folders below that are projects of their own.
        if not own_only and project.repository is None:
            below = (directory for root in roots for directory in placed.within(root))
            ours += (path for path in below if self._known.project_of(path).repository is None)
        return ours

    def _removed_worktrees(self, placed: Placed) -> list[str]:
        """Those that are gone, and whose name or first commit tells that they were this repository's."""
        if not (self._history and self._stores.project.repository):
            return []
        homeless = (path for path, root in placed.roots.items() if path == root)
        gone = [directory for directory in homeless if not os.path.lexists(directory)]
        named = [path for path in gone if (tree := worktree_beside(path)) and str(tree[0]) == self._root]
        return [*named, *self._begun_at_our_commits(self._history().first_commits(gone))]

    def _begun_at_our_commits(self, first_commits: list[tuple[str, str]]) -> list[str]:
        began = [(path, commit) for path, commit in first_commits if commit.isalnum()]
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

    def all_directories(self, *, began_only: bool = False) -> dict[str, str]:
        """Each directory that is known to hold anything, with its project's root.

        `began_only` leaves out those that an agent only went into.
        """
        return self._placed(began_only=began_only).roots

    def _placed(self, *, began_only: bool = False, with_saved: bool = True) -> Placed:
        """It is shared by all projects, so that going through them all takes linear time."""
        recorded = self._history().directories(began_only=began_only) if self._history else {}
        lines = self._stores.saved.load().lines if with_saved else ()
        used = self._known.log.recorded

        def compute() -> Placed:
            saved = [normalise(line.item.cwd) for line in lines if line.item.cwd]
            return Placed(self._known, {**{path: path for path in saved}, **recorded, **used})

        name = f"placed {began_only} {with_saved} {self._history is None}"
        return self._known.remembered(name, [recorded, lines, used], compute)

    def sources(self, scope: Scope, *, for_model: bool, explores: bool) -> list[IndexSource]:
        """The files of notes and records in scope. `explores` adds the folders where earmark has never run."""
        stores = self._stores
        found = [*stores.directory_sources(stores), *stores.project_sources()]
        if scope != "cwd":
            for directory in self._project_directories(own_only=for_model, explores=explores):
                at = stores.at(Path(directory))
                found += at.directory_sources(stores if at.project.root == stores.project.root else at)
        if scope == "all":
            for directory in filter(os.path.isdir, self._everywhere()):
                at = stores.at(Path(directory))
                owner = stores if at.project.root == stores.project.root else stores.at(at.project.root)
                found += [*at.directory_sources(owner), *owner.project_sources()]
        if for_model:
            found = [source for source in found if stores.policy.is_trusted(*source.files)]
        return list({source.name: source for source in reversed(found)}.values())

    def _everywhere(self) -> list[str]:
        """The directories of all projects, those of a moved one under their new names too."""
        known, roots = self._known, self.all_directories(began_only=True)

        def compute() -> list[str]:
            projects = map(known.project_of, filter(os.path.isdir, set(roots.values())))
            inside = [directory for project in projects for directory in known.directories_in(project)]
            return sorted({*roots, *roots.values(), *inside})

        return known.remembered("everywhere", [roots], compute)

    def _project_directories(self, *, own_only: bool, explores: bool) -> list[str]:
        project, known = self._stores.project, self._known
        directories = {
            self._root,
            *known.directories_in(project),
            *known.log.paths_by_root.get(self._root, ()),
        }
        if explores:
            directories.update(
                self._ours(self._placed(began_only=True), own_only=own_only), self.with_notes()
            )
        sees_below = not own_only and project.repository is None
        return [
            directory
            for directory in sorted(directories - {str(self._stores.cwd)})
            if os.path.isdir(directory)
            and (known.root_of(directory) == self._root or (sees_below and is_within(directory, self._root)))
        ]

    def with_notes(self) -> list[str]:
        """The folders of this project that have a notes file."""
        return self.holding(file_name(self._stores.settings))

    def holding(self, name: str) -> list[str]:
        """The folders of this project, up to a limit, in which there is something of this name."""
        return [folder for folder, names in self._listings().items() if name in names]

    def in_checkout_holding(self, wanted: frozenset[str]) -> list[str]:
        """The same for any of several names, and without the main checkout's if this is a worktree."""
        checkout = str(self._stores.project.checkout)
        listings = self._listings().items()
        return [
            folder
            for folder, names in listings
            if not wanted.isdisjoint(names) and is_within(folder, checkout)
        ]

    def other_roots(self) -> set[str]:
        """Of the projects that earmark knows, and of those with memory that lie near this one or in the home."""
        tops = dict.fromkeys([os.path.dirname(self._root), str(self._stores.paths.home)])
        listings = _walk(tops, is_ours=lambda folder: True)
        found = {*self.all_directories().values(), *(folder for folder, names in listings if ".pi" in names)}
        return {root for root in found if self._known.root_of(root) != self._root}

    def _listings(self) -> dict[str, list[str]]:
        if is_common_ground(self._root):
            return {}
        if self._walked_at is None or time.monotonic() - self._walked_at > _WALK_KEPT_SECONDS:
            tops = {self._root, str(self._stores.project.checkout)}
            self._walked = dict(_walk(tops, lambda top: self._known.root_of(top) == self._root))
            self._walked_at = time.monotonic()
        return self._walked


def _walk(tops: Iterable[str], is_ours: Callable[[str], bool]) -> Iterator[tuple[str, list[str]]]:
    """Each folder with the names in it. `is_ours` tells a submodule from another project's checkout."""
    waiting = deque(tops)
    for _ in range(MAX_WALKED_FOLDERS):
        if not waiting:
            return
        folder = waiting.popleft()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            continue
        if ".git" in entries and not is_ours(folder):
            continue
        yield folder, list(entries)
        waiting.extend(
            entry.path
            for entry in entries.values()
            if entry.name[0] != "."
            and entry.name not in _NEVER_WALKED
            and entry.is_dir(follow_symlinks=False)
        )


def worktree_beside(path: str) -> tuple[Path, str] | None:
    """Of a path in `NAME.worktrees/TREE`, the checkout NAME and the tree. Once that is removed, only this tells."""
    found = re.match(r"(.*?[^/])(?:\.|-|__)worktrees/[^/]+", path) if "worktrees/" in path else None
    return (Path(real_folder(found[1])), found[0]) if found else None
