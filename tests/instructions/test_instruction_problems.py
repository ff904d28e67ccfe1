"""What is certainly wrong with an instruction file, and what only looks so."""

import re

import pytest

from earmark import clock
from support.doors import ask, run
from support.instructions import install, problems
from support.mistakes import ERROR
from support.sessions import START
from support.transcripts import ClaudeSession, CodexThread, spawned_by
from support.world import git, git_init, write


@pytest.fixture(autouse=True)
def no_agent_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")


def ran(project, *runs):
    """One conversation for each command, output and exit code, in this order."""
    for hours, call in enumerate(runs):
        session = ClaudeSession(project, time=START + hours * clock.HOUR)
        session.user("go on")
        session.run(*call)


def test_only_an_installed_agent_is_said_not_to_load_a_file():
    write("AGENTS.md", "Feed the walrus.")
    write("CLAUDE.md", "Wake the otter.")
    write("~/.claude/CLAUDE.md", "Be brief.")
    install(".codex")
    found = {problem.path.rpartition("/")[2]: problem.agents for problem in problems("not loaded")}
    assert found == {"AGENTS.md": ("claude",), "CLAUDE.md": ("codex",)}


@pytest.mark.parametrize("content", ["@AGENTS.md\n", "Feed the walrus."])
def test_an_agent_that_gets_the_same_from_another_file_lacks_nothing(content):
    write("AGENTS.md", "Feed the walrus.")
    write("CLAUDE.md", content)
    install(".codex", ".claude")
    assert problems("not loaded") == []


def test_codex_cuts_the_deepest_file_at_the_limit_of_its_settings(project, monkeypatch):
    git_init(project)
    write("AGENTS.md", ("x" * 1023 + "\n") * 30)
    deep = write("api/AGENTS.md", ("y" * 1023 + "\n") * 5)
    monkeypatch.chdir(deep.parent)
    assert problems("cut off") == []
    install(".codex")
    (problem,) = problems("cut off")
    assert (problem.path, problem.line, problem.agents) == (str(deep), 3, ("codex",))
    write("~/.codex/config.toml", "project_doc_max_bytes = 65536\n")
    assert problems("cut off") == []


def test_claude_code_cuts_its_own_memory_after_200_lines(project):
    index = f"~/.claude/projects/{re.sub(r'[^A-Za-z0-9]', '-', str(project))}/memory/MEMORY.md"
    write(index, "- one\n" * 200)
    assert problems("cut off") == []
    write(index, "- one\n" * 201)
    assert [problem.line for problem in problems("cut off")] == [201]


def test_a_missing_path_counts_only_if_git_had_it_and_the_line_relies_on_it(project):
    git_init(project)
    for name in (
        "src/old.py",
        "tools/gen/run.sh",
        "dist/app.js",
        "index.ts",
        "docs/examples/a",
        "src/kept.py",
    ):
        write(name, name)
    git(project, "add", "-A")
    git(project, "commit", "-m", "Add")
    git(project, "mv", "index.ts", "src")
    git(project, "rm", "-r", "src/old.py", "tools", "dist", "docs")
    write(".gitignore", "dist/\n")
    lines = [
        "Start in `src/old.py:12`.",
        "The [generators](./tools/gen) are in tools/gen/.",
        "See `src/kept.py`, `src/example.py` and `index.ts`.",
        "The build writes `dist/app.js`.",
        "Update docs/examples as needed.",
        "Do not bring back `src/old.py`.",
        "`src/old.py` was removed.",
    ]
    write("AGENTS.md", "\n".join(lines))
    found = [(problem.line, problem.subject) for problem in problems("gone")]
    assert found == [(1, "src/old.py"), (2, "./tools/gen"), (2, "tools/gen/")]


def test_a_prefix_for_every_command_is_the_line_behind_a_failure(project):
    write(
        "CLAUDE.md", "Run `bun test`.\n\nAlways prefix commands with `wrap`.\n\n```sh\nwrap git status\n```\n"
    )
    ran(
        project,
        ("wrap bun test", ERROR, 2),
        ("cd api && wrap bun run lint 2>&1 | tail -5", ERROR, 0),
        ("wrap bun test", ERROR, 2),
        ("wrap test bun test", "passed", 0),
    )
    (file,) = ask("instructions")
    (problem,) = file["problems"]
    assert (problem["line"], problem["subject"], problem["conversations"]) == (3, "wrap bun", 3)
    assert problem["error"] == "error: unrecognized subcommand 'bun'"
    assert "Line 3 leads to `wrap bun`, which failed in 3 conversations" in run("instructions").stdout


@pytest.mark.parametrize(
    ("content", "call"),
    [
        (
            "```sh\n$ npm run lint  # before a commit\n```",
            ("npm run lint -- -q", 'npm error Missing script: "lint"', 1),
        ),
        (
            "#\nTest with `python -m pytest <file>`.",
            ("python -m pytest a.py", "zsh: command not found: python", 127),
        ),
        ("#\nCheck with `./check.sh`.", ("./check.sh | tail", "fatal: no licence server", 1)),
    ],
)
def test_an_ordered_command_that_never_worked(project, content, call):
    write("CLAUDE.md", content)
    ran(project, call, call)
    (problem,) = problems("failing")
    assert (problem.line, problem.error, problem.conversations) == (2, call[1], 2)


FAILS = ("make test", "FAILED test_walrus", 1)
TYPO = ("git log --onelin", "fatal: unrecognized argument: --onelin", 128)


@pytest.mark.parametrize(
    ("content", "runs"),
    [
        ("Run `make test`.", [FAILS]),
        ("Run `make test`.", [FAILS, FAILS, FAILS, ("make test", "", 0)]),
        ("Run `make test`.", [("make test", "", 0), FAILS, FAILS]),
        ("Run `make test`.", [FAILS, ("make test", "FAILED test_otter", 1)]),
        ("Run `make test`.", [("make test && ./deploy", "no route", 1)] * 2),
        ("Never run `make test`.", [FAILS, FAILS]),
        ("```sh\n# Wrong\nmake test\n```", [FAILS, FAILS]),
        ("We build with `make`.", [FAILS, FAILS]),
        ("Read `git log` first.", [TYPO, TYPO]),
    ],
)
def test_a_failure_that_is_not_surely_the_lines_fault(project, content, runs):
    write("CLAUDE.md", content)
    ran(project, *runs)
    assert problems("failing") == []


def test_a_conversation_and_its_subagent_count_as_one(project):
    write("CLAUDE.md", "Run `make test`.")
    thread = CodexThread(project)
    thread.user("go on")
    thread.run(*FAILS)
    subagent = CodexThread(project, source=spawned_by(thread), time=START + clock.HOUR)
    subagent.user("See whether the tests pass")
    subagent.run(*FAILS)
    assert problems("failing") == []


@pytest.mark.parametrize("command", ['pytest -m "not slow"', "pytest" + " tests/walrus.py" * 20])
def test_a_command_with_quotes_or_of_great_length_is_seen_to_work_again(project, command):
    write("CLAUDE.md", f"Run `{command}`.")
    fails = (command, "FAILED test_walrus", 1)
    ran(project, fails, fails)
    while_failing = problems("failing")
    ClaudeSession(project, time=START + 9 * clock.HOUR).run(command, "3 passed")
    assert len(while_failing) == 1
    assert problems("failing") == []
