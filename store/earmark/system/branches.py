"""Which branches hold work that a checkout lacks."""

import os
from functools import lru_cache
from pathlib import Path

from earmark.system.files import stamp
from earmark.system.git import ask_git
from earmark.system.repository import Repository

_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/origin/"
_USUAL_TRUNKS = ("main", "master")
# A hook must answer, if need be without this.
_SECONDS = 1.0


def unmerged_branches(repository: Repository) -> frozenset[str]:
    """The local ones. Never the trunk, since what holds there holds on a branch that is behind it.

    One that was deleted counts as merged: git cannot tell a squashed branch from an abandoned one.
    """
    common, own = repository.common_dir, repository.git_dir
    # git moves a branch by a rename, which changes the folder.
    folders = [Path(folder) for folder, _, _ in os.walk(common / _LOCAL)]
    tables = [folder / "reftable/tables.list" for folder in (common, own)]
    version = tuple(map(stamp, [own / "HEAD", common / "packed-refs", *tables, *folders]))
    return _ask(repository.checkout, version)


@lru_cache(maxsize=8)
def _ask(checkout: Path, version: tuple[str, ...]) -> frozenset[str]:
    """`version` is part of the cache's key."""
    question = "for-each-ref", "--no-merged=HEAD", "--format=%(refname) %(symref)", _LOCAL, f"{_REMOTE}HEAD"
    answer = ask_git(checkout, *question, seconds=_SECONDS)
    refs = answer.stdout.decode(errors="replace").split() if answer else []
    local = {ref.removeprefix(_LOCAL) for ref in refs if ref.startswith(_LOCAL)}
    trunks = {ref.removeprefix(_REMOTE) for ref in refs if ref.startswith(_REMOTE)}
    return frozenset(local - trunks - set(_USUAL_TRUNKS))
