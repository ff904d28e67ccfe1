"""Which project a directory belongs to, read from git's files without running git."""

import os
from pathlib import Path
from typing import NamedTuple

from earmark.item import derived_id

_WRITTEN_ONCE = ".pi/memory/.gitignore"


class Project(NamedTuple):
    # The main checkout, or the directory itself outside git.
    root: Path
    # The checkout that holds the directory; differs from `root` in a linked worktree.
    checkout: Path
    # This checkout's git folder, and the one that all its worktrees share. None outside git.
    git_dir: Path | None = None
    common_dir: Path | None = None

    def branch(self) -> str | None:
        """None outside git, and while no branch is checked out."""
        if self.git_dir is None:
            return None
        head = _first_line(self.git_dir / "HEAD")
        prefix = "ref: refs/heads/"
        return head.removeprefix(prefix) if head.startswith(prefix) else None

    def fingerprint(self) -> str | None:
        """Tells this repository from all others on the machine, and survives a rename of its folder."""
        if self.common_dir is None:
            return None
        try:
            # Inodes are reused, so add the time of a file that `git init` writes and nothing rewrites.
            created = (self.common_dir / "description").stat().st_mtime_ns
            return f"{self.common_dir.stat().st_ino}-{created}"
        except OSError:
            return None

    def id(self) -> str:
        return derived_id(self.fingerprint() or self.root)

    def lasting_mark(self) -> str | None:
        """The fingerprint; outside git, the like of it once the folder has a database of ours."""
        if self.common_dir is not None:
            return self.fingerprint()
        try:
            return f"{self.root.stat().st_ino}-{(self.root / _WRITTEN_ONCE).stat().st_mtime_ns}"
        except OSError:
            return None


def find_project(directory: Path) -> Project:
    for checkout in (directory, *directory.parents):
        git_dir = _git_dir(checkout)
        if git_dir is None:
            continue
        shared = _first_line(git_dir / "commondir")
        if not shared:
            return Project(root=checkout, checkout=checkout, git_dir=git_dir, common_dir=git_dir)
        common_dir = Path(os.path.normpath(git_dir / shared))
        # The worktrees of a bare repository have no main checkout; the repository stands in for it.
        root = common_dir.parent if common_dir.name.startswith(".") else common_dir
        return Project(root=root, checkout=checkout, git_dir=git_dir, common_dir=common_dir)
    return Project(root=directory, checkout=directory)


def _git_dir(checkout: Path) -> Path | None:
    # Most folders have none, and the All scope asks this of every project's parents.
    if not os.path.exists(f"{checkout}/.git"):
        return None
    marker = checkout / ".git"
    if os.path.isdir(marker):
        return marker
    pointer = _first_line(marker)
    if pointer.startswith("gitdir:"):
        return Path(os.path.normpath(checkout / pointer.removeprefix("gitdir:").strip()))
    return None


def _first_line(path: Path) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.readline(4096).strip()
    except OSError:
        return ""
