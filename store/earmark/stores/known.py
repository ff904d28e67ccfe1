"""The directories that earmark has heard of, by project, and what each project was before it changed."""

import contextlib
import os
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from earmark.errors import EarmarkError
from earmark.item import derived_id
from earmark.stores.personal import KnownDirectory, Personal, trust_keys
from earmark.stores.workspace.location import file_id_of
from earmark.system.ignore_rules import ids_in_exclude_file
from earmark.system.paths import Paths, is_within
from earmark.system.project import DATABASE, Project, find_project, has_own_memory, inode_of, real_folder
from earmark.system.repository import find_repository, folders_up_from
from earmark.system.tracked import is_tracked

# For so long a process that stays open trusts what it found out about other projects' folders.
_KEPT_SECONDS = 30.0
# Longer where there are many, or finding it out again would keep an idle picker busy.
_KEPT_SECONDS_PER_FOLDER = 0.5

T = TypeVar("T")


class Former(NamedTuple):
    """A project as it was before a move, a restore or `git init`."""

    root: str
    mark: str
    # Outside git, a project's things are filed under its path rather than its mark.
    is_filed_by_path: bool

    @property
    def id(self) -> str:
        return derived_id(self.root if self.is_filed_by_path else self.mark)

    @property
    def trust_keys(self) -> list[str]:
        return trust_keys(self.root, self.mark, is_filed_by_path=self.is_filed_by_path)


def whereabouts(directory: Path, inode: tuple[int, int] | None) -> Path:
    """Where the directory that had this inode is by now. If the process works in it, the system tells."""
    if inode is None or inode_of(directory) == inode or inode_of(Path()) != inode:
        return directory
    try:
        moved_to = Path.cwd()
    except FileNotFoundError:
        return directory
    ours, theirs = (file_id_of(find_project(path).root / DATABASE) for path in (moved_to, directory))
    # It may only have been put aside for a copy of itself.
    return directory if ours and ours == theirs else moved_to


class Placed:
    """Directories as they were recorded, grouped so that no project need go through them all."""

    def __init__(self, known: "KnownFolders", recorded: Mapping[str, str]) -> None:
        self._known = known
        self._recorded = recorded

    @cached_property
    def roots(self) -> dict[str, str]:
        """The root of each one's project."""
        return {path: self._known.root_of(path, root) for path, root in self._recorded.items()}

    @cached_property
    def by_root(self) -> dict[str, list[str]]:
        return _grouped(self.roots, self.roots.__getitem__)

    @cached_property
    def by_real_name(self) -> dict[str, list[str]]:
        return _grouped(self._recorded, self._known.real)

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._recorded)

    def within(self, folder: str) -> list[str]:
        start = folder.rstrip("/")
        # "0" is the character after "/".
        below = self._sorted[bisect_left(self._sorted, f"{start}/") : bisect_left(self._sorted, f"{start}0")]
        return [folder, *below] if folder in self._recorded else below


class _Log:
    """Where earmark has been used. `written` are the rows that a write left, and the later rows are newer."""

    def __init__(self, written: Sequence[KnownDirectory], visited: Sequence[KnownDirectory]) -> None:
        self.rows = [*written, *visited]
        self.written_marks = {row.fingerprint for row in written}
        self.written_roots = {row.root for row in written}
        self.written_mark_at = {row.root: row.fingerprint for row in written if row.fingerprint}
        self.recorded = {row.root: row.root for row in self.rows} | {row.path: row.root for row in self.rows}
        self.by_path = _grouped(self.rows, lambda row: row.path)
        self.paths_by_root = _grouped(self.recorded, self.recorded.__getitem__)
        self.by_mark = _grouped(self.rows, lambda row: row.fingerprint or "")
        self.last_mark_at = {row.root: row.fingerprint for row in self.rows if row.fingerprint}

    @cached_property
    def marks_by_id(self) -> dict[str, str]:
        by_path = {
            derived_id(root): mark for root, mark in (self.last_mark_at | self.written_mark_at).items()
        }
        return by_path | {derived_id(mark): mark for mark in self.by_mark if mark}


class KnownFolders:
    """One serves all the stores of a process."""

    def __init__(self, paths: Paths, personal: Personal) -> None:
        self._paths = paths
        self._personal = personal
        self._stamp: object = None
        self._log = _Log([], [])
        self._real: dict[str, str] = {}
        self._projects: dict[str, Project] = {}
        self._derived: dict[str, tuple[Sequence[object], object]] = {}
        self._since = time.monotonic()
        # How often all that was found out has been dropped.
        self.generation = 0

    def look_again(self, project: Project) -> None:
        """Drops what is out of date: at once if that is in this project, else in time."""
        tops = {str(project.root), str(project.checkout)}
        near = [path for path in self._projects if any(is_within(path, top) for top in tops)]
        kept = max(_KEPT_SECONDS, _KEPT_SECONDS_PER_FOLDER * len(self._projects))
        is_old = time.monotonic() - self._since > kept
        if is_old or any(self._find_project(path) != self._projects.get(path) for path in near):
            self._forget()

    def _forget(self) -> None:
        self._real, self._projects, self._derived = {}, {}, {}
        self._since = time.monotonic()
        self.generation += 1

    def remembered(self, name: str, inputs: Sequence[object], compute: Callable[[], T]) -> T:
        """Computed again when one of the inputs has changed. A large one is best the same object until then."""
        last = self._derived.get(name)
        if last is None or last[0] != inputs:
            last = self._derived[name] = inputs, compute()
        return last[1]  # type: ignore[return-value]

    @property
    def log(self) -> _Log:
        if (stamp := self._personal.stamp()) != self._stamp:
            self._stamp, written = stamp, []
            with contextlib.suppress(EarmarkError, OSError):
                written = self._personal.written_directories()
            log = _Log(written, self._personal.visited_directories())
            if (log.rows, log.written_marks) != (self._log.rows, self._log.written_marks):
                self._log = log
                self._forget()
        return self._log

    # Where a directory belongs

    def real(self, directory: str) -> str:
        if directory not in self._real:
            self._real[directory] = real_folder(directory)
        return self._real[directory]

    def project_of(self, directory: str) -> Project:
        if directory not in self._projects:
            self._projects[directory] = self._find_project(directory)
        return self._projects[directory]

    def _find_project(self, directory: str) -> Project:
        """A project that is gone does not become part of the one in which it lay."""
        if not os.path.isdir(real := self.real(directory)):
            log = self.log
            roots = self.remembered("roots", [], lambda: set(map(self.real, log.last_mark_at)))
            nearest = next((folder for folder in folders_up_from(real) if folder in roots), None)
            if nearest and not os.path.isdir(nearest):
                return Project(root=Path(nearest), checkout=Path(nearest))
        return find_project(Path(real))

    def root_of(self, directory: str, recorded_root: str | None = None) -> str:
        """A directory that is gone, such as a removed worktree, stays with the project that it was recorded in."""
        if recorded_root and recorded_root != directory and not os.path.isdir(self.real(directory)):
            directory = recorded_root
        return str(self.project_of(directory).root)

    def used(self) -> Placed:
        """The directories in which earmark has been used."""
        log = self.log
        return self.remembered("used", [log], lambda: Placed(self, log.recorded))

    def directories_in(self, project: Project) -> list[str]:
        """Those of them that are the project's today, as they are called today."""
        found = self._used_within(project)
        for top, former in self.formers_by_top(project):
            paths = (row.path for row in self.rows_of(former) if is_within(row.path, former.root))
            moved = (str(top) + path.removeprefix(former.root) for path in paths)
            found += (path for path in moved if self.root_of(path) == str(project.root))
        return list(dict.fromkeys(found))

    def _used_within(self, project: Project) -> list[str]:
        used = self.used()
        near = {*used.within(str(project.root)), *used.within(str(project.checkout))}
        return [path for path in sorted(near) if self.root_of(path) == str(project.root)]

    def regrouped(self, project: Project) -> list[KnownDirectory]:
        """The rows of its directories that were used as part of a project inside it or above it."""
        rows = (row for path in self._used_within(project) for row in self._log.by_path.get(path, ()))
        return [row for row in rows if self.real(row.root) != str(project.root) and os.path.isdir(row.root)]

    def rows_of(self, former: Former) -> list[KnownDirectory]:
        return [row for row in self._log.by_mark.get(former.mark, ()) if row.root == former.root]

    def gone_roots(self) -> list[str]:
        """Of the projects that are gone, and have not been seen in another place."""
        return sorted({row.root for row in self.log.rows if not os.path.isdir(row.root)} - self.moved_roots())

    def moved_into(self, project: Project) -> list[str]:
        """Its folders that may be projects which were moved there: by a link to one, or by its name."""
        root, log = str(project.root), self.log
        names = self.remembered("gone", [log], lambda: set(map(os.path.basename, self.gone_roots())))
        links = self.remembered(
            "links", [log], lambda: Placed(self, dict.fromkeys(self.used().by_real_name, ""))
        )
        found = set(links.within(root))
        if names and project.repository:
            with contextlib.suppress(OSError):
                found.update(f"{root}/{name}" for name in names.intersection(os.listdir(root)))
        return [folder for folder in found if self.root_of(folder) == root]

    def moved_roots(self) -> set[str]:
        rows = self.log.rows
        alive = {row.fingerprint for row in rows if os.path.isdir(row.root)} - {None}
        return {row.root for row in rows if row.fingerprint in alive and not os.path.isdir(row.root)}

    # What a project was before

    def formers(self, project: Project) -> list[Former]:
        """The latest first. One whose place another project has taken is among them."""
        log, present = self.log, project.lasting_mark()
        in_git, outside_git = self._marked(project.fingerprint()), self._marked(project.folder_mark())
        found = [Former(root, mark, is_filed_by_path=False) for root, mark in in_git]
        found += (Former(root, mark, is_filed_by_path=True) for root, mark in outside_git)
        # A copy that was written to while its original stood is a project of its own for good.
        if present and present not in log.written_marks:
            found += self._originals(project)
        return [former for former in found if (former.root, former.mark) != (str(project.root), present)]

    def formers_by_top(self, project: Project) -> list[tuple[Path, Former]]:
        """Its own, and those of the projects that have become its folders, each with its top today."""
        found = [(project.root, former) for former in self.formers(project)]
        for root in sorted({row.root for row in self.regrouped(project)}):
            if self.root_of(root) == str(project.root):
                top, repository = Path(root), find_repository(Path(root))
                if repository and repository.checkout != top:
                    repository = None
                inner = Project(root=top, checkout=top, repository=repository)
                found += ((top, former) for former in self.formers(inner))
        return found

    def former_roots(self, project: Project) -> list[str]:
        """The paths under which its conversations were held, unless another project has stood there since."""
        formers = (former for _, former in self.formers_by_top(project))
        return sorted(
            {former.root for former in formers if not self.is_taken(former, project)} - {str(project.root)}
        )

    def is_taken(self, former: Former, project: Project) -> bool:
        if os.path.isdir(former.root) and self.root_of(former.root) == str(project.root):
            return False
        return _holds_project(former.root) or self._log.last_mark_at[former.root] != former.mark

    def predecessor(self, project: Project) -> str | None:
        """The mark of another project that was the last to be written to at the same path."""
        mark = self.log.written_mark_at.get(str(project.root))
        # A folder's mark starts with its inode. With the same one, it may only have lost its database.
        inode = inode_of(project.root)
        if mark is None or inode is None or mark == project.fingerprint() or mark.startswith(f"{inode[1]}-"):
            return None
        return None if any(former.mark == mark for former in self.formers(project)) else mark

    def may_have_predecessor(self, project: Project) -> bool:
        """Whether only the database can tell whose the backups are.

        The first release noted no mark outside git, and a new folder may get the inode of the one before it.
        """
        root, log = str(project.root), self.log
        if project.repository or root not in log.written_roots:
            return False
        if root in log.written_mark_at and log.written_mark_at[root] == project.folder_mark():
            return False
        return project.id() not in self._backed_up_as(project.root / DATABASE)

    def filed_under(self, former: Former, project: Project) -> list[str]:
        """The ids under which its things may lie. Those of a path are set aside when another writes there."""
        ids = [derived_id(former.mark)]
        is_last_writer = self._log.written_mark_at.get(former.root) == former.mark
        if former.is_filed_by_path and (is_last_writer or not self.is_taken(former, project)):
            ids.append(former.id)
        return ids

    def _marked(self, mark: str | None) -> list[tuple[str, str]]:
        if mark is None:
            return []
        return list(dict.fromkeys((row.root, mark) for row in reversed(self._log.by_mark.get(mark, ()))))

    def _originals(self, project: Project) -> list[Former]:
        """What it is a copy of, if that is gone. A clone brings neither of the two things that tell."""
        ids = ids_in_exclude_file(project) | self._backed_up_as(project.root / DATABASE)
        own_marks = {project.fingerprint(), project.folder_mark()}
        marks = {self._log.marks_by_id.get(id_) for id_ in ids} - own_marks
        originals = [
            Former(root, mark, is_filed_by_path=derived_id(root) in ids and derived_id(mark) not in ids)
            for each in sorted(filter(None, marks))
            for root, mark in self._marked(each)
        ]
        if any(self.project_of(former.root).lasting_mark() == former.mark for former in originals):
            return []
        return originals

    def _backed_up_as(self, database: Path) -> set[str]:
        """The ids of the projects whose backups hold this very database."""
        file_id = None if is_tracked(database) else file_id_of(database)
        if file_id is None:
            return set()
        from earmark.system.backup_folders import project_ids_by_series, series_of  # Few searches get here.

        ids = self.remembered("series", [], lambda: project_ids_by_series(self._paths))
        return ids.get(series_of(file_id), set())


def _holds_project(folder: str) -> bool:
    return os.path.exists(f"{folder}/.git") or has_own_memory(folder)


def _grouped(things: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return dict(groups)
