"""Which conversations wrote some lines of a file, and on what request."""

import os
import re
from collections import defaultdict
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from earmark import clock, policy
from earmark.backend import Backend
from earmark.errors import Refused
from earmark.item import Item
from earmark.operations.authorship import Authorship, Change
from earmark.operations.occasion import occasion_of
from earmark.search.engine import Search
from earmark.search.families import Parents
from earmark.search.query import Query
from earmark.search.syntax import opening_phrase
from earmark.system.blame import Commit, blame
from earmark.system.project import Project, find_project
from earmark.system.repository import find_repository
from earmark.text.words import words

_MOST_BYTES = 4_000_000
_MOST_NAMESAKES = 2000
# How many of a file's lines are looked for in other files' edits, and how many words make one worth it.
_SAMPLED_LINES, _TELLING_WORDS = 24, 5
_TELLING_SUBJECT_WORDS = 4
# Compilers and grep add a column, or a last colon.
_PLACE = re.compile(r"(?s)(.+?):(\d{1,12})(?:-(\d{1,12})|:\d+)?:?")


class Explanation(NamedTuple):
    file: Path
    numbers: range
    # The one that wrote most of the lines first. Their details have `lines`, `request` and `objections`.
    edits: list[Item]
    # What limits the answer, or why there is none.
    remarks: list[str]


def explain_lines(backend: Backend, place: str) -> Explanation:
    """`place` is `FILE`, `FILE:LINE` or `FILE:LINE-LINE`."""
    file, lines, numbers = _read_place(backend.cwd, place)
    project = find_project(file.parent)
    commits = blame(file, numbers) if project.git_dir else {}
    if commits is None:
        raise Refused(f"git cannot tell when {file} was written. Check that `git blame` works on it.")
    changes = _Changes(backend.search, file, lines, project)
    edits = _with_occasions(backend, _writers(changes, lines, numbers, commits))
    remarks = []
    if not project.git_dir:
        remarks.append(f"{file.name} is outside git, so only the text of its lines was compared.")
    if not edits:
        remarks.append(_why_none(backend, file, project, [commits.get(number) for number in numbers]))
    return Explanation(file, numbers, edits, remarks)


def _read_place(cwd: Path, place: str) -> tuple[Path, list[str], range]:
    found = None if os.path.lexists(cwd / place) else _PLACE.fullmatch(place)
    file = Path(os.path.realpath(cwd / os.path.expanduser(found[1] if found else place)))
    lines = _lines_of(file)
    if found is None:
        return file, lines, range(1, len(lines) + 1)
    first, last = int(found[2]), int(found[3] or found[2])
    if not 1 <= first <= last:
        raise Refused(f"{place} names no lines. They count from 1, and the lower comes first.")
    if last > len(lines):
        raise Refused(f"{file} ends at line {len(lines)}. Name a line up to that.")
    return file, lines, range(first, last + 1)


def _lines_of(file: Path) -> list[str]:
    if not os.path.exists(file):
        raise Refused(
            f"{file} does not exist. Name a file, as in src/app.py, src/app.py:12 or src/app.py:12-20."
        )
    if not file.is_file():
        raise Refused(f"{file} is not a file. For a folder's edits: earmark search file:FOLDER")
    instead = "For its edits: earmark search file:NAME"
    if file.stat().st_size > _MOST_BYTES:
        raise Refused(f"{file} is too large to compare: the limit is {_MOST_BYTES:,} bytes. {instead}")
    content = file.read_bytes()
    if not content:
        raise Refused(f"{file} is empty. {instead}")
    if b"\0" in content:
        raise Refused(f"{file} is binary, so it has no lines to compare. {instead}")
    # As for git, only a line feed ends a line.
    return content.decode("utf-8-sig", "replace").removesuffix("\n").split("\n")


class _Changes:
    """The edits that could have written a line of a file. Each is read once."""

    def __init__(self, search: Search, file: Path, lines: list[str], project: Project) -> None:
        self._search, self._file, self._lines, self._project = search, file, lines, project
        # A submodule's commits name files from its own top.
        self._blamed_in = (find_repository(file.parent) or project).checkout
        self._own, self._moved = cache(self._read_own), cache(self._read_moved)

    def own(self, commit: Commit | None) -> list[Change]:
        return _before(commit, self._own(self._path_in(commit)))

    def moved(self, commit: Commit | None) -> list[Change]:
        """Of files that it may have been. Git never saw a move before the first commit, nor a removed worktree."""
        return _before(commit, self._moved(self._path_in(commit)))

    def _path_in(self, commit: Commit | None) -> Path:
        return self._blamed_in / commit.path if commit else self._file

    def _read_own(self, path: Path) -> list[Change]:
        return self._read(self._search.transcripts.edits_of(str(path)))

    def _read_moved(self, path: Path) -> list[Change]:
        names = sorted({path.name, *self._former_names})
        edits = (edit for name in names for edit in self._of_gone_files(name))
        return self._read([edit for edit in edits if self._place(edit) != path])

    def _read(self, edits: list[Item]) -> list[Change]:
        diffs = self._search.transcripts.unredacted(edits)
        return [Change.of(edit, diffs.get(edit.id)) for edit in edits]

    def _of_gone_files(self, name: str) -> list[Item]:
        named = self._search.find(Query("", "project", ("edit",), limit=_MOST_NAMESAKES, file=name)).items
        return [edit for edit in named if self._place(edit).name == name and self._is_gone(edit)]

    @cached_property
    def _former_names(self) -> set[str]:
        """Of the files that are gone, and to which an edit had added one of these lines."""
        telling = [line for line in dict.fromkeys(self._lines) if len(words(line)) >= _TELLING_WORDS]
        sample = telling[:: len(telling) // _SAMPLED_LINES + 1]
        edits = (edit for line in sample for edit in _holding(self._search, "edit", line))
        return {self._place(edit).name for edit in edits if self._is_gone(edit)}

    def _place(self, edit: Item) -> Path:
        return self._project.path_of(edit.details["path"])

    def _is_gone(self, edit: Item) -> bool:
        return not os.path.exists(self._place(edit))


def _before(commit: Commit | None, changes: list[Change]) -> list[Change]:
    """A later edit only copied the line."""
    return [change for change in changes if commit is None or (change.edit.time or 0) < commit.time]


def _holding(search: Search, kind: str, text: str) -> list[Item]:
    """Some of the project's items that hold the text's first words in order."""
    phrase = opening_phrase(text)
    return search.find(Query(phrase, "project", (kind,))).items if phrase else []


def _writers(changes: _Changes, lines: list[str], numbers: range, commits: dict[int, Commit]) -> list[Item]:
    own, moved = cache(changes.own), cache(changes.moved)
    authorship = Authorship(lines)
    edits: dict[str, Item] = {}
    written: dict[str, list[int]] = defaultdict(list)
    for number in numbers:
        commit = commits.get(number)
        if edit := authorship.writer(number, own(commit)) or authorship.writer(number, moved(commit)):
            edits[edit.id] = edit
            written[edit.id].append(number)
    ranked = sorted(edits.values(), key=lambda edit: (len(written[edit.id]), edit.time or 0), reverse=True)
    return [edit._replace(details={**edit.details, "lines": _runs(written[edit.id])}) for edit in ranked]


def _runs(numbers: list[int]) -> list[list[int]]:
    """The first and the last of each."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return runs


def _with_occasions(backend: Backend, edits: list[Item]) -> list[Item]:
    transcripts = backend.search.transcripts
    conversation, parents = cache(transcripts.conversation), Parents(transcripts.all())
    explained = []
    for edit in edits:
        sessions = parents.down_to(edit.session or "")
        # A subagent's transcript may begin with a copy of its parent's.
        messages = {said.id: said for session in sessions for said in conversation(edit.agent or "", session)}
        request, objections = occasion_of(edit, list(messages.values()))
        details = {
            **edit.details,
            "request": _said(request) if request else None,
            "objections": list(map(_said, objections)),
        }
        name = policy.redacted(edit.session_name) if edit.session_name else None
        explained.append(edit._replace(details=details, session_name=name))
    return explained


def _said(message: Item) -> dict[str, Any]:
    return {"id": message.id, "role": message.role, "text": policy.redacted(message.text)}


def _why_none(backend: Backend, file: Path, project: Project, commits: list[Commit | None]) -> str:
    if project.git_dir and project.root != backend.project.root:
        return f"{file} belongs to another project. Run this in {project.checkout}."
    dated = [commit for commit in commits if commit]
    if len(dated) == len(commits):
        latest = max(dated, key=lambda commit: commit.time)
        if command := _committing(backend.search, latest):
            return (
                f"No edit holds it, but conversation {command.session} made its commit, {latest.id[:8]}. "
                f"For that command: earmark show {command.short_id}"
            )
        if not backend.search.transcripts.has_history_before(latest.time):
            older = f"Commit {latest.id[:8]} of {clock.to_local(latest.time)} is older than this project's transcripts."
            if backend.settings["history.keepExpired"]:
                return f"{older} history.keepExpired keeps only those that earmark has read since it was set."
            return f"{older} Agents delete old ones; to keep them: earmark config history.keepExpired true"
    return "What a person, a formatter or a script writes leaves no edit in a transcript."


def _committing(search: Search, commit: Commit) -> Item | None:
    """The last command before the commit that committed with its subject, unless that is as vague as "Fix tests"."""
    if len(words(commit.subject)) < _TELLING_SUBJECT_WORDS:
        return None
    commands = [
        command
        for command in _holding(search, "command", commit.subject)
        if re.search(r"\bgit\b.* commit\b", command.text) and (command.time or 0) < commit.time
    ]
    return max(commands, key=lambda command: command.time or 0, default=None)
