"""The one rule that says which project a directory belongs to. docs/concepts.md states it."""

import contextlib
import os
import stat
import unicodedata
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from earmark.item import derived_id
from earmark.system.repository import Repository, find_repository, folders_up_from
from earmark.system.tracked import is_in_doubt, is_tracked

DATABASE = ".pi/memory/earmark.sqlite"
SETTINGS_FILE = ".earmark.json"
NOTES_FILE = "pi.md"
# Written once. A project without git has it wherever its database lies.
MARKER = ".pi/memory/.gitignore"


class Project(NamedTuple):
    # The main checkout, or outside git the top folder.
    root: Path
    # The checkout that holds the directory; differs from `root` in a linked worktree.
    checkout: Path
    # None outside git.
    repository: Repository | None = None
    # Of a submodule's worktree: where the submodule lies in the project.
    submodule: Path = Path()

    @property
    def git_dir(self) -> Path | None:
        return self.repository.git_dir if self.repository else None

    @property
    def common_dir(self) -> Path | None:
        return self.repository.common_dir if self.repository else None

    def branch(self) -> str | None:
        return self.repository.branch() if self.repository else None

    def fingerprint(self) -> str | None:
        return self.repository.fingerprint() if self.repository else None

    def id(self) -> str:
        """What its backups, its sync remote and its unfinished sessions are filed under."""
        return derived_id(self.fingerprint() or self.root)

    def folder_mark(self) -> str | None:
        """The like of a fingerprint, with or without git, once the folder has a database of ours."""
        try:
            return f"{self.root.stat().st_ino}-{(self.root / MARKER).stat().st_mtime_ns}"
        except OSError:
            return None

    def lasting_mark(self) -> str | None:
        """It survives a rename of the folder, and a copy has another."""
        return self.fingerprint() if self.repository else self.folder_mark()

    def place_of(self, path: Path) -> Path:
        """Where a path of this checkout lies in the project, which is the same in all worktrees."""
        return self.submodule / path.relative_to(self.checkout)

    def path_of(self, place: str) -> Path:
        """The reverse. What a submodule's worktree does not hold is found in the main checkout."""
        if Path(place).is_relative_to(self.submodule):
            return self.checkout / Path(place).relative_to(self.submodule)
        return self.root / place


def find_project(directory: Path) -> Project:
    directory = Path(real_folder(str(directory)))
    repository = find_repository(directory)
    if repository and not is_common_ground(str(repository.checkout)):
        return _project_of(repository)
    folders = list(takewhile(lambda folder: not is_common_ground(folder), folders_up_from(str(directory))))
    top = next(filter(has_own_memory, folders), None)
    if top is None and repository and (directory == repository.checkout or _is_surely_tracked(directory)):
        return _project_of(repository)
    # Notes count for less, since any folder of a project may have its own.
    root = Path(top or next(filter(_has_notes, folders), directory))
    return Project(root=root, checkout=root)


def _project_of(repository: Repository) -> Project:
    main = repository
    if repository.is_worktree:
        root = Path(real_folder(str(repository.main_checkout())))
        main = Repository(checkout=root, git_dir=repository.common_dir, common_dir=repository.common_dir)
    outer = main.superproject()
    if outer is None or is_common_ground(str(outer.checkout)):
        return Project(root=main.checkout, checkout=repository.checkout, repository=repository)
    project = _project_of(outer)
    if repository.is_worktree:
        return project._replace(checkout=repository.checkout, submodule=project.place_of(main.checkout))
    return project


def _is_surely_tracked(directory: Path) -> bool:
    return is_tracked(directory) and not is_in_doubt(directory)


def has_own_memory(folder: str) -> bool:
    return any(os.path.exists(f"{folder}/{name}") for name in (DATABASE, MARKER, SETTINGS_FILE))


def _has_notes(folder: str) -> bool:
    return os.path.isfile(f"{folder}/{NOTES_FILE}")


def is_common_ground(folder: str) -> bool:
    """Whether unrelated projects lie side by side in it: the home, what is above that, or the like of /tmp."""
    home = _real_home(os.path.expanduser("~"))
    if f"{home}/".startswith(f"{folder.rstrip('/')}/"):
        return True
    with contextlib.suppress(OSError, ValueError):
        return bool(os.stat(folder).st_mode & stat.S_ISVTX)
    return False


@lru_cache(maxsize=1)
def _real_home(home: str) -> str:
    return real_folder(home)


def inode_of(directory: Path) -> tuple[int, int] | None:
    """With its device first. None if the directory is gone."""
    with contextlib.suppress(OSError, ValueError):
        info = directory.stat()
        return info.st_dev, info.st_ino
    return None


def real_folder(directory: str) -> str:
    """The one name of a folder: without links, and with accents composed or not as the disk has them."""
    real = os.path.realpath(directory)
    if real.isascii():
        return real
    spelt = "/"
    for name in real.split("/"):
        spelt = os.path.join(spelt, _as_on_disk(name, spelt))
    return real if spelt == real else os.path.realpath(spelt)


def _as_on_disk(name: str, parent: str) -> str:
    """Composed if it is not there. Where a disk holds both spellings, they are two folders."""
    if name.isascii():
        return name
    composed = unicodedata.normalize("NFC", name)
    try:
        names = os.listdir(parent)
    except PermissionError:
        return name
    except OSError:
        return composed
    if name in names:
        return name
    return next((other for other in names if unicodedata.normalize("NFC", other) == composed), composed)
