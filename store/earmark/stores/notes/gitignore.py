"""Keeping notes out of git. Every prompt asks, so the parser loads only where a rule is missing."""

import os
from collections.abc import Iterable
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.stores.notes.location import ARCHIVE_FOLDER
from earmark.stores.personal import file_policy
from earmark.system import ignore_rules
from earmark.system.paths import Paths
from earmark.system.project import find_project
from earmark.system.repository import Repository, find_repository
from earmark.system.tracked import is_tracked

# punched-memory's, and what a killed writer leaves.
_COMPANIONS = (b"pi.md.local", b".punched-memory.json", f"{ARCHIVE_FOLDER}/".encode(), b"*.earmark-*.tmp")


def keep_out_of_git(paths: Paths, path: Path) -> Path | None:
    """Before a write. Gives the file that it added the notes to, and refuses where a clone's rule lets them in."""
    repository, pattern = find_repository(path.parent), ignore_rules.pattern_of(path.name)
    if repository is None or is_tracked(path):
        return None
    try:
        added = ignore_rules.exclude(paths, repository, _patterns(path.name))
    except (EarmarkError, OSError):
        # An agent's sandbox may keep .git read-only.
        if ignore_rules.deciding_rule(path) is None:
            raise
        added = []
    rule = file_policy(paths, find_project(path.parent)).accepted_exception(path)
    # `!pi.md` is the person's own decision, but `!*.md` says nothing about notes.
    if rule and not rule.names(path):
        ignore_rules.overrule(paths, rule, pattern)
        return rule.file
    return ignore_rules.exclude_file(repository) if pattern in added and not rule else None


def exclude_existing(paths: Paths, repository: Repository, name: str, folders: Iterable[Path]) -> None:
    """For notes that git came to later, or that another program made, in any of the folders."""
    if not ignore_rules.not_excluded(repository, _patterns(name)):
        return
    if any(_holds_private_notes(folder / name) for folder in folders):
        ignore_rules.exclude(paths, repository, _patterns(name))


def _patterns(name: str) -> list[bytes]:
    """They name no folder, so that they still hold after `git mv`."""
    return list(dict.fromkeys([ignore_rules.pattern_of(name), *_COMPANIONS]))


def _holds_private_notes(path: Path) -> bool:
    if not os.path.isfile(path) or is_tracked(path):
        return False
    from earmark.stores.notes.file import why_foreign

    return why_foreign(path) is None
