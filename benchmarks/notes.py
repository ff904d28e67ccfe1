"""Project notes"""

import os
import statistics
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.harness.bench import Bench
from benchmarks.harness.table import Row
from earmark.arguments import SessionUpdate
from earmark.memory import Memory

_SMALL, _LARGE = 100_000, 1_000_000
_SESSIONS = 40
_ROUNDS = 21
_FEW_ARCHIVED, _MANY_ARCHIVED = 30, 3000
_STARTS = 7

_ADDING: dict[str, Callable[[Memory, int], object]] = {
    "a decision": lambda memory, n: memory.notes.add_decision(
        f"Keep queue {n} in SQLite", "one less service"
    ),
    "a gotcha": lambda memory, n: memory.notes.add_gotcha(f"Timeout {n}", "the default is unlimited"),
    "a TODO": lambda memory, n: memory.notes.add("todo", f"check the index of table {n}"),
    "a session note": lambda memory, n: memory.notes.log.update("live", SessionUpdate(notes=[f"tried {n}"])),
}


def measure(bench: Bench) -> Iterator[Row]:
    for what, add in _ADDING.items():
        homes = [bench.home(), bench.home()]
        for home, size in zip(homes, (_SMALL, _LARGE), strict=True):
            (home.cwd / "pi.md").write_text(_notes_of(size))
        copy = bench.home().cwd / "pi.md"
        copy.write_text(_notes_of(_LARGE))
        with homes[0].memory() as small, homes[1].memory() as large:
            works = (_numbered(add, small), _numbered(add, large), _bare_rewrite(copy))
            at_small, at_large, bare = bench.medians(*works, rounds=_ROUNDS)
        yield Row(f"Add {what} to 1 MB", at_large, "ms", at_small, "at 100 KB", at_most=12)
        yield Row(f"Add {what} to 1 MB", at_large, "ms", bare, "read, split and atomic rewrite", at_most=10)
    yield _start_with_archive(bench)


def _start_with_archive(bench: Bench) -> Row:
    """Before each start, the conversation before it has moved one more session to the archive."""
    homes = [bench.home(), bench.home()]
    times: list[list[float]] = [[], []]
    for home, sessions in zip(homes, (_FEW_ARCHIVED, _MANY_ARCHIVED), strict=True):
        (home.cwd / "pi.md").write_text(_notes_of(0, sessions=sessions))
        home.earmark("config", "notes.maxSessionHistory", "1")
    for number in range(_STARTS):
        for home, taken in zip(homes, times, strict=True):
            with home.memory() as memory:
                memory.notes.log.update(f"earlier{number}", SessionUpdate(notes=["tried it"]))
            event = {"hook_event_name": "SessionStart", "session_id": f"s{number}", "cwd": str(home.cwd)}
            # The hook's work is done by a child that it does not wait for, so its function is called instead.
            code = f"from earmark_agent.hooks import answer; answer('claude', {event!r})"
            taken.append(bench.milliseconds(partial(home.run, sys.executable, "-c", code)))
    few, many = map(statistics.median, times)
    what = f"A conversation's start with {_MANY_ARCHIVED:,} archived sessions"
    return Row(what, many, "ms", few, f"with {_FEW_ARCHIVED}", at_most=1.3)


def _numbered(add: Callable[[Memory, int], object], memory: Memory) -> Callable[[], object]:
    numbers = count()
    return lambda: add(memory, next(numbers))


def _bare_rewrite(path: Path) -> Callable[[], None]:
    def rewrite() -> None:
        lines = path.read_bytes().decode().split("\n")
        temporary = path.with_suffix(".tmp")
        with open(temporary, "wb") as file:
            file.write("\n".join([*lines, ""]).encode())
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)

    return rewrite


def _notes_of(size: int, sessions: int = _SESSIONS) -> str:
    """In punched-memory's layout, with as many decisions, gotchas and TODOs as fill the size."""
    days = [f"2026-03-{number % 28 + 1:02d}" for number in range(sessions)]
    records = "".join(f"  - id: {n:012x}\n    started: {day}T09:00:00.000Z\n" for n, day in enumerate(days))
    log = "".join(
        f"### 🪡 Session {n:012x} — {day} 09:00 → —\n**Summary:**\nWorked on part {n}.\n\n"
        for n, day in enumerate(days)
    )
    entries = [
        "### 2026-03-04 — Store the totals of report {0} as cents\n**Why:** floats drift when they are summed, "
        "and the audit compares to the cent\n\n**Alternatives considered:**\n- decimal columns\n- rounding\n\n",
        "- **Coupon {0}**: percent coupons apply before fixed ones, see `cart.py` (`2026-03-04`)\n",
        "- [ ] add the VAT rules of country {0}\n",
    ]
    times = (size - len(records) - len(log)) // len("".join(entries).format(1000).encode())
    decisions, gotchas, todos = ("".join(map(entry.format, range(times))) for entry in entries)
    return (
        "---\npunched-version: 1\nproject: shop\nlanguage: en\ncreated: 2026-03-01T09:00:00.000Z\n"
        f"lastUpdated: 2026-03-01T09:00:00.000Z\nsessions:\n{records}---\n\n# 🪡 pi.md — Project Memory\n\n"
        f"## 📋 Project Scope\nA shop.\n\n## 🧠 Decisions Log\n{decisions}## ⚠️ Gotchas & Pitfalls\n{gotchas}\n"
        f"## ✅ Tasks & TODO Checklist\n### Pending\n{todos}\n## 📝 Working Session Log\n{log}"
    )
