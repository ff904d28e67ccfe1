"""Other agents."""

import json
import random
import subprocess
import sys
from collections.abc import Iterator
from itertools import cycle

from benchmarks.harness.bench import Bench
from benchmarks.harness.home import EARMARK, Home
from benchmarks.harness.table import Row

_RECORDS = 10_000
_MESSAGES = 100_000
_FACT = "The upload test is flaky because its temp dir is shared between workers"
_RELATED = "Why is the upload test flaky?"
_OTHER_PROMPTS = (
    "Rename the helper that closes the file and update its callers",
    "What does this function return if the list is empty?",
    "Add a command line option for the output encoding, and document it",
)


def measure(bench: Bench) -> Iterator[Row]:
    yield _initialize(bench)
    yield from _prompt_hook(bench)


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


def _prompt_hook(bench: Bench) -> Iterator[Row]:
    messages = min(_MESSAGES, max(bench.sizes))
    home = _crowded_home(bench, messages)

    def hook(event: str, session: str, prompt: str = "") -> str:
        fields = {"hook_event_name": event, "session_id": session, "cwd": str(home.cwd), "prompt": prompt}
        command = [EARMARK, "hook", "claude"]
        done = subprocess.run(
            command, input=json.dumps(fields).encode(), env=home.environment, capture_output=True
        )
        if done.stderr:
            raise RuntimeError(f"The hook failed: {done.stderr.decode()}")
        return done.stdout.decode()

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


def _crowded_home(bench: Bench, messages: int) -> Home:
    history, home = bench.history(messages), bench.history_copy(messages)
    texts = cycle(history.sample(_RECORDS, random.Random(bench.seed)))
    with home.memory() as memory, memory.backend.table.writing():
        for number in range(_RECORDS - 1):
            memory.backend.table.add("fact", next(texts)[:200], key=f"fact-{number}", pinned=number < 5)
        memory.backend.table.add("fact", _FACT)
    home.earmark("context", _RELATED)
    return home
