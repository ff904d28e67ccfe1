"""What a conversation's commands and edits came to: its commits, its files, and its last test run."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from earmark.history.commands import purpose_of, without_inert
from earmark.history.model import Action
from earmark.text.clean import without_colours

# These patterns are slow to compile, so they stay strings until one is needed.
_MADE_COMMIT = r"(?m)^\[(?:detached HEAD|([^\s\]]+))(?: \(root-commit\))? ([0-9a-f]{7,40})\] (.+)"
_GIT_COMMIT = r"\bgit(?: -[cC] \S*| --[\w=-]+)* commit(?![\w-])"
_REWRITE = r"\bgit (?:rebase(?! --abort)|reset (?:-q )?--(?:soft|hard|mixed))\b"
# A here-document, PowerShell's here-string, or an argument of `-m`.
_SUBJECT = (
    r"""[^\n;&|]*?(?:<<-? ?['"]?\w+['"]?[^\n]*\n\s*(.+)|@['"]\r?\n\s*(.+)"""
    r"""|\s(?:-[a-z]*m|--message)[ =]?(?:"(?!\$)\s*((?:[^"\\\n]|\\.)+)|\$?'\s*([^'\n]+)|([\w.:/-]+)))"""
)
_PROGRAM = (
    r"(?:^|[;&|(\n])\s*(?:(?:\w+=\S*|rtk|proxy|time|timeout \w+|env|do|then|npx|bunx|uvx|\w+ (?:exec|run)"
    r"|\S*python\S* -m|--\S*) +)*(?:\S*/)?"
)
_TASK_RUNNER = (
    r"(?:npm|pnpm|yarn|bun|deno|turbo|nx|make|just|task|mise|rake|composer|go|cargo|dotnet|mvnw?|gradlew?|swift|mix"
    r"|zig|flutter|dart|bazel|sbt|rails|manage\.py|artisan)"
    r"(?: +(?:run|build|clean|workspace \S+|(?:-C|-F|-w|--filter|--cwd|--prefix) \S+|-\S+))* +"
)
_TESTS = (
    rf"{_PROGRAM}(?:{_TASK_RUNNER}(?:\S*:)?(?:tests?|nextest|e2e)\b|node --test|playwright test"
    r"|(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats|gotestsum|Invoke-Pester)(?![\w.-])"
    r"|(?<=/)(?:run[-_])?tests?(?:\.sh)?(?![^\s;&|]))"
)
_CHECKS = (
    rf"{_PROGRAM}(?:{_TASK_RUNNER}(?:build|check|typecheck|lint|vet|clippy|verify)\b"
    r"|(?:tsc|tsgo|mypy|pyright|ruff check|eslint|biome check|golangci-lint run)(?![\w.-]))"
)
# Of a longer command line, only the part that ran the tests is given.
_WHOLE_COMMAND = 140
# Most commands hold none of these, which is quicker to tell.
_TEST_HINT = r"est|tox|nox|mocha|rspec|unit|bats|e2e"


class Commit(NamedTuple):
    # Empty if the transcript does not tell.
    id: str
    subject: str
    time: int
    # It took the place of the one before.
    amends: bool
    # Empty if the transcript does not tell.
    branch: str = ""


class Run(NamedTuple):
    command: str
    # "ok", "failed" or "unknown".
    status: str
    error: str
    time: int
    # Other programs in the command line may be what gave it that status.
    is_shared: bool = False


class File(NamedTuple):
    # From the top of its checkout; outside one, absolute.
    path: str
    edits: int
    # Of its last edit.
    time: int


def commits_in(commands: Sequence[Action], committing: Mapping[str, tuple[str, str]]) -> list[Commit]:
    """In the order made. One that was made again, as after a hook or a reset, counts once."""
    commits: dict[str, Commit] = {}
    for action in commands:
        if action.entry in committing:
            for commit in _commits_of(action, *committing[action.entry]):
                is_new = commits.pop(commit.subject, None) is None
                commits[commit.subject] = commit._replace(amends=commit.amends and is_new)
    return list(commits.values())


def _commits_of(action: Action, command: str, output: str) -> Iterator[Commit]:
    """git's own report tells best. A wrapper, a pipe or `-q` may have dropped that."""
    bare = without_inert(command)
    if not re.search(_GIT_COMMIT, bare) or "--dry-run" in bare:
        return
    made = re.findall(_MADE_COMMIT, without_colours(output))
    if not made and action.status == "ok" and "nothing to commit" not in output:
        made = [("", "", subject) for subject in subjects_in(command) if not re.search(r"\$[{(\w]", subject)]
    for branch, id_, subject in made:
        yield Commit(id_, subject.strip(), action.time, "--amend" in bare, branch)


def subjects_in(command: str) -> list[str]:
    """Of the commits that it asks for."""
    return ["".join(groups).replace('\\"', '"') for groups in re.findall(_GIT_COMMIT + _SUBJECT, command)]


def rewrites_history(commands: Sequence[Action], since: int) -> bool:
    later = (action for action in commands if action.time >= since and action.status == "ok")
    return any(
        "git re" in each.subject and re.search(_REWRITE, without_inert(each.subject)) for each in later
    )


def last_test(commands: Sequence[Action]) -> Run | None:
    hinted = (action for action in reversed(commands) if re.search(_TEST_HINT, action.subject))
    return _first_run(_TESTS, hinted)


def last_check(commands: Sequence[Action]) -> Run | None:
    """A build, a linter or a type checker."""
    return _first_run(_CHECKS, reversed(commands))


def last_command(commands: Sequence[Action], after: int) -> Run | None:
    """Of those that did more than look."""
    for action in takewhile(lambda action: action.time > after, reversed(commands)):
        if not (action.only_looks or action.by_subagent):
            return Run(action.subject, action.status or "unknown", "", action.time)
    return None


def _first_run(pattern: str, commands: Iterator[Action]) -> Run | None:
    for action in commands:
        if not action.only_looks and re.search(pattern, without_inert(action.subject)):
            shown, found = action.subject, list(re.finditer(pattern, action.subject))
            if len(shown) > _WHOLE_COMMAND and found:
                start = found[-1].start()
                part = re.match(r"(?s)[;&|(\s]*(.*?)(?:&&|;|\n|$)", shown[start:])
                assert part is not None
                shown = (
                    f"{'… ' if start else ''}{part[1].strip()}{' …' if shown[start + part.end() :] else ''}"
                )
            programs = re.split(r"&&|;|\n", without_inert(action.subject))
            is_shared = sum(purpose_of(program) != "looks" for program in programs) > 1
            return Run(shown, action.status or "unknown", action.excerpt, action.time, is_shared)
    return None


def summed(files: Iterable[File]) -> list[File]:
    """Each path once: the most edited first, and equals in the order of their first edits."""
    edits, times = Counter[str](), {}
    for path, count, time in files:
        edits[path] += count
        times[path] = time
    return [File(path, count, times[path]) for path, count in edits.most_common()]
