"""Other agents."""

import json
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from itertools import count, cycle

from benchmarks.harness.bench import Bench
from benchmarks.harness.home import EARMARK, Home
from benchmarks.harness.table import Row

_RECORDS = 10_000
_MESSAGES = 100_000
_FACT = "The upload test is flaky because its temp dir is shared between workers"
_CITING = "This module must stay free of imports"
_RELATED = "Why is the upload test flaky?"
_OTHER_PROMPTS = (
    "Rename the helper that closes the file and update its callers",
    "What does this function return if the list is empty?",
    "Add a command line option for the output encoding, and document it",
)


def measure(bench: Bench) -> Iterator[Row]:
    yield _initialize(bench)
    messages = min(_MESSAGES, max(bench.sizes))
    home = _crowded_home(bench, messages)
    yield from _prompt_hook(bench, home, messages)
    yield from _tool_hook(bench, home)


def _initialize(bench: Bench) -> Row:
    home = bench.home()
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}).encode()

    def ask() -> None:
        if "serverInfo" not in home.earmark("mcp", stdin=request):
            raise RuntimeError("The MCP server did not answer.")

    server, bare = bench.medians(
        ask, lambda: home.run(sys.executable, "-c", "import sqlite3, json"), rounds=21
    )
    return Row("`earmark mcp` answers `initialize`", server, "ms", bare, "Python with sqlite3 and json", 3)


def _hook(home: Home, event: str, session: str, **more: object) -> str:
    fields = {"hook_event_name": event, "session_id": session, "cwd": str(home.cwd), **more}
    command = [EARMARK, "hook", "claude"]
    done = subprocess.run(
        command, input=json.dumps(fields).encode(), env=home.environment, capture_output=True
    )
    if done.stderr:
        raise RuntimeError(f"The hook failed: {done.stderr.decode()}")
    return done.stdout.decode()


def _prompt_hook(bench: Bench, home: Home, messages: int) -> Iterator[Row]:
    def hook(event: str, session: str, prompt: str = "") -> str:
        return _hook(home, event, session, prompt=prompt)

    # A session is told a record only once, so each round needs a new one.
    rounds = 15
    sessions = [f"session-{number}" for number in range(rounds + 1)]
    starting, asking, going_on, prompts = (
        iter(sessions),
        iter(sessions),
        iter(sessions),
        cycle(_OTHER_PROMPTS),
    )

    def recall() -> None:
        if _FACT not in hook("UserPromptSubmit", next(asking), _RELATED):
            raise RuntimeError("The hook did not recall the fact.")

    start, first, later, bare = bench.medians(
        lambda: hook("SessionStart", next(starting)),
        recall,
        lambda: hook("UserPromptSubmit", next(going_on), next(prompts)),
        lambda: home.run(sys.executable, "-c", "pass"),
        rounds=rounds,
    )
    size = f"{_RECORDS:,} records and {messages:,} messages"
    yield Row(f"Prompt hook that recalls a fact, {size}", first, "ms", bare, "bare Python", 8)
    yield Row(f"Prompt hook, common words, {size}", later, "ms", bare, "bare Python", 8)
    yield Row(f"Session start hook, {size}", start, "ms", bare, "bare Python")


def _tool_hook(bench: Bench, home: Home) -> Iterator[Row]:
    for name in ("cited.py", "other.py"):
        (home.cwd / name).write_text("pass\n")
    home.earmark("remember", _CITING, "--file", "cited.py")
    home.earmark("remember", "Run bun without wrap", "--key", "mistake:wrap/bun/unknown")
    rounds = 21
    new_sessions = (f"reading-{number}" for number in count())

    def read(name: str, session: str) -> str:
        return _hook(home, "PostToolUse", session, tool_name="Read", tool_input={"file_path": name})

    def run(command: str, output: str) -> str:
        fields = {"tool_input": {"command": command}, "tool_response": {"stdout": output}}
        return _hook(home, "PostToolUse", "working", tool_name="Bash", **fields)

    def recall() -> None:
        if _CITING not in read("cited.py", next(new_sessions)):
            raise RuntimeError("The hook did not recall the fact.")

    read("cited.py", "working")
    silent: dict[str, Callable[[], str]] = {
        "a file that no record cites": lambda: read("other.py", "working"),
        "a file whose record was told": lambda: read("cited.py", "working"),
        "`sed` on a file": lambda: run("sed -n 1,80p other.py", "def run():\n    return count\n" * 40),
        "a mistake without a lesson": lambda: run("ytest -q", "bash: ytest: command not found"),
    }
    if any(call() for call in silent.values()):
        raise RuntimeError("The hook was not silent.")
    *times, telling, bare = bench.medians(
        *silent.values(), recall, lambda: home.run(sys.executable, "-c", "pass"), rounds=rounds
    )
    size = f"{_RECORDS:,} records"
    for name, time in zip(silent, times, strict=True):
        yield Row(f"Silent tool hook, {name}, {size}", time, "ms", bare, "bare Python", 2.5)
    yield Row(f"Tool hook that recalls a fact, {size}", telling, "ms", bare, "bare Python")


def _crowded_home(bench: Bench, messages: int) -> Home:
    history, home = bench.history(messages), bench.history_copy(messages)
    texts = cycle(history.sample(_RECORDS, random.Random(bench.seed)))
    with home.memory() as memory, memory.backend.table.writing():
        for number in range(_RECORDS - 1):
            files = {f"src/module_{number}.py": "0" * 24} if number % 2 else {}
            memory.backend.table.add(
                "fact", next(texts)[:200], key=f"fact-{number}", pinned=number < 5, files=files
            )
        memory.backend.table.add("fact", _FACT)
    home.earmark("context", _RELATED)
    return home
