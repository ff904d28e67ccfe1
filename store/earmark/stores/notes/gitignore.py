"""Keeping a notes file out of git."""

import codecs
import os
import re
from pathlib import Path

from earmark.errors import StoreError
from earmark.stores.notes.location import ARCHIVE_FOLDER
from earmark.system.git import ask_git
from earmark.system.ignore_rules import append_rules, read_rules
from earmark.system.locks import locked
from earmark.system.paths import Paths
from earmark.system.project import find_project
from earmark.system.tracked import is_tracked

_COMMENT = "# punched-memory — never commit project-local memory".encode()
_COMPANIONS = ("pi.md.local", ".punched-memory.json", f"{ARCHIVE_FOLDER}/")
# The exit statuses of `git check-ignore`.
_IGNORED = 0
_NOT_IGNORED = 1


def is_exposed(path: Path) -> bool:
    """Whether `git add` would take the file as a new one. No rule can hide one that git tracks already."""
    project = find_project(path.parent)
    if project.git_dir is None:
        return False
    rules = read_rules(project.checkout / ".gitignore")
    is_listed = _is_listed(rules, path.relative_to(project.checkout).as_posix())
    # Only git knows about wildcards and the user's global rules, but asking it costs more than a write.
    has_nearer_rules = any(
        os.path.lexists(folder / ".gitignore")
        for folder in path.parents
        if folder != project.checkout and folder.is_relative_to(project.checkout)
    )
    if is_listed and not has_nearer_rules:
        return False
    if is_tracked(path):
        return False
    answer = ask_git(path.parent, "check-ignore", "-q", "--no-index", "--", f"./{path.name}")
    if answer is None or answer.status not in (_IGNORED, _NOT_IGNORED):
        return not is_listed
    return answer.status == _NOT_IGNORED


def keep_out_of_git(paths: Paths, path: Path) -> Path | None:
    """Adds what the checkout's .gitignore lacks, and gives that file if it changed."""
    if not is_exposed(path):
        return None
    checkout = find_project(path.parent).checkout
    ignore_file = checkout / ".gitignore"
    folder = path.parent.relative_to(checkout).as_posix()
    prefix = "" if folder == "." else f"{folder}/"
    if "\n" in prefix:
        raise StoreError(f"{ignore_file} cannot name a folder with a line break in it. Rename the folder.")
    with locked(paths, ignore_file):
        rules = read_rules(ignore_file)
        if _is_listed(rules, prefix + path.name):
            return None
        # `!pi.md` is the person's own decision.
        if b"!" + _pattern(prefix + path.name) in rules.splitlines():
            return None
        names = dict.fromkeys(prefix + name for name in (path.name, *_COMPANIONS))
        missing = [_pattern(name) for name in names if not _is_listed(rules, name)]
        append_rules(ignore_file, [_COMMENT, *missing], after_blank_line=True, new_mode=0o644)
    return ignore_file


def _pattern(name: str) -> bytes:
    """The rule that matches just this name."""
    return os.fsencode(re.sub(r"[\\*?\[]|^[#!]", r"\\\g<0>", name))


def _is_listed(rules: bytes, name: str) -> bool:
    """Whether a rule names it literally, with no exception after it that might take it back."""
    pattern = _pattern(name)
    last_part = _pattern(re.sub(r".*/(?=.)", "", name))
    for line in reversed(rules.removeprefix(codecs.BOM_UTF8).splitlines()):
        rule = line.rstrip()
        if rule in (pattern, b"/" + pattern, last_part):
            return True
        if rule.startswith(b"!") and (re.search(rb"[*?\[]", rule) or rule.endswith(last_part)):
            return False
    return False
