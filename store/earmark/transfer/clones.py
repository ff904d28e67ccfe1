"""Telling the clones of one project from projects that only began as clones of one template."""

import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from earmark.item import derived_id
from earmark.transfer.git_remote import GitFailed, run_git

_MOST_COMMITS = 200
_NONE = "-"
_HOSTED = r"(?:[\w+]+://(?:[^/@]*@)?([^/:]+)(?::\d*)?/|(?:[^/@]*@)?([^/:]+):(?!//))(.+)"


class Clone(NamedTuple):
    """One line of the remote's list of clones. Places are digests, and a hosted origin's starts with `h`."""

    folder: str
    origin: str
    # The latest first.
    commits: Sequence[str]

    @property
    def line(self) -> str:
        return " ".join([self.folder, self.origin, *self.commits[:_MOST_COMMITS]])

    @property
    def is_hosted(self) -> bool:
        return self.origin.startswith("h")


def read_clones(content: bytes) -> list[Clone]:
    lines = (line.split() for line in content.decode("utf-8", "replace").splitlines())
    return [Clone(words[0], words[1], words[2:]) for words in lines if len(words) > 2]


def this_clone(root: Path) -> Clone | None:
    """None without a commit."""
    try:
        commits = [commit[:12] for commit in run_git(root, "rev-list", "HEAD", "--").decode().split()]
    except GitFailed:
        return None
    origin = _NONE
    with contextlib.suppress(GitFailed):
        origin = _place(os.fsdecode(run_git(root, "remote", "get-url", "origin")).strip(), root)
    return Clone(_place(str(root), root), origin, commits)


def is_same_project(ours: Clone, theirs: Clone) -> bool:
    """False in doubt. Clones that each have commits of their own may be either."""
    is_ahead, is_behind = theirs.commits[0] in ours.commits, ours.commits[0] in theirs.commits
    if ours.origin == theirs.folder or theirs.origin == ours.folder:
        return is_ahead or is_behind
    if _NONE in (ours.origin, theirs.origin):
        return is_ahead
    return ours.origin == theirs.origin and (is_ahead or is_behind)


def _place(address: str, root: Path) -> str:
    """The same for the ssh and https spellings of an address."""
    if hosted := re.fullmatch(_HOSTED, address):
        path = hosted[3].strip("/").removesuffix(".git")
        return "h" + derived_id((hosted[1] or hosted[2]).lower(), path.lower())
    return derived_id(os.path.realpath(root / address.removeprefix("file://")).removesuffix("/.git"))
