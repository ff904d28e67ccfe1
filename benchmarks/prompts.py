"""Per-prompt recall"""

import random
import re
import sqlite3
import statistics
import subprocess
import time
import tomllib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import count
from json import dumps, loads
from pathlib import Path
from typing import Any, Protocol

from benchmarks.harness.bench import Bench, p95
from benchmarks.harness.home import EARMARK, Home
from benchmarks.harness.prose import paragraphs
from benchmarks.harness.table import Row
from earmark.search.wordlists import STOP_WORDS
from earmark_agent.pi.session import PROTOCOL

_CODING_SET = Path(__file__).parent / "data/coding_set.toml"
_RECORDS = 10_000
_CROWD = 500
_FLOOR_MILLISECONDS = 10


class _Call(Protocol):
    def __call__(self, name: str, /, **arguments: object) -> Any: ...


def measure(bench: Bench) -> Iterator[Row]:
    projects = list(tomllib.loads(_CODING_SET.read_text(encoding="utf-8")).values())
    for half, targets in (("held-out", (80, 90)), ("tuning", (None, None))):
        chosen = [project for project in projects if project["half"] == half]
        yield from _rates(bench, chosen, 0, f"{half} half", targets)
        if half == "held-out":
            yield from _rates(
                bench, chosen, _CROWD, f"{half} half among {_CROWD} other records", (None, None)
            )
    yield from _latency(bench, projects[0])


def _rates(
    bench: Bench,
    projects: list[dict[str, Any]],
    others: int,
    title: str,
    targets: tuple[int | None, int | None],
) -> Iterator[Row]:
    outcomes = [_judge(bench.home(), project, _prose(bench, others)) for project in projects]
    right, empty = ([hit for outcome in outcomes for hit in outcome[side]] for side in (0, 1))
    name = f"The right record, {len(right)} related prompts, {title}"
    yield Row(name, 100 * statistics.mean(right), "%", at_least=targets[0])
    name = f"Nothing, {len(empty)} unrelated prompts, {title}"
    yield Row(name, 100 * statistics.mean(empty), "%", at_least=targets[1])


def _prose(bench: Bench, size: int) -> list[str]:
    return [text[:300] for text in random.Random(bench.seed).choices(paragraphs(bench.cache), k=size)]


def _store(home: Home, project: dict[str, Any]) -> dict[str, str]:
    """Gives each record's id by its label, which is not stored."""
    with home.memory() as memory:
        return {
            label: memory.records.remember(text, kind=kind).item.id
            for kind in ("fact", "lesson")
            for label, text in project[f"{kind}s"].items()
        }


def _judge(home: Home, project: dict[str, Any], others: list[str]) -> tuple[list[bool], list[bool]]:
    ids = _store(home, project)
    with home.memory() as memory:
        with memory.backend.table.writing():
            for text in others:
                memory.backend.table.add("fact", text)
        preview = memory.context.preview
        return (
            [ids[label] in preview(prompt).recall.versions for prompt, label in project["related"].items()],
            [not preview(prompt).text for prompt in project["unrelated"]],
        )


def _latency(bench: Bench, project: dict[str, Any]) -> Iterator[Row]:
    """The coding set's prompts, against its records among thousands of technical paragraphs."""
    home = bench.home()
    own = [*project["facts"].values(), *project["lessons"].values()]
    others = _prose(bench, _RECORDS - len(own))
    _store(home, project)
    with home.memory() as memory:
        memory.notes.add_scope("An online shop.")
        memory.plans.create("Launch the spring sale", ["Load the prices", "Send the newsletter"])
        with memory.backend.table.writing():
            for number, text in enumerate(others):
                memory.backend.table.add("fact", text, pinned=number < 5)
    prompts = [prompt for prompt in (*project["related"], *project["unrelated"]) if _any_word(prompt)]
    with closing(sqlite3.connect(home.path / "bare.sqlite")) as bare, _bridge(home) as call:
        bare.execute("CREATE VIRTUAL TABLE records USING fts5(text, tokenize='porter unicode61')")
        bare.executemany("INSERT INTO records VALUES (?)", [(text,) for text in own + others])
        bare.commit()
        if "idempotent" not in call("prompt", text="are Stripe webhooks idempotent?")["message"]:
            raise RuntimeError("The bridge did not recall the lesson.")

        def query(prompt: str) -> None:
            statement = "SELECT text FROM records WHERE records MATCH ? ORDER BY rank LIMIT 20"
            bare.execute(statement, (_any_word(prompt),)).fetchall()

        # Wall time even with --cpu: a process that is still running reports no CPU time.
        times = [(_wall(partial(call, "prompt", text=p)), _wall(partial(query, p))) for p in prompts * 3]
    ours, baseline = zip(*times, strict=True)
    name, floor = f"Through the bridge, {_RECORDS:,} records", statistics.median(baseline)
    allowed = max(3, _FLOOR_MILLISECONDS / floor)
    yield Row(f"{name}, median", statistics.median(ours), "ms", floor, "bare FTS5 query", at_most=allowed)
    yield Row(f"{name}, p95", p95(ours), "ms", p95(baseline), "bare FTS5 query")


def _any_word(prompt: str) -> str:
    return " OR ".join(f'"{word}"' for word in re.findall(r"\w+", prompt.lower()) if word not in STOP_WORDS)


def _wall(work: partial[Any]) -> float:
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
