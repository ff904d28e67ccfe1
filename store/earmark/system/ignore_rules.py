"""git's ignore rules: which one decides on a file, and adding ours without changing the others."""

import codecs
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from earmark.errors import StoreError
from earmark.system.files import PRIVATE_FILE, make_folder, read_file, replace_file
from earmark.system.git import ask_git
from earmark.system.locks import locked
from earmark.system.paths import Paths
from earmark.system.project import Project
from earmark.system.repository import Repository, find_repository
from earmark.system.tracked import is_tracked

_MAX_BYTES = 1024 * 1024
# The project's id follows it. A repository that goes to another disk gets a new id, and takes this line along.
_COMMENT = b"# earmark keeps private memory here, as project "
# The exit statuses of `git check-ignore`.
_MATCHED = 0
_UNMATCHED = 1


class Rule(NamedTuple):
    file: Path
    text: bytes

    @property
    def is_exception(self) -> bool:
        return self.text.startswith(b"!")

    def names(self, path: Path) -> bool:
        """As `!pi.md` does, and `!*.md` does not."""
        return _last_part(self.text) == pattern_of(path.name)

    def is_committed(self) -> bool:
        """In doubt it says yes."""
        answer = ask_git(self.file.parent, "cat-file", "blob", f"HEAD:./{self.file.name}")
        return answer is None or answer.status != 0 or self.text in answer.stdout


def pattern_of(name: str) -> bytes:
    """The rule that matches just this name."""
    return os.fsencode(re.sub(r"[\\*?\[]|^[#!]", r"\\\g<0>", name).replace("\n", "?"))


def read_rules(ignore_file: Path) -> list[bytes]:
    """Empty if there is no such file."""
    content = (read_file(ignore_file, _MAX_BYTES) or b"").removeprefix(codecs.BOM_UTF8)
    return [line.removesuffix(b"\r").rstrip(b" ") for line in content.split(b"\n")]


def append_rules(ignore_file: Path, lines: Sequence[bytes]) -> None:
    """An existing file keeps its line ends and its mode."""
    content = read_file(ignore_file, _MAX_BYTES) or b""
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    if content and not content.endswith(b"\n"):
        content += newline
    content += b"".join(line + newline for line in lines)
    mode = stat.S_IMODE(ignore_file.stat().st_mode) if ignore_file.exists() else PRIVATE_FILE
    replace_file(ignore_file, content, mode=mode)


def exclude_file(repository: Repository) -> Path:
    """The rules of a repository and all its worktrees that git neither tracks, stashes nor cleans."""
    return Path(os.path.realpath(repository.common_dir / "info/exclude"))


def not_excluded(repository: Repository, patterns: Sequence[bytes]) -> list[bytes]:
    """The lines that `exclude` would add. A pattern that the person has made an exception of is not one."""
    rules = read_rules(exclude_file(repository))
    present = {*rules, *(_last_part(rule) for rule in rules if rule.startswith(b"!"))}
    return [line for line in (_COMMENT + repository.id().encode(), *patterns) if line not in present]


def exclude(paths: Paths, repository: Repository, patterns: Sequence[bytes]) -> list[bytes]:
    """Adds what the exclude file lacks, and gives those lines."""
    if not not_excluded(repository, patterns):
        return []
    file = exclude_file(repository)
    with locked(paths, file):
        if missing := not_excluded(repository, patterns):
            make_folder(file.parent)
            append_rules(file, missing)
    return missing


def overrule(paths: Paths, exception: Rule, pattern: bytes) -> None:
    """Only a later line of the same file, or a nearer file, can."""
    with locked(paths, exception.file):
        append_rules(exception.file, [pattern])


def ids_in_exclude_file(project: Project) -> set[str]:
    """Every id that the repository has had, also on other disks."""
    if project.repository:
        with suppress(StoreError):
            comments = (
                rule for rule in read_rules(exclude_file(project.repository)) if rule.startswith(_COMMENT)
            )
            return {os.fsdecode(comment.removeprefix(_COMMENT)) for comment in comments}
    return set()


def is_exposed(path: Path) -> bool:
    """Whether `git add` would take the file as a new one. No rule can hide one that git tracks already."""
    if find_repository(path.parent) is None or is_tracked(path):
        return False
    rule = deciding_rule(path)
    return rule is None or rule.is_exception


def deciding_rule(path: Path) -> Rule | None:
    """Of a file in a repository. Asking git costs more than a write, so a plain case is read here."""
    repository, likely = find_repository(path.parent), None
    assert repository is not None
    with suppress(StoreError):
        likely = next(_likely_rules(repository, path), None)
        if likely and not likely.is_exception:
            return likely
    name = os.fsencode(f"./{path.relative_to(repository.checkout)}")
    answer = ask_git(repository.checkout, "check-ignore", "-v", "-z", "--no-index", "--stdin", stdin=name)
    if answer is None or answer.status not in (_MATCHED, _UNMATCHED):
        return likely
    if not answer.stdout:
        return None
    source, _, text, *_ = answer.stdout.split(b"\0")
    return Rule(repository.checkout / os.fsdecode(source), text)


def _likely_rules(repository: Repository, path: Path) -> Iterator[Rule]:
    """In git's order: those that surely ignore the file, and the exceptions that might let it in."""
    folders = [folder for folder in path.parents if folder.is_relative_to(repository.checkout)]
    files = {folder / ".gitignore": folder for folder in folders} | {
        exclude_file(repository): repository.checkout
    }
    for file, folder in files.items():
        anchored = b"/" + pattern_of(path.relative_to(folder).as_posix())
        ignoring = (
            b"*",
            pattern_of(path.name),
            anchored,
            anchored + b"*",
            anchored.removesuffix(b"-wal").removesuffix(b"-journal") + b"*",
        )
        for rule in reversed(read_rules(file)):
            if rule in ignoring or (rule.startswith(b"!") and _may_match(_last_part(rule), path.name)):
                yield Rule(file, rule)


def _may_match(pattern: bytes, name: str) -> bool:
    is_beyond_fnmatch = re.search(rb"[\\\[\0]", pattern) is not None
    return is_beyond_fnmatch or fnmatchcase(os.fsencode(name).lower(), pattern.lower())


def _last_part(rule: bytes) -> bytes:
    return rule.removeprefix(b"!").rpartition(b"/")[2]
