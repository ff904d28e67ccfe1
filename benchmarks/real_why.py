"""`earmark why` on real histories.

A commit's `Entire-Checkpoint` trailer names the sessions that it came from. Lines are drawn evenly from each
project's checkout, blank and short ones too, and `git blame` gives their commit.
"""

import json
import random
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.bench import Bench
from benchmarks.harness.real import TUNED_ON, git, sessions_by_checkpoint
from benchmarks.harness.table import Row
from earmark.memory import Memory
from earmark.search.query import Query

_SAMPLE = 300
_MOST_FILES = 60
_LONG_LINE = 20
_BLAMED = re.compile(r"(?ms)^([0-9a-f]{40}) \d+ (\d+).*?^\t([^\n]*)")
_LOCK_FILE = re.compile(r"(?:\.lock|-lock\.\w+|\.sum)$")


class _Line(NamedTuple):
    path: str
    number: int
    text: str
    # Those recorded for its commit.
    sessions: frozenset[str]


class _Outcome(NamedTuple):
    line: _Line
    answer: str | None
    # Its text stands anywhere in the transcript of a recorded session, if only in a file that was read.
    is_in_transcript: bool


def measure(bench: Bench) -> Iterator[Row]:
    history = bench.real_history()
    recorded: dict[str, list[_Outcome]] = defaultdict(list)
    older: dict[str, list[_Outcome]] = defaultdict(list)
    for clone, project in history.projects.items():
        if checkpoints := sessions_by_checkpoint(clone):
            group = "tuned on" if project.name in TUNED_ON else "held out"
            with Memory(project, paths=history.paths) as memory:
                of_agents, of_old = _lines(memory, checkpoints, random.Random(bench.seed))
                recorded[group] += _ask(memory, of_agents)
                older[group] += _ask(memory, of_old)
    for group, outcomes in sorted(recorded.items()):
        yield from _rows(f"Lines of recorded agent commits, {group}", outcomes)
        long_ones = [each for each in outcomes if len(each.line.text.strip()) >= _LONG_LINE]
        present = [each for each in long_ones if each.is_in_transcript]
        label = (
            f"Of the {len(long_ones)} with {_LONG_LINE} characters or more, {group}: in a recorded transcript"
        )
        yield Row(label, 100 * len(present) / max(len(long_ones), 1), "%")
        if present:
            yield Row(
                "… of those, answered", 100 * statistics.mean(bool(each.answer) for each in present), "%"
            )
        if claimed := [each.answer is not None for each in older[group]]:
            label = f"Lines older than every conversation, {group}: claimed (of {len(claimed)})"
            yield Row(label, 100 * statistics.mean(claimed), "%", at_most=2)


def _rows(label: str, outcomes: list[_Outcome]) -> Iterator[Row]:
    if right := [each.answer in each.line.sessions for each in outcomes if each.answer]:
        yield Row(
            f"{label}: answered (of {len(outcomes)})", 100 * len(right) / len(outcomes), "%", at_least=80
        )
        yield Row("… of those, with a recorded session", 100 * statistics.mean(right), "%", at_least=95)


def _lines(
    memory: Memory, checkpoints: dict[str, set[str]], chance: random.Random
) -> tuple[list[_Line], list[_Line]]:
    """Those of commits with a recorded session that is at hand, and those from before all conversations.

    Both come from the files that such commits changed, where an old line is likeliest to be claimed.
    """
    project, search = memory.cwd, memory.search
    rows = search.conversations(Query("", "project", limit=10_000))
    known = {each.session for row in rows for each in (row.conversation, *row.forks, *row.subagents)}
    began = min(
        item.time for item in search.find(Query("kind:message", "project", limit=10**6)).items if item.time
    )
    sessions: dict[str, frozenset[str]] = {}
    old = set()
    for entry in _git(project, "log", "-z", "--format=%H %ct %B").split("\0")[:-1]:
        commit, time, message = entry.split(" ", 2)
        named = re.findall(r"Entire-Checkpoint: (\w+)", message)
        if found := frozenset(session for id_ in named for session in checkpoints.get(id_, set()) & known):
            sessions[commit] = found
        elif int(time) * 1000 < began:
            old.add(commit)
    changed = set(_git(project, "show", "-z", "--name-only", "--format=", *sessions).split("\0"))
    files = sorted(path for path in changed if _is_source(project / path))
    of_agents, of_old = [], []
    for path in chance.sample(files, min(_MOST_FILES, len(files))):
        for commit, number, text in _BLAMED.findall(_git(project, "blame", "--porcelain", "--", path)):
            if commit in sessions:
                of_agents.append(_Line(path, int(number), text, sessions[commit]))
            elif commit in old:
                of_old.append(_Line(path, int(number), text, frozenset()))
    return (
        chance.sample(of_agents, min(_SAMPLE, len(of_agents))),
        chance.sample(of_old, min(_SAMPLE, len(of_old))),
    )


def _ask(memory: Memory, lines: list[_Line]) -> list[_Outcome]:
    """A line's answer does not depend on which others are asked for, so each file is asked for once."""
    answers = {
        (path, number): edit.session
        for path in {line.path for line in lines}
        for edit in memory.why(path).edits
        for first, last in edit.details["lines"]
        for number in range(first, last + 1)
    }
    wanted = {session for line in lines for session in line.sessions}
    transcripts = {
        each.conversation.session: Path(each.key).read_bytes()
        for each in memory.search.transcripts.all()
        if each.conversation.session in wanted
    }
    return [
        _Outcome(
            line,
            answers.get((line.path, line.number)),
            any(_as_in_json(line.text) in transcripts[session] for session in line.sessions),
        )
        for line in lines
    ]


def _as_in_json(text: str) -> bytes:
    return json.dumps(text.strip(), ensure_ascii=False)[1:-1].encode()


def _is_source(file: Path) -> bool:
    if file.is_symlink() or not file.is_file() or _LOCK_FILE.search(file.name):
        return False
    return 0 < file.stat().st_size < 1_000_000 and b"\0" not in file.read_bytes()


def _git(folder: Path, *arguments: str) -> str:
    return git(folder, *arguments).decode("utf-8", "replace")
