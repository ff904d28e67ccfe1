"""Keeping a notes file out of git."""

import os
import re
import stat
from pathlib import Path

from earmark.errors import StoreError
from earmark.stores.notes.location import ARCHIVE_FOLDER
from earmark.system.files import read_file, replace_file
from earmark.system.locks import locked
from earmark.system.paths import Paths
from earmark.system.project import find_project
from earmark.system.tracked import is_tracked

_COMMENT = b"# punched-memory \xe2\x80\x94 never commit project-local memory"
_COMPANIONS = ("pi.md.local", ".punched-memory.json", f"{ARCHIVE_FOLDER}/")
_MAX_BYTES = 1024 * 1024


def is_exposed(path: Path) -> bool:
    """Whether `git add` would take the file as a new one. No rule can hide one that git tracks already."""
    project = find_project(path.parent)
    if project.git_dir is None:
        return False
    is_listed = _lists(_read(project.checkout / ".gitignore"), path.relative_to(project.checkout).as_posix())
    # Only git knows about wildcards and the user's global rules, but asking it costs more than a write.
    has_nearer_rules = any(
        os.path.lexists(folder / ".gitignore")
        for folder in path.parents
        if folder != project.checkout and folder.is_relative_to(project.checkout)
    )
    if is_listed and not has_nearer_rules:
        return False
    is_ignored = is_tracked(path) or _ask_git(path)
    return not (is_listed if is_ignored is None else is_ignored)


def keep_out_of_git(paths: Paths, path: Path) -> Path | None:
    """Adds what the checkout's .gitignore lacks, and gives that file if it changed."""
    if not is_exposed(path):
        return None
    checkout = find_project(path.parent).checkout
    ignore_file, folder = checkout / ".gitignore", path.parent.relative_to(checkout).as_posix()
    prefix = "" if folder == "." else f"{folder}/"
    if "\n" in prefix:
        raise StoreError(f"{ignore_file} cannot name a folder with a line break in it. Rename the folder.")
    with locked(paths, ignore_file):
        old = _read(ignore_file)
        # `!pi.md` is the person's own decision.
        if _lists(old, prefix + path.name) or b"!" + _pattern(prefix + path.name) in old.splitlines():
            return None
        names = dict.fromkeys(prefix + name for name in (path.name, *_COMPANIONS))
        newline = b"\r\n" if b"\r\n" in old else b"\n"
        gap = (b"" if old.endswith(b"\n") else newline) + newline if old else b""
        lines = [_COMMENT, *(_pattern(name) for name in names if not _lists(old, name))]
        mode = stat.S_IMODE(ignore_file.stat().st_mode) if ignore_file.exists() else 0o644
        replace_file(ignore_file, old + gap + newline.join([*lines, b""]), mode=mode)
    return ignore_file


def _read(ignore_file: Path) -> bytes:
    return read_file(ignore_file, _MAX_BYTES) or b""


def _pattern(name: str) -> bytes:
    return os.fsencode(re.sub(r"[\\*?\[]|^[#!]", r"\\\g<0>", name))


def _lists(rules: bytes, name: str) -> bool:
    """Whether a rule names it in so many words, with no exception after it that might take it back."""
    pattern, last_part = _pattern(name), _pattern(re.sub(r".*/(?=.)", "", name))
    for line in reversed(rules.removeprefix(b"\xef\xbb\xbf").splitlines()):
        if line.rstrip() in (pattern, b"/" + pattern, last_part):
            return True
        if line.startswith(b"!") and (re.search(rb"[*?\[]", line) or line.rstrip().endswith(last_part)):
            return False
    return False


def _ask_git(path: Path) -> bool | None:
    from earmark.system.git import ask_git

    done = ask_git(path.parent, "check-ignore", "-q", "--no-index", "--", f"./{path.name}")
    return {0: True, 1: False}.get(done.returncode) if done else None
