"""When each line of a file was committed, and under which name."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from earmark import clock
from earmark.system.git import ask_git

_SECONDS = 60
# One run of lines in `git blame --incremental`. Only a commit's first run has the lines that describe it.
_RUN = re.compile(rb"(?ms)^([0-9a-f]{40,64}) \d+ (\d+) (\d+)\n(.*?)^filename ([^\n]*)")
_TIME = re.compile(rb"(?m)^(?:author|committer)-time (\d+)$")
_SUBJECT = re.compile(rb"(?m)^summary (.*)$")


class Commit(NamedTuple):
    id: str
    # The line was written before this. An amended commit keeps its author's date, so it is the later date.
    time: int
    # The file's path in that commit, from the top of the checkout.
    path: str
    subject: str


def blame(file: Path, numbers: range) -> dict[int, Commit] | None:
    """By line number, without the lines that are not committed. None if git gives no answer."""
    # A list of commits to ignore would date a line before the edit that changed it.
    options = ["--incremental", "--no-textconv", "--no-ignore-revs-file", f"-L{numbers[0]},{numbers[-1]}"]
    result = ask_git(file.parent, "blame", *options, "--", file.name, seconds=_SECONDS)
    if result is None:
        return None
    if result.status:
        return {} if _is_new(file) else None
    described: dict[bytes, bytes] = {}
    commits: dict[int, Commit] = {}
    for id_, first, count, about, path in _RUN.findall(result.stdout):
        about = described.setdefault(id_, about)
        if id_.strip(b"0"):
            # Git drops the fraction of a second.
            time = (max(map(int, _TIME.findall(about)), default=-1) + 1) * clock.SECOND
            subject = b"".join(_SUBJECT.findall(about)).decode("utf-8", "replace")
            commit = Commit(id_.decode(), time, _unquoted(path), subject)
            commits |= dict.fromkeys(range(int(first), int(first) + int(count)), commit)
    return commits


def _is_new(file: Path) -> bool:
    # Status 1 is "no such object"; a repository that cannot be read gives 128.
    result = ask_git(file.parent, "rev-parse", "--quiet", "--verify", f"HEAD:./{file.name}")
    return result is not None and result.status == 1


def _unquoted(path: bytes) -> str:
    """Git writes an unusual name as a string of C."""
    if path.startswith(b'"'):
        path = path[1:-1].decode("unicode_escape").encode("latin-1")
    return os.fsdecode(path)
