"""Which git repository holds a directory, read from git's files. Only a reftable and ancestry need git itself."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from earmark.item import derived_id
from earmark.system.files import stamp
from earmark.system.git import ask_git

_MAX_CONFIG_CHARACTERS = 1024 * 1024
# Where the refs are in a reftable, the file HEAD only stops an older git.
_HEAD_OF_REFTABLE = "ref: refs/heads/.invalid"
_BRANCHES, _ORIGIN = "refs/heads/", "refs/remotes/origin/"
_USUAL_TRUNKS = ("main", "master")
# A hook must answer, if need be without knowing what is unmerged.
_UNMERGED_SECONDS = 1.0


class Repository(NamedTuple):
    # The checkout that holds the directory.
    checkout: Path
    # Its git folder, and the one that all the repository's worktrees share.
    git_dir: Path
    common_dir: Path

    @property
    def is_worktree(self) -> bool:
        """A linked one, as opposed to the main checkout."""
        return self.git_dir != self.common_dir

    def main_checkout(self) -> Path:
        """The worktrees of a bare repository have none; the repository stands in for it."""
        if not self.is_worktree:
            return self.checkout
        if self.common_dir.name.startswith("."):
            return self.common_dir.parent
        for folder in _values(self.common_dir / "config", "worktree"):
            return Path(os.path.normpath(self.common_dir / folder))
        return self.common_dir

    def superproject(self) -> "Repository | None":
        """Of a submodule's main checkout."""
        outer = find_repository(self.checkout.parent)
        if outer is None or outer == self:
            return None
        # On a branch that lacks the submodule, only its git folder tells.
        if self.git_dir.is_relative_to(outer.git_dir / "modules"):
            return outer
        paths = _values(outer.checkout / ".gitmodules", "path")
        return outer if any(outer.checkout / path == self.checkout for path in paths) else None

    def branch(self) -> str | None:
        """None while no branch is checked out."""
        head = _first_line(self.git_dir / "HEAD")
        if head == _HEAD_OF_REFTABLE:
            head = _head_by_git(self.checkout, stamp(self.git_dir / "reftable/tables.list"))
        prefix = "ref: refs/heads/"
        return head.removeprefix(prefix) if head.startswith(prefix) else None

    def unmerged_branches(self) -> frozenset[str]:
        """The local ones. Never the trunk, since what holds there holds on a branch that is behind it.

        One that was deleted counts as merged: git cannot tell a squashed branch from an abandoned one.
        """
        common, own = self.common_dir, self.git_dir
        # git moves a branch by a rename, which changes the folder.
        folders = [Path(folder) for folder, _, _ in os.walk(common / _BRANCHES)]
        tables = [folder / "reftable/tables.list" for folder in (common, own)]
        version = tuple(map(stamp, [own / "HEAD", common / "packed-refs", *tables, *folders]))
        return _unmerged_by_git(self.checkout, version)

    def fingerprint(self) -> str | None:
        """Tells this repository from all others on the machine, and survives a rename of its folder."""
        try:
            # Inodes are reused, so add the time of a file that `git init` writes and nothing rewrites.
            created = (self.common_dir / "description").stat().st_mtime_ns
            return f"{self.common_dir.stat().st_ino}-{created}"
        except OSError:
            return None

    def id(self) -> str:
        return derived_id(self.fingerprint() or self.main_checkout())


def find_repository(directory: Path) -> Repository | None:
    """The nearest, as git finds it. `project.find_project` says whose memory a directory gets."""
    for folder in folders_up_from(str(directory)):
        # Most folders have none, and the All scope asks this of every project's parents.
        if os.path.exists(f"{folder}/.git") and (git_dir := _git_dir(Path(folder))):
            shared = _first_line(git_dir / "commondir")
            common_dir = Path(os.path.normpath(git_dir / shared)) if shared else git_dir
            return Repository(checkout=Path(folder), git_dir=git_dir, common_dir=common_dir)
    return None


def folders_up_from(directory: str) -> list[str]:
    """The directory and all its parents, the nearest first."""
    folders = [directory]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _git_dir(checkout: Path) -> Path | None:
    marker = checkout / ".git"
    if os.path.isdir(marker):
        return marker
    pointer = _first_line(marker)
    if pointer.startswith("gitdir:"):
        return Path(os.path.normpath(checkout / pointer.removeprefix("gitdir:").strip()))
    return None


def _values(config: Path, key: str) -> list[str]:
    """In a file of git's settings, whatever their section."""
    found = re.findall(rf"(?im)^[ \t]*{key}[ \t]*=(.+)", _start_of(config, _MAX_CONFIG_CHARACTERS))
    return [value.strip().strip('"') for value in found]


@lru_cache(maxsize=8)
def _head_by_git(checkout: Path, version: str) -> str:
    """As the file would have it. Empty if HEAD is detached, or git gives no answer."""
    answer = ask_git(checkout, "symbolic-ref", "--quiet", "HEAD")
    if answer is None or answer.status != 0:
        return ""
    return f"ref: {os.fsdecode(answer.stdout).strip()}"


@lru_cache(maxsize=8)
def _unmerged_by_git(checkout: Path, version: tuple[str, ...]) -> frozenset[str]:
    """`version` is part of the cache's key."""
    question = (
        "for-each-ref",
        "--no-merged=HEAD",
        "--format=%(refname) %(symref)",
        _BRANCHES,
        f"{_ORIGIN}HEAD",
    )
    answer = ask_git(checkout, *question, seconds=_UNMERGED_SECONDS)
    refs = answer.stdout.decode(errors="replace").split() if answer else []
    local = {ref.removeprefix(_BRANCHES) for ref in refs if ref.startswith(_BRANCHES)}
    trunks = {ref.removeprefix(_ORIGIN) for ref in refs if ref.startswith(_ORIGIN)}
    return frozenset(local - trunks - set(_USUAL_TRUNKS))


def _first_line(path: Path) -> str:
    return _start_of(path, 4096).partition("\n")[0].strip()


def _start_of(path: Path, characters: int) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read(characters)
    except OSError:
        return ""
