"""The time that recall takes"""

import re
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import count, cycle
from json import dumps, loads
from typing import Any, Protocol

from benchmarks.harness import processes, recall_sets, stores
from benchmarks.harness.bench import Bench, p95
from benchmarks.harness.home import EARMARK, Home
from benchmarks.harness.table import Row
from earmark.search.wordlists import STOP_WORDS
from earmark_agent.pi.session import PROTOCOL

_RECORDS = 10_000
_FLOOR_MILLISECONDS = 10
_ASKED, _ANSWER = "are Stripe webhooks idempotent?", "idempotent"
# What the hook's child does, in a process that can say how large it grew.
_PEAK_OF_HOOK = """
import gc, json, sys
gc.disable()
from earmark_agent import hooks
hooks.answer("claude", json.load(sys.stdin))
print(open("/proc/self/status").read())
"""


class _Call(Protocol):
    def __call__(self, name: str, /, **arguments: object) -> Any: ...


def measure(bench: Bench) -> Iterator[Row]:
    """The easy set's prompts, against its records among thousands of technical paragraphs."""
    project = recall_sets.invented("coding_set")[0]
    records = stores.other_records(bench.cache, _RECORDS - len(project.records)) + project.records
    prompts = [prompt for prompt in (*project.related, *project.unrelated) if _any_word(prompt)]
    by_words, with_meaning = _filled(bench, records), _filled(bench, records)
    yield from _through_bridge(by_words, records, prompts, "by words")
    stores.turn_on_meaning(with_meaning, bench.cache)
    seconds = bench.milliseconds(lambda: with_meaning.earmark("index")) / 1000
    yield Row("Records given a vector in a second", _RECORDS / seconds)
    yield from _through_bridge(with_meaning, records, prompts, "with meaning")
    yield from _hook(with_meaning, by_words, prompts)


def _filled(bench: Bench, records: list[str]) -> Home:
    home = bench.home()
    with home.memory() as memory:
        memory.notes.add_scope("An online shop.")
        memory.plans.create("Launch the spring sale", ["Load the prices", "Send the newsletter"])
        with memory.backend.table.writing():
            for number, text in enumerate(records):
                memory.backend.table.add("fact", text, pinned=number < 5)
    return home


def _hook(with_meaning: Home, by_words: Home, prompts: list[str]) -> Iterator[Row]:
    sessions = count()

    def event(home: Home, prompt: str) -> bytes:
        fields = {"hook_event_name": "UserPromptSubmit", "session_id": f"session-{next(sessions)}"}
        return dumps(fields | {"cwd": str(home.cwd), "prompt": prompt}).encode()

    def hook(home: Home, asked: Iterator[str]) -> str:
        return home.earmark("hook", "claude", stdin=event(home, next(asked)))

    if not all(_ANSWER in hook(home, iter([_ASKED])) for home in (with_meaning, by_words)):
        raise RuntimeError("The hook did not recall the lesson.")
    works = [partial(hook, home, cycle(prompts)) for home in (with_meaning, by_words)]
    # A hook's child works on after its answer, which must not slow the next hook.
    times = [[_wall(work, rest=0.5) for work in works] for _ in prompts]
    ours, baseline = map(statistics.median, zip(*times, strict=True))
    yield Row(f"The prompt hook with meaning, {_RECORDS:,} records", ours, "ms", baseline, "by words", 2.6)
    longest = event(with_meaning, " ".join(prompts))
    status = with_meaning.run(sys.executable, "-c", _PEAK_OF_HOOK, stdin=longest)
    yield Row("… its peak memory, for a long prompt", processes.megabytes_in(status), "MB", at_most=100)


def _through_bridge(home: Home, records: list[str], prompts: list[str], way: str) -> Iterator[Row]:
    with closing(sqlite3.connect(home.path / "bare.sqlite")) as bare, _bridge(home) as call:
        bare.execute("CREATE VIRTUAL TABLE records USING fts5(text, tokenize='porter unicode61')")
        bare.executemany("INSERT INTO records VALUES (?)", [(text,) for text in records])
        bare.commit()
        if _ANSWER not in call("prompt", text=_ASKED)["message"]:
            raise RuntimeError("The bridge did not recall the lesson.")

        def query(prompt: str) -> None:
            statement = "SELECT text FROM records WHERE records MATCH ? ORDER BY rank LIMIT 20"
            bare.execute(statement, (_any_word(prompt),)).fetchall()

        # Each prompt once, since a repeat finds work cached.
        # Wall time even with --cpu: a process that is still running reports no CPU time.
        times = [(_wall(partial(call, "prompt", text=p)), _wall(partial(query, p))) for p in prompts]
    ours, baseline = zip(*times, strict=True)
    name, floor = f"Through pi's bridge {way}, {_RECORDS:,} records", statistics.median(baseline)
    allowed = max(3, _FLOOR_MILLISECONDS / floor) if way == "by words" else None
    yield Row(f"{name}, median", statistics.median(ours), "ms", floor, "bare FTS5 query", at_most=allowed)
    yield Row("… p95", p95(ours), "ms", p95(baseline), "bare FTS5 query")


def _any_word(prompt: str) -> str:
    return " OR ".join(f'"{word}"' for word in re.findall(r"\w+", prompt.lower()) if word not in STOP_WORDS)


def _wall(work: partial[Any], rest: float = 0) -> float:
    time.sleep(rest)
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


@contextmanager
def _bridge(home: Home) -> Iterator[_Call]:
    """The real process, called as pi's extension calls it."""
    numbers = count(1)
    session = {"id": "benchmark", "file": str(home.path / "session.jsonl"), "kept": 0, "entries": []}
    with subprocess.Popen(
        [EARMARK, "bridge"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=home.environment, bufsize=-1
    ) as process:

        def call(name: str, /, **arguments: object) -> Any:
            assert process.stdin and process.stdout
            request = {"id": next(numbers), "call": name, "arguments": arguments, "session": session}
            process.stdin.write(dumps(request).encode() + b"\n")
            process.stdin.flush()
            while (reply := loads(process.stdout.readline())).get("id") != request["id"]:
                pass
            return reply["result"]

        call("hello", protocol=PROTOCOL, cwd=str(home.cwd), mode="print", commands=[], tools=[])
        call("start", reason="startup")
        yield call
